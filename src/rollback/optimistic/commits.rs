//! Commits events that global virtual time has passed.

use super::{Executed, Id, Optimist, situations};
use crate::rollback::check::Snapshot;
use crate::rollback::lp::{Effects, Handler, Sent};
use crate::rollback::{After, Checkpoints, Model};
use crate::{Event, Outcome};

/// What a sequential run must repeat.
pub struct Committed<Message> {
    pub event: Sent<Message>,
    /// Those of the forward and commit handlers together.
    pub effects: Effects<Message>,
    /// What it ran with, if an earlier run had changed the message.
    pub altered: Option<Message>,
    /// How many later events its LP had run by the time it committed.
    pub overtaken_by: usize,
    /// Whether its commit handler changed the LP, if it was overtaken.
    pub wrote_late: bool,
}

impl<M: Model, C: Checkpoints<M>> Optimist<'_, '_, M, C> {
    /// Advances global virtual time, and commits up to `most` events before it, the earliest
    /// first. Says how many that was.
    pub fn commit(&mut self, most: usize) -> Outcome<usize> {
        let gvt = self.gvt();
        let is_safe = |id: &Id| gvt.is_none_or(|gvt| id.key < gvt);
        let mut count = 0;
        while let Some(id) = self.executed.first().copied().filter(|id| count < most && is_safe(id))
        {
            self.commit_one(id)?;
            count += 1;
        }
        Ok(count)
    }

    fn commit_one(&mut self, id: Id) -> Outcome {
        let (key, lp) = (&id.key, id.key.lp());
        self.executed.remove(&id);
        let process = self.processes.entry(lp).or_default();
        let Some(Executed { mut event, as_sent, altered, result, .. }) =
            process.history.pop_front()
        else {
            unreachable!("an executed event is in its LP's history");
        };
        let mut effects = result.effects;
        self.world.forbid_suspension(key, &as_sent, &effects)?;
        process.has_committed = true;
        let overtaken_by = process.history.len();
        self.run.reach_times(situations::LATE_COMMIT, (overtaken_by > 0).into());
        let line = self.run.record(|| {
            let action = format!("commits {}", self.world.event(key, &as_sent));
            Event { minor: overtaken_by == 0, ..Event::at(self.world.name(lp), action) }
        });

        let has_snapshots = overtaken_by > 0 || !process.undone.is_empty();
        let before = has_snapshots.then(|| Snapshot::take(self.checkpoints, &self.world, lp));
        self.world.handle(Handler::Commit, key, &mut event, &mut effects)?;
        self.run.observe(line, || self.world.state(lp));
        let wrote = before.is_some_and(|before| !before.matches(&self.world, lp, After::Commit));
        if wrote {
            // From here on, only a run that has made the same commits can judge those events.
            process.history.iter_mut().for_each(|later| later.outdated = true);
            process.undone.clear();
        }

        let (event, wrote_late) = (Sent { key: *key, message: as_sent }, wrote && overtaken_by > 0);
        self.committed.push(Committed { event, effects, altered, overtaken_by, wrote_late });
        Ok(())
    }
}
