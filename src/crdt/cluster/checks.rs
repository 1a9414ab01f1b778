//! Judges a replica's view by the updates that it holds.

use super::{Cluster, Optional, lane};
use crate::crdt::laws::{self, contrast};
use crate::crdt::network::numbered;
use crate::crdt::{Change, Replica, situations};
use crate::{Law, Outcome};

pub struct Sighting<V> {
    view: V,
    replica: usize,
}

impl<R: Replica> Cluster<'_, R> {
    /// Checks the view that a replica has just come to.
    pub(super) fn check_view(&mut self, at: usize) -> Outcome {
        let member = &self.members[at];
        if !member.knowledge.is_closed() {
            return Ok(());
        }
        if let Some(first) = self.sightings.get(&member.knowledge.given) {
            if first.view == member.view {
                self.reach(situations::COMPARED, !self.healing);
                return Ok(());
            }
        } else {
            let sighting = Sighting { view: member.view.clone(), replica: at };
            self.sightings.insert(member.knowledge.given.clone(), sighting);
        }
        // These go first because they can tell which of two different views is the wrong one.
        self.check_specification(at)?;
        self.check_intention(at)?;
        self.check_equal(at, if self.healing { laws::CONVERGENCE } else { laws::EQUAL_STATE })
    }

    /// Compares a replica with the first that held the same updates.
    pub(super) fn check_equal(&self, at: usize, law: Law) -> Outcome {
        let member = &self.members[at];
        let first = &self.sightings[&member.knowledge.given];
        if first.view == member.view {
            return Ok(());
        }
        self.check_unchanged(at)?;
        let other = &self.members[first.replica];
        let is_current = first.replica != at && other.knowledge.past == member.knowledge.past;
        let label = lane(first.replica) + if is_current { "" } else { ", earlier" };
        let views = contrast((&label, &first.view), (&lane(at), &member.view));
        Err(law.broken(format!("with {}:\n{views}", self.held(at))))
    }

    pub(super) fn check_unchanged(&self, at: usize) -> Outcome {
        let member = &self.members[at];
        let now = member.replica.observe();
        laws::STABLE_VIEW.require(now == member.view, || {
            format!(
                "replica {at} has neither edited nor imported since it was last read\n{}\n\
                 Either `observe` is not deterministic, as when it lists a HashMap, or replicas \
                 share state,\nor a call that should only read, or was refused, changed something.",
                contrast(("then", &member.view), ("now", &now))
            )
        })
    }

    /// Checks that the view of replica `at` is the one that `law` demands.
    pub(super) fn check_is(&self, at: usize, law: Law, (label, view): (&str, &R::View)) -> Outcome {
        let actual = &self.members[at].view;
        if actual == view {
            return Ok(());
        }
        self.check_unchanged(at)?;
        Err(law.broken(contrast((label, view), (&lane(at), actual))))
    }

    fn check_specification(&mut self, at: usize) -> Outcome {
        let member = &self.members[at];
        // Asking about no changes first spares listing them all for a CRDT with no specification.
        if self.supported(Optional::Specify, member.replica.specify(&[]))?.is_none() {
            return Ok(());
        }
        let changes = self.network.places(&member.knowledge.given).into_iter().map(|place| {
            let sent = &self.network.log[place];
            Some(Change { edit: self.edits[place].as_ref()?, dot: sent.dot, deps: &sent.deps })
        });
        let Some(changes) = changes.collect::<Option<Vec<_>>>() else { return Ok(()) };
        if let Some(view) = self.supported(Optional::Specify, member.replica.specify(&changes))? {
            self.reach(situations::SPECIFIED, true);
            self.check_is(at, laws::SPECIFICATION, ("specified", &view))?;
        }
        Ok(())
    }

    fn check_intention(&mut self, at: usize) -> Outcome {
        let member = &self.members[at];
        let Some(text) = member.replica.text(&member.view) else {
            self.target.missing.borrow_mut().insert(Optional::Text);
            return Ok(());
        };
        let checked = self.intentions.check(&member.knowledge.given, &text);
        let checked = checked.map_err(|(kind, meant)| {
            let detail = format!("{kind}: {meant}, but with {}:\n{}", self.held(at), lane(at));
            laws::INTENTION.broken_at(kind, format!("{detail}  {text:?}"))
        })?;
        self.reach(situations::INTENTION, checked);
        Ok(())
    }

    fn held(&self, at: usize) -> String {
        numbered(&self.network.places(&self.members[at].knowledge.given))
    }
}
