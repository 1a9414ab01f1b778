//! Messages and anti-messages, from their sending to their arrival.

use super::{Arrived, Id, Optimist, situations};
use crate::rollback::lp::Effects;
use crate::rollback::order::Key;
use crate::rollback::{Checkpoints, Model};
use crate::{Event, EventId, Outcome};

/// When a message to another LP arrives. One to the sender itself always arrives at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Immediate,
    /// When a step says so. Between two LPs, messages keep their order, as they do under MPI.
    Delayed,
}

pub struct Packet<Message> {
    from: usize,
    id: Id,
    /// `None` in an anti-message.
    message: Option<Message>,
    sent_by: EventId,
}

/// A sender and a receiver.
type Channel = (usize, usize);

impl<Message> Packet<Message> {
    fn channel(&self) -> Channel {
        (self.from, self.id.key.lp())
    }
}

impl<M: Model, C: Checkpoints<M>> Optimist<'_, '_, M, C> {
    /// Sends the events in `effects`.
    pub(super) fn post(&mut self, from: usize, effects: &Effects<M::Message>, line: EventId) {
        for sent in &effects.sent {
            let id = Id { key: sent.key, serial: self.serials };
            self.serials += 1;
            if self.world.keeps(sent) {
                self.dispatch(Packet {
                    from,
                    id,
                    message: Some(sent.message.clone()),
                    sent_by: line,
                });
            }
        }
    }

    /// Cancels the events in `effects`, and says how many were for other LPs.
    pub(super) fn recall(
        &mut self,
        from: usize,
        effects: &Effects<M::Message>,
        first_serial: u64,
        line: EventId,
    ) -> u64 {
        let mut remote = 0;
        for (sent, serial) in effects.sent.iter().zip(first_serial..) {
            if self.world.keeps(sent) {
                remote += u64::from(sent.key.lp() != from);
                let id = Id { key: sent.key, serial };
                self.dispatch(Packet { from, id, message: None, sent_by: line });
            }
        }
        remote
    }

    fn dispatch(&mut self, packet: Packet<M::Message>) {
        if self.delivery == Delivery::Delayed && packet.id.key.lp() != packet.from {
            return self.in_flight.push_back(packet);
        }
        // No rollback is needed: an event is after its parent, and is undone before it.
        match packet.message {
            Some(message) => self.accept(packet.id, message, Some(packet.sent_by)),
            None => assert!(self.withdraw(packet.id).is_some(), "a cancelled event is waiting"),
        }
    }

    pub(super) fn accept(&mut self, id: Id, message: M::Message, sent_by: Option<EventId>) {
        self.enqueue(id, Arrived { as_sent: message.clone(), message, times_undone: 0, sent_by });
    }

    pub(super) fn enqueue(&mut self, id: Id, arrived: Arrived<M::Message>) {
        self.waiting.insert(id, arrived);
        self.waiting_by_lp.insert((id.key.lp(), id));
    }

    pub(super) fn withdraw(&mut self, id: Id) -> Option<Arrived<M::Message>> {
        self.waiting_by_lp.remove(&(id.key.lp(), id));
        self.waiting.remove(&id)
    }

    /// Global virtual time: nothing before it can be rolled back. `None` if nothing is left to do.
    pub(super) fn gvt(&self) -> Option<Key> {
        let in_flight = self.in_flight.iter().map(|packet| &packet.id);
        in_flight.chain(self.waiting.keys().next()).map(|id| id.key).min()
    }

    /// The first channel from `wanted` on, wrapping around, that has a message in flight.
    pub fn busy_from(&self, wanted: Channel) -> Option<Channel> {
        self.in_flight.iter().map(Packet::channel).min_by_key(|&busy| (busy < wanted, busy))
    }

    /// Delivers the oldest message in `channel`, if there is one.
    pub fn deliver(&mut self, channel: Channel) -> Outcome<bool> {
        let oldest = self.in_flight.iter().position(|packet| packet.channel() == channel);
        let packet = oldest.and_then(|index| self.in_flight.remove(index));
        packet.map_or(Ok(false), |packet| self.receive(packet).map(|()| true))
    }

    /// Delivers every message, and every anti-message that this causes.
    pub fn deliver_all(&mut self) -> Outcome<bool> {
        let any = !self.in_flight.is_empty();
        while let Some(packet) = self.in_flight.pop_front() {
            self.receive(packet)?;
        }
        Ok(any)
    }

    fn receive(&mut self, Packet { from, id, message, sent_by }: Packet<M::Message>) -> Outcome {
        let lp = id.key.lp();
        let history = self.processes.get(&lp).map(|process| &process.history);
        let doomed = history.into_iter().flatten().rev().take_while(|run| run.id >= id);
        let (depth, earliest) = doomed.fold((0, None), |(depth, _), run| (depth + 1, Some(run)));
        let line = self.run.record(|| {
            let known = self.waiting.get(&id).map(|waiting| &waiting.as_sent);
            let subject = message.as_ref().or(known).or(earliest.map(|run| &run.as_sent));
            let event = subject.map_or(String::new(), |subject| self.world.event(&id.key, subject));
            let action = match (&message, depth) {
                (Some(_), 0) => format!("gets {event} from LP {from}"),
                (Some(_), _) => format!("gets a straggler from LP {from}: {event}"),
                (None, _) => format!("gets an anti-message from LP {from} for {event}"),
            };
            let minor = message.is_some() && depth == 0;
            Event { minor, ..Event::at(self.world.name(lp), action).sent_by(sent_by) }
        });
        self.run.state(("arrival", message.is_some(), u32::checked_ilog2(depth)));

        let anti_messages: u64 = (0..depth).map(|_| self.undo(lp)).sum::<Outcome<_>>()?;
        match message {
            Some(message) => {
                self.run.reach_times(situations::STRAGGLER, (depth > 0).into());
                self.accept(id, message, Some(line));
            }
            None => {
                let situation = [situations::CANCELLED_WAITING, situations::CANCELLED_RUN];
                self.run.reach(situation[usize::from(depth > 0)]);
                self.run.reach_times(situations::CASCADE, (anti_messages > 0).into());
                assert!(self.withdraw(id).is_some(), "an anti-message follows its event");
            }
        }
        Ok(())
    }
}
