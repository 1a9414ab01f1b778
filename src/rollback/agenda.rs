//! The events that a sequential run has yet to run.

use super::lp::Sent;
use super::order::Key;
use super::queue::Queue;
use super::world::{Randomness, World, brief};
use super::{Model, laws};
use crate::printable::grouped;
use crate::{Failure, Outcome};

pub struct Agenda<M: Model> {
    queue: Queue<M::Message>,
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
        let mut first = Vec::new();
        let world = World::start(model, randomness, |effects| {
            first.append(&mut effects.sent);
            write(&effects.output);
        })?;
        let queue = Queue::new(first.into_iter().filter(|sent| world.keeps(sent)));
        let zero_delay_limit = model.zero_delay_limit();
        Ok((world, Self { queue, instant: (f64::NAN, 0), zero_delay_limit }))
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Sent<M::Message>> {
        self.queue.pop()
    }

    pub fn peek(&mut self) -> Option<&Sent<M::Message>> {
        self.queue.peek()
    }

    /// Whether the next event is at an instant in which events have been sent with no delay.
    pub fn is_within_instant(&mut self) -> bool {
        self.queue.peek().is_some_and(|next| next.key.time() == self.instant.0)
    }

    /// Takes the events that the event `key` has sent.
    #[inline(always)]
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
                self.queue.push(sent);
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
