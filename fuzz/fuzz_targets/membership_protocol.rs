#![no_main]
use opfuzz::membership::{MemoryStore, Protocol};

opfuzz::fuzz_target!(Protocol::new(MemoryStore::all_variations()));
