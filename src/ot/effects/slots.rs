//! The slots of one document, in a counted tree whose copies share their nodes.

use std::ops::Range;
use std::sync::Arc;

/// A character, and whether it is present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(u32);

impl Slot {
    pub fn new(character: char, present: bool) -> Self {
        Self(u32::from(character) << 1 | u32::from(present))
    }

    pub fn character(self) -> char {
        char::from_u32(self.0 >> 1).expect("a slot is made from a character")
    }

    pub fn is_present(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn cleared(self) -> Self {
        Self(self.0 & !1)
    }
}

// Tests use a narrow tree, so that small documents have many levels.
const LEAF_WIDTH: usize = if cfg!(test) { 4 } else { 256 };
const BRANCH_WIDTH: usize = if cfg!(test) { 4 } else { 16 };

#[derive(Clone, Debug)]
pub struct Slots {
    len: usize,
    present: usize,
    node: Arc<Node>,
}

#[derive(Clone, Debug)]
enum Node {
    Leaf(Vec<Slot>),
    Branch(Vec<Slots>),
}

fn count_present(slots: &[Slot]) -> usize {
    slots.iter().map(|slot| usize::from(slot.is_present())).sum()
}

/// The part of `range` within the next `len` slots. Moves `range` past them.
fn take(range: &mut Range<usize>, len: usize) -> Range<usize> {
    let part = range.start.min(len)..range.end.min(len);
    *range = range.start - part.start..range.end - part.end;
    part
}

impl Slots {
    pub fn new(slots: &[Slot]) -> Self {
        let mut tree = Self::leaf(&[]);
        tree.insert(0, slots);
        tree
    }

    fn leaf(slots: &[Slot]) -> Self {
        Self {
            len: slots.len(),
            present: count_present(slots),
            node: Node::Leaf(slots.into()).into(),
        }
    }

    fn branch(children: &[Slots]) -> Self {
        Self {
            len: children.iter().map(|child| child.len).sum(),
            present: children.iter().map(|child| child.present).sum(),
            node: Node::Branch(children.into()).into(),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn present(&self) -> usize {
        self.present
    }

    pub fn insert(&mut self, at: usize, slots: &[Slot]) {
        self.insert_below(at, slots);
        while let Some(pieces) = self.split_if_wide() {
            *self = Self::branch(&pieces);
        }
    }

    fn insert_below(&mut self, mut at: usize, slots: &[Slot]) {
        self.len += slots.len();
        self.present += count_present(slots);
        match Arc::make_mut(&mut self.node) {
            Node::Leaf(own) => drop(own.splice(at..at, slots.iter().copied())),
            Node::Branch(children) => {
                let mut index = 0;
                while at > children[index].len {
                    at -= children[index].len;
                    index += 1;
                }
                children[index].insert_below(at, slots);
                if let Some(pieces) = children[index].split_if_wide() {
                    children.splice(index..=index, pieces);
                }
            }
        }
    }

    fn split_if_wide(&self) -> Option<Vec<Slots>> {
        fn evenly<T>(items: &[T], width: usize, node: fn(&[T]) -> Slots) -> Option<Vec<Slots>> {
            let pieces = items.len().div_ceil(width);
            (pieces > 1).then(|| items.chunks(items.len().div_ceil(pieces)).map(node).collect())
        }
        match &*self.node {
            Node::Leaf(slots) => evenly(slots, LEAF_WIDTH, Self::leaf),
            Node::Branch(children) => evenly(children, BRANCH_WIDTH, Self::branch),
        }
    }

    /// Shows `see` the slots of `range`, in order, some at a time.
    pub fn read(&self, mut range: Range<usize>, see: &mut impl FnMut(&[Slot])) {
        match &*self.node {
            _ if range.is_empty() => {}
            Node::Leaf(slots) => see(&slots[range]),
            Node::Branch(children) => {
                children.iter().for_each(|child| child.read(take(&mut range, child.len), see));
            }
        }
    }

    pub fn to_vec(&self, range: Range<usize>) -> Vec<Slot> {
        let mut all = Vec::with_capacity(range.len());
        self.read(range, &mut |slots| all.extend_from_slice(slots));
        all
    }

    /// Replaces each slot of `range`, in order.
    pub fn update(&mut self, mut range: Range<usize>, change: &mut impl FnMut(Slot) -> Slot) {
        if range.is_empty() {
            return;
        }
        match Arc::make_mut(&mut self.node) {
            Node::Leaf(slots) => {
                let slots = &mut slots[range];
                self.present -= count_present(slots);
                slots.iter_mut().for_each(|slot| *slot = change(*slot));
                self.present += count_present(slots);
            }
            Node::Branch(children) => {
                self.present = 0;
                for child in children {
                    child.update(take(&mut range, child.len), change);
                    self.present += child.present;
                }
            }
        }
    }

    /// The index of the slot of the present character number `nth`, or the length.
    pub fn find_present(&self, mut nth: usize) -> usize {
        match &*self.node {
            Node::Leaf(slots) => {
                let mut present = slots.iter().enumerate().filter(|(_, slot)| slot.is_present());
                present.nth(nth).map_or(self.len, |(index, _)| index)
            }
            Node::Branch(children) => {
                let mut before = 0;
                for child in children {
                    if nth < child.present {
                        return before + child.find_present(nth);
                    }
                    (nth, before) = (nth - child.present, before + child.len);
                }
                before
            }
        }
    }

    fn is_same_tree(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.node, &other.node)
            || match (&*self.node, &*other.node) {
                (Node::Leaf(a), Node::Leaf(b)) => same_slots(a, b),
                (Node::Branch(a), Node::Branch(b)) => {
                    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same_tree(b))
                }
                _ => false,
            }
    }
}

/// Without an early exit, so that it vectorises.
fn same_slots(a: &[Slot], b: &[Slot]) -> bool {
    a.len() == b.len() && a.iter().zip(b).fold(0, |bits, (a, b)| bits | (a.0 ^ b.0)) == 0
}

impl PartialEq for Slots {
    fn eq(&self, other: &Self) -> bool {
        self.is_same_tree(other)
            || same_slots(&self.to_vec(0..self.len), &other.to_vec(0..other.len))
    }
}

impl Eq for Slots {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tree_behaves_as_a_vector_and_copies_are_independent() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let (mut tree, mut plain) = (Slots::new(&[]), Vec::new());
        for _ in 0..300 {
            let (copy, before) = (tree.clone(), plain.clone());
            let at = rng.usize(..=plain.len());
            let new: Vec<_> =
                (0..rng.usize(..12)).map(|_| Slot::new(rng.char(..), rng.bool())).collect();
            tree.insert(at, &new);
            plain.splice(at..at, new);
            let range = at..rng.usize(at..=plain.len().min(at + 9));
            tree.update(range.clone(), &mut Slot::cleared);
            plain[range].iter_mut().for_each(|slot| *slot = slot.cleared());

            assert_eq!(tree.to_vec(at..tree.len()), plain[at..]);
            assert_eq!(tree, Slots::new(&plain));
            assert_eq!(copy, Slots::new(&before));
            assert_eq!(tree == copy, plain == before);
            let present: Vec<_> = (0..plain.len()).filter(|&i| plain[i].is_present()).collect();
            let found: Vec<_> = (0..tree.present()).map(|nth| tree.find_present(nth)).collect();
            assert_eq!(found, present);
        }
    }
}
