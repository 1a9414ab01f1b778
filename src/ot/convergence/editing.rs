//! Makes operations, with the checks that need only one site.

use std::ops::Range;

use smallvec::SmallVec;

use crate::ot::intention::{EditId, Intention};
use crate::ot::shared_laws::{self, COMPOSE, legal, show_pair, well_formed};
use crate::ot::{Checked, OtError, OtType};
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
    /// For [`Editor::intend`].
    pub change: Option<TextChange>,
}

/// What intention needs to know of an operation.
pub struct TextChange {
    before: String,
    after: String,
    issued: Range<usize>,
    moved: String,
}

/// One generated operation, or several composed, which the next may still join.
struct Draft<T: OtType> {
    op: T::Op,
    composed: bool,
    expected: T::Doc,
    /// Which of the alphabet's characters the generator took for it.
    issued: Range<usize>,
    moved: String,
}

/// As much of the document before a draft as its checks need.
struct Before<Doc> {
    doc: Option<Doc>,
    text: Option<String>,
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
            let result = self.part(&mut doc, 0, draws, |ty, op, draws| {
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
        announce: impl FnOnce(&T, &T::Op, Draws),
    ) -> Checked<Draft<T>> {
        let first = self.alphabet.issued().len();
        let mut choices = Choices::new(draws, &mut self.alphabet, site);
        let (op, expected) = shared_laws::generate(self.ty, doc, &mut choices)?;
        announce(self.ty, &op, choices.resolved());
        let moved = if self.intention.is_some() { self.ty.moved(doc, &op) } else { String::new() };
        shared_laws::apply_generated(self.ty, doc, &op, self.document_checks.then_some(&expected))?;
        let issued = first..self.alphabet.issued().len();
        Ok(Draft { op, composed: false, expected, issued, moved })
    }

    /// Applies `parts` in turn, and composes them into as few operations as the type allows. The
    /// draws of each go to `restated`.
    pub fn make(
        &mut self,
        doc: &mut T::Doc,
        site: usize,
        parts: &[Draws],
        restated: &mut Vec<Draws>,
        run: &mut Run,
    ) -> Checked<SmallVec<Made<T::Op>, 1>> {
        let at_site = |action: String| Event::at(format!("site {site}"), action);
        let (mut made, mut before) = (SmallVec::new(), self.before(doc, parts.len() > 1));
        let mut open: Option<(Draft<T>, EventId)> = None;
        for draws in parts {
            let mut event = 0;
            let mut draft = self.part(doc, site, draws, |ty, op, draws| {
                let joined = if open.is_some() { "+ " } else { "" };
                event = run.record(|| at_site(format!("{joined}{}", ty.show_op(op))));
                restated.extend(run.is_recording().then_some(draws));
            })?;
            run.observe(event, || self.ty.show_doc(doc));
            if let Some((earlier, its_event)) = open
                && !self.join(&earlier, &mut draft)?
            {
                run.record(|| at_site("cannot compose that, and keeps it apart".into()));
                let start = std::mem::replace(&mut before, self.before(&earlier.expected, true));
                let end = earlier.expected.clone();
                made.push(self.conclude(start, (earlier, its_event), &end, run)?);
            }
            open = Some((draft, event));
        }
        let last = open.expect("an edit has at least one part");
        made.push(self.conclude(before, last, doc, run)?);
        Ok(made)
    }

    fn before(&self, doc: &T::Doc, may_compose: bool) -> Before<T::Doc> {
        Before {
            text: self.intention.as_ref().and_then(|_| self.ty.text(doc)),
            doc: (self.document_checks && may_compose).then(|| doc.clone()),
        }
    }

    /// Makes `later` stand for both. Returns false if the type does not compose this pair.
    fn join(&self, earlier: &Draft<T>, later: &mut Draft<T>) -> Checked<bool> {
        later.op = match self.ty.compose(&earlier.op, &later.op) {
            Err(OtError::Unsupported) => return Ok(false),
            result => legal("compose", result, || show_pair(self.ty, &earlier.op, &later.op))?,
        };
        well_formed(self.ty, "compose", &later.op)?;
        later.composed = true;
        later.issued.start = earlier.issued.start;
        later.moved.insert_str(0, &earlier.moved);
        Ok(true)
    }

    /// Closes a draft whose parts led to `doc`.
    fn conclude(
        &self,
        before: Before<T::Doc>,
        (Draft { op, composed, issued, moved, .. }, event): (Draft<T>, EventId),
        doc: &T::Doc,
        run: &mut Run,
    ) -> Checked<Made<T::Op>> {
        let ty = self.ty;
        if let Some(mut at_once) = before.doc.filter(|_| composed) {
            run.reach(COMPOSED);
            let applied = ty.apply(&mut at_once, &op);
            COMPOSE.require(applied.is_ok() && at_once == *doc, || {
                let result =
                    applied.map_or_else(|error| error.to_string(), |()| ty.show_doc(&at_once));
                let (op, doc) = (ty.show_op(&op), ty.show_doc(doc));
                format!("composed  {op}\nin turn   {doc}\nat once   {result}")
            })?;
        }
        let change = before.text.map(|before| TextChange {
            before,
            after: ty.text(doc).unwrap_or_default(),
            issued,
            moved,
        });
        Ok(Made { op, event, change })
    }

    /// Tells intention of an operation, whose author had applied the edits that `saw` says.
    pub fn intend(&mut self, change: Option<TextChange>, saw: impl Fn(EditId) -> bool) {
        if let Some(intention) = &mut self.intention
            && let Some(TextChange { before, after, issued, moved }) = change
        {
            intention.edit(&before, after, &self.alphabet.issued()[issued], &moved, saw);
        }
    }
}
