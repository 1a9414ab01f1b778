//! Finds, shrinks and explains bugs in replicated and reversible state.
//!
//! Implement the trait of a family, such as [`ot::OtType`], or put any state machine on the
//! harness with [`Target`]. Then search it from a test with [`Harness`], or under a
//! coverage-guided engine with [`fuzz_target!`].

pub mod crdt;
mod harness;
pub mod membership;
pub mod ot;
pub mod rollback;

pub use harness::*;

#[cfg(doctest)]
#[doc = include_str!("../docs/harness.md")]
struct HarnessPage;
