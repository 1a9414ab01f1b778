#![no_main]
opfuzz::fuzz_target!(opfuzz::ot::laws::Laws::new(opfuzz::ot::text::Text));
