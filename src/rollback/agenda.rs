//! The events that a sequential run has yet to run.

use super::lp::{Effects, Handler, Sent};
use super::order::Key;
use super::queue::Queue;
use super::world::{Randomness, World, brief};
use super::{Event, Model, laws};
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

    /// The events that are left, in no order.
    pub fn into_events(self) -> Vec<Sent<M::Message>> {
        self.queue.into_events()
    }

    /// Runs and commits the next event, leaves what it did in `effects`, and gives its time.
    pub fn run_next(
        &mut self,
        world: &mut World<M>,
        effects: &mut Effects<M::Message>,
    ) -> Outcome<f64> {
        let Some(Sent { key, message }) = self.pop() else { unreachable!("the caller has looked") };
        let mut event = Event::new(message);
        world.run_for_good(&key, &mut event, effects)?;
        self.schedule(world, &key, effects.sent.iter().cloned())?;
        world.handle(Handler::Commit, &key, &mut event, effects)?;
        Ok(key.time())
    }

    /// Runs the events of [`Model::head_start`], and gives their number and the last one's time.
    pub fn take_head_start(&mut self, world: &mut World<M>) -> Outcome<(u64, f64)> {
        let (mut events, mut now, effects) = (0, 0.0, &mut Effects::default());
        while events < world.model.head_start() && self.peek().is_some() {
            (events, now) = (events + 1, self.run_next(world, effects)?);
        }
        Ok((events, now))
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
        outbox: impl Iterator<Item = Sent<M::Message>>,
    ) -> Outcome {
        for sent in outbox {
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
