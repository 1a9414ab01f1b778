//! The trait that the author of a CRDT implements.

use std::fmt::{self, Debug, Display};

use super::{Change, Delivery};
use crate::Choices;

/// Why a function of a [`Replica`] gave no result. `?` turns any error into [`CrdtError::Failed`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CrdtError {
    /// The CRDT does not have this optional function. Checks that need it are skipped.
    Unsupported,
    /// The CRDT declines, is allowed to, and has changed nothing. It may decline any edit, and an
    /// update that is a duplicate or has come too early. An early one is delivered again.
    Refused(String),
    /// Anything else. On a legal call, it is a violation.
    Failed(String),
}

/// The result of a function of a [`Replica`].
pub type CrdtResult<T = ()> = Result<T, CrdtError>;

impl CrdtError {
    /// [`CrdtError::Failed`], from anything that prints.
    pub fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl<E: std::error::Error> From<E> for CrdtError {
    fn from(error: E) -> Self {
        Self::failed(error)
    }
}

impl Display for CrdtError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unsupported => f.write_str("not implemented"),
            Self::Refused(cause) => write!(f, "refused: {cause}"),
            Self::Failed(cause) => f.write_str(cause),
        }
    }
}

/// One copy of a CRDT.
///
/// Four functions are required. Each of the others brings more checks. A replica must take its
/// identity from the id that it is given, and read no clock and no random number.
pub trait Replica: Sized {
    /// What an application reads. It must leave out what may differ between replicas that hold
    /// the same updates, such as their own ids.
    type View: Clone + PartialEq + Debug;
    /// What an application asks for, such as "insert this at 3".
    type Edit: Debug;
    /// What travels between replicas: an operation, a delta or a whole state.
    type Update;

    /// What the CRDT needs of its network. By default, nothing.
    const DELIVERY: Delivery = Delivery::ANY_ORDER;

    /// Makes an edit that is valid for `view`, which is this replica's.
    fn generate(&self, view: &Self::View, choices: &mut Choices) -> Self::Edit;

    /// Makes a local edit, and returns the update that tells the others.
    fn edit(&mut self, edit: &Self::Edit) -> CrdtResult<Self::Update>;

    /// Takes in an update.
    fn import(&mut self, update: &Self::Update) -> CrdtResult;

    /// Reads the current value.
    fn observe(&self) -> Self::View;

    /// Does to a plain `view` what `edit` should do, without the CRDT. An error or a panic here
    /// means that the generator made an invalid edit.
    fn expect(&self, _view: &mut Self::View, _edit: &Self::Edit) -> CrdtResult {
        Err(CrdtError::Unsupported)
    }

    /// The view that these changes should add up to, such as their sum for a counter. Each comes
    /// after all those that it saw. It catches replicas that agree on the wrong value.
    fn specify(&self, _changes: &[Change<Self::Edit>]) -> CrdtResult<Self::View> {
        Err(CrdtError::Unsupported)
    }

    /// The text of a sequence that is never removed as a whole. It turns on the law of intention:
    /// no character is lost, duplicated, revived or reordered. The generator must then take the
    /// text that it inserts from [`Choices`], by which characters are told apart.
    fn text(&self, _view: &Self::View) -> Option<String> {
        None
    }

    /// Takes in several updates at once, if the CRDT has its own way to.
    fn import_batch(&mut self, _updates: &[&Self::Update]) -> CrdtResult {
        Err(CrdtError::Unsupported)
    }

    /// An update with all that this replica has and `peer` lacks. It may hold more. `peer` is
    /// there only to be asked for its version.
    fn diff(&mut self, _peer: &mut Self) -> CrdtResult<Self::Update> {
        Err(CrdtError::Unsupported)
    }

    /// Takes in all that `other` has, with no update in between.
    fn merge(&mut self, _other: &mut Self) -> CrdtResult {
        Err(CrdtError::Unsupported)
    }

    /// The state, as it would go to disk. Updates that wait for earlier ones may be left out.
    fn save(&mut self) -> CrdtResult<Vec<u8>> {
        Err(CrdtError::Unsupported)
    }

    /// Fills a new replica from a saved state. It must keep its own id, which may not be that of
    /// the replica that saved.
    fn load(&mut self, _saved: &[u8]) -> CrdtResult {
        Err(CrdtError::Unsupported)
    }

    /// An independent copy under a new id.
    fn fork(&mut self, _id: u64) -> CrdtResult<Self> {
        Err(CrdtError::Unsupported)
    }

    /// Takes back this replica's latest edit. `None` if there is nothing to undo.
    fn undo(&mut self) -> CrdtResult<Option<Self::Update>> {
        Err(CrdtError::Unsupported)
    }

    /// Takes back its latest undo. `None` if there is nothing to redo.
    fn redo(&mut self) -> CrdtResult<Option<Self::Update>> {
        Err(CrdtError::Unsupported)
    }
}
