//! The updates of one case, and which of them a replica may be given next.

use super::Delivery;
use super::clock::{Clock, Dot, Knowledge};
use super::delivery::Order;
use crate::EventId;

/// The update of an edit, an undo or a redo.
pub struct Sent<U> {
    pub update: U,
    pub dot: Dot,
    /// All that its author may have seen.
    pub deps: Clock,
    pub replica: usize,
    pub event: EventId,
}

impl<U> Sent<U> {
    pub fn past(&self) -> Clock {
        let mut past = self.deps.clone();
        past.add(self.dot);
        past
    }
}

/// A state difference, made for one replica.
pub struct Difference<U> {
    pub update: U,
    pub sender: Knowledge,
    /// What it brings that the receiver lacked when it was made.
    pub news: Vec<Dot>,
    pub replica: usize,
    pub event: EventId,
    pub arrived: bool,
}

/// Keeps every update, so that any can be delivered again.
pub struct Network<U> {
    pub delivery: Delivery,
    /// In the order made, which is a causal order.
    pub log: Vec<Sent<U>>,
    pub everything: Clock,
    /// Each actor's places in the log.
    places: Vec<Vec<usize>>,
    /// One bit for each replica, set if it is cut off from those whose bit is clear.
    pub cut_off: u8,
}

impl<U> Network<U> {
    pub fn new(delivery: Delivery) -> Self {
        let (log, places) = (Vec::new(), Vec::new());
        Self { delivery, log, everything: Clock::default(), places, cut_off: 0 }
    }

    pub fn send(&mut self, sent: Sent<U>) {
        self.places.resize_with(self.places.len().max(sent.dot.actor + 1), Vec::new);
        self.places[sent.dot.actor].push(self.log.len());
        self.everything.add(sent.dot);
        self.log.push(sent);
    }

    pub fn connects(&self, one: usize, other: usize) -> bool {
        (self.cut_off >> one ^ self.cut_off >> other) & 1 == 0
    }

    fn place(&self, dot: Dot) -> usize {
        self.places[dot.actor][dot.index as usize]
    }

    /// The updates that `replica` lacks and may be given now, oldest first.
    pub fn deliverable(&self, replica: usize, knowledge: &Knowledge) -> Vec<usize> {
        let mut places = Vec::new();
        for (actor, own) in self.places.iter().enumerate() {
            let lacking = own[knowledge.given.count(actor) as usize..].iter().copied();
            let ahead = if self.delivery.order == Order::Any { usize::MAX } else { 1 };
            places.extend(lacking.take(ahead).filter(|&place| {
                let sent = &self.log[place];
                self.connects(sent.replica, replica)
                    && !knowledge.holds(sent.dot)
                    && (self.delivery.order != Order::Causal || knowledge.given.covers(&sent.deps))
            }));
        }
        places.sort_unstable();
        places
    }

    /// Whether a replica's whole state may be passed on or copied. One with gaps passes on an
    /// unknown part of what it holds, which could break a guarantee of order or of uniqueness.
    pub fn may_copy(&self, knowledge: &Knowledge) -> bool {
        knowledge.is_closed() || self.delivery == Delivery::ANY_ORDER
    }

    /// The places in the log of a set of updates, in order.
    pub fn places(&self, set: &Clock) -> Vec<usize> {
        let mut places: Vec<_> = set.beyond(&Clock::default()).map(|dot| self.place(dot)).collect();
        places.sort_unstable();
        places
    }
}

/// "#1, #4-#9": updates as reports number them.
pub fn numbered(places: &[usize]) -> String {
    let runs = places.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, _, .., last] => format!("#{}-#{}", first + 1, last + 1),
        few => few.iter().map(|place| format!("#{}", place + 1)).collect::<Vec<_>>().join(", "),
    });
    if places.is_empty() { "no updates".into() } else { runs.collect::<Vec<_>>().join(", ") }
}
