//! The steps of a concurrent history. Case files hold these types.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use crate::membership::intent::{Age, Awaits, Cutoff, Rise, Rows, Votes};

/// The `row`s that the store itself listed first and last, which lie on different pages whatever
/// its order of keys is.
pub const LISTED_ENDS: [u16; 2] = [40_001, 40_002];

/// What a concurrent history starts from.
#[derive(Clone, Copy, Debug, Default, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    /// Which configuration of the store.
    pub variant: u16,
    /// Handles beyond the first two: 0 to 2.
    pub more_handles: u16,
    /// Rows to insert first.
    pub rows: Rows,
    /// Their status.
    pub status: Rise,
}

/// Starts a call on a free handle and runs it for some `awaits`, or acts on a call in flight.
///
/// A `row` is one of those in the last full view, by address. A write takes its tokens from the
/// view that is `age` views old.
#[derive(Clone, Copy, Debug, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    ReadAll { handle: u16, awaits: Awaits },
    ReadRow { handle: u16, awaits: Awaits, row: u16 },
    Insert { handle: u16, awaits: Awaits, silo: u16, age: Age, status: Rise },
    Update { handle: u16, awaits: Awaits, row: u16, age: Age, status: Rise, votes: Option<Votes> },
    Heartbeat { handle: u16, awaits: Awaits, row: u16, later: u16 },
    Cleanup { handle: u16, awaits: Awaits, cutoff: Option<Cutoff> },
    Resume { handle: u16, awaits: Awaits },
    Other(Rare),
}

/// Steps that share one place in the mix.
#[derive(Clone, Copy, Debug, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Rare {
    /// Runs every call in flight to its end, by turns.
    Settle,
    /// Drops a call in flight, which may commit all the same.
    Abandon {
        handle: u16,
    },
    Initialize {
        handle: u16,
        awaits: Awaits,
    },
}

impl Step {
    /// The handle and the await points of a step that runs a call.
    pub(super) fn schedule(&mut self) -> Option<(&mut u16, Awaits)> {
        match self {
            Self::ReadAll { handle, awaits }
            | Self::ReadRow { handle, awaits, .. }
            | Self::Insert { handle, awaits, .. }
            | Self::Update { handle, awaits, .. }
            | Self::Heartbeat { handle, awaits, .. }
            | Self::Cleanup { handle, awaits, .. }
            | Self::Resume { handle, awaits }
            | Self::Other(Rare::Initialize { handle, awaits }) => Some((handle, *awaits)),
            Self::Other(_) => None,
        }
    }
}
