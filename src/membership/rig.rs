//! Plays one case on a fresh fixture, for either target.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde_json::Value;

use super::Provider;
use super::play::{History, Played};
use crate::{Event, EventId, Failure, Outcome, Run, Situation, Summary, pick};

/// What a history has to tell its [`Run`], which stays on the caller's thread.
#[derive(Default)]
pub struct Journal {
    recording: bool,
    events: Vec<Event>,
    reached: Vec<(Situation, u64)>,
    states: Vec<u64>,
    /// By index; `None` for a step that did nothing.
    steps: Vec<(usize, Option<Value>)>,
}

impl Journal {
    pub fn new(recording: bool) -> Self {
        Self { recording, ..Self::default() }
    }

    pub fn record(&mut self, event: impl FnOnce() -> Event) -> EventId {
        let id = self.events.len();
        self.events.extend(self.recording.then(event));
        id
    }

    pub fn amend(&mut self, event: EventId, change: impl FnOnce(&mut Event)) {
        self.events.get_mut(event).map(change);
    }

    pub fn reach(&mut self, situation: Situation) {
        self.reach_times(situation, 1);
    }

    pub fn reach_times(&mut self, situation: Situation, times: u64) {
        self.reached.push((situation, times));
    }

    pub fn reach_if(&mut self, reached: bool, situation: Situation) {
        self.reached.extend(reached.then_some((situation, 1)));
    }

    pub fn has_reached(&self, situation: Situation) -> bool {
        self.reached.iter().any(|&(reached, _)| reached == situation)
    }

    /// What the setup reached says nothing of the steps.
    pub fn forget_situations(&mut self) {
        self.reached.clear();
    }

    pub fn state(&mut self, state: impl Hash) {
        self.states.push(FxBuildHasher.hash_one(state));
    }

    /// Gives step `index` as it resolved, or `None` if it did nothing.
    pub fn resolved(&mut self, index: usize, step: Option<impl Serialize>) {
        if self.recording || step.is_none() {
            self.steps.push((index, step.and_then(|step| serde_json::to_value(step).ok())));
        }
    }

    /// Says that these steps did nothing, or came too late to matter.
    pub fn idle(&mut self, steps: Range<usize>) {
        self.steps.extend(steps.map(|index| (index, None)));
    }

    pub fn copy_to(self, run: &mut Run) {
        self.events.into_iter().for_each(|event| _ = run.record(|| event));
        self.reached.into_iter().for_each(|(situation, times)| run.reach_times(situation, times));
        self.states.into_iter().for_each(|state| run.state(state));
        for (index, step) in self.steps {
            match step {
                Some(step) => run.restate(index, || step),
                None => run.idle(index),
            }
        }
    }
}

/// A provider, and whether it is still fit to be tested.
pub struct Rig {
    pub provider: Provider,
    /// Whether one failed teardown ends the search.
    pub strict: bool,
    /// Cases in a row that left work or data behind.
    strikes: Cell<u32>,
    latest_trouble: RefCell<String>,
}

impl Rig {
    pub fn new(provider: Provider) -> Self {
        Self { provider, strict: false, strikes: Cell::new(0), latest_trouble: RefCell::default() }
    }

    /// An audit's scout cuts shrinking short, after which no case fails again.
    pub fn is_repeatable(&self) -> bool {
        !self.provider.external && self.provider.scout.is_none()
    }

    /// Resolves a setup's choice of variant.
    pub fn variant(&self, intent: u16) -> u16 {
        pick(intent, self.provider.variants.into()) as u16
    }

    /// `text`, after the variant if there is a choice.
    pub fn describe(&self, variant: u16, text: &str) -> String {
        match self.provider.variants {
            1 => text.into(),
            _ => format!("variant {variant}, {text}"),
        }
    }

    /// `steps` is how many the case has.
    pub fn play(
        &self,
        (variant, steps): (u16, usize),
        run: &mut Run,
        history: impl History,
    ) -> Outcome {
        let recording = run.is_recording();
        let play = || Played::of(&self.provider, variant, recording, &history);
        if let Some(scout) = &self.provider.scout {
            return scout.play(&self.provider, play, steps).conclude(run);
        }
        // A server may come back. A store in this process that hung once will hang again.
        let allowed = if self.provider.external && !self.strict { 3 } else { 1 };
        if self.strikes.get() >= allowed {
            return Err(Failure::Infrastructure(self.latest_trouble.borrow().clone()));
        }
        let played = play();
        let struck = played.timed_out || self.strict && !played.teardown.is_empty();
        self.strikes.update(|strikes| if struck { strikes + 1 } else { 0 });
        let outcome = played.conclude(run);
        match &outcome {
            Err(Failure::Infrastructure(cause)) => _ = self.latest_trouble.replace(cause.clone()),
            Err(_) if struck => _ = self.latest_trouble.replace("a teardown failed".into()),
            _ => {}
        }
        outcome
    }

    pub fn notes(&self, summary: &Summary) -> Vec<String> {
        let trouble = self.latest_trouble.borrow();
        let unknown = (summary.unknown > 0).then(|| format!("last unknown outcome: {trouble}"));
        let no_cleanup = "cleanup was not tested: the profile says that there is none";
        unknown
            .into_iter()
            .chain((!self.provider.profile.cleanup).then(|| no_cleanup.into()))
            .collect()
    }
}
