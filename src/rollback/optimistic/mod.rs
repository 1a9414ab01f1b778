//! An optimistic engine that makes no choice of its own: a fuzz target tells it what to run,
//! deliver, undo and commit.

mod commits;
mod forward;
mod messages;
mod reference;
mod setup;
pub mod situations;
mod undo;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::agenda::Agenda;
use super::check::{Differences, Snapshot};
use super::lp::Effects;
use super::order::Key;
use super::random::{Dictation, Script};
use super::world::{EventOf, Randomness, World, annotated};
use super::{Checkpoints, Model};
use crate::printable::counted;
use crate::{Event, EventId, Failure, Outcome, Run};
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
        let randomness = Randomness { seeds, script: Some(script.clone()) };
        let (mut world, mut agenda) = Agenda::start(model, &randomness, |_| {})?;
        let (skipped, _) = agenda.take_head_start(&mut world)?;
        let first = agenda.into_events();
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
        if skipped > 0 {
            engine.run.record(|| Event::new(format!("{} in order", counted(skipped, "event"))));
        }
        for (sent, serial) in first.into_iter().zip(0..) {
            engine.accept(Id { key: sent.key, serial }, sent.message, None);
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
                Event::at(self.world.name(lp), action)
            });
        }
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
