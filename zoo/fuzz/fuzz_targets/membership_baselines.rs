#![no_main]

opfuzz_zoo::baselines!(opfuzz_zoo::membership::specimens);
