//! Undoes events, and checks each undo.

use super::{Arrived, Executed, Optimist, situations};
use crate::rollback::check::Subject;
use crate::rollback::lp::{Effects, Handler};
use crate::rollback::{Checkpoints, Model};
use crate::{Event, Mark, Outcome};

impl<M: Model, C: Checkpoints<M>> Optimist<'_, '_, M, C> {
    /// Undoes the latest event that has run anywhere, if one has not committed.
    pub fn undo_latest(&mut self) -> Outcome<bool> {
        self.executed.last().copied().map_or(Ok(false), |id| self.undo_at(id.key.lp()))
    }

    /// The first LP from `lp` on, wrapping around, that has an event to undo.
    pub fn speculating_from(&self, lp: usize) -> Option<usize> {
        let speculating = self.processes.iter().filter(|(_, process)| !process.history.is_empty());
        speculating.map(|(&other, _)| other).min_by_key(|&other| (other < lp, other))
    }

    /// Undoes the latest event of `lp`, if it has not committed.
    pub fn undo_at(&mut self, lp: usize) -> Outcome<bool> {
        let has_history =
            self.processes.get(&lp).is_some_and(|process| !process.history.is_empty());
        Ok(has_history && self.undo(lp).map(|_| true)?)
    }

    /// Undoes the latest event of `lp`, and says how many anti-messages that sent to other LPs.
    pub(super) fn undo(&mut self, lp: usize) -> Outcome<u64> {
        let process = self.processes.entry(lp).or_default();
        let Some(mut last) = process.history.pop_back() else { return Ok(0) };
        process.depth = if process.is_rolling_back { process.depth + 1 } else { 1 };
        process.is_rolling_back = true;
        let (key, depth) = (&last.id.key, process.depth);
        self.executed.remove(&last.id);

        self.run.weigh(1);
        self.run.reach(situations::UNDONE);
        self.run.reach_times(situations::DEEP, (depth == situations::DEEP_EVENTS).into());
        self.run.reach_times(situations::UNDONE_TWICE, (last.times_undone > 0).into());
        self.run.reach_times(situations::UNDONE_AFTER_COMMIT, process.has_committed.into());
        let kind = self.world.model.kind(lp);
        self.run.state((kind, last.event.bits, depth.ilog2(), last.times_undone.min(2)));
        let line = self.run.record(|| {
            let action = format!("undoes {}", self.world.event(key, &last.as_sent));
            Event::at(self.world.name(lp), action).mark(Mark::Rollback)
        });

        if last.result.effects.suspension.as_ref().is_none_or(|parked| parked.needs_reverse) {
            self.world.handle(Handler::Reverse, key, &mut last.event, &mut Effects::default())?;
        }
        self.run.observe(line, || self.world.state(lp));
        if !last.outdated {
            last.before.check_undo(&self.world, Subject { key, message: &last.as_sent, depth })?;
        }

        let anti_messages = self.recall(lp, &last.result.effects, last.first_serial, line);
        let Executed { id, event, as_sent, times_undone, sent_by, result, outdated, .. } = last;
        let undone = &mut self.processes.entry(lp).or_default().undone;
        if outdated {
            undone.clear()
        } else {
            undone.push((id.key, as_sent.clone(), result))
        }
        let times_undone = times_undone + 1;
        self.enqueue(id, Arrived { as_sent, message: event.message, times_undone, sent_by });
        Ok(anti_messages)
    }
}
