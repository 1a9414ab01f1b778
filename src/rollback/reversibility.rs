//! The fuzz target that undoes events to any depth, and runs them again.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use super::optimistic::{Delivery, Optimist, Subjects, amount};
use super::{Checkpoints, Cloned, Dictation, Draw, Model, Setup, situations};
use crate::{Case, CaseOf, Choices, Outcome, Run, Situation, SmallCases, Target};

/// Runs a model's events in order, and undoes them to any depth, many times over.
///
/// After the last step, it undoes all that has not committed, runs it again, undoes it again, and
/// compares what is left with a sequential run.
pub struct Reversibility<M, C = Cloned>(Subjects<M, C>);

/// A step of [`Reversibility`]. A count of 0 or above 1,024 stands for a small one.
#[derive(Arbitrary, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ReversibilityStep {
    /// Runs this many events, the earliest first.
    Run(u16),
    /// Undoes this many, the latest first.
    Undo(u16),
    /// Commits this many, the earliest first.
    Commit(u16),
    /// Chooses the value of a coming draw.
    Dictate(Dictation),
}

impl<M: Model> Reversibility<M> {
    /// Checks the models that `make` chooses the parameters of. It is called twice for each case,
    /// and the first model is dropped before the second is made.
    pub fn new(make: impl Fn(&mut Choices) -> M + 'static) -> Self {
        Self(Subjects::new(make, Cloned))
    }

    /// Saves and compares states in another way.
    pub fn checkpoints<C: Checkpoints<M>>(self, checkpoints: C) -> Reversibility<M, C> {
        Reversibility(self.0.with(checkpoints))
    }
}

/// Takes a step, and gives it again as resolved, unless it did nothing.
fn take<M: Model, C: Checkpoints<M>>(
    engine: &mut Optimist<M, C>,
    step: ReversibilityStep,
) -> Outcome<Option<ReversibilityStep>> {
    use ReversibilityStep::{Commit, Dictate, Run, Undo};
    let (done, restated): (u16, fn(u16) -> _) = match step {
        Run(events) => (engine.repeat(amount(events), Optimist::run_earliest)?, Run),
        Undo(events) => (engine.repeat(amount(events), Optimist::undo_latest)?, Undo),
        Commit(events) => (engine.commit(amount(events).into())? as u16, Commit),
        Dictate(dictation) => {
            engine.dictate(dictation);
            return Ok(Some(step));
        }
    };
    Ok((done > 0).then(|| restated(done)))
}

impl<M: Model, C: Checkpoints<M>> Target for Reversibility<M, C> {
    type Setup = Setup;
    type Step = ReversibilityStep;

    fn run(&self, setup: &Setup, steps: &[ReversibilityStep], run: &mut Run) -> Outcome {
        self.0.run_case(setup, Delivery::Immediate, run, |engine| {
            for (index, &step) in steps.iter().enumerate() {
                let resolved = take(engine, step)?;
                engine.resolved(index, resolved);
            }
            let mut undone = 0;
            while engine.undo_latest()? {
                undone += 1;
            }
            (0..undone).try_for_each(|_| engine.run_earliest().map(drop))
        })
    }

    fn situations(&self) -> Vec<Situation> {
        situations::OF_UNDO.into()
    }

    fn max_steps(&self) -> usize {
        100
    }

    /// Joins neighbours of one kind, and takes an event from two steps at once: run 2 and commit 1,
    /// not run 3 and commit 2.
    fn simplify(&self, case: &CaseOf<Self>) -> Vec<CaseOf<Self>> {
        use ReversibilityStep::{Commit, Run, Undo};
        const MOST_PAIRED: usize = 12;
        let mut joined = case.steps.clone();
        joined.dedup_by(|next, step| match (step, *next) {
            (Run(a), Run(b)) | (Undo(a), Undo(b)) | (Commit(a), Commit(b)) => {
                *a = a.saturating_add(b);
                true
            }
            _ => false,
        });
        let pairs =
            (0..case.steps.len().min(MOST_PAIRED)).flat_map(|b| (0..b).map(move |a| [a, b]));
        let shortened = pairs.map(|pair| {
            let mut steps = case.steps.clone();
            for index in pair {
                if let Run(events) | Undo(events) | Commit(events) = &mut steps[index] {
                    *events = events.saturating_sub(1);
                }
            }
            steps
        });
        let with_setup = |steps| Case { setup: case.setup.clone(), steps };
        [joined].into_iter().chain(shortened).map(with_setup).collect()
    }

    fn small_cases(&self) -> Option<SmallCases<Setup, ReversibilityStep>> {
        use ReversibilityStep::{Commit, Dictate, Run, Undo};
        let extreme = |value| Dictate(Dictation { value, after: 0 });
        let steps = vec![Run(1), Undo(1), Commit(1), extreme(Draw::Lowest), extreme(Draw::Highest)];
        Some(SmallCases { setups: Setup::small(), steps, depth: 7, merge_states: false })
    }
}
