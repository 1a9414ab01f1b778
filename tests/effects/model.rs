//! Effects operations with one entry for each character: slow, and plainly right.

use std::collections::{BTreeMap, BTreeSet};

use opfuzz::ot::effects::{Interval, Op, Position};

/// A document and a slot; or a character, as its slot, and a rank in its list of moves.
type Pair<K> = (K, u32);
type Slot = Pair<u32>;

#[derive(Debug, Default, PartialEq)]
pub struct Model {
    /// `None` for the destination of a move.
    new_slots: BTreeMap<Slot, Option<char>>,
    deletes: BTreeSet<Slot>,
    moves: BTreeMap<Pair<Slot>, Slot>,
}

/// Lays out the list `key` with both sets of insertions, and returns the final index of each item
/// of the list as the left side and as the right side count it.
fn weave<K: Copy + PartialEq>(key: K, left: &[Pair<K>], right: &[Pair<K>]) -> [Vec<u32>; 2] {
    let mut seen_by = [Vec::new(), Vec::new()];
    for index in 0..200 {
        if left.contains(&(key, seen_by[0].len() as u32)) {
            seen_by[0].push(index);
        } else if right.contains(&(key, seen_by[1].len() as u32)) {
            seen_by[1].push(index);
        } else {
            seen_by.iter_mut().for_each(|side| side.push(index));
        }
    }
    seen_by
}

impl Model {
    pub fn of(op: &Op) -> Self {
        let mut model = Self::default();
        let slot = |at: Position, offset| (at.doc, at.slot + offset);
        for interval in op.intervals() {
            match interval {
                Interval::Create { at, text } => {
                    model
                        .new_slots
                        .extend(text.chars().zip(0..).map(|(c, i)| (slot(at, i), Some(c))));
                }
                Interval::Delete { at, len } => model.deletes.extend((0..len).map(|i| slot(at, i))),
                Interval::Move { from, to, len, rank } => {
                    model.new_slots.extend((0..len).map(|i| (slot(to, i), None)));
                    model.moves.extend((0..len).map(|i| ((slot(from, i), rank), slot(to, i))));
                }
            }
        }
        model
    }

    pub fn apply(&self, mut docs: Vec<Vec<(char, bool)>>) -> Vec<Vec<(char, bool)>> {
        for (&(doc, at), character) in &self.new_slots {
            docs[doc as usize].insert(at as usize, (character.unwrap_or('?'), character.is_some()));
        }
        for &(doc, at) in &self.deletes {
            docs[doc as usize][at as usize].1 = false;
        }
        for (&((doc, at), rank), &(to_doc, to)) in &self.moves {
            let (character, present) = docs[doc as usize][at as usize];
            docs[to_doc as usize][to as usize] = (character, present && rank == 0);
            docs[doc as usize][at as usize].1 &= rank != 0;
        }
        docs
    }

    fn mapped(
        &self,
        slot: impl Fn(Slot) -> Slot,
        source: impl Fn(Slot) -> Slot,
        rank: impl Fn(Pair<Slot>) -> u32,
    ) -> Self {
        Self {
            new_slots: self.new_slots.iter().map(|(&at, &c)| (slot(at), c)).collect(),
            deletes: self.deletes.iter().map(|&at| source(at)).collect(),
            moves: self
                .moves
                .iter()
                .map(|(&key, &to)| ((source(key.0), rank(key)), slot(to)))
                .collect(),
        }
    }

    pub fn dual_it(left: &Self, right: &Self) -> (Self, Self) {
        let slots = [left, right].map(|op| op.new_slots.keys().copied().collect::<Vec<_>>());
        let docs = [0, 1, 2].map(|doc| weave(doc, &slots[0], &slots[1]));
        let shifted = [(0, left), (1, right)].map(|(side, op)| {
            let shift = |(doc, at): Slot| (doc, docs[doc as usize][side][at as usize]);
            op.mapped(shift, shift, |(_, rank)| rank)
        });
        let ranks = [0, 1].map(|side| shifted[side].moves.keys().copied().collect::<Vec<_>>());
        let [left, right] = [0, 1].map(|side| {
            let follow = |at| shifted[1 - side].moves.get(&(at, 0)).copied().unwrap_or(at);
            let rerank =
                |(at, rank): Pair<Slot>| weave(at, &ranks[0], &ranks[1])[side][rank as usize];
            shifted[side].mapped(|at| at, follow, rerank)
        });
        (left, right)
    }
}
