//! Local changes: edits, undo and redo.

use super::optional::failed;
use super::{Cluster, Optional};
use crate::crdt::clock::Dot;
use crate::crdt::network::Sent;
use crate::crdt::{CrdtError, Replica, laws, situations};
use crate::{Choices, Draws, EventId, Failure, Outcome, catch_panic};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

/// The view that an undo or a redo must bring back, if it is the replica's next action.
pub struct Reversal<V> {
    direction: Direction,
    view: V,
}

/// Runs a part of the adapter that does not touch the CRDT, so that a panic is the generator's.
fn on_generator<T>(function: &str, action: impl FnOnce() -> T) -> Outcome<T> {
    catch_panic(|| Ok(action())).map_err(|failure| match failure {
        Failure::Violation(panic) => {
            laws::GENERATOR.broken_at(panic.cause, format!("`{function}` {}", panic.detail))
        }
        other => other,
    })
}

const WITHOUT_A_MODEL: &str =
    "With `expect` implemented, an invalid edit can be told from a valid one that fails.";

impl<R: Replica> Cluster<'_, R> {
    pub(super) fn edit(&mut self, at: usize, draws: &mut Draws) -> Outcome<bool> {
        self.check_unchanged(at)?;
        let (member, issued_before) = (&self.members[at], self.alphabet.issued().len());
        let mut choices = Choices::new(draws, &mut self.alphabet, member.actor);
        let edit = on_generator("generate", || member.replica.generate(&member.view, &mut choices));
        *draws = choices.resolved();
        let edit = edit.inspect_err(|_| {
            let event = self.record(at, || "generates an edit".into());
            self.run.observe(event, || format!("{:?}", self.members[at].view));
        })?;

        let number = self.network.log.len() + 1;
        let event = self.record(at, || format!("#{number} {edit:?}"));
        let expected = self.expected(at, &edit)?;
        let Some(update) = self.apply(at, &edit, expected.is_some())? else {
            self.run.observe(event, || format!("refused, so there is no #{number} yet"));
            self.run.reach(situations::REFUSED_EDIT);
            return self.check_unchanged(at).map(|()| true);
        };
        let before = self.observe(at, event);
        if let Some(expected) = &expected {
            self.check_is(at, laws::LOCAL_EFFECT, ("expected", expected))?;
        }

        let is_closed = self.members[at].knowledge.is_closed();
        let dot = self.publish(at, update, is_closed.then_some(edit), event);
        let member = &mut self.members[at];
        if let Some(old) = member.replica.text(&before)
            && let Some(new) = member.replica.text(&member.view)
        {
            let issued = &self.alphabet.issued()[issued_before..];
            self.intentions.learn((dot, number), issued, &old, &new);
        }
        // An edit that changes nothing may or may not count as one to undo.
        let changed = before != member.view;
        member.reversal = changed.then_some(Reversal { direction: Direction::Undo, view: before });
        self.has_content |= changed;
        self.reach(situations::EDIT, changed);
        self.reach(situations::EDIT_WITH_GAPS, !is_closed);
        self.reach(situations::PARTITIONED, self.network.cut_off != 0);
        self.check_view(at).map(|()| true)
    }

    /// The view that the model says `edit` leads to, if there is a model.
    fn expected(&self, at: usize, edit: &R::Edit) -> Outcome<Option<R::View>> {
        let member = &self.members[at];
        let mut view = member.view.clone();
        match on_generator("expect", || member.replica.expect(&mut view, edit))? {
            Err(CrdtError::Failed(cause) | CrdtError::Refused(cause)) => {
                let view = &member.view;
                Err(laws::GENERATOR.broken(format!("`expect` rejects it on {view:?}:\n{cause}")))
            }
            result => Ok(self.supported(Optional::Expect, result)?.map(|()| view)),
        }
    }

    /// `None` if the edit was refused.
    fn apply(&mut self, at: usize, edit: &R::Edit, is_valid: bool) -> Outcome<Option<R::Update>> {
        match catch_panic(|| Ok(self.members[at].replica.edit(edit))) {
            Ok(Ok(update)) => Ok(Some(update)),
            Ok(Err(CrdtError::Refused(_))) => Ok(None),
            Ok(Err(CrdtError::Failed(cause))) if !is_valid => {
                Err(laws::GENERATOR
                    .broken(format!("`edit` rejects it: {cause}\n{WITHOUT_A_MODEL}")))
            }
            Ok(Err(error)) => Err(failed("edit", error)),
            Err(Failure::Violation(mut panic)) if !is_valid => {
                panic.detail += &format!("\nThe generator may be at fault. {WITHOUT_A_MODEL}");
                Err(Failure::Violation(panic))
            }
            Err(failure) => Err(failure),
        }
    }

    pub(super) fn reverse(&mut self, at: usize, direction: Direction) -> Outcome<bool> {
        let (call, verb, reverse): (_, _, fn(&mut R) -> _) = match direction {
            Direction::Undo => (Optional::Undo, "undo", R::undo),
            Direction::Redo => (Optional::Redo, "redo", R::redo),
        };
        let number = self.network.log.len() + 1;
        let result = self.call(call, |cluster| reverse(&mut cluster.members[at].replica));
        let Some(result) = result else { return Ok(false) };
        let event = self.record(at, || match result {
            Ok(None) => format!("has nothing to {verb}"),
            _ => format!("#{number} {verb}"),
        });
        let due = self.members[at].reversal.take().filter(|due| due.direction == direction);
        let Some(update) = result? else {
            self.check_unchanged(at)?;
            let check = |due: Reversal<_>| self.check_is(at, laws::UNDO, ("expected", &due.view));
            return due.map_or(Ok(()), check).map(|()| true);
        };
        let before = self.observe(at, event);
        if let Some(due) = due {
            self.check_is(at, laws::UNDO, ("expected", &due.view))?;
            let redo = Reversal { direction: Direction::Redo, view: before };
            self.members[at].reversal = (direction == Direction::Undo).then_some(redo);
        }
        self.intentions.abandon();
        self.reach(situations::UNDO, true);
        self.publish(at, update, None, event);
        self.check_view(at).map(|()| true)
    }

    fn publish(
        &mut self,
        at: usize,
        update: R::Update,
        edit: Option<R::Edit>,
        event: EventId,
    ) -> Dot {
        let member = &mut self.members[at];
        let dot = Dot { actor: member.actor, index: self.network.everything.count(member.actor) };
        let deps = member.knowledge.past.clone();
        member.knowledge.make(dot);
        self.network.send(Sent { update, dot, deps, replica: at, event });
        self.edits.push(edit);
        dot
    }
}
