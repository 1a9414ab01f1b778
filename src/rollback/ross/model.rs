//! A C model as a [`Model`]: calls its handlers, and passes on the events that they send.

use std::cell::{Cell, RefCell};
use std::fmt::{self, Debug};
use std::rc::Rc;
use std::time::Duration;

use cpu_time::ProcessTime;

use super::bridge::{CLp, Function};
use super::checkpoints::printed;
use super::events::Undo;
use super::guard::{self, Patience};
use super::heap::{self, OWNER, Owner, take_allocations};
use super::image::Image;
use super::leaks::Allocation;
use super::message::Message;
use super::requests::message_of;
use super::stage::{Kind, Stage, stage};
use super::value::{Detail, Value};
use super::{coverage, streams};
use crate::rollback::{Event, Lp, Model};
use crate::{Failure, Outcome};

pub const OUT_OF_TIME: &str = "out of time";

thread_local! {
    /// How many events have committed since the model was made.
    pub static COMMITS: Cell<u64> = const { Cell::new(0) };
    /// How many had committed whenever a whole run reached new code.
    pub static LANDMARKS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
    /// About how much processor time a case takes, besides its events.
    pub static STARTUP: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// How one run of the model goes.
#[derive(Clone, Copy, Default)]
pub struct Plot {
    pub head_start: u64,
    /// Whether the streams take the engine's seeds, not those that `main` gave them.
    pub is_reseeded: bool,
    /// Whether its output is compared with another run's.
    pub is_compared: bool,
    /// How long it may go on from its first event.
    pub time: Option<Duration>,
    /// Whether it goes on past that time until the engine stops it, to undo what it has run.
    pub undoes_all: bool,
}

pub struct CModel {
    pub stage: &'static Stage,
    pub plot: Plot,
    /// The processor time at which it was made, until its first event.
    born: Cell<Option<ProcessTime>>,
}

/// The engine's handle on an LP, whose real state is in the model's heap.
pub struct State {
    pub index: usize,
    pub lp: &'static CLp,
    pub kind: &'static Kind,
    /// Where its state and streams are, so that the waits for those and for `lp` can overlap.
    pub addresses: [usize; 2],
    /// How many handlers it has run.
    pub calls: u64,
    /// If the last was a checked forward handler: the image before it.
    pub origin: Option<Rc<Image>>,
    /// How many events it has undone in a row.
    pub depth: usize,
    /// What the event that it has just undone allocated and did not free, and that event's time.
    pub kept: Option<Box<(Vec<Allocation>, f64)>>,
}

impl Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (image, kind) = (stage().image(self.index), stage().lp(self.index).1);
        Value::root(&image, kind.state, Detail::Brief).fmt(f)
    }
}

pub type CEventOf = Event<Message, Undo>;

impl CModel {
    /// Starts from clean globals.
    pub fn new(stage: &'static Stage, plot: Plot) -> Self {
        let born = Cell::new(plot.time.map(|_| ProcessTime::now()));
        stage.reset();
        COMMITS.set(0);
        Self { stage, plot, born }
    }

    /// Calls a handler, with the event if it has one.
    #[inline(always)]
    pub fn call(
        &self,
        handler: Function,
        state: &mut State,
        mut event: Option<&mut CEventOf>,
        lp: &mut Lp<Message>,
    ) -> Outcome {
        let (stage, its) = (self.stage, state.lp);
        (state.calls, state.origin) = (state.calls + 1, None);
        stage.clock.set(stage.clock.get() + 1);
        if stage.hook_failure.borrow().is_some() {
            return stage.hook_failure.take().map_or(Ok(()), Err);
        }
        if handler == 0 {
            return Ok(());
        }
        // SAFETY: the event is in the model's heap, and the model is not running.
        let current = unsafe { &mut *stage.event };
        (current.time, current.priority) = (lp.now(), lp.key.priority().into());
        let (memory, address) = (its.state as usize, &raw const *its as usize);
        let (arguments, patience) = match &event {
            Some(event) => {
                let message = message_of(stage, stage.event);
                event.message.write(message);
                current.bits = event.bits.0;
                let bits = &raw mut current.bits as usize;
                ([memory, bits, message.as_mut_ptr() as usize, address], Patience::Event)
            }
            None => ([memory, address, 0, 0], Patience::Setup),
        };
        OWNER.set(Owner::Lp(state.index as u32));
        let is_plain = !stage.ledger.is_fuzzing.get();
        streams::lend(its, lp.streams, is_plain, || guard::call(handler, arguments, patience))?;
        streams::follow(its, lp.streams);
        if let Some(Event { message, bits, .. }) = &mut event {
            // SAFETY: as above.
            bits.0 = unsafe { (*stage.event).bits };
            message.update(message_of(stage, stage.event));
        }
        self.grant_requests(event, lp);
        Ok(())
    }

    /// Calls a handler that is never undone.
    #[inline(always)]
    fn call_once(
        &self,
        handler: Function,
        state: &mut State,
        event: Option<&mut CEventOf>,
        lp: &mut Lp<Message>,
    ) {
        coverage::enter(0);
        if let Err(failure) = self.call(handler, state, event, lp) {
            lp.fail(failure);
        }
        take_allocations();
    }
}

impl Model for CModel {
    type State = State;
    type Message = Message;
    type Undo = Undo;

    fn lps(&self) -> usize {
        self.stage.lps.len()
    }

    fn init(&self, lp: &mut Lp<Message>) -> State {
        let (its, kind) = self.stage.lp(lp.id());
        for (its, ours) in its.streams().iter_mut().zip(&*lp.streams) {
            if self.plot.is_reseeded && its.is_reseeded == 0 {
                its.cursor.origin = ours.cursor.origin;
            }
        }
        streams::follow(its, lp.streams);
        let streams = if its.streams().is_empty() { its.state } else { its.streams.get().cast() };
        let addresses = [its.state as usize, streams as usize];
        let mut state = State {
            index: lp.id(),
            lp: its,
            kind,
            addresses,
            calls: 0,
            origin: None,
            depth: 0,
            kept: None,
        };
        self.call_once(kind.handlers.init, &mut state, None, lp);
        state
    }

    fn pre_run(&self, state: &mut State, lp: &mut Lp<Message>) {
        self.call_once(state.kind.handlers.pre_run, state, None, lp);
    }

    #[inline(always)]
    fn forward(&self, state: &mut State, event: &mut CEventOf, lp: &mut Lp<Message>) {
        if let Some(born) = self.born.get() {
            self.born.set(None);
            // Each case also copies all states, at about a byte a nanosecond.
            STARTUP.set(born.elapsed() + Duration::from_nanos(heap::bytes_used() as u64));
            guard::set_time_left(self.plot.time);
        }
        if guard::is_late() && !self.plot.undoes_all {
            return lp.fail(Failure::Infrastructure(OUT_OF_TIME.into()));
        }
        self.run(state, event, lp).unwrap_or_else(|failure| lp.fail(failure));
    }

    #[inline(always)]
    fn reverse(&self, state: &mut State, event: &mut CEventOf, lp: &mut Lp<Message>) {
        if guard::is_late() && self.stage.ledger.is_fuzzing.get() {
            return lp.fail(Failure::Infrastructure(OUT_OF_TIME.into()));
        }
        self.undo(state, event, lp).unwrap_or_else(|failure| lp.fail(failure));
    }

    #[inline(always)]
    fn commit(&self, state: &mut State, event: &mut CEventOf, lp: &mut Lp<Message>) {
        state.kept = None;
        self.call_once(state.kind.handlers.commit, state, Some(event), lp);
        if !self.stage.ledger.is_fuzzing.get() && coverage::take_news() {
            LANDMARKS.with_borrow_mut(|landmarks| landmarks.push(COMMITS.get()));
        }
        COMMITS.set(COMMITS.get() + 1);
    }

    fn finish(&self, state: &mut State, lp: &mut Lp<Message>) {
        self.call_once(state.kind.handlers.finish, state, None, lp);
    }

    fn end_time(&self) -> f64 {
        self.stage.end
    }

    fn streams(&self) -> usize {
        self.stage.streams
    }

    fn head_start(&self) -> u64 {
        self.plot.head_start
    }

    fn kind(&self, lp: usize) -> &str {
        &self.stage.lp(lp).1.name
    }

    fn print_state(&self, state: &State) -> String {
        let (lp, kind) = self.stage.lp(state.index);
        let own = printed(self.stage, kind.hooks.print_state, [lp.state as usize, 0]);
        own.unwrap_or_else(|| without_name(format!("{state:?}")))
    }

    fn print_event(&self, state: &State, message: &Message) -> String {
        let (lp, kind) = self.stage.lp(state.index);
        let mut words = message.words().to_vec();
        let arguments = [lp.state as usize, words.as_mut_ptr() as usize];
        printed(self.stage, kind.hooks.print_event, arguments)
            .unwrap_or_else(|| without_name(message.terse()))
    }
}

/// Drops the name of a structure that has fields to show, to leave them room.
fn without_name(printed: String) -> String {
    printed
        .find(" { ")
        .filter(|_| !printed.starts_with('['))
        .map_or(printed.clone(), |at| printed[at + 1..].into())
}
