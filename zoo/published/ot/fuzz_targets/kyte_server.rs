#![no_main]
opfuzz::fuzz_target!(opfuzz::ot::server::Server::new(opfuzz_published_ot::Kyte));
