//! The CRDT under test. It starts as a counter that only grows.
//!
//! Each optional function of `Replica`, such as `save` or `diff`, turns on more laws; a run's
//! summary lists them. If updates must arrive in order, say so with `Replica::DELIVERY`.

use std::collections::BTreeMap;

use opfuzz::Choices;
use opfuzz::crdt::{CrdtResult, Replica};

// CHANGE: wrap your CRDT.
pub struct Subject {
    id: u64,
    totals: BTreeMap<u64, u64>,
}

// CHANGE: a new replica. It must take its identity from `id`, and read no clock.
pub fn replica(id: u64) -> Subject {
    Subject {
        id,
        totals: BTreeMap::new(),
    }
}

impl Replica for Subject {
    // CHANGE: what an application reads, what it asks for, and what travels between replicas.
    type View = u64;
    type Edit = u64;
    type Update = (u64, u64);

    // CHANGE: an edit that is valid for the view. Take every decision from `choices`.
    fn generate(&self, _view: &u64, choices: &mut Choices) -> u64 {
        choices.length(100) as u64
    }

    // CHANGE: call your code. `?` works on any error.
    fn edit(&mut self, increment: &u64) -> CrdtResult<(u64, u64)> {
        let total = self.totals.entry(self.id).or_default();
        *total += increment;
        Ok((self.id, *total))
    }

    // CHANGE: call your code.
    fn import(&mut self, &(author, total): &(u64, u64)) -> CrdtResult {
        let known = self.totals.entry(author).or_default();
        *known = total.max(*known);
        Ok(())
    }

    // CHANGE: read your CRDT.
    fn observe(&self) -> u64 {
        self.totals.values().sum()
    }
}
