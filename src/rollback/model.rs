//! The trait that a simulation model implements.

use std::fmt::{self, Debug};

use super::Lp;

/// A discrete-event model whose events can be undone.
///
/// The model holds parameters only. All that changes belongs in the state of a logical process
/// (LP), which should be `Clone + PartialEq`; if it cannot be, see
/// [`Checkpoints`](super::Checkpoints). For several kinds of LP, make the state an enum.
#[allow(unused_variables)]
pub trait Model {
    /// What one LP remembers.
    type State: Debug;
    /// What an event carries.
    type Message: Clone + PartialEq + Debug;
    /// What `forward` saves for `reverse` and `commit`, or `()`.
    type Undo: Default;

    /// The number of LPs. They are numbered from 0.
    fn lps(&self) -> usize;

    /// Makes an LP's first state, and may send its first events.
    fn init(&self, lp: &mut Lp<Self::Message>) -> Self::State;

    /// Runs on each LP after every `init`, and may send events.
    fn pre_run(&self, state: &mut Self::State, lp: &mut Lp<Self::Message>) {}

    /// Runs an event, which may be undone later.
    fn forward(
        &self,
        state: &mut Self::State,
        event: &mut Event<Self::Message, Self::Undo>,
        lp: &mut Lp<Self::Message>,
    );

    /// Undoes what `forward` did to the state and the streams. The engine takes back the events
    /// that it sent, and its output.
    fn reverse(
        &self,
        state: &mut Self::State,
        event: &mut Event<Self::Message, Self::Undo>,
        lp: &mut Lp<Self::Message>,
    );

    /// Runs once an event can no longer be undone. Later events may have run by then, so what it
    /// needs to know must be in the event. It may write parts of the state that `forward` ignores.
    fn commit(
        &self,
        state: &mut Self::State,
        event: &mut Event<Self::Message, Self::Undo>,
        lp: &mut Lp<Self::Message>,
    ) {
    }

    /// Runs on each LP when no event is left: ROSS's `final`.
    fn finish(&self, state: &mut Self::State, lp: &mut Lp<Self::Message>) {}

    /// Events at or after this time are dropped.
    fn end_time(&self) -> f64 {
        f64::INFINITY
    }

    /// The number of random streams that each LP has.
    fn streams(&self) -> usize {
        1
    }

    /// How many events may be sent with no delay at one instant before that counts as endless.
    fn zero_delay_limit(&self) -> u64 {
        100_000 + 100 * self.lps() as u64
    }

    /// How many events a fuzzed case runs, in order and unchecked, before its first step. Choose
    /// it with the other parameters, to reach faults that lie late in a run.
    fn head_start(&self) -> u64 {
        0
    }

    /// What reports call this kind of LP, such as `router`.
    fn kind(&self, lp: usize) -> &str {
        ""
    }

    /// The parameters in a few words, for reports.
    fn describe(&self) -> String {
        crate::printable::counted(self.lps() as u64, "LP")
    }

    /// A state, for reports. Give each field a line, as `name: value` or `name = value`.
    fn print_state(&self, state: &Self::State) -> String {
        format!("{state:#?}")
    }

    /// An event, for reports. `state` is that of the LP that it is for.
    fn print_event(&self, state: &Self::State, message: &Self::Message) -> String {
        format!("{message:?}")
    }
}

/// An event, as its handlers see it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event<Message, Undo = ()> {
    /// What was sent. As in ROSS, a change to it lasts, and a later run of the event sees it.
    pub message: Message,
    /// Flags for the branches that `forward` took. They are cleared before each run of it.
    pub bits: Bits,
    /// What else `forward` saves. It is the default before each run of it.
    pub undo: Undo,
}

impl<Message, Undo: Default> Event<Message, Undo> {
    /// An event that is about to run, for calling a handler from another model's.
    #[inline]
    pub fn new(message: Message) -> Self {
        Self { message, bits: Bits(0), undo: Undo::default() }
    }
}

/// 32 flags: ROSS's `tw_bf`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Bits(pub u32);

impl Bits {
    /// Whether flag `index`, from 0 to 31, is set.
    #[inline]
    #[track_caller]
    pub fn get(self, index: u32) -> bool {
        self.0 & Self::mask(index) != 0
    }

    /// Sets flag `index` to `value`, which it returns: `if event.bits.set(0, queue.is_empty())`.
    #[inline]
    #[track_caller]
    pub fn set(&mut self, index: u32, value: bool) -> bool {
        self.0 = self.0 & !Self::mask(index) | u32::from(value) << index;
        value
    }

    #[inline]
    #[track_caller]
    fn mask(index: u32) -> u32 {
        assert!(index < u32::BITS, "an event has flags 0 to 31, not {index}");
        1 << index
    }
}

impl Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries((0..u32::BITS).filter(|&index| self.get(index))).finish()
    }
}
