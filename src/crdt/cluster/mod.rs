//! The replicas of one case, and the steps that they take.

mod checks;
mod editing;
mod lifecycle;
mod optional;
mod transfer;

use std::mem::discriminant;

use rustc_hash::FxHashMap;

use super::clock::{Clock, Knowledge};
use super::intention::Intentions;
use super::network::{Difference, Network};
use super::{Convergence, Replica, Step, laws};
use crate::{Alphabet, Event, EventId, Outcome, Run, Situation, catch_panic, pick};
use checks::Sighting;
use editing::{Direction, Reversal};
use lifecycle::Saved;
pub use optional::Optional;

/// A replica, and what is known of it.
struct Member<R: Replica> {
    replica: R,
    actor: usize,
    knowledge: Knowledge,
    /// As last observed.
    view: R::View,
    differences: Vec<Difference<R::Update>>,
    saved: Option<Saved<R::View>>,
    reversal: Option<Reversal<R::View>>,
}

pub struct Cluster<'a, R: Replica> {
    target: &'a Convergence<R>,
    run: &'a mut Run,
    members: Vec<Member<R>>,
    network: Network<R::Update>,
    actors: usize,
    alphabet: Alphabet,
    /// The edit behind each update, unless it was an undo or what its author saw is uncertain.
    edits: Vec<Option<R::Edit>>,
    /// The first view seen of each closed set of updates.
    sightings: FxHashMap<Clock, Sighting<R::View>>,
    intentions: Intentions,
    /// Until an edit has changed a view, equal views prove nothing.
    has_content: bool,
    healing: bool,
}

fn lane(replica: usize) -> String {
    format!("replica {replica}")
}

impl<'a, R: Replica> Cluster<'a, R> {
    /// Runs a whole case.
    pub fn play(
        target: &'a Convergence<R>,
        replicas: usize,
        steps: &[Step],
        run: &'a mut Run,
    ) -> Outcome {
        let mut cluster = Self {
            target,
            run,
            members: Vec::new(),
            network: Network::new(target.delivery),
            actors: 0,
            alphabet: Alphabet::default(),
            edits: Vec::new(),
            sightings: FxHashMap::default(),
            intentions: Intentions::default(),
            has_content: false,
            healing: false,
        };
        let mut outcome = catch_panic(|| {
            (0..replicas).try_for_each(|_| cluster.add_replica())?;
            (steps.iter().enumerate()).try_for_each(|(index, step)| cluster.take(index, step))?;
            cluster.heal()
        });
        // A replica that has panicked may panic again when dropped, which would abort an unwind.
        for member in cluster.members {
            outcome = outcome.and(catch_panic(|| {
                drop(member);
                Ok(())
            }));
        }
        outcome
    }

    fn take(&mut self, index: usize, step: &Step) -> Outcome {
        let mut step = step.clone();
        step.replicas_mut().for_each(|intent| *intent = pick(*intent, self.members.len()) as u16);
        let acted = if (self.target.skips)(&step) { Ok(false) } else { self.act(&mut step) };
        if acted == Ok(false) {
            self.run.idle(index);
            return Ok(());
        }
        self.run.restate(index, || &step);
        let count = |wanted: &dyn Fn(&Knowledge) -> bool| {
            self.members.iter().filter(|member| wanted(&member.knowledge)).count()
        };
        let with_gaps = count(&|knowledge| !knowledge.is_closed());
        let behind = count(&|knowledge| knowledge.given != self.network.everything);
        self.run.state((discriminant(&step), with_gaps.min(3), behind.min(3)));
        acted.map(drop)
    }

    /// Replaces the step's remaining intents by what they resolved to. Returns whether it did
    /// anything.
    fn act(&mut self, step: &mut Step) -> Outcome<bool> {
        match *step {
            Step::Edit { replica, ref mut draws } => self.edit(replica.into(), draws),
            Step::Undo { replica } => self.reverse(replica.into(), Direction::Undo),
            Step::Redo { replica } => self.reverse(replica.into(), Direction::Redo),
            Step::Deliver { to, ref mut message } => self.deliver(to.into(), message),
            Step::Redeliver { to, ref mut message } => self.redeliver(to.into(), message),
            Step::CatchUp { to, batch, ref mut first } => {
                let places = self.backlog(to.into(), first);
                self.receive(to.into(), &places, batch)
            }
            Step::Exchange => self.exchange(),
            Step::Diff { from, to, delayed } => self.diff(from.into(), to.into(), delayed),
            Step::Merge { from, to } => self.merge(from.into(), to.into()),
            Step::Partition { ref mut cut_off } => Ok(self.partition(cut_off)),
            Step::Save { replica } => self.save(replica.into()),
            Step::Restart { replica, new_id } => self.restart(replica.into(), new_id),
            Step::Restore { replica } => self.restore(replica.into()),
            Step::Fork { replica } => self.fork(replica.into()),
        }
    }

    /// Delivers all that is missing. Each replica is compared with the first to hold everything.
    fn heal(&mut self) -> Outcome {
        self.healing = true;
        self.network.cut_off = 0;
        (0..self.members.len()).try_for_each(|at| self.check_unchanged(at))?;
        if self.members.iter().any(|member| member.knowledge.given != self.network.everything) {
            self.run.record(|| Event::new("the network heals"));
        }
        self.exchange()?;
        (0..self.members.len()).try_for_each(|at| self.check_equal(at, laws::CONVERGENCE))
    }

    fn record(&mut self, at: usize, action: impl FnOnce() -> String) -> EventId {
        self.run.record(|| Event::at(lane(at), action()))
    }

    /// Reads a replica again after `event`, and returns the view that it had before.
    fn observe(&mut self, at: usize, event: EventId) -> R::View {
        let member = &mut self.members[at];
        let view = member.replica.observe();
        self.run.observe(event, || format!("{view:?}"));
        std::mem::replace(&mut member.view, view)
    }

    fn reach(&mut self, situation: Situation, happened: bool) {
        self.run.reach_times(situation, u64::from(happened && self.has_content));
    }
}
