//! Edits as a specification sees them.

use super::clock::{Clock, Dot};

/// An edit and its place in history, for [`Replica::specify`](super::Replica::specify).
#[derive(Debug)]
pub struct Change<'a, Edit> {
    /// What was asked for.
    pub edit: &'a Edit,
    pub(super) dot: Dot,
    pub(super) deps: &'a Clock,
}

impl<Edit> Change<'_, Edit> {
    /// The id of the replica that made it.
    pub fn author(&self) -> u64 {
        self.dot.actor as u64
    }

    /// Whether its author had `other` when it made this. If neither saw the other, they are
    /// concurrent.
    pub fn saw(&self, other: &Self) -> bool {
        self.deps.contains(other.dot)
    }
}
