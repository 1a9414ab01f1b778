//! Cluster membership tables, checked against the contract of Orleans's `IMembershipTable`.
//!
//! Implement [`Store`] and [`Table`], and wrap the store in a [`Provider`]. Then:
//!
//! - [`membership_tests!`](crate::membership_tests) declares a test for each [`Guarantee`], and one
//!   for the [`Generated`] histories;
//! - [`Protocol`] is a fuzz target for long sequential histories;
//! - [`Concurrent`] is one for overlapping calls;
//! - [`Audit`] runs them all, and reports every distinct fault.
//!
//! One model of the contract judges all of them. [`MemoryStore`] is a store that keeps it.

#[macro_use]
mod text;

mod address;
mod audit;
mod call;
mod concurrent;
mod contract;
mod entry;
mod fixture;
mod generated;
mod guarantee;
mod intent;
mod memory;
mod play;
mod profile;
mod protocol;
mod provider;
mod rig;
pub mod situations;
#[cfg(feature = "sql")]
mod sql;
mod table;
mod time;
mod values;
mod wait;

pub use address::Address;
pub use audit::{Audit, Report, Search, Standing, Tested};
pub use call::{Answer, Call};
pub use concurrent::Concurrent;
pub use contract::laws;
pub use entry::{Entry, Row, Status, Version, View, Vote};
pub use fixture::{Cluster, Fixture, Handle, Running};
pub use generated::Generated;
pub use guarantee::{Guarantee, Verdict};
pub use memory::{
    CleanupStyle, ForeignDelete, MemoryStore, MemoryTable, RowTags, UpdateHeartbeat, Variation,
};
pub use profile::Profile;
pub use protocol::Protocol;
pub use provider::Provider;
#[cfg(feature = "sql")]
pub use sql::Database;
pub use table::{Requests, Store, StoreError, StoreResult, Table};
pub use text::ParseError;
pub use time::Time;
pub use wait::interleave;

/// The names of the targets, in the case files of guarantees and generated histories.
const PROTOCOL: &str = "membership_protocol";
const CONCURRENT: &str = "membership_concurrent";
