//! Plays a history on a fresh fixture, and tells a call that hangs from a backend that is away.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::contract::laws;
use super::fixture::Ended;
use super::rig::Journal;
use super::wait::{guarded, locked};
use super::{Fixture, Provider};
use crate::{Failure, Outcome, Run};

/// Once a call is known to hang, shrinking waits for it only this part of the time-out.
const HURRY: u32 = 10;

/// A case, ready to be played any number of times.
pub trait History: AsyncFnOnce(&Fixture, &mut Journal) -> Outcome + Clone + Send + 'static {}

impl<T: AsyncFnOnce(&Fixture, &mut Journal) -> Outcome + Clone + Send + 'static> History for T {}

/// How a history and its teardown went.
pub struct Played {
    /// `None` if the fixture did not open, or the history's thread is blocked.
    pub journal: Option<Journal>,
    pub scenario: Outcome,
    pub teardown: Vec<Failure>,
    /// For a reason that is not known to be the store's fault.
    pub timed_out: bool,
    pub calls: u64,
    pub stuck_in: Option<&'static str>,
}

/// Hands the journal over even if its history is dropped.
struct Courier(Journal, Arc<Mutex<Option<Journal>>>);

impl Drop for Courier {
    fn drop(&mut self) {
        *locked(&self.1) = Some(std::mem::take(&mut self.0));
    }
}

impl Played {
    /// A history that was not played, and so passes.
    pub fn skipped() -> Self {
        let (journal, teardown, timed_out, calls, stuck_in) = Default::default();
        Self { journal, scenario: Ok(()), teardown, timed_out, calls, stuck_in }
    }

    /// A call hangs if the history times out in it twice running, though in between the backend
    /// has opened a new fixture.
    pub fn of(provider: &Provider, variant: u16, recording: bool, history: &impl History) -> Self {
        let play = |limit| Self::once(provider, variant, limit, recording, history.clone());
        let hangs = locked(&provider.hangs).clone();
        if !hangs.is_empty() {
            let hurried = play(provider.timeout / HURRY);
            match hurried.stuck_in {
                Some(call) if hangs.contains(&call) => return hurried.hung(call, provider.timeout),
                _ if !hurried.timed_out => return hurried,
                _ => {}
            }
        }
        let first = play(provider.timeout);
        let Some(call) = first.stuck_in else { return first };
        let second = play(provider.timeout);
        if second.stuck_in != Some(call) {
            return if matches!(second.scenario, Err(Failure::Violation(_))) {
                second
            } else {
                first
            };
        }
        locked(&provider.hangs).push(call);
        second.hung(call, provider.timeout)
    }

    fn once(
        provider: &Provider,
        variant: u16,
        limit: Duration,
        recording: bool,
        history: impl History,
    ) -> Self {
        let mailbox = Arc::default();
        let address = Arc::clone(&mailbox);
        let ended = provider.run_variant(variant, limit, async move |fixture| {
            let mut courier = Courier(Journal::new(recording), address);
            guarded(history(fixture, &mut courier.0)).await
        });
        let Ended { scenario, teardown, timed_out, calls, .. } = ended;
        let journal = locked(&mailbox).take();
        // The contract says nothing of connecting and closing.
        let is_judged = |call: &&str| journal.is_some() && !["connect", "close"].contains(call);
        let stuck_in = ended.stuck_in.filter(is_judged);
        Self { journal, scenario, teardown, timed_out, calls, stuck_in }
    }

    fn hung(self, call: &str, limit: Duration) -> Self {
        let detail = format!("no answer within {limit:?}, twice running; the last call was {call}");
        let scenario = Err(laws::RETURNS.broken_at(call, detail));
        // Whatever the call holds may hold up the teardown too.
        Self { scenario, teardown: Vec::new(), timed_out: false, ..self }
    }

    pub fn outcome(&self) -> Outcome {
        Ended::outcome(self.scenario.clone(), &self.teardown)
    }

    pub fn conclude(self, run: &mut Run) -> Outcome {
        self.journal.into_iter().for_each(|journal| journal.copy_to(run));
        Ended::outcome(self.scenario, &self.teardown)
    }
}
