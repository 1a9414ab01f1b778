//! A priority queue of events, as a tournament tree.
//!
//! A binary heap spends most of its time on mispredicted branches. Here a change takes a fixed
//! path with none, and an event that sends one more, as most do, needs only one change.

use std::hint::{black_box, select_unpredictable};

use super::lp::Sent;

/// An event's [rank](super::order::Key::rank), above the 32 bits of its slot.
type Node = u128;

/// Later than any event, and unlike that of any other slot.
fn vacant(slot: usize) -> Node {
    Node::from(u64::MAX) << 64 | (slot as Node) << 32 | slot as Node
}

fn slot_of(node: Node) -> usize {
    node as u32 as usize
}

/// With this many slots, a queue and its LPs no longer fit a processor's inner caches.
const OUTGROWS_CACHE: usize = 1 << 13;

pub struct Queue<Message> {
    /// A power of two of them.
    slots: Vec<Option<Sent<Message>>>,
    /// Node `i` is the earlier of nodes `2i` and `2i + 1`. The second half stands for the slots.
    tree: Vec<Node>,
    free: Vec<u32>,
    /// A slot that was emptied last, and that the tree does not yet know about.
    emptied: Option<usize>,
}

impl<Message> Queue<Message> {
    pub fn new(events: impl IntoIterator<Item = Sent<Message>>) -> Self {
        let slots: Vec<_> = events.into_iter().map(Some).collect();
        let mut queue = Self { slots, tree: Vec::new(), free: Vec::new(), emptied: None };
        queue.widen(queue.slots.len().next_power_of_two());
        queue
    }

    pub fn into_events(self) -> Vec<Sent<Message>> {
        self.slots.into_iter().flatten().collect()
    }

    /// Adds empty slots to a full queue.
    #[cold]
    fn widen(&mut self, width: usize) {
        let end = u32::try_from(width).expect("at most 2^31 events are pending");
        self.free.extend((self.slots.len() as u32..end).rev());
        self.slots.resize_with(width, || None);
        self.tree = vec![0; 2 * width];
        for (slot, event) in self.slots.iter().enumerate() {
            let node = event.as_ref().map(|event| event.key.rank() << 32 | slot as Node);
            self.tree[width + slot] = node.unwrap_or(vacant(slot));
        }
        for index in (1..width).rev() {
            self.tree[index] = self.earlier(self.tree[2 * index], self.tree[2 * index + 1]);
        }
    }

    #[inline(always)]
    fn earlier(&self, a: Node, b: Node) -> Node {
        if (a ^ b) >> 32 == 0 {
            self.earlier_by_key(a, b)
        } else {
            select_unpredictable(a < b, a, b)
        }
    }

    #[cold]
    fn earlier_by_key(&self, a: Node, b: Node) -> Node {
        let key = |node| self.slots[slot_of(node)].as_ref().map(|event| event.key);
        if key(a) < key(b) { a } else { b }
    }

    #[inline(always)]
    fn set(&mut self, slot: usize, mut winner: Node) {
        let mut index = self.slots.len() + slot;
        while index > 1 {
            self.tree[index] = winner;
            winner = self.earlier(winner, self.tree[index ^ 1]);
            index /= 2;
        }
        self.tree[1] = winner;
    }

    #[inline(always)]
    pub fn push(&mut self, event: Sent<Message>) {
        let slot = self.emptied.take().unwrap_or_else(|| self.free_slot());
        let node = event.key.rank() << 32 | slot as Node;
        // The slot is empty, and dropping nothing would cost a copy.
        std::mem::forget(self.slots[slot].replace(event));
        self.set(slot, node);
    }

    fn free_slot(&mut self) -> usize {
        loop {
            match self.free.pop() {
                Some(slot) => return slot as usize,
                None => self.widen(2 * self.slots.len()),
            }
        }
    }

    #[inline(always)]
    fn earliest_slot(&mut self) -> usize {
        if let Some(slot) = self.emptied.take() {
            self.free.push(slot as u32);
            self.set(slot, vacant(slot));
        }
        slot_of(self.tree[1])
    }

    pub fn peek(&mut self) -> Option<&Sent<Message>> {
        let slot = self.earliest_slot();
        self.slots[slot].as_ref()
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Sent<Message>> {
        let slot = self.earliest_slot();
        let event = self.slots[slot].take()?;
        self.emptied = Some(slot);
        if self.slots.len() >= OUTGROWS_CACHE {
            self.warm_runner_up(slot);
        }
        Some(event)
    }

    /// Reads what the next pop will most likely need, so that the wait for that memory overlaps
    /// the wait for this event's LP.
    fn warm_runner_up(&self, winner: usize) {
        const COLD_LEVELS: u32 = 7;
        let rival = |slot: usize, level: u32| self.tree[((self.slots.len() + slot) >> level) ^ 1];
        let rivals = (0..self.slots.len().ilog2()).map(|level| rival(winner, level));
        let next = slot_of(rivals.fold(Node::MAX, |a, b| select_unpredictable(a < b, a, b)));
        let path = (0..COLD_LEVELS).fold(0, |all, level| all ^ slot_of(rival(next, level)));
        black_box(path ^ self.slots[next].as_ref().map_or(0, |event| event.key.lp()));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::rollback::order::Key;

    #[test]
    fn it_agrees_with_a_sorted_set() {
        let mut rng = fastrand::Rng::with_seed(1);
        for first in 0..40 {
            let mut parent = Key::root(0, first);
            let mut sorted: BTreeSet<_> =
                (0..first as usize).map(|i| parent.child(i, 0, 1.0, 1.0)).collect();
            let mut queue = Queue::new(sorted.iter().map(|&key| Sent { key, message: () }));
            for index in 100..1100 {
                if rng.u8(..100) < 40 + first as u8 / 2 {
                    let delay = [0.0, 1.0, rng.f64()][rng.usize(..3)];
                    let key = parent.child(index, 0, delay, [0.0, 0.5, 1.0][rng.usize(..3)]);
                    sorted.insert(key);
                    queue.push(Sent { key, message: () });
                } else if rng.u8(..8) == 0 {
                    assert_eq!(queue.peek().map(|event| &event.key), sorted.first());
                } else {
                    let earliest = sorted.pop_first();
                    assert_eq!(queue.pop().map(|event| event.key), earliest);
                    parent = earliest.unwrap_or(parent);
                }
            }
        }
    }
}
