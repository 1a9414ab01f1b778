#![no_main]
opfuzz::fuzz_target!(opfuzz::ot::server::Server::new(opfuzz::ot::text::Text));
