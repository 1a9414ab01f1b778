//! Checks that the replicas of a CRDT converge, whatever the network does.
//!
//! Implement [`Replica`], and search [`Convergence`] with a [`Harness`](crate::Harness) or under
//! [`fuzz_target!`](crate::fuzz_target). For a CRDT of nested maps, lists and text, [`document`]
//! has the generator and the model.

mod clock;
mod cluster;
mod delivery;
pub mod document;
mod history;
mod intention;
mod laws;
mod network;
mod replica;
mod situations;
mod step;
mod target;

pub use delivery::Delivery;
pub use history::Change;
pub use replica::{CrdtError, CrdtResult, Replica};
pub use step::{Setup, Step};
pub use target::Convergence;

#[cfg(doctest)]
#[doc = include_str!("../../docs/crdt.md")]
struct Guide;
