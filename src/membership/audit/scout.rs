//! What the searches of one audit share: the faults that are known, the clock, and the backend's
//! health. Every history of an audit is played through it.

use std::sync::{Mutex, MutexGuard};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::membership::contract::laws::*;
use crate::membership::play::Played;
use crate::membership::wait::locked;
use crate::{Failure, Finding, Law, Violation};

/// How long a backend may be away before the audit gives up.
const PATIENCE: Duration = Duration::from_secs(30);
/// How often a history is played while infrastructure errors cut it short.
const ATTEMPTS: u32 = 3;
/// Each try costs real calls, so shrinking gets less time than it has in process.
const SHRINK_LIMIT: Duration = Duration::from_secs(5);
const MOST_RACE_TRIES: u32 = 60;

const RACES: [Law; 4] = [G20, G21, G22, LINEARIZABLE];

/// A call that breaks one of these laws by itself would be blamed for every race that it is in.
/// Only a cleanup makes a racing update miss its row.
const UNFIT: [(&str, &[Law]); 6] = [
    ("insert_row", &[G10, G13]),
    ("update_row", &[G11, G12]),
    ("heartbeat", &[G06]),
    ("cleanup", &[G14, G25]),
    ("read_row", &[G15]),
    ("initialize", &[G23]),
];

pub struct Scout {
    stop: Box<dyn Fn() -> bool + Send + Sync>,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// Whether the current search has overlapping calls.
    pub racing: bool,
    /// Each fault, and whether it was found among overlapping calls.
    pub findings: Vec<(Finding, bool)>,
    /// The law of the first fault, new or known, that has stopped a history since it was taken.
    pub obstacle: Option<String>,
    pub hunt: Option<Hunt>,
    /// Outside shrinking.
    pub calls: u64,
    pub shrinking: Duration,
    /// Histories that an infrastructure error cut short, and the last such error.
    pub interruptions: (u64, String),
    pub gave_up: Option<String>,
    away_since: Option<Instant>,
}

/// While a case is shrunk or replayed, each history is played until it fails.
#[derive(Clone)]
pub struct Hunt {
    /// `None` if any will do.
    fault: Option<Violation>,
    tries: u32,
    started: Instant,
    limit: Duration,
}

impl Hunt {
    pub fn for_any_fault(tries: u32, limit: Duration) -> Self {
        Self { fault: None, tries, started: Instant::now(), limit }
    }

    fn is_over(&self) -> bool {
        self.started.elapsed() > self.limit
    }
}

impl Scout {
    pub fn new(stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { stop: Box::new(stop), state: Mutex::default() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn is_told_to_stop(&self) -> bool {
        (self.stop)()
    }

    pub fn is_over(&self) -> bool {
        self.is_told_to_stop() || self.state().gave_up.is_some()
    }

    /// The calls to leave out of overlapping histories.
    pub fn unfit_to_race(&self) -> Vec<&'static str> {
        let state = self.state();
        let broken = |law: &Law| state.alone().any(|violation| violation.law == law.name);
        UNFIT.iter().filter(|(_, laws)| laws.iter().any(broken)).map(|&(call, _)| call).collect()
    }

    /// Takes a search's findings so far. The harness shrinks each before it tells of it.
    pub fn learn(&self, findings: &[Finding]) {
        let state = &mut *self.state();
        state.shrinking += state.hunt.take().map_or(Duration::ZERO, |hunt| hunt.started.elapsed());
        for finding in findings {
            if !state.findings.iter().any(|(f, _)| f.violation.same_fault(&finding.violation)) {
                state.findings.push((finding.clone(), state.racing));
            }
        }
    }

    /// Plays a case of so many `steps`. One that meets a known fault passes, and leads nowhere.
    pub fn play(&self, play: impl Fn() -> Played, steps: usize) -> Played {
        let hunt = self.state().hunt.clone();
        if let Some(hunt) = hunt {
            return self.chase(&hunt, play);
        }
        let mut played = self.undisturbed(play);
        let state = &mut *self.state();
        // A deletion that fails in every teardown must not hide all else.
        played.teardown.retain(|failure| match failure {
            Failure::Violation(violation) => state.known(violation).is_none(),
            Failure::Infrastructure(_) => true,
        });
        if let Err(Failure::Violation(violation)) = &mut played.scenario {
            let known = state.known(violation).or_else(|| state.known(&merged(violation)));
            state.obstacle.get_or_insert(known.clone().unwrap_or(violation.law.clone()));
            **violation = merged(violation);
            if known.is_some() {
                played.journal.iter_mut().for_each(|journal| journal.idle(0..steps));
                played.scenario = Ok(());
            }
        }
        if let Err(Failure::Violation(violation)) = played.outcome() {
            let tries = if state.racing { MOST_RACE_TRIES / 4 } else { 1 };
            let hunt = Hunt::for_any_fault(tries, SHRINK_LIMIT);
            state.hunt = Some(Hunt { fault: Some(*violation), ..hunt });
        }
        played
    }

    fn chase(&self, hunt: &Hunt, play: impl Fn() -> Played) -> Played {
        let mut played = Played::skipped();
        for tries in 1..=hunt.tries {
            if self.is_over() || hunt.is_over() && (tries > 1 || hunt.fault.is_some()) {
                break;
            }
            played = play();
            if let Err(Failure::Violation(violation)) = &mut played.scenario {
                **violation = merged(violation);
            }
            let Err(Failure::Violation(violation)) = played.outcome() else { continue };
            if hunt.fault.as_ref().is_none_or(|fault| fault.same_fault(&violation)) {
                // A race that recurs readily needs few tries to rule a smaller case out.
                let state = &mut *self.state();
                for hunt in state.hunt.iter_mut().filter(|_| state.racing) {
                    hunt.tries = (hunt.tries / 2 + 2 * tries).clamp(6, MOST_RACE_TRIES);
                }
                break;
            }
        }
        played
    }

    /// Plays a history again if the infrastructure fails, and waits for a backend that is away.
    fn undisturbed(&self, play: impl Fn() -> Played) -> Played {
        let mut attempts = 0;
        while !self.is_over() {
            let (started, played) = (Instant::now(), play());
            let mut state = self.state();
            state.calls += played.calls;
            let Err(Failure::Infrastructure(cause)) = played.outcome() else {
                state.away_since = None;
                return played;
            };
            if self.is_told_to_stop() {
                break;
            }
            if state.away_since.is_none() {
                state.interruptions = (state.interruptions.0 + 1, cause.clone());
            }
            if played.journal.is_some() && !played.timed_out {
                (state.away_since, attempts) = (None, attempts + 1);
                if attempts == ATTEMPTS {
                    return played;
                }
            } else if state.away_since.get_or_insert(started).elapsed() > PATIENCE {
                state.gave_up = Some(format!("the store has been away for {PATIENCE:?}: {cause}"));
            } else {
                drop(state);
                sleep(Duration::from_millis(100));
            }
        }
        Played::skipped()
    }
}

impl State {
    /// The faults that need no overlapping calls.
    fn alone(&self) -> impl Iterator<Item = &Violation> {
        self.findings.iter().filter(|(_, racing)| !racing).map(|(finding, _)| &finding.violation)
    }

    /// The law of the known fault that explains `violation`. Among overlapping calls, a fault that
    /// needs none shows under the law of whichever call sees it.
    fn known(&self, violation: &Violation) -> Option<String> {
        let same =
            self.findings.iter().map(|(f, _)| &f.violation).find(|v| v.same_fault(violation));
        let raced = || self.alone().find(|v| is_race(violation) && v.cause == violation.cause);
        same.or_else(raced).map(|known| known.law.clone())
    }
}

fn is_race(violation: &Violation) -> bool {
    RACES.iter().any(|law| law.name == violation.law)
}

/// One race shows in whichever field the calls happened to touch, so that tells no faults apart.
fn merged(violation: &Violation) -> Violation {
    let cause = if is_race(violation) { "race" } else { &violation.cause };
    Violation { cause: cause.into(), ..violation.clone() }
}
