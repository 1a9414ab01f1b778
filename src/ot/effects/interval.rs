//! The parts of an operation, as users write and read them.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::runs::{self, Place};

/// A slot of a document, counted after the operation has inserted all its new slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Position {
    /// The document's index in its set.
    pub doc: u32,
    /// The slot's index in the document.
    pub slot: u32,
}

/// One thing that an operation does to consecutive slots.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Interval {
    /// Inserts slots with new characters.
    Create {
        /// The first new slot.
        at: Position,
        /// The characters.
        text: String,
    },
    /// Makes characters absent.
    Delete {
        /// Where the first of them is.
        at: Position,
        /// How many.
        len: u32,
    },
    /// Inserts slots at `to` and, if the rank is 0, takes characters there.
    Move {
        /// Where the first of the characters is.
        from: Position,
        /// The first new slot.
        to: Position,
        /// How many.
        len: u32,
        /// How many moves of the same characters override this one.
        rank: u32,
    },
}

impl Position {
    pub(super) fn of(place: Place) -> Self {
        Self { doc: runs::doc_of(place) as u32, slot: runs::slot_of(place) as u32 }
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.doc, self.slot)
    }
}

impl Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Create { at, text } => write!(f, "create {text:?} at {at}"),
            Self::Delete { at, len } => write!(f, "delete {len} at {at}"),
            Self::Move { from, to, len, rank: 0 } => write!(f, "move {len} from {from} to {to}"),
            Self::Move { from, to, len, rank } => {
                write!(f, "move {len} from {from} to {to} (rank {rank})")
            }
        }
    }
}
