//! What the fuzzed engines should reach, for [`Summary::reached`](crate::Summary::reached).
#![allow(missing_docs, reason = "each holds its own description")]

use crate::Situation;

pub(super) const DEEP_EVENTS: usize = 4;

pub const UNDONE: Situation = Situation::new("an event is undone");
pub const DEEP: Situation = Situation::new("an LP undoes 4 or more events in a row");
pub const REDONE: Situation = Situation::new("an event runs again on the same state");
pub const UNDONE_TWICE: Situation = Situation::new("an event is undone a second time");
pub const UNDONE_AFTER_COMMIT: Situation = Situation::new("an LP undoes an event after a commit");
pub const LATE_COMMIT: Situation = Situation::new("an event commits after later ones have run");
pub const DICTATED: Situation = Situation::new("a draw is dictated");

pub const STRAGGLER: Situation = Situation::new("a straggler causes a rollback");
pub const RERUN_ON_NEW_STATE: Situation = Situation::new("an event runs again on another state");
pub const CANCELLED_WAITING: Situation = Situation::new("an anti-message cancels a waiting event");
pub const CANCELLED_RUN: Situation =
    Situation::new("an anti-message cancels an event that has run");
pub const CASCADE: Situation = Situation::new("an anti-message causes more anti-messages");

/// Listed only if it is reached, since many models never suspend.
pub const SUSPENDED: Situation = Situation::new("an LP suspends");

pub(in crate::rollback) const OF_UNDO: [Situation; 7] =
    [UNDONE, DEEP, REDONE, UNDONE_TWICE, UNDONE_AFTER_COMMIT, LATE_COMMIT, DICTATED];
pub(in crate::rollback) const OF_SPECULATION: [Situation; 5] =
    [STRAGGLER, RERUN_ON_NEW_STATE, CANCELLED_WAITING, CANCELLED_RUN, CASCADE];
