//! The laws about one operation, whether it was generated, composed or transformed.

use std::slice;

use super::calls::Datum;
use super::judge::{Judge, Stop, Tried, table};
use super::rules::Rule;
use crate::Outcome;
use crate::ot::OtType;

/// What made an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Generated,
    Composed,
    Transformed,
}

/// An operation, between the documents that it is known to link.
pub struct Link<'a, T: OtType> {
    pub before: &'a T::Doc,
    pub op: &'a T::Op,
    pub after: &'a T::Doc,
    pub origin: Origin,
}

impl<T: OtType> Link<'_, T> {
    pub fn show(&self, ot: &T) -> String {
        let origin = match self.origin {
            Origin::Generated => "",
            Origin::Composed => "the composed ",
            Origin::Transformed => "the transformed ",
        };
        format!("{origin}{}", ot.show_op(self.op))
    }

    /// Requires that `ops`, which are `what` this operation, have its effect.
    fn redone(&self, judge: &mut Judge<T>, rule: Rule, ops: &[T::Op], what: &str) -> Tried {
        judge.leads(rule, (self.before, self.after), ops, |ot| format!("{what} {}", self.show(ot)))
    }

    fn undone(&self, judge: &mut Judge<T>, rule: Rule, inverse: T::Op) -> Tried {
        let what = |ot: &T| format!("the inverse of {}", self.show(ot));
        judge.leads(rule, (self.after, self.before), &[inverse], what)
    }

    /// Checks every law about one operation but those of cursors.
    pub fn check(&self, judge: &mut Judge<T>) -> Outcome {
        self.check_undo(judge)?;
        let (op, alone) = (self.op, [("op", Datum::Op(self.op))]);
        judge.check(Rule::Shatter, |judge| {
            let pieces = judge.make_all("shatter", &alone, |ot| ot.shatter(op))?;
            self.redone(judge, Rule::Shatter, &pieces, "the shattered form of")
        })?;
        judge.check(Rule::Normalize, |judge| {
            let once = judge.make("normalize", &alone, |ot| ot.normalize(op))?;
            self.redone(judge, Rule::Normalize, slice::from_ref(&once), "the normal form of")?;
            let again = [("op", Datum::Op(&once))];
            let twice = judge.make("normalize", &again, |ot| ot.normalize(&once))?;
            let what = "the twice normalized form of";
            self.redone(judge, Rule::Normalize, slice::from_ref(&twice), what)?;
            judge.same_op(Rule::Normalize, ("normalized once", &once), ("twice", &twice))
        })?;
        judge.check(Rule::SerializeOp, |judge| {
            let write = |ot: &T| ot.serialize_op(op);
            let name = ("serialize_op", Rule::Error);
            let json = judge.call(name, &alone, write, |json| Datum::Json(Some(json)))?;
            let read = |ot: &T| ot.deserialize_op(json.clone());
            let (name, written) = (("deserialize_op", Rule::SerializeOp), Datum::Json(Some(&json)));
            let copy = judge.call(name, &[("json", written)], read, |op| Datum::Op(op))?;
            let what = |ot: &T| format!("{}, written as {json} and read,", self.show(ot));
            judge.leads(Rule::SerializeOp, (self.before, self.after), &[copy], what)
        })?;
        Ok(())
    }

    fn check_undo(&self, judge: &mut Judge<T>) -> Outcome {
        let invert = |judge: &mut Judge<T>, op: &T::Op| {
            judge.make("invert", &[("op", Datum::Op(op))], |ot| ot.invert(op))
        };
        let rule = match self.origin {
            Origin::Generated => Rule::Invert,
            Origin::Composed => Rule::InvertComposed,
            Origin::Transformed => Rule::InvertTransformed,
        };
        judge.check(rule, |judge| {
            // Transform and compose may drop undo data, so it is added again.
            let renewed = match self.origin {
                Origin::Generated => Err(Stop::Lacking),
                _ => judge.make_invertible(self.op, self.before),
            };
            let inverse = match renewed {
                Ok(op) => invert(judge, &op)?,
                Err(Stop::Lacking) => invert(judge, self.op)?,
                Err(stop) => return Err(stop),
            };
            self.undone(judge, rule, inverse)
        })?;
        if self.origin != Origin::Generated {
            judge.check(Rule::UndoData, |judge| {
                // With the data gone, invert may well refuse.
                let (name, alone) = (("invert", Rule::UndoData), [("op", Datum::Op(self.op))]);
                let inverse =
                    judge.call(name, &alone, |ot| ot.invert(self.op), |op| Datum::Op(op))?;
                self.undone(judge, Rule::UndoData, inverse)
            })?;
        }
        judge.check(Rule::InvertWithDoc, |judge| {
            let arguments = [("op", Datum::Op(self.op)), ("doc", Datum::Doc(self.before))];
            let invert = |ot: &T| ot.invert_with_doc(self.op, self.before);
            let inverse = judge.make("invert_with_doc", &arguments, invert)?;
            self.undone(judge, Rule::InvertWithDoc, inverse)
        })?;
        Ok(())
    }
}

impl<T: OtType> Judge<'_, T> {
    /// Requires two labelled operations to be identical, if the type can tell.
    pub fn same_op(&self, rule: Rule, a: (&str, &T::Op), b: (&str, &T::Op)) -> Tried {
        self.require(rule, self.ot.same_op(a.1, b.1) != Some(false), || {
            let rows = [a, b].map(|(label, op)| (format!("  {label}"), self.ot.show_op(op)));
            format!("these have one effect here, but differ\n{}", table(rows))
        })
    }
}
