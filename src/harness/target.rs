//! The trait that puts a state machine on the harness.

use std::fmt::Debug;
use std::rc::Rc;

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Outcome, Run, Situation, Summary};

/// What a setup or a step must implement. Derive all five.
pub trait Data:
    for<'a> Arbitrary<'a> + Serialize + DeserializeOwned + Clone + Debug + 'static
{
}

impl<T> Data for T where
    T: for<'a> Arbitrary<'a> + Serialize + DeserializeOwned + Clone + Debug + 'static
{
}

/// One test: a setup and the steps to take from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case<Setup, Step> {
    /// What the run starts from.
    pub setup: Setup,
    /// What it does, in order.
    pub steps: Vec<Step>,
}

/// The case type of a target.
pub type CaseOf<T> = Case<<T as Target>::Setup, <T as Target>::Step>;

/// A state machine, and the laws that it must keep.
///
/// A step is an intent, which [`run`](Target::run) resolves against the current state (see
/// [`pick`](crate::pick)). `run` must accept every value that the two types can hold, in any
/// order: the shrinker removes steps and lowers numbers, and people edit case files.
pub trait Target {
    /// The parameters of one case. Zero should be the simplest value of each field.
    type Setup: Data;
    /// One thing to do. With an enum, each random case draws its own mix of variants.
    type Step: Data;

    /// Runs one case from a fresh state. A panic counts as a violation.
    fn run(&self, setup: &Self::Setup, steps: &[Self::Step], run: &mut Run) -> Outcome;

    /// The situations that a thorough search reaches. Summaries name those it did not.
    fn situations(&self) -> Vec<Situation> {
        Vec::new()
    }

    /// Remarks to print under a summary, such as laws that could not be checked.
    fn notes(&self, _summary: &Summary) -> Vec<String> {
        Vec::new()
    }

    /// The most steps that a generated case should have.
    fn max_steps(&self) -> usize {
        400
    }

    /// The space that the exhaustive driver covers.
    fn small_cases(&self) -> Option<SmallCases<Self::Setup, Self::Step>> {
        None
    }

    /// Simpler cases that removing steps and lowering single values cannot reach, such as the
    /// same case without one site. The shrinker keeps any that is smaller and still fails.
    fn simplify(&self, _case: &CaseOf<Self>) -> Vec<CaseOf<Self>> {
        Vec::new()
    }

    /// A shrunk case of this many steps is short enough: no search is made for a shorter one.
    fn short_enough(&self) -> usize {
        0
    }

    /// False if a case may end differently each time for reasons outside the subject's control,
    /// as races on a real server do. Every run is then recorded, so that a failure can be
    /// reported even if it never recurs.
    fn repeatable(&self) -> bool {
        true
    }
}

impl<T: Target> Target for Rc<T> {
    type Setup = T::Setup;
    type Step = T::Step;

    fn run(&self, setup: &Self::Setup, steps: &[Self::Step], run: &mut Run) -> Outcome {
        T::run(self, setup, steps, run)
    }

    fn situations(&self) -> Vec<Situation> {
        T::situations(self)
    }

    fn notes(&self, summary: &Summary) -> Vec<String> {
        T::notes(self, summary)
    }

    fn max_steps(&self) -> usize {
        T::max_steps(self)
    }

    fn small_cases(&self) -> Option<SmallCases<Self::Setup, Self::Step>> {
        T::small_cases(self)
    }

    fn simplify(&self, case: &CaseOf<Self>) -> Vec<CaseOf<Self>> {
        T::simplify(self, case)
    }

    fn short_enough(&self) -> usize {
        T::short_enough(self)
    }

    fn repeatable(&self) -> bool {
        T::repeatable(self)
    }
}

/// Every sequence of up to `depth` of these steps, from each of these setups.
#[derive(Clone, Debug)]
pub struct SmallCases<Setup, Step> {
    /// The setups to start from.
    pub setups: Vec<Setup>,
    /// The steps to choose among.
    pub steps: Vec<Step>,
    /// The length of the longest sequence.
    pub depth: usize,
    /// Extends only the first sequence that ends in each [`Run::state`]. That covers every
    /// transition of the abstract state, rather than every path, and so goes much deeper.
    pub merge_states: bool,
}
