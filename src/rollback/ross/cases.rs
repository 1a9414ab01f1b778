//! The cases of a C model: one target for the whole runs and both fuzzed engines.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::checkpoints::CCheckpoints;
use super::model::{CModel, COMMITS, OUT_OF_TIME, Plot};
use super::program::program;
use super::stage::Stage;
use super::{coverage, files, guard};
use crate::printable::counted;
use crate::rollback::{
    Draw, Mode, Reversibility, ReversibilityStep, Setup, Simulation, TimeWarp, TimeWarpStep, laws,
};
use crate::{Case, Draws, Failure, Outcome, Run, Situation, Target, Violation};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    #[default]
    Reversibility,
    TimeWarp,
    Sequential,
    UndoAll,
    RollbackCheck,
}

impl Engine {
    pub fn mode(self) -> Option<Mode> {
        match self {
            Self::Reversibility | Self::TimeWarp => None,
            Self::Sequential => Some(Mode::Sequential),
            Self::UndoAll => Some(Mode::UndoAll),
            Self::RollbackCheck => Some(Mode::RollbackCheck),
        }
    }
}

/// How a case starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Start {
    pub engine: Engine,
    /// In a fuzzed engine, the events before the first step. In a mode, the events that it checks.
    #[serde(default)]
    pub events: u64,
    /// What is put back after each undo, because another report has it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub set_aside: Vec<String>,
    #[serde(default)]
    pub schedule: Setup,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a step of `Reversibility` or of `TimeWarp`")]
pub enum Step {
    InOrder(ReversibilityStep),
    Warped(TimeWarpStep),
}

pub type CCase = Case<Start, Step>;

/// What the cases that are generated next have in common.
#[derive(Default)]
pub struct Plan {
    pub engine: Engine,
    pub set_aside: Vec<String>,
    /// The longest head start.
    pub reach: u64,
    /// The events at which a whole run reached new code.
    pub landmarks: Vec<u64>,
}

thread_local! {
    pub static PLAN: RefCell<Plan> = RefCell::default();
}

impl<'a> Arbitrary<'a> for Start {
    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let [choice, scale, place]: [u16; 3] = u.arbitrary()?;
        let mut schedule = Setup { parameters: Draws::default(), ..u.arbitrary()? };
        PLAN.with_borrow(|Plan { engine, set_aside, reach, landmarks }| {
            let events = match landmarks.get(usize::from(place) % landmarks.len().max(1)) {
                Some(landmark) if choice % 2 == 0 => {
                    schedule = Setup::default();
                    landmark.saturating_sub(u64::from(scale % 16))
                }
                _ => (reach >> (scale % 8)) * u64::from(place) / (1 << 16),
            };
            Ok(Self { engine: *engine, events, set_aside: set_aside.clone(), schedule })
        })
    }

    fn size_hint(_: usize) -> (usize, Option<usize>) {
        (0, Some(24))
    }
}

impl<'a> Arbitrary<'a> for Step {
    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let mut step = match PLAN.with_borrow(|plan| plan.engine) {
            Engine::TimeWarp => Self::Warped(u.arbitrary()?),
            _ => Self::InOrder(u.arbitrary()?),
        };
        if let Self::InOrder(ReversibilityStep::Dictate(dictation))
        | Self::Warped(TimeWarpStep::Dictate(dictation)) = &mut step
            && let Draw::Fraction(parts) = &mut dictation.value
            && parts.count_ones() % 4 != 0
        {
            *parts = coverage::hint((*parts ^ *parts >> 16) as usize).unwrap_or(*parts);
        }
        Ok(step)
    }

    fn size_hint(depth: usize) -> (usize, Option<usize>) {
        TimeWarpStep::size_hint(depth)
    }
}

impl Step {
    /// About how many events it runs.
    fn events(self) -> u16 {
        use TimeWarpStep::{Advance, Deliver, Run, Stall};
        match self {
            Self::InOrder(ReversibilityStep::Run(events))
            | Self::Warped(
                Advance(events)
                | Run { events, .. }
                | Stall { events, .. }
                | Deliver { events, .. },
            ) => events,
            _ => 0,
        }
    }

    fn in_order(self) -> Option<ReversibilityStep> {
        match self {
            Self::InOrder(step) => Some(step),
            Self::Warped(_) => None,
        }
    }

    /// The two engines write `commit` and `dictate` alike.
    fn warped(self) -> Option<TimeWarpStep> {
        match self {
            Self::Warped(step) => Some(step),
            Self::InOrder(ReversibilityStep::Commit(events)) => Some(TimeWarpStep::Commit(events)),
            Self::InOrder(ReversibilityStep::Dictate(draw)) => Some(TimeWarpStep::Dictate(draw)),
            Self::InOrder(_) => None,
        }
    }
}

/// The faults that are not to be reported again.
#[derive(Clone, Default)]
pub struct Known {
    pub faults: Vec<Violation>,
    /// One of them cannot be set aside, so any run that strays may be its doing.
    pub is_tangled: bool,
}

/// Whether a comparison of states, streams or sent events has failed.
pub fn is_of_state(fault: &Violation) -> bool {
    [laws::UNDO, laws::REDO, laws::SEQUENTIAL].iter().any(|law| law.name == fault.law)
}

impl Known {
    fn covers(&self, fault: &Violation) -> bool {
        let is_same = |known: &Violation| {
            known.cause == fault.cause
                && (known.law == fault.law || is_of_state(known) && is_of_state(fault))
        };
        self.faults.iter().any(is_same)
            || self.is_tangled && is_of_state(fault) && fault.law != laws::UNDO.name
    }
}

pub struct CTarget {
    stage: &'static Stage,
    known: Known,
    current: Rc<Cell<Plot>>,
    reversibility: Reversibility<CModel, CCheckpoints>,
    time_warp: TimeWarp<CModel, CCheckpoints>,
    /// A whole run that has been made already, which may be too long to make again.
    pub settled: Option<(Start, Failure)>,
    /// If the last mode was stopped between two events: how many it had run.
    pub stopped_after: Cell<Option<u64>>,
}

impl CTarget {
    pub fn new(stage: &'static Stage, known: Known) -> Self {
        let current = Rc::new(Cell::new(Plot::default()));
        let factory = || {
            let current = current.clone();
            move |_: &mut crate::Choices| CModel::new(stage, current.get())
        };
        let reversibility = Reversibility::new(factory()).checkpoints(CCheckpoints::new(stage));
        let time_warp = TimeWarp::new(factory()).checkpoints(CCheckpoints::new(stage));
        Self {
            stage,
            known,
            current,
            reversibility,
            time_warp,
            settled: None,
            stopped_after: Cell::new(None),
        }
    }

    fn begin(&self, start: &Start) {
        let ledger = &self.stage.ledger;
        ledger.set_aside.borrow_mut().clone_from(&start.set_aside);
        ledger.stale.borrow_mut().clear();
        ledger.is_reshaped.set(false);
        ledger.is_fuzzing.set(start.engine.mode().is_none());
        let is_ignoring = !program().job.ignore.is_empty();
        ledger.needs_fields.set(ledger.is_fuzzing.get() || ledger.is_careful() || is_ignoring);
        self.stage.hook_failure.take();
        let (head_start, is_reseeded) = (start.events, start.schedule.seed != 0);
        self.current.set(Plot { head_start, is_reseeded, is_compared: true, ..Plot::default() });
        coverage::begin_case();
    }

    /// Runs `mode` for `start.events` events or a little more, or for `time`. Gives the
    /// number of events, and whether that was all.
    pub fn run_mode(&self, start: &Start, mode: Mode, time: Duration) -> Outcome<(u64, bool)> {
        self.begin(start);
        self.stopped_after.set(None);
        let (is_compared, undoes_all) = (mode != Mode::Sequential, mode == Mode::UndoAll);
        let plot = Plot { is_compared, undoes_all, time: Some(time), ..Plot::default() };
        let model = CModel::new(self.stage, plot);
        let mut begun = 0;
        let simulation = Simulation::new(&model)
            .checkpoints(CCheckpoints::new(self.stage))
            .output(|text| files::keep(text.as_bytes()))
            .progress(|progress| {
                begun = progress.events;
                let stops = begun > start.events || undoes_all && guard::is_late();
                self.stopped_after.set(stops.then_some(begun));
                !stops
            });
        let outcome = simulation.run(mode);
        guard::set_time_left(None);
        match self.reworded(outcome) {
            Ok(finished) => Ok((finished.events, finished.complete)),
            Err(Failure::Infrastructure(cause)) if cause == OUT_OF_TIME => {
                Ok((COMMITS.get().max(begun), false))
            }
            Err(failure) => Err(failure),
        }
    }

    /// Adds the failure of a checkpoint function, and puts the engine's advice in C's terms.
    fn reworded<T>(&self, outcome: Outcome<T>) -> Outcome<T> {
        const TERMS: [(&str, &str); 4] = [
            ("`normal` keeps", "tw_rand_normal_sd keeps"),
            ("whole stream, or use `reversible_normal`", "whole tw_rng_stream"),
            ("\nif the chain does end, raise `Model::zero_delay_limit`", ""),
            ("suspend the LP instead", "call tw_lp_suspend instead"),
        ];
        let mut outcome =
            outcome.and_then(|value| self.stage.hook_failure.take().map_or(Ok(value), Err));
        if let Err(Failure::Violation(violation)) = &mut outcome {
            violation.detail = TERMS
                .iter()
                .fold(violation.detail.clone(), |text, (ours, its)| text.replace(ours, its));
        }
        outcome
    }

    /// Whether to report it. Output that a global may have changed is no failure.
    pub fn is_new(&self, failure: &Failure) -> bool {
        let Failure::Violation(fault) = failure else { return true };
        let is_output = fault.cause.rsplit(' ').next() == Some("output")
            && fault.detail.contains("\n- output: ");
        !self.known.covers(fault)
            && (!is_output || self.stage.ledger.written_globals.borrow().is_empty())
    }
}

impl Target for CTarget {
    type Setup = Start;
    type Step = Step;

    fn run(&self, start: &Start, steps: &[Step], run: &mut Run) -> Outcome {
        let outcome = if let Some(mode) = start.engine.mode() {
            let number =
                [1, 4, 6].into_iter().find(|&number| Mode::from_synch(number) == Some(mode));
            run.describe(|| {
                format!(
                    "{}, --synch={}",
                    counted(self.stage.lps.len() as u64, "LP"),
                    number.unwrap_or(0)
                )
            });
            match &self.settled {
                Some((settled, failure)) if settled == start => Err(failure.clone()),
                Some(_) => Ok(()),
                None => self.run_mode(start, mode, Duration::MAX).map(drop),
            }
        } else {
            self.begin(start);
            let foreign = || Failure::Infrastructure("a step is for another engine".into());
            let outcome = if start.engine == Engine::TimeWarp {
                let steps: Option<Vec<_>> = steps.iter().map(|step| step.warped()).collect();
                self.time_warp.run(&start.schedule, &steps.ok_or_else(foreign)?, run)
            } else {
                let steps: Option<Vec<_>> = steps.iter().map(|step| step.in_order()).collect();
                self.reversibility.run(&start.schedule, &steps.ok_or_else(foreign)?, run)
            };
            // The engine has restated only its own part.
            run.restate_setup(|| start.clone());
            // A few events are easier to follow when they are shown.
            run.weigh(start.events.min(3) * 2);
            self.reworded(outcome)
        };
        match outcome {
            Err(Failure::Infrastructure(cause)) if cause == OUT_OF_TIME => Ok(()),
            Err(failure) if self.is_new(&failure) => {
                // Shrinking has a limit of its own.
                guard::set_time_left(None);
                Err(failure)
            }
            _ => Ok(()),
        }
    }

    fn situations(&self) -> Vec<Situation> {
        self.time_warp.situations()
    }

    fn max_steps(&self) -> usize {
        self.time_warp.max_steps()
    }

    /// Moves events between the head start and the first steps.
    fn simplify(&self, Case { setup: start, steps }: &CCase) -> Vec<CCase> {
        let case =
            |events, steps: Vec<Step>| Case { setup: Start { events, ..start.clone() }, steps };
        let in_order = |events| match start.engine {
            Engine::TimeWarp => vec![Step::Warped(TimeWarpStep::Advance(events))],
            _ => vec![Step::InOrder(ReversibilityStep::Run(events))],
        };
        let mut simpler = Vec::new();
        if let events @ 1..=3 = start.events {
            simpler.push(case(0, [&in_order(events as u16), &steps[..]].concat()));
        }
        for first in (1..steps.len().min(8)).rev() {
            let events = steps[..first].iter().map(|step| u64::from(step.events())).sum::<u64>();
            simpler.push(case(start.events.saturating_add(events), steps[first..].into()));
        }
        let events = steps.first().map_or(0, |step| step.events());
        for kept in
            [2, 3, 4, 8, 16, events / 2].into_iter().filter(|&kept| (1..events).contains(&kept))
        {
            let skipped = start.events.saturating_add((events - kept).into());
            simpler.push(case(skipped, [&in_order(kept), &steps[1..]].concat()));
        }
        if let Some(steps) = steps.iter().map(|step| step.in_order()).collect() {
            let own = self.reversibility.simplify(&Case { setup: start.schedule.clone(), steps });
            let steps =
                own.into_iter().map(|own| own.steps.into_iter().map(Step::InOrder).collect());
            simpler.extend(steps.map(|steps| case(start.events, steps)));
        }
        simpler.retain(|_| start.engine.mode().is_none());
        simpler
    }

    fn repeatable(&self) -> bool {
        self.settled.is_none()
    }
}
