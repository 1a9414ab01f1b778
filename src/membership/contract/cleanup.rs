//! Cleanup: a series of atomic removals, each of which may raise the version by one.

use super::{Model, Tracked, laws};
use crate::membership::{Address, Status, Time};

/// A cleanup that has begun and not ended.
#[derive(Clone, Hash)]
pub struct Sweep {
    id: usize,
    cutoff: Time,
    /// The rows that have been defunct since it began, which must be gone when it returns.
    due: Vec<Address>,
}

impl Sweep {
    /// A row that is written during a cleanup may be missed by it.
    pub fn excuse(&mut self, address: Address) {
        self.due.retain(|&due| due != address);
    }
}

/// Why a cleanup must leave a row.
#[derive(Clone, Copy)]
pub enum Reprieve {
    Live(Status),
    Recent(&'static str, Time),
}

impl Tracked {
    /// Why a cleanup must leave this row if its stored heartbeat is `heartbeat`.
    fn reprieve_with(&self, heartbeat: Time, cutoff: Time) -> Option<Reprieve> {
        if self.entry.status != Status::Dead {
            return Some(Reprieve::Live(self.entry.status));
        }
        let votes = self.entry.votes.iter().map(|vote| ("vote", vote.time));
        let times = [("heartbeat", heartbeat), ("start time", self.entry.start_time)];
        let recent = times.into_iter().chain(votes).find(|&(_, time)| time >= cutoff);
        recent.map(|(field, time)| Reprieve::Recent(field, time))
    }

    pub(super) fn reprieve(&self, cutoff: Time) -> Option<Reprieve> {
        self.reprieve_with(self.heartbeat.0, cutoff)
    }

    /// Whether a cleanup that is under way may take this row.
    pub(super) fn is_exposed(&self, sweeps: &[Sweep]) -> bool {
        sweeps.iter().any(|sweep| self.reprieve(sweep.cutoff).is_none())
    }
}

impl Model {
    pub(super) fn begin_cleanup(&mut self, id: usize, cutoff: Time) {
        let mut due = Vec::new();
        for (&address, row) in &mut self.rows {
            row.doubtful |= row.reprieve(cutoff).is_none();
            due.extend(row.reprieve_with(row.heartbeat.1, cutoff).is_none().then_some(address));
        }
        due.sort_unstable();
        self.sweeps.push(Sweep { id, cutoff, due });
        self.latest_cutoff = Some(cutoff);
        self.suspect(&laws::G25);
    }

    /// A cleanup that has not `completed` gave up part of the way.
    pub(super) fn end_cleanup(&mut self, id: usize, completed: bool) {
        for sweep in self.sweeps.extract_if(.., |sweep| sweep.id == id).filter(|_| completed) {
            let removed = sweep.due.iter().filter_map(|address| self.rows.remove(address));
            self.spare += removed.count() as i64;
        }
        self.suspect(&laws::G25);
    }

    /// The rows that may have gone unseen, but for `present`.
    pub(super) fn doubtful_rows(&self, present: Address) -> i64 {
        self.rows.iter().filter(|&(&address, row)| row.doubtful && address != present).count()
            as i64
    }

    /// Whether a removal can have taken the row, or made a current token stale.
    pub(super) fn cleanup_explains_refusal(&mut self, address: Address) -> bool {
        if self.rows.get(&address).is_some_and(|row| row.doubtful) {
            return true;
        }
        let raised = self.spare + self.doubtful_rows(address) > 0;
        if raised {
            self.version = self.version.saturating_add(1);
            self.spare -= 1;
        }
        raised
    }
}
