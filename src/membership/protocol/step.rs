//! The steps of a sequential history. Case files hold these types.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use crate::membership::Status;
use crate::membership::intent::{Age, Cutoff, Rise, Rows, Via, Votes};

/// What a sequential history starts from.
#[derive(Clone, Copy, Debug, Default, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    /// Which configuration of the store.
    pub variant: u16,
    /// Whether cluster B starts with a Dead row, at the address that A will use first.
    pub neighbour: bool,
}

/// One call, and the reads that verify it.
#[derive(Clone, Copy, Debug, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    ReadAll {
        handle: Via,
    },
    /// Reads the row of a generation of `silo`, which may have been compacted.
    ReadRow {
        handle: Via,
        silo: u16,
        back: Age,
    },
    /// Reads a generation of `silo` that has not started.
    ReadAbsent {
        handle: Via,
        silo: u16,
        generation: u16,
    },
    Insert(Insert),
    /// Inserts a row that is present, with other fields.
    InsertDuplicate {
        handle: Via,
        silo: u16,
        back: Age,
    },
    Update(Update),
    /// Updates a generation of `silo` that has not started.
    UpdateMissing {
        handle: Via,
        silo: u16,
        generation: u16,
        age: Age,
    },
    /// The owner of a live row, in the cluster of `handle`, publishes a time.
    Heartbeat {
        handle: Via,
        silo: u16,
        later: u16,
    },
    Cleanup {
        handle: Via,
        cutoff: Option<Cutoff>,
    },
    /// Inserts rows at new endpoints, and verifies each with a read of that row.
    Bulk {
        handle: Via,
        rows: Rows,
        status: Rise,
    },
    Other(Rare),
}

/// Steps that share one place in the mix, because they end a history or seldom matter.
#[derive(Clone, Copy, Debug, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Rare {
    Initialize {
        handle: Via,
        create_version: bool,
    },
    /// Closes a handle and builds another.
    Reconnect {
        handle: Via,
    },
    /// Deletes the handle's own cluster or the other one, and ends the history.
    Delete {
        handle: Via,
        foreign: bool,
    },
}

/// Starts the next generation of `silo`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Insert {
    pub handle: Via,
    pub silo: u16,
    pub generation: u16,
    /// Of the token.
    pub age: Age,
    pub status: Rise,
    /// Chooses the names, the proxy port and the zones.
    pub fields: u16,
    pub start: u16,
    pub heartbeat: u16,
}

/// Updates the row of a generation of `silo`, which may have been compacted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Update {
    pub handle: Via,
    pub silo: u16,
    pub back: Age,
    /// Of the table token.
    pub age: Age,
    pub status: Rise,
    /// Whether the row is read again first. If not, it is as it was when the token was new.
    pub reread: bool,
    /// Whether it carries the heartbeat of the row's last write, not the latest published.
    pub old_heartbeat: bool,
    pub votes: Option<Votes>,
}

/// Shorthand for scripts, on handle A1.
impl Step {
    pub(in crate::membership) const CLEANUP: Self = Self::Cleanup { handle: Via(0), cutoff: None };

    pub(in crate::membership) fn insert(silo: u16) -> Self {
        Self::Insert(Insert { silo, ..Insert::default() })
    }

    pub(in crate::membership) fn raise(silo: u16, status: Status) -> Self {
        Self::Update(Update { silo, status: Rise(Some(status)), ..Update::default() })
    }

    pub(in crate::membership) fn vote(silo: u16, votes: Votes) -> Self {
        Self::Update(Update { silo, votes: Some(votes), ..Update::default() })
    }

    /// An update with the token before the current one.
    pub(in crate::membership) fn stale(silo: u16, reread: bool) -> Self {
        let status = Rise(Some(Status::Stopping));
        Self::Update(Update { silo, age: Age(1), status, reread, ..Update::default() })
    }

    pub(in crate::membership) fn heartbeat(silo: u16, later: u16) -> Self {
        Self::Heartbeat { handle: Via(0), silo, later }
    }
}

impl Step {
    pub(in crate::membership) fn handle(&mut self) -> &mut Via {
        match self {
            Self::ReadAll { handle }
            | Self::ReadRow { handle, .. }
            | Self::ReadAbsent { handle, .. }
            | Self::Insert(Insert { handle, .. })
            | Self::InsertDuplicate { handle, .. }
            | Self::Update(Update { handle, .. })
            | Self::UpdateMissing { handle, .. }
            | Self::Heartbeat { handle, .. }
            | Self::Cleanup { handle, .. }
            | Self::Bulk { handle, .. }
            | Self::Other(
                Rare::Initialize { handle, .. }
                | Rare::Reconnect { handle }
                | Rare::Delete { handle, .. },
            ) => handle,
        }
    }
}
