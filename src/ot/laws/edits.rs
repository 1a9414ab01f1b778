//! Edits from the user's generator, and what they mean for intention.

use std::ops::Range;

use arbitrary::Unstructured;

use super::judge::{Judge, Stop, Tried, contrast, table};
use super::rules::Rule;
use crate::ot::intention::Intention;
use crate::ot::{OtType, shared_laws as shared};
use crate::{Choices, Draws, Failure, Law, Outcome, Situation};

/// A document that outgrows this [`size`](OtType::size) is edited no further.
pub const LARGEST: usize = 128 << 10;
const LARGE: Situation = Situation::new("documents of over 4 KiB");

/// A generated operation, which is known to apply as the generator said.
pub struct Edit<T: OtType> {
    pub op: T::Op,
    pub after: T::Doc,
    /// Which of the alphabet's characters the generator took for it.
    pub issued: Range<usize>,
    /// Draws that make the same edit.
    pub draws: Draws,
}

impl<T: OtType> Judge<'_, T> {
    /// Whether `doc` must not grow any more.
    pub fn is_too_large(&mut self, doc: &T::Doc) -> bool {
        let size = self.ot.size(doc);
        self.run.reach_times(LARGE, (size > 4 << 10).into());
        size > LARGEST
    }

    /// Asks the generator for an edit of `doc`, which is yet to be [`verified`](Self::verify).
    pub fn generate(
        &mut self,
        doc: &T::Doc,
        actor: usize,
        draws: &Draws,
    ) -> Outcome<Option<Edit<T>>> {
        let (ot, first) = (self.ot, self.alphabet.issued().len());
        let before = self.watching.then(|| ot.show_doc(doc));
        let mut choices = Choices::new(draws, &mut self.alphabet, actor);
        let made = shared::generate(ot, doc, &mut choices);
        let draws = choices.resolved();
        let (op, after) = match made {
            Err(_) if !self.is_on(Rule::Generator) => return Ok(None),
            made => made?,
        };
        if let Some(before) = before.filter(|before| *before != ot.show_doc(doc)) {
            let change = table([("  before", before), ("  after", ot.show_doc(doc))]);
            let detail = format!("the generator changed its argument `doc`\n{change}");
            return Err(Rule::Arguments.law().broken_at("generate", detail));
        }
        Ok(Some(Edit { op, after, issued: first..self.alphabet.issued().len(), draws }))
    }

    /// Checks that `edit` does to `doc` what the generator said. Returns whether it can be used.
    pub fn verify(&mut self, doc: &T::Doc, edit: &Edit<T>) -> Outcome<bool> {
        let verified = self.attempt(Rule::Apply, |judge| {
            let ot = judge.ot;
            let invalid = |why: &str| {
                let rows = [("  for", ot.show_doc(doc)), ("  it made", ot.show_op(&edit.op))];
                format!("the generator is at fault\n{}{why}", table(rows))
            };
            let applied = judge.apply(Rule::Generator, doc, &edit.op);
            let applied = applied.map_err(|stop| blame_generator(stop, invalid))?;
            judge.require(Rule::Apply, applied == edit.after, || {
                let (doc, [applied, expected]) =
                    (ot.show_doc(doc), contrast(ot, [&applied, &edit.after]));
                let op = ot.show_op(&edit.op);
                let rows =
                    [("on", doc), ("apply gives", applied), ("the generator expects", expected)];
                table([("the operation", op)].into_iter().chain(rows))
            })
        })?;
        Ok(verified.is_some())
    }

    /// The characters that the generator took for an edit.
    pub fn issued(&self, range: &Range<usize>) -> &[char] {
        &self.alphabet.issued()[range.clone()]
    }

    /// Whether a character came from the alphabet, and not from the generator's own stock.
    pub fn is_issued(&mut self) -> impl Fn(&char) -> bool {
        let (known, seen) = &mut self.issued_so_far;
        known.extend(&self.alphabet.issued()[*seen..]);
        *seen = self.alphabet.issued().len();
        |character| known.contains(character)
    }

    /// A model of intention that starts at `doc`, if the law is on and the type has text.
    pub fn intention(&mut self, doc: &T::Doc) -> Option<Intention> {
        if !self.is_on(Rule::Intention) {
            return None;
        }
        let Some(text) = self.ot.text(doc) else {
            self.lacks(Rule::Intention);
            return None;
        };
        let issued: Vec<_> = text.chars().filter(self.is_issued()).collect();
        Some(Intention::new(text, &issued))
    }

    /// Tells `model` of an edit of `doc`, whose author had applied the edits that `saw` says.
    pub fn intend(
        &self,
        model: &mut Intention,
        doc: &T::Doc,
        edit: &Edit<T>,
        saw: impl Fn(usize) -> bool,
    ) -> usize {
        let [before, after] = [doc, &edit.after].map(|doc| self.ot.text(doc).unwrap_or_default());
        model.edit(&before, after, self.issued(&edit.issued), &self.ot.moved(doc, &edit.op), saw)
    }

    /// Holds `doc` to `model`, given the edits that `holder` has `applied`.
    pub fn check_intention(
        &mut self,
        model: &Intention,
        (holder, doc): (&str, &T::Doc),
        applied: impl Fn(usize) -> bool,
    ) -> Outcome {
        self.run.reach(Rule::Intention.situation());
        model.check(holder, &self.ot.text(doc).unwrap_or_default(), applied)
    }
}

/// Rewords a failure of `apply` on an operation that nothing else has touched.
fn blame_generator(stop: Stop, invalid: impl Fn(&str) -> String) -> Stop {
    const DOUBT: &str = "This operation came straight from the generator. If it is not valid for \
                         this document, the generator is at fault, and not apply.";
    match stop {
        Stop::Failed(Failure::Violation(mut error)) if error.law == Rule::Generator.law().name => {
            let refusal = error.detail.lines().next().unwrap_or_default();
            let doubt = "(If the operation is valid after all, apply is wrong to refuse it.)";
            error.detail = invalid(&format!("and {refusal}\n{doubt}"));
            Failure::Violation(error).into()
        }
        Stop::Failed(Failure::Violation(panic)) if panic.law == Law::PANIC.name => {
            Stop::from(Failure::Violation(panic)).with_remark(|| DOUBT.into())
        }
        other => other,
    }
}

impl<T: OtType> Edit<T> {
    /// Replaces the operation with one that carries undo data, if the type has such a step.
    pub fn make_invertible(&mut self, judge: &mut Judge<T>, doc: &T::Doc) -> Outcome {
        let invertible = judge.attempt(Rule::MakeInvertible, |judge| -> Tried<_> {
            let op = [judge.make_invertible(&self.op, doc)?];
            let what = |ot: &T| format!("{}, made invertible,", ot.show_op(&self.op));
            judge.leads(Rule::MakeInvertible, (doc, &self.after), &op, what)?;
            Ok(op)
        })?;
        if let Some([op]) = invertible {
            self.op = op;
        }
        Ok(())
    }
}

/// A flag that is set in about one case in sixteen.
pub fn rarely(u: &mut Unstructured) -> arbitrary::Result<bool> {
    Ok(u.arbitrary::<u16>()? >> 12 == 0xd)
}

/// The edits of the exhaustive driver: three options for each of the first two decisions.
pub fn small_draws() -> impl Iterator<Item = Draws> {
    (0..9).map(|both| Draws::new([both % 3, both / 3]))
}
