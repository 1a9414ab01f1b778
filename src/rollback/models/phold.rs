//! The PHOLD benchmark.

use crate::Choices;
use crate::printable::counted;
use crate::rollback::{Event, Lp, Model};

/// PHOLD: each event sends one more, to its own LP or to a random one. It makes the same draws as
/// ROSS's, and has the same defaults. An LP's state is the number of events that it has run.
#[derive(Clone, Debug, PartialEq)]
pub struct Phold {
    /// The number of LPs.
    pub lps: usize,
    /// The chance that an event draws its destination among all LPs.
    pub remote: f64,
    /// The mean delay, the lookahead included.
    pub mean: f64,
    /// The least delay.
    pub lookahead: f64,
    /// How many events each LP starts with.
    pub start_events: usize,
    /// The end time.
    pub end: f64,
}

impl Default for Phold {
    fn default() -> Self {
        Self { lps: 8, remote: 0.25, mean: 1.0, lookahead: 1.0, start_events: 1, end: 100_000.0 }
    }
}

const IS_REMOTE: u32 = 0;

impl Phold {
    /// Small parameters, for a fuzz target.
    pub fn choose(choices: &mut Choices) -> Self {
        let (lps, remote) = (1 + choices.below(8), *choices.one_of(&[0.25, 1.0, 0.5, 0.0]));
        let (mean, lookahead) = *choices.one_of(&[(2.0, 1.0), (1.0, 1.0), (1.0, 0.0), (10.0, 0.1)]);
        let (start_events, end) = (1 + choices.below(3), *choices.one_of(&[1e5, 20.0, 4.0]));
        Self { lps, remote, mean, lookahead, start_events, end }
    }

    #[inline]
    fn send(&self, to: usize, lp: &mut Lp<()>) {
        let delay = lp.stream(0).exponential(self.mean - self.lookahead) + self.lookahead;
        lp.send(to, delay, ());
    }
}

impl Model for Phold {
    type State = u64;
    type Message = ();
    type Undo = ();

    fn lps(&self) -> usize {
        self.lps
    }

    fn init(&self, lp: &mut Lp<()>) -> u64 {
        (0..self.start_events).for_each(|_| self.send(lp.id(), lp));
        0
    }

    #[inline]
    fn forward(&self, events: &mut u64, event: &mut Event<()>, lp: &mut Lp<()>) {
        *events += 1;
        let is_remote = event.bits.set(IS_REMOTE, lp.stream(0).uniform() <= self.remote);
        let to = if is_remote { lp.stream(0).below(self.lps) } else { lp.id() };
        self.send(to, lp);
    }

    #[inline]
    fn reverse(&self, events: &mut u64, event: &mut Event<()>, lp: &mut Lp<()>) {
        *events -= 1;
        lp.stream(0).reverse(2 + u64::from(event.bits.get(IS_REMOTE)));
    }

    fn end_time(&self) -> f64 {
        self.end
    }

    fn describe(&self) -> String {
        let Self { remote, mean, lookahead, end, .. } = self;
        let lps = counted(self.lps as u64, "LP");
        let events = counted(self.start_events as u64, "start event");
        format!("{lps}, {events}, remote {remote}, mean {mean}, lookahead {lookahead}, end {end}")
    }

    fn print_event(&self, _: &u64, (): &()) -> String {
        "an event".into()
    }
}
