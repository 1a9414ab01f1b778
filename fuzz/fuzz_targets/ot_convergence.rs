#![no_main]
opfuzz::fuzz_target!(opfuzz::ot::Convergence::new(opfuzz::ot::effects::Effects));
