#![no_main]
use opfuzz::rollback::{Reversibility, models::QueueingNetwork};

opfuzz::fuzz_target!(Reversibility::new(QueueingNetwork::choose));
