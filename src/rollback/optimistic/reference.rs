//! Compares what an optimistic run committed with a sequential run.

use super::commits::Committed;
use super::{Optimist, blame_message};
use crate::printable::counted;
use crate::rollback::agenda::Agenda;
use crate::rollback::check::{Differences, Snapshot, same, same_effects};
use crate::rollback::lp::{Effects, Sent};
use crate::rollback::world::{Randomness, World, annotated, brief};
use crate::rollback::{After, Checkpoints, Model, laws};
use crate::{Failure, Outcome};

const SIGNS: (&str, &str) = ("in a sequential run", "in this run");

/// What is left of an optimistic run. It borrows no model, so that only one need exist at a time.
pub struct Legacy<'c, M: Model, C: Checkpoints<M>> {
    committed: Vec<Committed<M::Message>>,
    states: Vec<Snapshot<'c, M, C>>,
    next: Option<Sent<M::Message>>,
}

impl<'c, M: Model, C: Checkpoints<M>> Optimist<'_, 'c, M, C> {
    /// Undoes all that has not committed, and ends the run.
    pub(super) fn end(mut self) -> Outcome<Legacy<'c, M, C>> {
        self.deliver_all()?;
        while self.undo_latest()? {
            self.deliver_all()?;
        }
        self.script.disarm();
        let states = (0..self.lps()).map(|lp| Snapshot::take(self.checkpoints, &self.world, lp));
        let states = states.collect();
        let next =
            self.waiting.pop_first().map(|(id, next)| Sent { key: id.key, message: next.as_sent });
        Ok(Legacy { committed: self.committed, states, next })
    }
}

impl<M: Model, C: Checkpoints<M>> Legacy<'_, M, C> {
    pub fn compare(&self, model: &M, randomness: &Randomness) -> Outcome {
        let (mut world, mut agenda) = Agenda::start(model, randomness, |_| {})?;
        if world.states.len() != self.states.len() {
            let sizes = format!("{} LPs, and then {}", self.states.len(), world.states.len());
            return Err(Failure::Infrastructure(format!(
                "the same choices gave models of {sizes}"
            )));
        }
        let (_, mut now) = agenda.take_head_start(&mut world)?;
        let effects = &mut Effects::default();
        for (index, committed) in self.committed.iter().enumerate() {
            expect_next(&mut agenda, Some(&committed.event), index)?;
            now = agenda.run_next(&mut world, effects)?;
            if !same_effects(effects, &committed.effects) {
                return Err(self.other_effects(&world, index, effects));
            }
        }
        let differs = |&lp: &usize| !self.states[lp].matches(&world, lp, After::SequentialRun);
        if let Some(lp) = (0..self.states.len()).find(differs) {
            return Err(self.other_state(&world, lp));
        }
        expect_next(&mut agenda, self.next.as_ref(), self.committed.len())?;

        // No case has steps enough to show that a chain of zero-delay events is endless.
        while agenda.is_within_instant() {
            now = agenda.run_next(&mut world, effects)?;
        }
        // A final handler may rely on the run being over.
        if agenda.peek().is_none() {
            world.finish(now, effects)?;
        }
        Ok(())
    }

    fn other_effects(
        &self,
        world: &World<M>,
        index: usize,
        expected: &Effects<M::Message>,
    ) -> Failure {
        let Committed { event: Sent { key, message }, effects, .. } = &self.committed[index];
        let mut differences = Differences::default();
        differences.effects(expected, effects);
        let (lp, event) = (key.lp(), world.event(key, message));
        let heading = format!("{} committed {event} with other effects", world.name(lp));
        let failure = differences.broken(laws::SEQUENTIAL, world.model.kind(lp), &heading, SIGNS);
        let is_late = self.committed[index].overtaken_by > 0 && expected.output != effects.output;
        suggest_causes(failure, world, lp, &self.committed[..=index], is_late)
    }

    fn other_state(&self, world: &World<M>, lp: usize) -> Failure {
        let own = || self.committed.iter().filter(|committed| committed.event.key.lp() == lp);
        let commits = counted(own().count() as u64, "commit");
        let last = own().next_back().map_or(String::new(), |Committed { event, .. }| {
            format!(" (the last: {})", world.event(&event.key, &event.message))
        });
        let heading = format!("{} ends in another state after {commits}{last}", world.name(lp));
        let differences = self.states[lp].differences(world, lp, After::SequentialRun);
        let failure = differences.broken(laws::SEQUENTIAL, world.model.kind(lp), &heading, SIGNS);
        suggest_causes(failure, world, lp, &self.committed, false)
    }
}

fn expect_next<M: Model>(
    agenda: &mut Agenda<M>,
    actual: Option<&Sent<M::Message>>,
    commits: usize,
) -> Outcome {
    match (agenda.peek(), actual) {
        (None, None) => Ok(()),
        (Some(a), Some(b)) if a.key == b.key && same(&a.message, &b.message) => Ok(()),
        (expected, actual) => {
            let mut differences = Differences::default();
            differences.sent("event", expected, actual);
            let heading =
                format!("another event is next after {}", counted(commits as u64, "commit"));
            Err(differences.broken(laws::SEQUENTIAL, "", &heading, SIGNS))
        }
    }
}

/// Adds the latest things to have happened to `lp` that never happen in a sequential run.
fn suggest_causes<M: Model>(
    mut failure: Failure,
    world: &World<M>,
    lp: usize,
    committed: &[Committed<M::Message>],
    last_is_late: bool,
) -> Failure {
    let own = || committed.iter().rev().filter(|committed| committed.event.key.lp() == lp);
    if let Some(Committed { event, altered, .. }) = own().find(|c| c.altered.is_some()) {
        let earlier = format!("an earlier run of the event at time {}", brief(event.key.time()));
        failure = blame_message(failure, &earlier, &event.message, altered.as_ref());
    }
    if let Some(Committed { event, overtaken_by, .. }) =
        own().find(|c| last_is_late || c.wrote_late)
    {
        let event = world.event(&event.key, &event.message);
        let later = counted(*overtaken_by as u64, "later event");
        failure = annotated(failure, format!("the commit handler for {event} ran after {later}"));
    }
    failure
}
