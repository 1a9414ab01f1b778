#![no_main]

opfuzz_zoo::baselines!(opfuzz_published_fuzz::crdt);
