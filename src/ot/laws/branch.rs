//! One site's edits in a round, and the laws about a run of operations.

use std::slice;

use super::calls::Datum;
use super::edits::Edit;
use super::judge::{Judge, Tried, contrast, show_ops, table};
use super::rules::Rule;
use super::single::{Link, Origin};
use crate::Outcome;
use crate::ot::OtType;

/// What one site has done since all held `base`. There is at least one edit.
pub struct Branch<'a, T: OtType> {
    pub site: usize,
    pub base: &'a T::Doc,
    pub edits: &'a [Edit<T>],
    /// All its edits as one, if there are several and the type composes.
    composed: Option<T::Op>,
}

impl<'a, T: OtType> Branch<'a, T> {
    /// Checks the laws that need no other site.
    pub fn checked(
        judge: &mut Judge<T>,
        site: usize,
        base: &'a T::Doc,
        edits: &'a [Edit<T>],
    ) -> Outcome<Self> {
        let mut branch = Self { site, base, edits, composed: None };
        if edits.len() > 1 {
            // Each was verified on the generator's document, which lacks what `apply` leaves
            // behind and equality overlooks, such as a stale index.
            judge.check(Rule::Apply, |judge| {
                let what =
                    |_: &T| format!("what site {site} did, applied in turn to one document,");
                judge.leads_by(Rule::Apply, (base, branch.end()), Datum::Edits(edits), what)
            })?;
        }
        branch.composed = branch.check_compose(judge)?;
        branch.check_documents(judge)?;
        Ok(branch)
    }

    pub fn end(&self) -> &'a T::Doc {
        self.edits.last().map_or(self.base, |edit| &edit.after)
    }

    pub fn ops(&self) -> Vec<T::Op> {
        self.edits.iter().map(|edit| edit.op.clone()).collect()
    }

    /// One operation with the effect of the whole branch.
    pub fn whole(&self) -> Option<&T::Op> {
        match self.edits {
            [only] => Some(&only.op),
            _ => self.composed.as_ref(),
        }
    }

    fn check_compose(&self, judge: &mut Judge<T>) -> Outcome<Option<T::Op>> {
        let ([first, second, rest @ ..], ends) = (self.edits, (self.base, self.end())) else {
            return Ok(None);
        };
        let what = |how: &str, ot: &T| format!("{}, composed{how},", show_ops(ot, &self.ops()));
        let composed = judge.check(Rule::Compose, |judge| {
            let start = judge.compose(&first.op, &second.op)?;
            let op = rest.iter().try_fold(start, |op, next| judge.compose(&op, &next.op))?;
            judge.leads(Rule::Compose, ends, slice::from_ref(&op), |ot| what("", ot))?;
            Ok(op)
        })?;
        let Some(op) = &composed else { return Ok(None) };
        if let [earlier @ .., last_but_one, last] = self.edits
            && !earlier.is_empty()
        {
            judge.check(Rule::ComposeAssociative, |judge| {
                let start = judge.compose(&last_but_one.op, &last.op)?;
                let op =
                    earlier.iter().try_rfold(start, |op, edit| judge.compose(&edit.op, &op))?;
                judge.leads(Rule::ComposeAssociative, ends, &[op], |ot| what(" last first", ot))
            })?;
        }
        let link = Link { before: ends.0, op, after: ends.1, origin: Origin::Composed };
        link.check(judge)?;
        link.check_positions(judge, self.edits)?;
        Ok(composed)
    }

    fn check_documents(&self, judge: &mut Judge<T>) -> Outcome {
        let (from, to) = (self.base, self.end());
        let both = [("from", Datum::Doc(from)), ("to", Datum::Doc(to))];
        judge.check(Rule::Diff, |judge| {
            let op = judge.make("diff", &both, |ot| ot.diff(from, to))?;
            judge.leads(Rule::Diff, (from, to), &[op], |_| "the difference".into())
        })?;
        judge.check(Rule::DiffBoth, |judge| {
            let diff = |ot: &T| ot.diff_both(from, to).map(<[_; 2]>::from);
            let [back, forth] = judge.make_all("diff_both", &both, diff)?;
            judge.leads(Rule::DiffBoth, (to, from), &[back], |_| "the first difference".into())?;
            judge.leads(Rule::DiffBoth, (from, to), &[forth], |_| "the second difference".into())
        })?;
        judge.check(Rule::Serialize, |judge| {
            round_trip(judge, to)?;
            // What equality overlooks, such as an index, must be restored too.
            let (copy, first) = (round_trip(judge, from)?, &self.edits[0]);
            let what = |_: &T| "after the document was written and read, the next edit".into();
            judge.leads(Rule::Serialize, (&copy, &first.after), slice::from_ref(&first.op), what)
        })?;
        Ok(())
    }
}

fn round_trip<T: OtType>(judge: &mut Judge<T>, doc: &T::Doc) -> Tried<T::Doc> {
    let (ot, write) = (judge.ot, |ot: &T| ot.serialize(doc));
    let (name, arguments) = (("serialize", Rule::Error), [("doc", Datum::Doc(doc))]);
    let json = judge.call(name, &arguments, write, |json| Datum::Json(Some(json)))?;
    let (name, arguments) =
        (("deserialize", Rule::Serialize), [("json", Datum::Json(Some(&json)))]);
    let copy =
        judge.call(name, &arguments, |ot| ot.deserialize(json.clone()), |d| Datum::Doc(d))?;
    judge.require(Rule::Serialize, copy == *doc, || {
        let [doc, copy] = contrast(ot, [doc, &copy]);
        table([("the document", doc), ("is written as", json.to_string()), ("and read as", copy)])
    })?;
    Ok(copy)
}
