//! The two traits that a membership provider implements.
// A history runs on one thread, so no future needs to be `Send`.
#![allow(async_fn_in_trait)]

use super::{Address, Entry, ParseError, Time, Version, View};

/// A backend that holds the tables of many clusters.
pub trait Store: 'static {
    /// A handle on one cluster's table.
    type Table: Table;

    /// Builds a new handle, which shares nothing with the others but the backend.
    async fn connect(&self, cluster: &str) -> StoreResult<Self::Table>;

    /// Whether nothing is left of the cluster. It must look at the backend itself, and must not
    /// create, initialise or reset anything.
    async fn is_deleted(&self, cluster: &str) -> StoreResult<bool>;

    /// Runs a history on the store's runtime. With tokio: `self.runtime.block_on(history)`.
    fn block_on(&self, history: impl Future<Output = ()>) {
        futures::executor::block_on(history);
    }
}

/// A handle on one cluster's membership table: Orleans's `IMembershipTable`.
pub trait Table: 'static {
    /// Prepares the table, and keeps whatever it holds. With `create_version`, it creates the
    /// version if there is none.
    async fn initialize(&self, create_version: bool) -> StoreResult<()>;

    /// Reads every row and the version, atomically.
    async fn read_all(&self) -> StoreResult<View>;

    /// Reads one row, or its absence, and the version, atomically. It is optional.
    async fn read_row(&self, _address: Address) -> StoreResult<View> {
        Err(StoreError::Unsupported("read_row".into()))
    }

    /// If the table's tag is `version.tag` and the row is absent: adds the row, sets the table's
    /// number to `version.number` with a new tag, and returns true. Otherwise it does nothing.
    async fn insert_row(&self, entry: &Entry, version: &Version) -> StoreResult<bool>;

    /// As [`insert_row`](Table::insert_row), but replaces a row that is present. It may check
    /// `row_tag` too, as long as heartbeats do not spoil it.
    async fn update_row(
        &self,
        entry: &Entry,
        row_tag: &str,
        version: &Version,
    ) -> StoreResult<bool>;

    /// Sets a live row's heartbeat and nothing else: Orleans's `UpdateIAmAlive`.
    async fn heartbeat(&self, address: Address, time: Time) -> StoreResult<()>;

    /// Removes the rows that are [defunct](Entry::is_defunct) at `cutoff`.
    async fn cleanup(&self, cutoff: Time) -> StoreResult<()>;

    /// Deletes all of a cluster. Given an id other than its own, a handle may delete that cluster,
    /// do nothing, or return [`StoreError::ForeignCluster`].
    async fn delete_cluster(&self, cluster: &str) -> StoreResult<()>;

    /// Releases what the handle owns. It is called once, after the handle's last call has ended.
    async fn close(&self) -> StoreResult<()> {
        Ok(())
    }

    /// The requests that this handle has made of its backend so far. If it counts them, the
    /// budgets of heartbeats and updates are checked.
    fn requests(&self) -> Option<Requests> {
        None
    }
}

/// Counts of a handle's requests to its backend. A batch or a transaction is one request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Requests {
    /// Reads.
    pub reads: u64,
    /// Attempts at a write with a condition, whether or not it held.
    pub conditional_writes: u64,
    /// Writes without one.
    pub blind_writes: u64,
}

/// Why a call has no answer. The variant decides whether the store is at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The store could not carry out a legal call, which is a violation.
    #[error("{0}")]
    Failed(String),
    /// The network, the server or the disk failed. The call may or may not have committed, and it
    /// is never a violation.
    #[error("{0}")]
    Infrastructure(String),
    /// The call lost to another, as in a deadlock. It is legal only while calls overlap.
    #[error("contention: {0}")]
    Contention(String),
    /// [`Table::delete_cluster`] refuses an id that is not its own.
    #[error("the cluster id is not this handle's own")]
    ForeignCluster,
    /// The store lacks the named operation. It is legal only for [`Table::read_row`].
    #[error("{0} is not supported")]
    Unsupported(String),
}

/// A store that cannot parse what it holds is at fault.
impl From<ParseError> for StoreError {
    fn from(error: ParseError) -> Self {
        Self::Failed(error.to_string())
    }
}

/// The result of a call on a store.
pub type StoreResult<T> = Result<T, StoreError>;
