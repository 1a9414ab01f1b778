//! How an LP's state is saved, compared and printed.

use std::fmt::Debug;

use super::Model;
use super::check::same;

/// Saves and compares states that are not `Clone + PartialEq`, or for which those say too much or
/// too little. [`Projection`] and [`Comparison`] cover the usual needs with one closure.
#[allow(unused_variables)]
pub trait Checkpoints<M: Model> {
    /// What is kept of a state. It must share nothing that handlers change, and may outlive the
    /// run that it was saved in.
    type Checkpoint: Debug;

    /// Copies what matters of `state`.
    fn save(&self, state: &M::State) -> Self::Checkpoint;

    /// Whether `state`, which `after` led to, is the same as the one saved.
    fn compare(&self, saved: &Self::Checkpoint, state: &M::State, after: After) -> bool;

    /// Releases what dropping would not. It is called once for each checkpoint.
    fn clean(&self, saved: &mut Self::Checkpoint) {}

    /// A checkpoint, laid out as for [`Model::print_state`]. A report's diff is between this and
    /// a checkpoint of the state that differs from it.
    fn print(&self, model: &M, saved: &Self::Checkpoint) -> String {
        format!("{saved:#?}")
    }

    /// Why [`compare`](Checkpoints::compare) has just failed, as pairs of a field and a line for
    /// the report. The first field tells this fault from others. With none, the report has a diff
    /// of the printed checkpoints.
    fn explain(
        &self,
        saved: &Self::Checkpoint,
        state: &M::State,
        after: After,
    ) -> Vec<(String, String)> {
        Vec::new()
    }
}

/// What has happened since a checkpoint was saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum After {
    /// It was saved before an event, which has been undone.
    Undo,
    /// It was saved after an event, which has been undone and has run again.
    Redo,
    /// It was saved before a commit handler. A difference is no fault.
    Commit,
    /// It was saved at the end of a run with rollbacks, and the state is a sequential run's.
    SequentialRun,
}

/// The default: saves with `Clone`, and compares with `PartialEq`, except that NaN equals NaN.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cloned;

impl<M: Model<State: Clone + PartialEq>> Checkpoints<M> for Cloned {
    type Checkpoint = M::State;

    #[inline]
    fn save(&self, state: &M::State) -> M::State {
        state.clone()
    }

    #[inline]
    fn compare(&self, saved: &M::State, state: &M::State, _: After) -> bool {
        same(saved, state)
    }

    fn print(&self, model: &M, saved: &M::State) -> String {
        model.print_state(saved)
    }
}

/// Saves and compares what a function takes from the state: to leave out a cache, or to copy
/// what is behind an `Rc<RefCell<_>>`, which `Clone` would share.
#[derive(Clone, Copy, Debug)]
pub struct Projection<F>(pub F);

impl<M: Model, T: PartialEq + Debug, F: Fn(&M::State) -> T> Checkpoints<M> for Projection<F> {
    type Checkpoint = T;

    fn save(&self, state: &M::State) -> T {
        self.0(state)
    }

    fn compare(&self, saved: &T, state: &M::State, _: After) -> bool {
        same(saved, &self.0(state))
    }
}

/// Saves with `Clone`, and compares with a function: to allow floats some error, say.
#[derive(Clone, Copy, Debug)]
pub struct Comparison<F>(pub F);

impl<M: Model<State: Clone>, F: Fn(&M::State, &M::State) -> bool> Checkpoints<M> for Comparison<F> {
    type Checkpoint = M::State;

    fn save(&self, state: &M::State) -> M::State {
        state.clone()
    }

    fn compare(&self, saved: &M::State, state: &M::State, _: After) -> bool {
        self.0(saved, state)
    }

    fn print(&self, model: &M, saved: &M::State) -> String {
        model.print_state(saved)
    }
}
