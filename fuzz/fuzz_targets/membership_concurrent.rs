#![no_main]
use opfuzz::membership::{Concurrent, MemoryStore};

opfuzz::fuzz_target!(Concurrent::new(MemoryStore::all_variations()));
