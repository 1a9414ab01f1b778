//! Makes operations, with the checks that need only one site.

use crate::ot::intention::{EditId, Intention};
use crate::ot::shared_laws::{self, COMPOSE, legal, show_pair, well_formed};
use crate::ot::{Checked, OtType};
use crate::{Alphabet, Choices, Draws, Event, EventId, Run, Situation};

const COMPOSED: Situation = Situation::new("a composite operation");

pub struct Editor<'a, T: OtType> {
    pub ty: &'a T,
    pub document_checks: bool,
    /// For a type that shows its text.
    pub intention: Option<Intention>,
    alphabet: Alphabet,
}

/// An operation that its site has applied.
pub struct Made<Op> {
    pub op: Op,
    pub event: EventId,
}

/// What intention needs to know of the edit in progress.
pub struct Pending {
    before: String,
    issued_before: usize,
    moved: String,
}

impl<'a, T: OtType> Editor<'a, T> {
    pub fn new(ty: &'a T, document_checks: bool) -> Self {
        Self { ty, document_checks, intention: None, alphabet: Alphabet::default() }
    }

    /// The first document, and the draws restated.
    pub fn start(&mut self, edits: &[Draws], run: &mut Run) -> Checked<(T::Doc, Vec<Draws>)> {
        let mut doc = self.ty.create();
        let empty_text = self.ty.text(&doc).filter(|_| self.document_checks);
        let mut restated = Vec::new();
        for draws in edits {
            // Shown only if it is what fails.
            let mut shown = String::new();
            let result = self.part(&mut doc, 0, draws, &mut None, |ty, op, draws| {
                if run.is_recording() {
                    restated.push(draws);
                    shown = ty.show_op(op);
                }
            });
            if result.is_err() && !shown.is_empty() {
                run.record(|| Event::at("start", shown));
            }
            result?;
        }
        self.intention = empty_text.zip(self.ty.text(&doc)).map(|(empty, text)| {
            let own: Vec<char> =
                empty.chars().chain(self.alphabet.issued().iter().copied()).collect();
            Intention::new(text, &own)
        });
        Ok((doc, restated))
    }

    /// Generates and applies one operation. `announce` sees it, and its draws, before `apply` does.
    fn part(
        &mut self,
        doc: &mut T::Doc,
        site: usize,
        draws: &Draws,
        pending: &mut Option<Pending>,
        announce: impl FnOnce(&T, &T::Op, Draws),
    ) -> Checked<T::Op> {
        let mut choices = Choices::new(draws, &mut self.alphabet, site);
        let (op, expected) = shared_laws::generate(self.ty, doc, &mut choices)?;
        announce(self.ty, &op, choices.resolved());
        if let Some(pending) = pending {
            pending.moved += &self.ty.moved(doc, &op);
        }
        shared_laws::apply_generated(self.ty, doc, &op, self.document_checks.then_some(&expected))?;
        Ok(op)
    }

    /// Starts an edit of `doc`, which [`end`](Self::end) must finish.
    pub fn begin(&self, doc: &T::Doc) -> Option<Pending> {
        let before = self.intention.as_ref().and_then(|_| self.ty.text(doc))?;
        Some(Pending { before, issued_before: self.alphabet.issued().len(), moved: String::new() })
    }

    /// Tells intention of the edit that led to `doc`.
    pub fn end(&mut self, pending: Option<Pending>, doc: &T::Doc, saw: impl Fn(EditId) -> bool) {
        let (Some(intention), Some(pending)) = (&mut self.intention, pending) else { return };
        let issued = &self.alphabet.issued()[pending.issued_before..];
        let after = self.ty.text(doc).unwrap_or_default();
        intention.edit(&pending.before, after, issued, &pending.moved, saw);
    }

    /// Applies `parts` in turn and composes them. The draws of each go to `restated`.
    pub fn make(
        &mut self,
        doc: &mut T::Doc,
        site: usize,
        parts: &[Draws],
        pending: &mut Option<Pending>,
        restated: &mut Vec<Draws>,
        run: &mut Run,
    ) -> Checked<Made<T::Op>> {
        let ty = self.ty;
        let before = (self.document_checks && parts.len() > 1).then(|| doc.clone());
        let mut made: Option<Made<T::Op>> = None;
        for draws in parts {
            let mut event = 0;
            let op = self.part(doc, site, draws, pending, |ty, op, draws| {
                let joined = if made.is_some() { "+ " } else { "" };
                event = run.record(|| {
                    Event::at(format!("site {site}"), format!("{joined}{}", ty.show_op(op)))
                });
                restated.extend(run.is_recording().then_some(draws));
            })?;
            run.observe(event, || ty.show_doc(doc));
            let op = match made {
                Some(Made { op: first, .. }) => {
                    let composed =
                        legal("compose", ty.compose(&first, &op), || show_pair(ty, &first, &op))?;
                    well_formed(ty, "compose", &composed)?;
                    composed
                }
                None => op,
            };
            made = Some(Made { op, event });
        }
        let made = made.expect("an edit has at least one part");
        if let Some(mut at_once) = before {
            run.reach(COMPOSED);
            let applied = ty.apply(&mut at_once, &made.op);
            COMPOSE.require(applied.is_ok() && at_once == *doc, || {
                let result =
                    applied.map_or_else(|error| error.to_string(), |()| ty.show_doc(&at_once));
                format!(
                    "composed  {}\nin turn   {}\nat once   {result}",
                    ty.show_op(&made.op),
                    ty.show_doc(doc)
                )
            })?;
        }
        Ok(made)
    }
}
