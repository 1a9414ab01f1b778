//! What a search of a CRDT should reach.

use super::Delivery;
use super::delivery::Order;
use crate::Situation;

pub const EDIT: Situation = Situation::new("an edit that changes the view");
pub const CONCURRENT: Situation = Situation::new("an update meets a concurrent one");
pub const THREE_WAY: Situation = Situation::new("an update meets concurrent ones of two authors");
pub const COMPARED: Situation = Situation::new("equal sets of updates compared before the end");
pub const PARTITIONED: Situation = Situation::new("an edit during a partition");
pub const EARLY: Situation = Situation::new("an update arrives before one that it follows");
pub const EDIT_WITH_GAPS: Situation = Situation::new("an edit while earlier updates are missing");
pub const DUPLICATE: Situation = Situation::new("an update arrives again");
pub const FROM_NOTHING: Situation = Situation::new("a replica starts again from nothing");

// These need optional functions, so they are listed only once they are reached.
pub const BATCH: Situation = Situation::new("a batch of updates");
pub const DIFFERENCE: Situation = Situation::new("a state difference");
pub const LATE_DIFFERENCE: Situation = Situation::new("a state difference arrives late");
pub const MERGE: Situation = Situation::new("a merge");
pub const RESTART: Situation = Situation::new("a restart");
pub const OLD_SAVE: Situation = Situation::new("a restart from an older save");
pub const COPY_WITH_GAPS: Situation = Situation::new("a restart or fork while updates are missing");
pub const FORK: Situation = Situation::new("a fork");
pub const UNDO: Situation = Situation::new("an undo or redo");
pub const SPECIFIED: Situation = Situation::new("a view checked against the specification");
pub const INTENTION: Situation = Situation::new("a text checked for intention");
pub const REFUSED_EDIT: Situation = Situation::new("an edit is refused");
pub const REFUSED_UPDATE: Situation = Situation::new("an update is refused");

/// Those that any CRDT can reach under `delivery`.
pub fn declared(delivery: Delivery) -> Vec<Situation> {
    let mut all = vec![EDIT, CONCURRENT, THREE_WAY, COMPARED, PARTITIONED, FROM_NOTHING];
    if delivery.order != Order::Causal {
        all.extend([EARLY, EDIT_WITH_GAPS]);
    }
    all.extend(delivery.duplicates.then_some(DUPLICATE));
    all
}
