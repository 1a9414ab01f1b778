//! The events that a sequential run has yet to run.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::lp::Sent;
use super::order::Key;
use super::world::{Randomness, World, brief};
use super::{Model, laws};
use crate::printable::grouped;
use crate::{Failure, Outcome};

/// Makes the earliest event the greatest.
struct Earliest<Message>(Sent<Message>);

impl<Message> Ord for Earliest<Message> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.key.cmp(&self.0.key)
    }
}

impl<Message> PartialOrd for Earliest<Message> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<Message> PartialEq for Earliest<Message> {
    fn eq(&self, other: &Self) -> bool {
        self.0.key == other.0.key
    }
}

impl<Message> Eq for Earliest<Message> {}

pub struct Agenda<M: Model> {
    queue: BinaryHeap<Earliest<M::Message>>,
    /// The last time at which an event was sent with no delay, and how many were sent then.
    instant: (f64, u64),
    zero_delay_limit: u64,
}

impl<M: Model> Agenda<M> {
    /// Starts a run of `model`, and passes the output of its first handlers to `write`.
    pub fn start<'m>(
        model: &'m M,
        randomness: &Randomness,
        mut write: impl FnMut(&str),
    ) -> Outcome<(World<'m, M>, Self)> {
        let mut first = Vec::with_capacity(model.lps().min(1 << 24));
        let world = World::start(model, randomness, |effects| {
            first.extend(effects.sent.drain(..).map(Earliest));
            write(&effects.output);
        })?;
        first.retain(|Earliest(sent)| world.keeps(sent));
        let zero_delay_limit = model.zero_delay_limit();
        Ok((world, Self { queue: first.into(), instant: (f64::NAN, 0), zero_delay_limit }))
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Sent<M::Message>> {
        self.queue.pop().map(|Earliest(sent)| sent)
    }

    pub fn peek(&self) -> Option<&Sent<M::Message>> {
        self.queue.peek().map(|Earliest(sent)| sent)
    }

    /// Whether the next event is at an instant in which events have been sent with no delay.
    pub fn is_within_instant(&self) -> bool {
        self.peek().is_some_and(|next| next.key.time() == self.instant.0)
    }

    /// Takes the events that the event `key` has sent.
    #[inline]
    pub fn schedule(
        &mut self,
        world: &World<M>,
        key: &Key,
        outbox: &mut Vec<Sent<M::Message>>,
    ) -> Outcome {
        while let Some(sent) = outbox.pop() {
            if sent.key.is_instant() {
                let earlier = if self.instant.0 == key.time() { self.instant.1 } else { 0 };
                self.instant = (key.time(), earlier + 1);
                if earlier >= self.zero_delay_limit {
                    return Err(self.endless(world, key, &sent));
                }
            }
            if world.keeps(&sent) {
                self.queue.push(Earliest(sent));
            }
        }
        Ok(())
    }

    #[cold]
    fn endless(&self, world: &World<M>, key: &Key, sent: &Sent<M::Message>) -> Failure {
        laws::PROGRESS.broken(format!(
            "more than {} events were sent with no delay at time {}\n\
             the last was {}, from {} to {}\n\
             if the chain does end, raise `Model::zero_delay_limit`",
            grouped(self.zero_delay_limit),
            brief(key.time()),
            world.event(&sent.key, &sent.message),
            world.name(key.lp()),
            world.name(sent.key.lp()),
        ))
    }
}
