#![no_main]

opfuzz_zoo::baselines!(opfuzz_zoo::rollback::specimens);
