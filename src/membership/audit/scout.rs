//! What the searches of one audit share: the faults that are known, the clock, and the backend's
//! health. Every history of an audit is played through it.

use std::sync::{Mutex, MutexGuard};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::hunt::{Hunt, is_race, merged};
use crate::membership::Provider;
use crate::membership::contract::laws::*;
use crate::membership::play::Played;
use crate::membership::rig::Journal;
use crate::membership::situations::{DROPPED, WRITES_WITH_ONE_TOKEN};
use crate::membership::wait::locked;
use crate::{Failure, Finding, Law, Violation};

/// How long a backend may be away before the audit gives up.
const PATIENCE: Duration = Duration::from_secs(30);
/// How often a history is played while infrastructure errors cut it short.
const ATTEMPTS: u32 = 5;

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
        let hunt = state.hunt.take();
        state.shrinking += hunt.as_ref().map_or(Duration::ZERO, Hunt::elapsed);
        for finding in findings {
            if !state.findings.iter().any(|(f, _)| f.violation.same_fault(&finding.violation)) {
                let mut finding = finding.clone();
                hunt.iter().for_each(|hunt| hunt.annotate(&mut finding));
                state.findings.push((finding, state.racing));
            }
        }
    }

    /// Plays a case of so many `steps`. One that meets a known fault passes, and leads nowhere.
    pub fn play(&self, provider: &Provider, play: impl Fn() -> Played, steps: usize) -> Played {
        let hunt = self.state().hunt.take();
        if let Some(mut hunt) = hunt {
            let played = hunt.chase(provider, play, || self.is_over());
            self.state().hunt = Some(hunt);
            return played;
        }
        let mut played = self.undisturbed(&play);
        let mut guard = self.state();
        let state = &mut *guard;
        // A deletion that fails in every teardown must not hide all else.
        played.teardown.retain(|failure| match failure {
            Failure::Violation(violation) => state.known(violation).is_none(),
            Failure::Infrastructure(_) => true,
        });
        if let Err(Failure::Violation(violation)) = &mut played.scenario {
            let known = (state.known(violation).or_else(|| state.known(&merged(violation))))
                .or_else(|| state.lost_update(violation, played.journal.as_ref()?));
            state.obstacle.get_or_insert(known.clone().unwrap_or(violation.law.clone()));
            **violation = merged(violation);
            if known.is_some() {
                played.journal.iter_mut().for_each(|journal| journal.idle(0..steps));
                played.scenario = Ok(());
            }
        }
        if let Err(Failure::Violation(violation)) = played.outcome() {
            let mut hunt = Hunt::to_shrink(*violation, state.racing);
            drop(guard);
            hunt.try_on_new_connections(provider, &play);
            self.state().hunt = Some(hunt);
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
                // A teardown that was cut takes nothing from a scenario that passed.
                if played.scenario.is_ok() {
                    return Played { teardown: Vec::new(), ..played };
                } else if attempts == ATTEMPTS {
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

    /// Once two writes with one token are known to both win, a read that sees that is not at fault.
    fn lost_update(&self, violation: &Violation, journal: &Journal) -> Option<String> {
        let possible = [WRITES_WITH_ONE_TOKEN, DROPPED].iter().any(|&s| journal.has_reached(s));
        let known = self.findings.iter().any(|(finding, _)| finding.violation.law == G20.name);
        (is_race(violation) && possible && known).then(|| G20.name.into())
    }
}
