//! Calls that a CRDT may not have.

use super::Cluster;
use crate::crdt::{CrdtError, CrdtResult, Replica, laws};
use crate::{EventId, Failure, Outcome, catch_panic};

/// An optional function of [`Replica`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Optional {
    Expect,
    Specify,
    Text,
    Save,
    Fork,
    Undo,
    Redo,
    Diff,
    Merge,
    ImportBatch,
}

impl Optional {
    /// The function's name, and what is skipped without it.
    fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::Expect => ("expect", laws::LOCAL_EFFECT.name),
            Self::Specify => ("specify", laws::SPECIFICATION.name),
            Self::Text => ("text", laws::INTENTION.name),
            Self::Save => ("save", laws::SAVE_LOAD.name),
            Self::Fork => ("fork", laws::FORK.name),
            Self::Undo => ("undo", laws::UNDO.name),
            Self::Redo => ("redo", "redoing"),
            Self::Diff => ("diff", "state differences"),
            Self::Merge => ("merge", "direct merges"),
            Self::ImportBatch => ("import_batch", "batches"),
        }
    }

    pub fn advice(self) -> String {
        let (function, skipped) = self.describe();
        let and_load = if self == Self::Save { " and `load`" } else { "" };
        format!("skipped {skipped}: implement `{function}`{and_load}")
    }
}

/// The violation for an error from a legal call.
pub fn failed(function: &str, error: CrdtError) -> Failure {
    laws::ERROR.broken_at(function, format!("`{function}` returned an error: {error}"))
}

impl<R: Replica> Cluster<'_, R> {
    /// The call's value, or `None` if the CRDT lacks the function.
    pub(super) fn supported<T>(&self, call: Optional, result: CrdtResult<T>) -> Outcome<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(CrdtError::Unsupported) => {
                self.target.missing.borrow_mut().insert(call);
                Ok(None)
            }
            Err(error) => Err(failed(call.describe().0, error)),
        }
    }

    /// How a call ended, panics included, or `None` if the CRDT lacks the function.
    pub(super) fn call<T>(
        &mut self,
        call: Optional,
        attempt: impl FnOnce(&mut Self) -> CrdtResult<T>,
    ) -> Option<Outcome<T>> {
        let result = catch_panic(|| {
            let result = attempt(self);
            self.supported(call, result)
        });
        result.transpose()
    }

    /// Makes a call whose event can be recorded only once it is known to be supported, and must
    /// be recorded even if it panics. Returns the value and the event.
    pub(super) fn attempt<T>(
        &mut self,
        (at, call): (usize, Optional),
        action: impl FnOnce() -> String,
        attempt: impl FnOnce(&mut Self) -> CrdtResult<T>,
    ) -> Outcome<Option<(T, EventId)>> {
        let Some(result) = self.call(call, attempt) else { return Ok(None) };
        let event = self.record(at, action);
        Ok(Some((result?, event)))
    }
}
