//! Models that are ready to run, and to copy from.

mod phold;
pub mod queueing;

pub use phold::Phold;
pub use queueing::QueueingNetwork;
