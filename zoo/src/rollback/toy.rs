//! A small model into which the handlers under test are plugged.

use std::fmt::Debug;

use opfuzz::Choices;
use opfuzz::rollback::{Event, Lp, Model};

/// What the LPs of a toy pass around.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    /// From 0 to 3.
    pub size: u32,
    /// Room for undo data, which ROSS models keep in the message.
    pub saved: u32,
    pub spare: u32,
}

/// The stream that is left to the handlers under test.
pub const OWN: usize = 1;

type Handler<S, U> = Box<dyn Fn(&mut S, &mut Event<Job, U>, &mut Lp<Job>)>;

/// After the handlers under test, each event sends a job of random size to a random LP.
pub struct Toy<S, U = ()> {
    lps: usize,
    forward: Handler<S, U>,
    reverse: Handler<S, U>,
    commit: Handler<S, U>,
}

impl<S, U> Toy<S, U> {
    pub fn new(
        forward: impl Fn(&mut S, &mut Event<Job, U>, &mut Lp<Job>) + 'static,
        reverse: impl Fn(&mut S, &mut Event<Job, U>, &mut Lp<Job>) + 'static,
    ) -> Self {
        let commit = Box::new(|_: &mut S, _: &mut Event<Job, U>, _: &mut Lp<Job>| {});
        Self { lps: 3, forward: Box::new(forward), reverse: Box::new(reverse), commit }
    }

    pub fn commit(
        self,
        commit: impl Fn(&mut S, &mut Event<Job, U>, &mut Lp<Job>) + 'static,
    ) -> Self {
        Self { commit: Box::new(commit), ..self }
    }

    pub fn sized(self, choices: &mut Choices) -> Self {
        Self { lps: 1 + choices.below(4), ..self }
    }
}

const DRAWS_FOR_A_JOB: u64 = 3;

fn send_job(lps: usize, lp: &mut Lp<Job>) {
    let stream = lp.stream(0);
    let (to, size, delay) = (stream.below(lps), stream.below(4) as u32, stream.exponential(1.0));
    lp.send(to, delay, Job { size, ..Job::default() });
}

impl<S: Default + Debug, U: Default> Model for Toy<S, U> {
    type State = S;
    type Message = Job;
    type Undo = U;

    fn lps(&self) -> usize {
        self.lps
    }

    fn streams(&self) -> usize {
        2
    }

    fn end_time(&self) -> f64 {
        500.0
    }

    fn zero_delay_limit(&self) -> u64 {
        5000
    }

    fn init(&self, lp: &mut Lp<Job>) -> S {
        send_job(self.lps, lp);
        S::default()
    }

    fn forward(&self, state: &mut S, event: &mut Event<Job, U>, lp: &mut Lp<Job>) {
        (self.forward)(state, event, lp);
        send_job(self.lps, lp);
    }

    fn reverse(&self, state: &mut S, event: &mut Event<Job, U>, lp: &mut Lp<Job>) {
        lp.stream(0).reverse(DRAWS_FOR_A_JOB);
        (self.reverse)(state, event, lp);
    }

    fn commit(&self, state: &mut S, event: &mut Event<Job, U>, lp: &mut Lp<Job>) {
        (self.commit)(state, event, lp);
    }

    fn print_event(&self, _: &S, job: &Job) -> String {
        format!("a job of size {}", job.size)
    }
}
