//! Moves updates and states between replicas.

use super::optional::failed;
use super::{Cluster, Optional, lane};
use crate::crdt::clock::{Clock, Knowledge};
use crate::crdt::delivery::Order;
use crate::crdt::network::{Difference, numbered};
use crate::crdt::{CrdtError, CrdtResult, Replica, laws, situations};
use crate::{Event, EventId, Outcome, pick};

/// Resolves `intent` in place to one of the sorted `candidates` among `count` messages, and
/// returns its position. Naming a message, not a position, lets a step outlive others.
fn choose(intent: &mut u16, count: usize, candidates: &[usize]) -> Option<usize> {
    let named = candidates.binary_search(&pick(*intent, count));
    let position = named.unwrap_or_else(|_| pick(*intent, candidates.len()));
    *intent = u16::try_from(*candidates.get(position)?).unwrap_or(*intent);
    Some(position)
}

impl<R: Replica> Cluster<'_, R> {
    pub(super) fn deliver(&mut self, to: usize, intent: &mut u16) -> Outcome<bool> {
        let updates = self.network.deliverable(to, &self.members[to].knowledge);
        self.receive_one(to, intent, updates, false)
    }

    pub(super) fn redeliver(&mut self, to: usize, intent: &mut u16) -> Outcome<bool> {
        if !self.network.delivery.duplicates {
            return Ok(false);
        }
        let (log, knowledge) = (&self.network.log, &self.members[to].knowledge);
        let held: Vec<_> =
            (0..log.len()).filter(|&place| knowledge.holds(log[place].dot)).collect();
        self.receive_one(to, intent, held, true)
    }

    /// Delivers one of `updates`, or of the differences that have or have not `arrived` before.
    fn receive_one(
        &mut self,
        to: usize,
        intent: &mut u16,
        updates: Vec<usize>,
        arrived: bool,
    ) -> Outcome<bool> {
        let (mut messages, logged) = (updates, self.network.log.len());
        messages.extend(self.differences(to, arrived).into_iter().map(|index| logged + index));
        let count = logged + self.members[to].differences.len();
        match choose(intent, count, &messages).map(|position| messages[position]) {
            Some(place) if place < logged => self.receive(to, &[place], false),
            Some(message) => {
                self.reach(situations::LATE_DIFFERENCE, true);
                self.receive_difference(to, message - logged).map(|()| true)
            }
            None => Ok(false),
        }
    }

    /// The differences made for a replica that it may be given now.
    fn differences(&self, to: usize, arrived: bool) -> Vec<usize> {
        let member = &self.members[to];
        let allowed = |difference: &Difference<_>| {
            let repeats = || difference.news.iter().any(|&dot| member.knowledge.holds(dot));
            difference.arrived == arrived
                && self.network.connects(difference.replica, to)
                && (self.network.delivery.duplicates || !repeats())
        };
        (0..member.differences.len()).filter(|&index| allowed(&member.differences[index])).collect()
    }

    /// All the updates that can reach a replica, in an order that the guarantee allows. `first`
    /// is resolved in place, and cut where the oldest would come next anyway.
    pub(super) fn backlog(&self, to: usize, first: &mut Vec<u16>) -> Vec<usize> {
        let (mut knowledge, mut backlog) = (self.members[to].knowledge.clone(), Vec::new());
        let (mut candidates, mut needed) = (self.network.deliverable(to, &knowledge), 0);
        let is_unordered = self.network.delivery.order == Order::Any;
        while !candidates.is_empty() {
            let intent = first.get_mut(backlog.len());
            let chosen =
                intent.and_then(|intent| choose(intent, self.network.log.len(), &candidates));
            if chosen.is_none() && is_unordered {
                break;
            }
            let place = candidates.remove(chosen.unwrap_or(0));
            backlog.push(place);
            if chosen > Some(0) {
                needed = backlog.len();
            }
            if !is_unordered {
                knowledge.given.add(self.network.log[place].dot);
                candidates = self.network.deliverable(to, &knowledge);
            }
        }
        first.truncate(needed);
        backlog.extend(candidates);
        backlog
    }

    pub(super) fn exchange(&mut self) -> Outcome<bool> {
        (0..self.members.len()).try_fold(false, |any, to| {
            Ok(self.receive(to, &self.backlog(to, &mut Vec::new()), false)? || any)
        })
    }

    /// Imports updates one after another, or as a batch, and then reads the replica. Returns
    /// whether there were any.
    pub(super) fn receive(&mut self, to: usize, places: &[usize], batch: bool) -> Outcome<bool> {
        let &[first, ..] = places else { return Ok(false) };
        let before = self.members[to].knowledge.clone();
        let batched = if batch && places.len() > 1 { self.import_batch(to, places)? } else { None };
        let event = batched.unwrap_or_else(|| {
            let sent = &self.network.log[first];
            self.run.record(|| {
                let when = match places {
                    [_] if before.holds(sent.dot) => " again",
                    [_] if !before.given.covers(&sent.deps) => " early",
                    _ => "",
                };
                let event = Event::at(lane(to), format!("receives {}{when}", numbered(places)));
                if places.len() == 1 { event.sent_by(sent.event) } else { event }
            })
        });
        let mut refused = Vec::new();
        for &place in places {
            if places.len() > 1 {
                let arrival = || Event::at(lane(to), format!("receives #{}", place + 1)).minor();
                self.run.record(|| arrival().sent_by(self.network.log[place].event));
            }
            // After a refusal, the rest would break a guarantee of order.
            let held_back = !refused.is_empty() && self.network.delivery.order != Order::Any;
            if held_back || batched.is_none() && !self.import(to, place)? {
                refused.push(place);
            } else {
                self.count_as_received(to, place);
            }
        }
        if refused.len() == places.len() {
            self.run.observe(event, || "refused".into());
            return self.check_unchanged(to).map(|()| true);
        }
        self.check_import(to, &before, event)?;
        if !refused.is_empty() {
            let view = &self.members[to].view;
            self.run.observe(event, || format!("{view:?}, without {}", numbered(&refused)));
        }
        Ok(true)
    }

    /// The batch's event, or `None` if its updates are still to be imported one by one.
    fn import_batch(&mut self, to: usize, places: &[usize]) -> Outcome<Option<EventId>> {
        let action = || format!("receives {} as a batch", numbered(places));
        let imported = self.attempt((to, Optional::ImportBatch), action, |cluster| {
            let updates = places.iter().map(|&place| &cluster.network.log[place].update);
            match cluster.members[to].replica.import_batch(&updates.collect::<Vec<_>>()) {
                Err(CrdtError::Refused(_)) if cluster.any_is_early(to, places) => Ok(false),
                result => result.map(|()| true),
            }
        })?;
        let Some((accepted, event)) = imported else { return Ok(None) };
        self.reach(if accepted { situations::BATCH } else { situations::REFUSED_UPDATE }, true);
        if !accepted {
            self.run.observe(event, || "refused".into());
            self.check_unchanged(to)?;
        }
        Ok(accepted.then_some(event))
    }

    /// Whether one of these updates, taken in turn, comes before one that it follows.
    fn any_is_early(&self, to: usize, places: &[usize]) -> bool {
        let mut knowledge = self.members[to].knowledge.clone();
        places.iter().map(|&place| &self.network.log[place]).any(|sent| {
            let early = !knowledge.given.covers(&sent.deps);
            knowledge.receive_update(sent.dot, &sent.past());
            early
        })
    }

    /// Returns whether the update was accepted.
    fn import(&mut self, to: usize, place: usize) -> Outcome<bool> {
        let (member, sent) = (&mut self.members[to], &self.network.log[place]);
        let is_due = member.knowledge.given.covers(&sent.deps) && !member.knowledge.holds(sent.dot);
        let result = member.replica.import(&sent.update);
        self.accepted(result, is_due)
    }

    fn accepted(&mut self, result: CrdtResult, is_due: bool) -> Outcome<bool> {
        match result {
            Ok(()) => Ok(true),
            Err(CrdtError::Refused(_)) if !is_due => {
                self.reach(situations::REFUSED_UPDATE, true);
                Ok(false)
            }
            Err(CrdtError::Refused(cause)) => Err(laws::ERROR.broken_at(
                "refusal",
                format!(
                    "`import` refused an update that is neither early nor a duplicate: {cause}"
                ),
            )),
            Err(error) => Err(failed("import", error)),
        }
    }

    fn count_as_received(&mut self, to: usize, place: usize) {
        let (knowledge, sent) = (&mut self.members[to].knowledge, &self.network.log[place]);
        let (again, early) = (knowledge.holds(sent.dot), !knowledge.given.covers(&sent.deps));
        let unseen = knowledge.given.latest().filter(|&dot| !sent.deps.contains(dot)).count();
        let rivals = if again { 0 } else { unseen };
        knowledge.receive_update(sent.dot, &sent.past());
        self.reach(situations::DUPLICATE, again);
        self.reach(situations::EARLY, early);
        self.reach(situations::CONCURRENT, rivals >= 1);
        self.reach(situations::THREE_WAY, rivals >= 2);
    }

    /// Reads and judges a replica that has imported something since it knew `before`.
    fn check_import(&mut self, to: usize, before: &Knowledge, event: EventId) -> Outcome {
        let view = self.observe(to, event);
        let member = &mut self.members[to];
        member.reversal = None;
        if before.is_closed() && before.past == member.knowledge.past {
            return self.check_is(to, laws::IDEMPOTENCE, ("before", &view));
        }
        self.check_view(to)
    }

    /// Whether `from` may pass its state to `to` now.
    fn may_pass(&self, from: usize, to: usize) -> bool {
        let (sender, receiver) = (&self.members[from].knowledge, &self.members[to].knowledge);
        // A difference by version would repeat the updates that the receiver holds after a gap.
        let may_repeat = self.network.delivery.duplicates || receiver.is_closed();
        from != to && self.network.connects(from, to) && self.network.may_copy(sender) && may_repeat
    }

    fn pair(&mut self, one: usize, other: usize) -> [&mut R; 2] {
        let members = self.members.get_disjoint_mut([one, other]);
        members.expect("two different replicas").map(|member| &mut member.replica)
    }

    pub(super) fn diff(&mut self, from: usize, to: usize, delayed: bool) -> Outcome<bool> {
        if !self.may_pass(from, to) {
            return Ok(false);
        }
        let action = || format!("makes a diff for replica {to}");
        let made = self.attempt((from, Optional::Diff), action, |cluster| {
            let [sender, receiver] = cluster.pair(from, to);
            sender.diff(receiver)
        })?;
        let Some((update, event)) = made else { return Ok(false) };
        self.check_unchanged(from)?;
        self.reach(situations::DIFFERENCE, true);
        let sender = self.members[from].knowledge.clone();
        let member = &mut self.members[to];
        let news = sender.past.beyond(&member.knowledge.given).collect();
        let index = member.differences.len();
        let difference = Difference { update, sender, news, replica: from, event, arrived: false };
        member.differences.push(difference);
        if !delayed {
            self.receive_difference(to, index)?;
        }
        Ok(true)
    }

    fn receive_difference(&mut self, to: usize, index: usize) -> Outcome {
        let member = &mut self.members[to];
        let several = member.differences.len() > 1;
        let difference = &member.differences[index];
        let event = self.run.record(|| {
            let which = if several { format!("its diff {}", index + 1) } else { "the diff".into() };
            let again = if difference.arrived { " again" } else { "" };
            let action = format!("receives {which} from replica {}{again}", difference.replica);
            Event::at(lane(to), action).sent_by(difference.event)
        });
        let sender = difference.sender.clone();
        let is_due = sender.is_closed() && !member.knowledge.given.covers(&sender.past);
        let result = member.replica.import(&difference.update);
        if !self.accepted(result, is_due)? {
            self.run.observe(event, || "refused".into());
            return self.check_unchanged(to);
        }
        self.members[to].differences[index].arrived = true;
        self.absorb(to, &sender.conveyed(), &sender.past, event)
    }

    pub(super) fn merge(&mut self, from: usize, to: usize) -> Outcome<bool> {
        if !self.may_pass(from, to) {
            return Ok(false);
        }
        let action = || format!("merges replica {from}");
        let merged = self.attempt((to, Optional::Merge), action, |cluster| {
            let [sender, receiver] = cluster.pair(from, to);
            receiver.merge(sender)
        })?;
        let Some(((), event)) = merged else { return Ok(false) };
        self.check_unchanged(from)?;
        self.reach(situations::MERGE, true);
        let sender = self.members[from].knowledge.clone();
        self.absorb(to, &sender.conveyed(), &sender.past, event).map(|()| true)
    }

    fn absorb(&mut self, to: usize, conveyed: &Clock, past: &Clock, event: EventId) -> Outcome {
        let before = self.members[to].knowledge.clone();
        self.members[to].knowledge.receive_state(conveyed, past);
        self.check_import(to, &before, event)
    }

    /// Clears the bits of replicas that do not exist. Returns whether anything changed.
    pub(super) fn partition(&mut self, cut_off: &mut u8) -> bool {
        let all = u8::MAX >> (8 - self.members.len());
        *cut_off = if *cut_off & all == all { 0 } else { *cut_off & all };
        if *cut_off == self.network.cut_off {
            return false;
        }
        self.network.cut_off = *cut_off;
        self.run.record(|| {
            let side = |bit: u8| -> Vec<_> {
                (0..self.members.len()).filter(|at| *cut_off >> at & 1 == bit).collect()
            };
            Event::new(match cut_off {
                0 => "the partition ends".into(),
                _ => format!("replicas {:?} are cut off from {:?}", side(1), side(0)),
            })
        });
        true
    }
}
