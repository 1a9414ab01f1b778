//! What the checks of one case share, and how a check can end.

use std::fmt::Display;

use rustc_hash::FxHashSet;

use super::calls::Datum;
use super::rules::{ATTEMPTED, REFUSED, Rule, Rules};
use crate::ot::OtType;
use crate::{Alphabet, Failure, Outcome, Run, catch_panic};

/// Why a check did not reach its end.
pub enum Stop {
    /// A law was broken.
    Failed(Failure),
    /// A law that is turned off was broken.
    Excused,
    /// The type does not have a function that the check needs.
    Lacking,
    /// The type declared a legal conflict.
    Refused,
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Stop {
    /// Adds lines to what a violation says.
    #[cold]
    pub fn with_remark(mut self, remark: impl FnOnce() -> String) -> Self {
        if let Self::Failed(Failure::Violation(violation)) = &mut self {
            violation.detail = format!("{}\n\n{}", violation.detail.trim_end(), remark());
        }
        self
    }
}

pub type Tried<T = ()> = Result<T, Stop>;

/// Holds a type to the laws for one case.
pub struct Judge<'a, T> {
    pub ot: &'a T,
    pub run: &'a mut Run,
    pub alphabet: Alphabet,
    rules: &'a Rules,
    /// Whether each call's arguments are compared before and after.
    pub watching: bool,
    /// The characters among the first so many of the alphabet.
    pub(super) issued_so_far: (FxHashSet<char>, usize),
}

impl<T: OtType> Judge<'_, T> {
    /// Plays a case. Watching arguments is slow, so few cases ask to; but a changed argument
    /// breaks other laws in baffling ways, so a case that fails is played again to look for one.
    pub fn try_case(
        (ot, rules): (&T, &Rules),
        watch: bool,
        run: &mut Run,
        play: impl Fn(&mut Judge<T>) -> Outcome,
    ) -> Outcome {
        let play = |watching, run: &mut Run| {
            let (alphabet, issued_so_far) = Default::default();
            catch_panic(|| play(&mut Judge { ot, run, alphabet, rules, watching, issued_so_far }))
        };
        if !rules.is_on(Rule::Arguments) || !run.may_report(Rule::Arguments.law()) {
            return play(false, run);
        }
        let outcome = play(watch, run);
        let changed = ot.changed_an_argument();
        run.reach_times(Rule::Arguments.situation(), changed.is_some().into());
        if !changed.unwrap_or(outcome.is_err()) {
            return outcome;
        }
        match play(true, &mut Run::default()) {
            Err(Failure::Violation(cause)) if cause.law == Rule::Arguments.law().name => {
                Err(Failure::Violation(cause))
            }
            _ => outcome,
        }
    }

    #[inline]
    pub fn is_on(&self, rule: Rule) -> bool {
        self.rules.is_on(rule)
    }

    /// Whether to take step `index`, or to give the case up.
    pub fn affords(&mut self, index: usize) -> bool {
        // Watching prints every argument twice.
        self.run.affords(index, self.alphabet.issued().len() * if self.watching { 16 } else { 1 })
    }

    #[inline]
    pub fn is_careful(&self) -> bool {
        let reporting = self.run.is_recording() && self.run.may_report(Rule::Arguments.law());
        self.watching || reporting || self.run.is_exporting()
    }

    /// Checks a law if it is on. Returns the check's result if it reached its end.
    #[inline]
    pub fn check<R>(
        &mut self,
        rule: Rule,
        body: impl FnOnce(&mut Self) -> Tried<R>,
    ) -> Outcome<Option<R>> {
        if self.is_on(rule) { self.attempt(rule, body) } else { Ok(None) }
    }

    /// As [`check`](Self::check), for work that goes ahead even if its law is off.
    #[inline]
    pub fn attempt<R>(
        &mut self,
        rule: Rule,
        body: impl FnOnce(&mut Self) -> Tried<R>,
    ) -> Outcome<Option<R>> {
        match body(self) {
            Ok(result) => {
                self.run.reach_times(rule.situation(), self.is_on(rule).into());
                return Ok(Some(result));
            }
            Err(Stop::Failed(failure)) => return Err(failure),
            Err(Stop::Lacking) => self.lacks(rule),
            Err(Stop::Excused | Stop::Refused) => {}
        }
        Ok(None)
    }

    pub fn lacks(&self, rule: Rule) {
        self.rules.mark_lacking(rule);
    }

    /// Reconciles concurrent operations, and counts whether the type refused to.
    pub fn reconcile<R>(&mut self, body: impl FnOnce(&mut Self) -> Tried<R>) -> Tried<R> {
        let result = body(self);
        self.run.reach(ATTEMPTED);
        self.run.reach_times(REFUSED, matches!(result, Err(Stop::Refused)).into());
        result
    }

    #[cold]
    pub fn broken_at(&self, rule: Rule, cause: &str, detail: String) -> Stop {
        if self.is_on(rule) { rule.law().broken_at(cause, detail).into() } else { Stop::Excused }
    }

    #[inline]
    pub fn require(&self, rule: Rule, holds: bool, detail: impl FnOnce() -> String) -> Tried {
        if holds { Ok(()) } else { Err(self.broken_at(rule, "", detail())) }
    }

    /// Requires that `ops` lead from one document to another. `what` says where they came from.
    #[inline]
    pub fn leads(
        &mut self,
        rule: Rule,
        ends: (&T::Doc, &T::Doc),
        ops: &[T::Op],
        what: impl Fn(&T) -> String,
    ) -> Tried {
        self.leads_by(rule, ends, Datum::Ops(ops), what)
    }

    /// As [`leads`](Self::leads), wherever the operations are kept.
    #[inline]
    pub fn leads_by(
        &mut self,
        rule: Rule,
        (from, to): (&T::Doc, &T::Doc),
        ops: Datum<T>,
        what: impl Fn(&T) -> String,
    ) -> Tried {
        let (ot, reached) = (self.ot, self.apply_all(rule, from, ops));
        let shown = || show_ops(ot, ops.ops());
        let (wanted, outcome) = match reached {
            Ok(doc) if doc == *to => return Ok(()),
            Ok(doc) => {
                let [wanted, got] = contrast(ot, [to, &doc]);
                (wanted, ("gives", got))
            }
            Err(Stop::Failed(Failure::Violation(error))) if error.law == rule.law().name => {
                (ot.show_doc(to), ("but", error.detail.lines().next().unwrap_or_default().into()))
            }
            Err(stop) => {
                return Err(stop.with_remark(|| format!("{} is {}", what(ot), shown())));
            }
        };
        let rows = [("is", shown()), ("on", ot.show_doc(from)), ("must give", wanted), outcome];
        let rows = rows.map(|(label, text)| (format!("  {label}"), text));
        Err(self.broken_at(rule, "", format!("{}\n{}", what(ot), table(rows))))
    }
}

pub fn show_ops<'a, T: OtType<Op: 'a>>(ot: &T, ops: impl IntoIterator<Item = &'a T::Op>) -> String {
    let shown: Vec<_> = ops.into_iter().map(|op| ot.show_op(op)).collect();
    if shown.is_empty() { "nothing".into() } else { shown.join(", then ") }
}

/// Two documents that differ: whole if they are short, and otherwise around the first difference.
pub fn contrast<T: OtType>(ot: &T, docs: [&T::Doc; 2]) -> [String; 2] {
    const WIDTH: usize = 100;
    let shown = docs.map(|doc| ot.show_doc(doc).chars().collect::<Vec<_>>());
    let common = shown[0].iter().zip(&shown[1]).take_while(|(a, b)| a == b).count();
    let short = shown.iter().all(|text| text.len() <= WIDTH);
    let from = if short { 0 } else { common.saturating_sub(WIDTH / 3) };
    shown.map(|text| {
        let to = text.len().min(from + WIDTH);
        let more = |cut: bool| if cut { "…" } else { "" };
        format!("{}{}{}", more(from > 0), String::from_iter(&text[from..to]), more(to < text.len()))
    })
}

/// Lines of a label and a text, with the texts aligned.
pub fn table(rows: impl IntoIterator<Item = (impl Display, String)>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|(label, text)| (label.to_string(), text)).collect();
    let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    rows.iter().map(|(label, text)| format!("{label:width$}  {text}\n")).collect()
}
