//! Starts, saves, restarts and forks replicas.

use super::optional::failed;
use super::{Cluster, Member, Optional};
use crate::crdt::clock::Knowledge;
use crate::crdt::{Replica, laws, situations};
use crate::{Event, EventId, Law, Mark, Outcome};

/// One for each bit of a partition.
const MOST_REPLICAS: usize = 8;
const MOST_ACTORS: usize = 32;

#[derive(Clone)]
pub struct Saved<V> {
    bytes: Vec<u8>,
    knowledge: Knowledge,
    view: V,
}

impl<R: Replica> Member<R> {
    fn new(replica: R, actor: usize, knowledge: Knowledge) -> Self {
        let (view, differences) = (replica.observe(), Vec::new());
        Self { replica, actor, knowledge, view, differences, saved: None, reversal: None }
    }
}

impl<R: Replica> Cluster<'_, R> {
    fn new_actor(&mut self) -> Option<usize> {
        (self.actors < MOST_ACTORS).then(|| {
            self.actors += 1;
            self.actors - 1
        })
    }

    pub(super) fn add_replica(&mut self) -> Outcome {
        let at = self.actors;
        self.actors += 1;
        let replica = (self.target.create)(at as u64);
        self.members.push(Member::new(replica, at, Knowledge::default()));
        self.check_view(at)
    }

    pub(super) fn save(&mut self, at: usize) -> Outcome<bool> {
        if !self.network.may_copy(&self.members[at].knowledge) {
            return Ok(false);
        }
        let save = |cluster: &mut Self| cluster.members[at].replica.save();
        let Some((bytes, _)) = self.attempt((at, Optional::Save), || "saves".into(), save)? else {
            return Ok(false);
        };
        let member = &mut self.members[at];
        let (knowledge, view) = (member.knowledge.clone(), member.view.clone());
        member.saved = Some(Saved { bytes, knowledge, view });
        self.check_unchanged(at).map(|()| true)
    }

    pub(super) fn restart(&mut self, at: usize, new_id: bool) -> Outcome<bool> {
        if !self.save(at)? {
            return Ok(false);
        }
        self.reach(situations::RESTART, true);
        let actor = new_id.then(|| self.new_actor()).flatten().unwrap_or(self.members[at].actor);
        self.start_from_save(at, actor).map(|()| true)
    }

    pub(super) fn restore(&mut self, at: usize) -> Outcome<bool> {
        let member = &self.members[at];
        let nothing = Knowledge::default();
        let saved = member.saved.as_ref().map_or(&nothing, |saved| &saved.knowledge);
        let (is_older, has_save) = (saved.past != member.knowledge.past, member.saved.is_some());
        if !is_older && !has_save {
            return Ok(false);
        }
        // Going on under an id whose later edits are forgotten would number two edits alike.
        let forgets = saved.past.count(member.actor) < self.network.everything.count(member.actor);
        let Some(actor) = (if forgets { self.new_actor() } else { Some(member.actor) }) else {
            return Ok(false);
        };
        self.reach(situations::OLD_SAVE, has_save && is_older);
        self.reach(situations::FROM_NOTHING, !has_save);
        self.start_from_save(at, actor).map(|()| true)
    }

    /// Replaces a replica. Differences on their way to it are dropped: they were made for a state
    /// that it may no longer have.
    fn start_from_save(&mut self, at: usize, actor: usize) -> Outcome {
        let (saved, is_new) = (self.members[at].saved.take(), actor != self.members[at].actor);
        let event = self.run.record(|| {
            let source = if saved.is_some() { "its save" } else { "nothing" };
            let id = if is_new { format!(" as id {actor}") } else { String::new() };
            Event::at(super::lane(at), format!("restarts from {source}{id}")).mark(Mark::Rollback)
        });
        let mut replica = (self.target.create)(actor as u64);
        let Some(saved) = saved else {
            self.members[at] = Member::new(replica, actor, Knowledge::default());
            self.observe(at, event);
            return self.check_view(at);
        };
        replica.load(&saved.bytes).map_err(|error| failed("load", error))?;
        self.members[at] = Member::new(replica, actor, saved.knowledge.of_copy());
        self.check_copy(at, event, laws::SAVE_LOAD, ("saved", &saved.view))?;
        self.members[at].saved = Some(saved);
        Ok(())
    }

    pub(super) fn fork(&mut self, from: usize) -> Outcome<bool> {
        let (at, actor) = (self.members.len(), self.actors);
        let has_room = at < MOST_REPLICAS && actor < MOST_ACTORS;
        if !has_room || !self.network.may_copy(&self.members[from].knowledge) {
            return Ok(false);
        }
        let action = || format!("is forked from replica {from}");
        let fork = |cluster: &mut Self| cluster.members[from].replica.fork(actor as u64);
        let Some((replica, event)) = self.attempt((at, Optional::Fork), action, fork)? else {
            return Ok(false);
        };
        self.actors += 1;
        self.reach(situations::FORK, true);
        let original = &self.members[from];
        let (knowledge, view) = (original.knowledge.of_copy(), original.view.clone());
        self.members.push(Member::new(replica, actor, knowledge));
        self.check_copy(at, event, laws::FORK, ("original", &view))?;
        self.check_unchanged(from).map(|()| true)
    }

    /// A copy of a replica with gaps may have dropped or applied what was waiting, so only its
    /// later views are judged.
    fn check_copy(
        &mut self,
        at: usize,
        event: EventId,
        law: Law,
        original: (&str, &R::View),
    ) -> Outcome {
        let member = &self.members[at];
        self.run.observe(event, || format!("{:?}", member.view));
        let is_closed = member.knowledge.is_closed();
        self.reach(situations::COPY_WITH_GAPS, !is_closed);
        if is_closed { self.check_is(at, law, original) } else { Ok(()) }
    }
}
