//! Sets of updates, and what can be known of the set that a replica holds.

use std::collections::BTreeSet;

use smallvec::SmallVec;

/// An update's author, and how many that author had made before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dot {
    pub actor: usize,
    pub index: u32,
}

/// The first so many updates of each actor. It never ends in a zero, so equal sets compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Clock(SmallVec<u32, 8>);

impl Clock {
    pub fn count(&self, actor: usize) -> u32 {
        self.0.get(actor).copied().unwrap_or(0)
    }

    pub fn contains(&self, dot: Dot) -> bool {
        dot.index < self.count(dot.actor)
    }

    /// Adds `dot` and its actor's earlier updates.
    pub fn add(&mut self, dot: Dot) {
        if self.0.len() <= dot.actor {
            self.0.resize(dot.actor + 1, 0);
        }
        self.0[dot.actor] = self.0[dot.actor].max(dot.index + 1);
    }

    pub fn join(&mut self, other: &Clock) {
        other.latest().for_each(|dot| self.add(dot));
    }

    pub fn covers(&self, other: &Clock) -> bool {
        other.latest().all(|dot| self.contains(dot))
    }

    /// The last update of each actor.
    pub fn latest(&self) -> impl Iterator<Item = Dot> {
        let counts = self.0.iter().enumerate();
        counts.filter_map(|(actor, count)| Some(Dot { actor, index: count.checked_sub(1)? }))
    }

    /// The updates that are here and not in `other`.
    pub fn beyond(&self, other: &Clock) -> impl Iterator<Item = Dot> {
        self.0.iter().enumerate().flat_map(|(actor, &count)| {
            (other.count(actor)..count).map(move |index| Dot { actor, index })
        })
    }
}

/// Bounds on what a replica holds.
///
/// A CRDT may buffer an early update, apply it in part, or find earlier ones inside it. So its
/// view is defined only when the bounds meet, which is when it holds a causally closed set.
#[derive(Clone, Debug, Default)]
pub struct Knowledge {
    /// What it was given, up to the first gap of each actor.
    pub given: Clock,
    given_after_gaps: BTreeSet<Dot>,
    /// All that may have influenced it.
    pub past: Clock,
    /// What a save or a fork must keep: its last closed set, and its own edits.
    durable: Clock,
}

impl Knowledge {
    pub fn is_closed(&self) -> bool {
        self.given == self.past
    }

    pub fn holds(&self, dot: Dot) -> bool {
        self.given.contains(dot) || self.given_after_gaps.contains(&dot)
    }

    /// What a difference made from this replica is sure to convey.
    pub fn conveyed(&self) -> Clock {
        if self.is_closed() { self.given.clone() } else { Clock::default() }
    }

    pub fn make(&mut self, dot: Dot) {
        self.durable.add(dot);
        self.past.add(dot);
        self.given.add(dot);
    }

    pub fn receive_update(&mut self, dot: Dot, past: &Clock) {
        if !self.given.contains(dot) {
            self.given_after_gaps.insert(dot);
        }
        self.receive_state(&Clock::default(), past);
    }

    pub fn receive_state(&mut self, conveyed: &Clock, past: &Clock) {
        self.past.join(past);
        self.given.join(conveyed);
        let given = &mut self.given;
        self.given_after_gaps.retain(|&dot| {
            if dot.index == given.count(dot.actor) {
                given.add(dot);
            }
            !given.contains(dot)
        });
        if self.is_closed() {
            self.durable.clone_from(&self.given);
        }
    }

    /// The bounds for a copy, which may have dropped the updates that were waiting.
    pub fn of_copy(&self) -> Self {
        Self {
            given: self.durable.clone(),
            given_after_gaps: BTreeSet::new(),
            past: self.past.clone(),
            durable: self.durable.clone(),
        }
    }
}
