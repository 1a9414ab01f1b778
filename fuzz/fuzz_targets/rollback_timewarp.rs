#![no_main]
use opfuzz::rollback::{TimeWarp, models::QueueingNetwork};

opfuzz::fuzz_target!(TimeWarp::new(QueueingNetwork::choose));
