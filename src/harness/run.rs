//! What a target tells the harness while it runs a case.

use std::fs::File;
use std::hash::{BuildHasher, Hash};

use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde_json::Value;

use super::record::{Note, Record};
use super::situation::Tally;
use super::{Event, EventId, Law, Situation, feedback};

/// A target's line to the harness.
///
/// Methods that take a closure call it only when the result is wanted, which is almost never
/// during a search, so they cost next to nothing. A case must end the same either way.
#[derive(Debug, Default)]
pub struct Run {
    pub(super) tally: Tally,
    pub(super) recording: bool,
    /// Records only what the steps resolve to.
    pub(super) silent: bool,
    /// The only law that matters, while a case is shrunk.
    pub(super) sought: Option<String>,
    pub(super) exporting: bool,
    pub(super) record: Record,
    pub(super) exported: Vec<Value>,
    pub(super) weight: u64,
    /// The effort that the next case may take, if a search has set a limit.
    pub(super) allowance: Option<u64>,
    effort_left: Option<u64>,
    /// The step at which the case was given up.
    pub(super) given_up_at: Option<usize>,
    pub(super) last_idle: Option<usize>,
    pub(super) last_state: Option<u64>,
    /// A copy of the record that outlives the process.
    pub(super) journal: Option<File>,
    signalled: Vec<u64>,
}

/// Changes whenever a case begins, which tells a watchdog that none is stuck.
pub(super) static CASES_BEGUN: AtomicU64 = AtomicU64::new(0);

impl Run {
    /// A run that keeps its events, for calling a target or a checker directly.
    pub fn recorded() -> Self {
        Self { recording: true, ..Self::default() }
    }

    /// Forgets the last case, but not the counts of situations.
    pub(super) fn begin(&mut self) {
        CASES_BEGUN.store(CASES_BEGUN.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
        if self.recording {
            self.record = Record::default();
        }
        self.exported.clear();
        (self.effort_left, self.given_up_at) = (self.allowance.take(), None);
        (self.weight, self.last_idle, self.last_state) = (0, None, None);
        if cfg!(fuzzing) {
            self.signalled.clear();
        }
    }

    #[cold]
    fn note(&mut self, note: Note) {
        if let Some(journal) = &mut self.journal {
            note.append_to(journal);
        }
        self.record.apply(note);
    }

    /// Marks a situation as reached.
    #[inline]
    pub fn reach(&mut self, situation: Situation) {
        self.reach_times(situation, 1);
    }

    /// Marks a situation as reached `times` times, which may be zero.
    #[inline]
    pub fn reach_times(&mut self, situation: Situation, times: u64) {
        if times > 0 {
            self.tally.add(situation, times);
            feedback::signal(situation.hash as usize);
        }
    }

    /// How often a situation has been reached.
    pub fn reached(&self, situation: Situation) -> u64 {
        self.tally.count(situation)
    }

    /// Marks an abstract state. Engines keep an input that reaches a new one, and can tell about
    /// 4,000 apart, so bucket anything that grows.
    #[inline]
    pub fn state(&mut self, state: impl Hash) {
        let hash = FxBuildHasher.hash_one(state);
        self.last_state = Some(hash);
        if cfg!(fuzzing) {
            // Once a case: engines would take each new count of visits for progress.
            let slot = hash as usize % feedback::SLOTS;
            self.signalled.resize(feedback::SLOTS / 64, 0);
            let (word, bit) = (&mut self.signalled[slot / 64], 1 << (slot % 64));
            if *word & bit == 0 {
                *word |= bit;
                feedback::signal(slot);
            }
        }
    }

    /// Whether step `index`, on text of this `size`, is worth its time. If not, the case is given
    /// up, and passes: a random search would otherwise spend most of its time on a few huge cases.
    #[inline]
    pub(crate) fn affords(&mut self, index: usize, size: usize) -> bool {
        let Some(left) = &mut self.effort_left else { return true };
        *left = left.saturating_sub(size as u64);
        self.given_up_at = (*left == 0).then_some(index);
        *left > 0
    }

    /// Whether this run is being recorded for a report.
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.recording
    }

    /// False while a violation of another law is shrunk, when a slow check for `law` can be left out.
    #[inline]
    pub fn may_report(&self, law: Law) -> bool {
        self.sought.as_ref().is_none_or(|sought| sought == law.name)
    }

    /// Describes the resolved setup in a few words, for the report's second line.
    #[inline]
    pub fn describe(&mut self, description: impl FnOnce() -> String) {
        if self.recording && !self.silent {
            self.note(Note::Description(description()));
        }
    }

    /// Adds a line to the report. Call it before the subject, which may panic.
    #[inline]
    pub fn record(&mut self, event: impl FnOnce() -> Event) -> EventId {
        let id = self.record.events.len();
        if self.recording && !self.silent {
            self.note(Note::Event(event()));
        }
        id
    }

    /// Sets the state that an event led to.
    #[inline]
    pub fn observe(&mut self, event: EventId, state: impl FnOnce() -> String) {
        if self.recording && !self.silent {
            self.note(Note::State(event, state()));
        }
    }

    /// Marks an event at which the fault first shows. Otherwise a diagram marks the last.
    #[inline]
    pub fn blame(&mut self, event: EventId) {
        if self.recording {
            self.note(Note::Blame(event));
        }
    }

    /// The events recorded so far.
    pub fn events(&self) -> &[Event] {
        &self.record.events
    }

    /// Says that step `index` did nothing. The shrinker drops it, and the exhaustive driver does
    /// not build on it.
    #[inline]
    pub fn idle(&mut self, index: usize) {
        self.last_idle = Some(index);
        if self.recording {
            self.note(Note::Step(index, None));
        }
    }

    /// Gives step `index` again, with each intent replaced by what it resolved to: site 2 rather
    /// than 209 modulo 3. Such steps keep their meaning when others are removed, so they shrink
    /// further, and they read better in a case file.
    #[inline]
    pub fn restate<Step: Serialize>(&mut self, index: usize, step: impl FnOnce() -> Step) {
        if self.recording
            && let Ok(step) = serde_json::to_value(step())
        {
            self.note(Note::Step(index, Some(step)));
        }
    }

    /// As [`restate`](Run::restate), for the setup.
    #[inline]
    pub fn restate_setup<Setup: Serialize>(&mut self, setup: impl FnOnce() -> Setup) {
        if self.recording
            && let Ok(setup) = serde_json::to_value(setup())
        {
            self.note(Note::Setup(setup));
        }
    }

    /// The setup as last restated, for a target that wraps another and must restate its own.
    pub fn restated_setup(&self) -> Option<&Value> {
        self.record.setup.as_ref()
    }

    /// Adds to the case's weight. The shrinker prefers less weight even to fewer steps, so weigh
    /// what a reader finds hard to follow.
    #[inline]
    pub fn weigh(&mut self, weight: u64) {
        self.weight += weight;
    }

    /// Whether [`export`](Run::export) leads anywhere.
    #[inline]
    pub fn is_exporting(&self) -> bool {
        self.exporting
    }

    /// Adds a line to the file named by [`Harness::export`](crate::Harness::export).
    #[inline]
    pub fn export(&mut self, line: impl FnOnce() -> Value) {
        if self.exporting {
            self.exported.push(line());
        }
    }
}
