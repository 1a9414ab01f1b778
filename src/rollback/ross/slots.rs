//! Tells a dead slot of an array in an LP's state from a live one.

use rustc_hash::FxHashSet;

use super::diff::{Change, Diff};
use super::image::Image;
use super::program::program;
use super::types::{Leaf, Shape, Step, TypeId, bits_of};
use super::value::Value;

/// What one event has moved in a state, and its undo has moved back: indexes, pointers and flags.
pub struct Cursors<'a> {
    /// From before the event to after it. It holds only the changes that have been undone.
    moves: Diff<'a>,
    bases: Vec<(usize, i128)>,
}

impl<'a> Cursors<'a> {
    /// `after` is the image that the event led to, and `undo` is what its undo has left changed.
    pub fn new(undo: &Diff<'a>, after: &'a Image, state: Option<TypeId>) -> Self {
        let left = undo.changes.iter().filter(|change| change.is_inline());
        let left: FxHashSet<_> = left.map(|change| &change.leaf.bits).collect();
        let mut moves = Diff::new(undo.images[0], after, state);
        moves.changes.retain(|moved| moved.is_inline() && !left.contains(&moved.leaf.bits));
        Self { moves, bases: small_numbers(undo.images[0], state) }
    }

    /// Whether the event wrote `slot` as it moved a cursor over it, or as it marked it as used.
    pub fn is_dead(&self, slot: &Change) -> bool {
        is_past_text(slot, self.moves.images[0])
            || self.moves.changes.iter().any(|moved| self.explains(moved, slot))
    }

    fn explains(&self, moved: &Change, slot: &Change) -> bool {
        let root = self.moves.images[0].objects[0].address;
        let address = (root + slot.leaf.bits.start / 8) as i128;
        let [was, is] =
            self.moves.images.map(|image| bits_of(&image.words, &moved.leaf.bits) as i128);
        if matches!(program().debug.types.shape(moved.leaf.kind), Shape::Pointer(_)) {
            let item = slot.leaf.record.len().max(slot.leaf.bits.len()) as i128 / 8;
            let is_near = |pointer: i128| (0..item).contains(&(address - pointer));
            if is_near(was) || is_near(is) {
                return true;
            }
        }
        let numbers = self.moves.integers(moved);
        let is_vacant = was == 0 || numbers[0] == Some(-1);
        slot.leaf.indexes().any(|(index, length)| {
            let is_flag = is_vacant && moved.leaf.indexes().last() == Some((index, length));
            let [Some(was), Some(is)] = numbers else { return is_flag };
            let (index, length, steps) = (index as i128, length as i128, (is - was).abs());
            let passes = |base: i128| (index - base - was.min(is)).rem_euclid(length) < steps;
            let is_base =
                |&&(bit, base): &&(usize, i128)| bit != moved.leaf.bits.start && base < length;
            is_flag
                || index == was
                || index == is
                || steps < length
                    && (passes(0) || self.bases.iter().filter(is_base).any(|base| passes(base.1)))
                || steps == 1 && length == 1
        })
    }
}

/// The positive numbers of a state that could be the head of a ring, each with its place.
fn small_numbers(image: &Image, state: Option<TypeId>) -> Vec<(usize, i128)> {
    const MOST_BYTES: usize = 1 << 16;
    let (types, size) = (&program().debug.types, image.objects[0].size);
    let (mut numbers, mut bit) = (Vec::new(), 0);
    while bit < size.min(MOST_BYTES) * 8 {
        let leaf = types.leaf((state, size), bit, false);
        bit = leaf.as_ref().map_or(bit + 8, |leaf| leaf.bits.end);
        // The items of an array are data, unless it is short or they are structures.
        let is_item = |leaf: &Leaf| matches!(leaf.steps.last(), Some(Step::Index(_, 9..)));
        let Some(leaf) = leaf.filter(|leaf| !is_item(leaf)) else { continue };
        let number = Value::at(image, 0, leaf.kind, leaf.bits.clone()).integer();
        numbers.extend(number.filter(|&number| number > 0).map(|number| (leaf.bits.start, number)));
    }
    numbers
}

fn is_past_text(slot: &Change, image: &Image) -> bool {
    let is_text = matches!(program().debug.types.shape(slot.leaf.kind), Shape::Character);
    let (index, start) =
        (slot.leaf.indexes().last().map_or(0, |(index, _)| index), slot.leaf.bits.start);
    let byte = |back: usize| bits_of(&image.words, &(start - 8 * back..start - 8 * back + 8));
    is_text && index * 8 <= start && (1..=index).any(|back| byte(back) == 0)
}
