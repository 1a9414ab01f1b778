//! An optimistic engine that makes no choice of its own: a fuzz target tells it what to run,
//! deliver, undo and commit.

mod commits;
mod messages;
mod reference;
mod setup;
pub mod situations;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::check::{Differences, Snapshot, Subject, same};
use super::lp::{Effects, Handler};
use super::order::Key;
use super::random::{Dictation, Script};
use super::world::{EventOf, Randomness, World, annotated};
use super::{Checkpoints, Event, Model};
use crate::{EventId, Failure, Law, Outcome, Run};
use commits::Committed;
pub use messages::Delivery;
use messages::Packet;
pub use setup::Setup;
pub(super) use setup::{Subjects, amount};

/// The most events that the steps of one case may run, which bounds its time and memory.
const MOST_EVENTS: u64 = 4096;

/// One sending of an event. An event that is sent again after a rollback has the same key, and
/// may overtake the anti-message for the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Id {
    key: Key,
    serial: u64,
}

/// An event that has reached its LP.
struct Arrived<Message> {
    as_sent: Message,
    /// With the changes that its handlers have made.
    message: Message,
    times_undone: u32,
    sent_by: Option<EventId>,
}

/// What came of running an event.
struct Aftermath<'c, M: Model, C: Checkpoints<M>> {
    after: Snapshot<'c, M, C>,
    effects: Effects<M::Message>,
}

/// An event that has run and has not committed.
struct Executed<'c, M: Model, C: Checkpoints<M>> {
    id: Id,
    event: EventOf<M>,
    as_sent: M::Message,
    /// What it ran with, if an earlier run had changed the message.
    altered: Option<M::Message>,
    times_undone: u32,
    sent_by: Option<EventId>,
    before: Snapshot<'c, M, C>,
    result: Aftermath<'c, M, C>,
    /// The serial of the first event that it sent.
    first_serial: u64,
    /// A commit handler has changed the LP since it ran, so its snapshots no longer apply.
    outdated: bool,
}

/// What one LP has done that may yet change.
struct Process<'c, M: Model, C: Checkpoints<M>> {
    history: VecDeque<Executed<'c, M, C>>,
    /// Undone events, the earliest last. For as long as they run again in order, each must give
    /// the result that it gave before.
    undone: Vec<(Key, M::Message, Aftermath<'c, M, C>)>,
    /// How many events its latest rollback has undone.
    depth: usize,
    is_rolling_back: bool,
    has_committed: bool,
}

impl<M: Model, C: Checkpoints<M>> Default for Process<'_, M, C> {
    fn default() -> Self {
        let (history, undone) = Default::default();
        Self { history, undone, depth: 0, is_rolling_back: false, has_committed: false }
    }
}

pub struct Optimist<'a, 'c, M: Model, C: Checkpoints<M>> {
    world: World<'a, M>,
    checkpoints: &'c C,
    pub run: &'a mut Run,
    script: Rc<Script>,
    delivery: Delivery,
    processes: FxHashMap<usize, Process<'c, M, C>>,
    waiting: BTreeMap<Id, Arrived<M::Message>>,
    waiting_by_lp: BTreeSet<(usize, Id)>,
    executed: BTreeSet<Id>,
    in_flight: VecDeque<Packet<M::Message>>,
    committed: Vec<Committed<M::Message>>,
    serials: u64,
    events_run: u64,
    /// The latest event that has ever run.
    horizon: Key,
}

impl<'a, 'c, M: Model, C: Checkpoints<M>> Optimist<'a, 'c, M, C> {
    fn start(
        model: &'a M,
        checkpoints: &'c C,
        (seeds, script): ([u32; 4], Rc<Script>),
        delivery: Delivery,
        run: &'a mut Run,
    ) -> Outcome<Self> {
        let mut first = Vec::new();
        let randomness = Randomness { seeds, script: Some(script.clone()) };
        let world = World::start(model, &randomness, |effects| first.append(&mut effects.sent))?;
        let mut engine = Self {
            world,
            checkpoints,
            run,
            script,
            delivery,
            processes: FxHashMap::default(),
            waiting: BTreeMap::new(),
            waiting_by_lp: BTreeSet::new(),
            executed: BTreeSet::new(),
            in_flight: VecDeque::new(),
            committed: Vec::new(),
            serials: first.len() as u64,
            events_run: 0,
            horizon: Key::default(),
        };
        engine.report_dictations();
        for (sent, serial) in first.into_iter().zip(0..) {
            if engine.world.keeps(&sent) {
                engine.accept(Id { key: sent.key, serial }, sent.message, None);
            }
        }
        Ok(engine)
    }

    pub fn lps(&self) -> usize {
        self.world.states.len()
    }

    /// Whether the steps may run more events.
    pub fn has_budget(&self) -> bool {
        self.events_run < MOST_EVENTS
    }

    pub fn dictate(&mut self, dictation: Dictation) {
        self.script.arm(dictation);
    }

    fn report_dictations(&mut self) {
        for landed in self.script.take_landed() {
            self.run.reach(situations::DICTATED);
            self.run.record(|| {
                let streams = self.world.model.streams();
                let (lp, stream) = (landed.stream / streams, landed.stream % streams);
                let value = match landed.value {
                    low @ ..1e-4 => format!("{low:.3e}"),
                    high @ 0.9999.. => format!("1 - {:.3e}", 1.0 - high),
                    value => format!("{value:.6}"),
                };
                let action =
                    format!("draw {} of stream {stream} is set to {value}", landed.position);
                crate::Event::at(self.world.name(lp), action)
            });
        }
    }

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
        let is_panic = matches!(&failure, Failure::Violation(v) if v.law == Law::PANIC.name);
        if !is_panic || !self.is_speculative(key) {
            return failure;
        }
        let advice = "the event ran ahead of an earlier one; if only speculation reaches this \
            state, suspend the LP instead";
        annotated(failure, advice)
    }

    /// Undoes the latest event that has run anywhere, if one has not committed.
    pub fn undo_latest(&mut self) -> Outcome<bool> {
        self.executed.last().copied().map_or(Ok(false), |id| self.undo(id.key.lp()).map(|_| true))
    }

    /// Undoes the latest event of `lp`, and says how many anti-messages that sent to other LPs.
    fn undo(&mut self, lp: usize) -> Outcome<u64> {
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
            crate::Event::at(self.world.name(lp), action)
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

/// Points out a message that was not as sent when its event ran again.
fn blame_message<Message: std::fmt::Debug>(
    failure: Failure,
    culprit: &str,
    as_sent: &Message,
    altered: Option<&Message>,
) -> Failure {
    let Some(altered) = altered else { return failure };
    let mut differences = Differences::default();
    differences.value("message", as_sent, altered);
    let changes = differences.lines(("as sent", "when it ran again"));
    annotated(failure, format!("{culprit} had changed its message\n{changes}"))
}
