//! The current automerge.

use automerge as api;

#[path = "adapter.rs"]
mod adapter;
pub use adapter::Automerge;
