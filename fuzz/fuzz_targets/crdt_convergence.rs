//! Replicas of a yrs document, on a network that keeps each author's updates in order.
#![no_main]

#[path = "../../zoo/published/crdt/src/yrs/current.rs"]
mod subject;

use opfuzz::crdt::{Convergence, Delivery};

// In any order, yrs 0.28.2 loses updates: docs/crdt-published.md has the cases.
opfuzz::fuzz_target!(Convergence::new(subject::Yrs::new).delivery(Delivery::FIFO));
