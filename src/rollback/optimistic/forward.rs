//! Runs events, and checks those that run again on the same state.

use super::{Aftermath, Arrived, Delivery, Executed, Id, Optimist, blame_message, situations};
use crate::rollback::check::{Snapshot, Subject, same};
use crate::rollback::lp::{Effects, Handler};
use crate::rollback::order::Key;
use crate::rollback::world::annotated;
use crate::rollback::{Checkpoints, Event, Model};
use crate::{Failure, Law, Outcome};

impl<M: Model, C: Checkpoints<M>> Optimist<'_, '_, M, C> {
    fn is_suspended(&self, lp: usize) -> bool {
        let last = self.processes.get(&lp).and_then(|process| process.history.back());
        last.is_some_and(|last| last.result.effects.suspension.is_some())
    }

    /// The earliest event that waits at `lp` or, failing that, at a later LP.
    fn waiting_from(&self, lp: usize) -> Option<(usize, Id)> {
        self.waiting_by_lp.range((lp, Id { key: Key::default(), serial: 0 })..).next().copied()
    }

    /// The first LP from `lp` on, wrapping around, that can run an event.
    pub fn ready_from(&self, lp: usize) -> Option<usize> {
        let from = |lp| self.waiting_from(lp).map(|(lp, _)| lp);
        let onward = |start| std::iter::successors(from(start), move |lp| from(lp + 1));
        onward(lp).chain(onward(0)).find(|&lp| !self.is_suspended(lp))
    }

    /// Runs the next event of `lp`, if it can.
    pub fn run_at(&mut self, lp: usize) -> Outcome<bool> {
        match self.waiting_from(lp) {
            Some((at, id)) if at == lp && !self.is_suspended(lp) => self.execute(id).map(|()| true),
            _ => Ok(false),
        }
    }

    /// Runs the earliest event that waits anywhere, if it can.
    pub fn run_earliest(&mut self) -> Outcome<bool> {
        self.waiting.keys().next().copied().map_or(Ok(false), |id| self.run_at(id.key.lp()))
    }

    /// Runs the earliest event that an LP other than `stalled` can run.
    pub fn run_earliest_but(&mut self, stalled: usize) -> Outcome<bool> {
        let can_run = |id: &Id| id.key.lp() != stalled && !self.is_suspended(id.key.lp());
        self.waiting.keys().copied().find(can_run).map_or(Ok(false), |id| self.run_at(id.key.lp()))
    }

    /// Whether some waiting event is no later than one that has run.
    pub fn is_behind_horizon(&self) -> bool {
        self.waiting.keys().next().is_some_and(|id| id.key <= self.horizon)
    }

    fn execute(&mut self, id: Id) -> Outcome {
        let Some(Arrived { as_sent, message, times_undone, sent_by }) = self.withdraw(id) else {
            unreachable!("only a waiting event is run");
        };
        let (key, lp) = (&id.key, id.key.lp());
        (self.events_run, self.horizon) = (self.events_run + 1, self.horizon.max(*key));
        self.run.weigh(1);
        let line = self.run.record(|| {
            let verb = if times_undone > 0 { "reruns" } else { "runs" };
            let action = format!("{verb} {}", self.world.event(key, &as_sent));
            crate::Event { sent_by, ..crate::Event::at(self.world.name(lp), action) }
        });

        let altered = (times_undone > 0 && !same(&as_sent, &message)).then(|| message.clone());
        let before = Snapshot::take(self.checkpoints, &self.world, lp);
        let (mut event, mut effects) = (Event::new(message), Effects::default());
        let handled = self.world.handle(Handler::Forward, key, &mut event, &mut effects);
        self.report_dictations();
        handled.map_err(|failure| self.blame_speculation(failure, key))?;
        self.run.observe(line, || match &effects.suspension {
            Some(suspension) => format!("suspends: {}", suspension.reason),
            None => self.world.state(lp),
        });
        if effects.suspension.is_some() {
            self.run.reach(situations::SUSPENDED);
            if !self.is_speculative(key) {
                self.world.forbid_suspension(key, &as_sent, &effects)?;
            }
        }

        let process = self.processes.entry(lp).or_default();
        process.is_rolling_back = false;
        match process.undone.pop() {
            Some((undone, message, first)) if undone == *key && same(&message, &as_sent) => {
                self.run.reach(situations::REDONE);
                let subject = Subject { key, message: &as_sent, depth: process.depth };
                (first.after.check_redo(&self.world, subject, [&first.effects, &effects]))
                    .map_err(|failure| {
                        blame_message(failure, "an earlier run", &as_sent, altered.as_ref())
                    })?;
            }
            _ => {
                process.undone.clear();
                let changed_past = times_undone > 0 && self.delivery == Delivery::Delayed;
                self.run.reach_times(situations::RERUN_ON_NEW_STATE, changed_past.into());
            }
        }

        let first_serial = self.serials;
        self.post(lp, &effects, line);
        let result =
            Aftermath { after: Snapshot::take(self.checkpoints, &self.world, lp), effects };
        self.executed.insert(id);
        self.processes.entry(lp).or_default().history.push_back(Executed {
            id,
            event,
            as_sent,
            altered,
            times_undone,
            sent_by,
            before,
            result,
            first_serial,
            outdated: false,
        });
        Ok(())
    }

    /// Whether something could still roll the event `key` back.
    fn is_speculative(&self, key: &Key) -> bool {
        self.gvt().is_some_and(|gvt| gvt <= *key)
    }

    fn blame_speculation(&self, failure: Failure, key: &Key) -> Failure {
        let fatal = [Law::PANIC, Law::CRASH, Law::HANG].map(|law| law.name);
        let is_fatal = matches!(&failure, Failure::Violation(v) if fatal.contains(&&*v.law));
        if !is_fatal || !self.is_speculative(key) {
            return failure;
        }
        let advice = "the event ran ahead of an earlier one; if only speculation reaches this \
            state, suspend the LP instead";
        annotated(failure, advice)
    }
}
