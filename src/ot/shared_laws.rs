//! The laws that every OT target checks, and the calls into a type that can break them.

use super::{OtError, OtResult, OtType};
use crate::{Choices, Failure, Law, Outcome, Run, Situation, catch_panic};

pub const CONVERGENCE: Law = Law::new(
    "ot.convergence",
    "sites that applied the same operations must hold the same document",
);
pub const INTENTION: Law =
    Law::new("ot.intention", "no character may be lost, duplicated or reordered");
pub const APPLY: Law =
    Law::new("ot.apply", "applying an operation must give the document that its generator expects");
pub const COMPOSE: Law =
    Law::new("ot.compose", "a composed operation must have the effect of its parts in turn");
pub const GENERATOR: Law = Law::new(
    "ot.generator",
    "the generator must return an operation that is valid for its document",
);
pub const WELL_FORMED: Law =
    Law::new("ot.well_formed", "every stored or rewritten operation must be well formed");
pub const ERROR: Law = Law::new("ot.error", "a legal call must not return an error");

pub const REFUSED: Situation = Situation::new("a conflict that the type refused");

/// Why a case ends early.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    /// The type refused a conflict, as it may. The case passes.
    #[error("the type refused a conflict")]
    Refused,
    /// The case fails.
    #[error(transparent)]
    Failed(#[from] Failure),
}

/// The result of a call that can end a case.
pub type Checked<T = ()> = Result<T, Halt>;

/// The outcome of a case that ended with `result`.
pub fn settle(result: Checked, run: &mut Run) -> Outcome {
    match result {
        Ok(()) => Ok(()),
        Err(Halt::Refused) => {
            run.reach(REFUSED);
            Ok(())
        }
        Err(Halt::Failed(failure)) => Err(failure),
    }
}

/// Judges what the type's `function` returned for a legal call, whose `arguments` are shown if it
/// failed.
#[inline]
pub fn legal<R>(
    function: &str,
    result: OtResult<R>,
    arguments: impl FnOnce() -> String,
) -> Checked<R> {
    result.map_err(|error| match error {
        OtError::Conflict(_) if function.starts_with("transform") => Halt::Refused,
        _ => {
            ERROR.broken_at(function, format!("{function} failed: {error}\n{}", arguments())).into()
        }
    })
}

/// Shows two operations, for [`legal`].
pub fn show_pair<T: OtType>(ty: &T, first: &T::Op, second: &T::Op) -> String {
    format!("first   {}\nsecond  {}", ty.show_op(first), ty.show_op(second))
}

fn show_use<T: OtType>(ty: &T, doc: &T::Doc, op: &T::Op) -> String {
    format!("document   {}\noperation  {}", ty.show_doc(doc), ty.show_op(op))
}

/// Checks an operation that the type's `function` made.
#[inline]
pub fn well_formed<T: OtType>(ty: &T, function: &str, op: &T::Op) -> Outcome {
    match ty.validate(op) {
        Ok(()) | Err(OtError::Unsupported) => Ok(()),
        Err(error) => {
            Err(WELL_FORMED
                .broken_at(function, format!("{function} made {}\n{error}", ty.show_op(op))))
        }
    }
}

/// Calls the generator, and blames it for a panic or a malformed operation.
pub fn generate<T: OtType>(
    ty: &T,
    doc: &T::Doc,
    choices: &mut Choices,
) -> Outcome<(T::Op, T::Doc)> {
    let blame =
        |what: &str| GENERATOR.broken(format!("on {}, the generator {what}", ty.show_doc(doc)));
    let made = catch_panic(|| Ok(ty.try_generate(doc, choices))).map_err(|panic| match panic {
        Failure::Violation(panic) => blame(&panic.detail),
        other => other,
    })?;
    let (op, expected) = made.map_err(|error| blame(&format!("failed: {error}")))?;
    match ty.validate(&op) {
        Ok(()) | Err(OtError::Unsupported) => Ok((op, expected)),
        Err(error) => Err(blame(&format!("made {}\n{error}", ty.show_op(&op)))),
    }
}

/// Applies an operation fresh from the generator, and compares with `expected` if given.
pub fn apply_generated<T: OtType>(
    ty: &T,
    doc: &mut T::Doc,
    op: &T::Op,
    expected: Option<&T::Doc>,
) -> Outcome {
    if let Err(error) = ty.apply(doc, op) {
        let hint = "if the operation is valid, the fault is in apply";
        let detail = format!("apply refused it: {error}\n{}\n{hint}", show_use(ty, doc, op));
        return Err(GENERATOR.broken(detail));
    }
    let Some(expected) = expected else { return Ok(()) };
    APPLY.require(doc == expected, || {
        format!("expected  {}\ngot       {}", ty.show_doc(expected), ty.show_doc(doc))
    })
}

/// Applies an operation that the type itself transformed, composed or inverted.
#[inline]
pub fn apply<T: OtType>(ty: &T, doc: &mut T::Doc, op: &T::Op) -> Checked {
    legal("apply", ty.apply(doc, op), || show_use(ty, doc, op))
}
