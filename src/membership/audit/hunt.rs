//! Makes a fault show again, to shrink it or to replay it, on a store that may not repeat itself.

use std::time::{Duration, Instant};

use crate::membership::Provider;
use crate::membership::contract::laws::{G20, G21, G22, LINEARIZABLE, RETURNS};
use crate::membership::play::Played;
use crate::{Failure, Finding, Violation};

/// Each try costs real calls, so shrinking gets less time than it has in process.
const SHRINK_LIMIT: Duration = Duration::from_secs(5);
/// The least and the most tries before a race is taken not to be in a case.
const RACE_TRIES: (u32, u32) = (6, 60);

pub struct Hunt {
    /// `None` if any will do.
    fault: Option<Violation>,
    racing: bool,
    tries: u32,
    started: Instant,
    limit: Duration,
    /// Whether the fault shows on new connections, as a replay has them. `None` if not tried.
    self_contained: Option<bool>,
    recurred: bool,
}

impl Hunt {
    pub fn to_replay(tries: u32, limit: Duration) -> Self {
        let (fault, racing, self_contained, recurred) = Default::default();
        Self { fault, racing, tries, started: Instant::now(), limit, self_contained, recurred }
    }

    pub fn to_shrink(fault: Violation, racing: bool) -> Self {
        let tries = if racing { RACE_TRIES.1 / 2 } else { 1 };
        // Each try of a hang takes a tenth of the time-out.
        let limit = SHRINK_LIMIT * if fault.law == RETURNS.name { 4 } else { 1 };
        Self { fault: Some(fault), racing, ..Self::to_replay(tries, limit) }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    fn is_shown_by(&self, played: &mut Played) -> bool {
        if let Err(Failure::Violation(violation)) = &mut played.scenario {
            **violation = merged(violation);
        }
        let wanted = |seen: &Violation| self.fault.as_ref().is_none_or(|f| f.same_fault(seen));
        matches!(played.outcome(), Err(Failure::Violation(seen)) if wanted(&seen))
    }

    /// An earlier history may have left something in a connection that is kept. Returns false if
    /// this case depends on that, though an earlier one did not.
    pub fn try_on_new_connections(
        &mut self,
        provider: &Provider,
        play: impl Fn() -> Played,
    ) -> bool {
        let is_quick = self.fault.as_ref().is_some_and(|fault| fault.law != RETURNS.name);
        let Some(renew) = provider.renew.as_ref().filter(|_| is_quick && !self.racing) else {
            return true;
        };
        renew();
        let shown = self.is_shown_by(&mut play());
        self.self_contained = self.self_contained.max(Some(shown));
        // It takes a few histories to use every connection in every role.
        self.tries = if self.self_contained == Some(true) { 1 } else { 3 };
        self.self_contained == Some(shown)
    }

    /// Plays a case until it shows the fault, or has had its tries.
    pub fn chase(
        &mut self,
        provider: &Provider,
        play: impl Fn() -> Played,
        stop: impl Fn() -> bool,
    ) -> Played {
        let mut played = Played::skipped();
        for tries in 1..=self.tries {
            // A replay is played at least once.
            if stop() || self.elapsed() > self.limit && (tries > 1 || self.fault.is_some()) {
                break;
            }
            played = play();
            if self.is_shown_by(&mut played) {
                self.recurred = true;
                if self.racing {
                    // A race that recurs readily needs few tries to rule a smaller case out.
                    self.tries = (self.tries / 2 + 2 * tries).clamp(RACE_TRIES.0, RACE_TRIES.1);
                }
                let holds = self.try_on_new_connections(provider, &play);
                return if holds { played } else { Played::skipped() };
            }
        }
        played
    }

    /// Warns of a case that may not replay.
    pub fn annotate(&self, finding: &mut Finding) {
        let warning = if self.self_contained == Some(false) {
            "It does not show on new connections, so it may depend on what these ran before."
        } else if self.racing && !self.recurred {
            "It did not recur. This is the history as it was recorded."
        } else {
            return;
        };
        finding.deterministic = false;
        finding.notes.push(warning.into());
    }
}

pub fn is_race(violation: &Violation) -> bool {
    [G20, G21, G22, LINEARIZABLE].iter().any(|law| law.name == violation.law)
}

/// One race shows in whichever field the calls happened to touch, so that tells no faults apart.
pub fn merged(violation: &Violation) -> Violation {
    let cause = if is_race(violation) { "race" } else { &violation.cause };
    Violation { cause: cause.into(), ..violation.clone() }
}
