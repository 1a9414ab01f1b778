//! automerge 0.9.0.

use automerge_old as api;

#[path = "adapter.rs"]
mod adapter;
pub use adapter::Automerge;
