//! The fields in which two images differ. Padding and addresses do not count.

use std::cmp::Ordering;
use std::ops::Range;

use super::heap;
use super::image::{Image, Target};
use super::program::program;
use super::types::{Leaf, Shape, TypeId, Types, bits_of};
use super::value::Value;

/// Two objects that have the same place in their images.
struct Pair {
    objects: [usize; 2],
    kind: Option<TypeId>,
    /// The pair and the pointer that lead here.
    parent: Option<(usize, Leaf)>,
    key: &'static str,
    growth: Ordering,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    Value,
    /// A pointer was null, or is now.
    Presence,
    /// A pointer leads to freed memory.
    Dangling,
    /// A pointer leads to another block, with other contents.
    Moved,
}

pub struct Change {
    pair: usize,
    pub leaf: Leaf,
    pub nature: Nature,
    /// The field, without the way to it.
    pub key: &'static str,
    /// Whether it is in, or is a count beside, a buffer that is now larger or smaller.
    pub growth: Ordering,
}

impl Change {
    /// Whether it is in the state itself, and not behind a pointer.
    pub fn is_inline(&self) -> bool {
        self.pair == 0
    }
}

pub struct Diff<'a> {
    /// The old one and the new one.
    pub images: [&'a Image; 2],
    pub changes: Vec<Change>,
    pairs: Vec<Pair>,
    /// By old object, the new one that it is paired with.
    partners: Vec<Option<usize>>,
    types: &'static Types,
}

impl<'a> Diff<'a> {
    pub fn new(old: &'a Image, new: &'a Image, kind: Option<TypeId>) -> Self {
        let root =
            Pair { objects: [0, 0], kind, parent: None, key: "state", growth: Ordering::Equal };
        let (types, partners) = (&program().debug.types, vec![None; old.objects.len()]);
        let mut diff =
            Self { images: [old, new], changes: Vec::new(), pairs: vec![root], partners, types };
        let mut next = 0;
        while next < diff.pairs.len() {
            diff.compare(next);
            next += 1;
        }
        diff
    }

    fn leaf(&self, pair: usize, bit: usize, is_pointer: bool) -> Option<Leaf> {
        let Pair { objects, kind, .. } = self.pairs[pair];
        let size = |side: usize| self.images[side].objects[objects[side]].size;
        self.types.leaf((kind, size(0).max(size(1))), bit, is_pointer)
    }

    fn key(&self, pair: usize, leaf: &Leaf) -> &'static str {
        leaf.members().next_back().map_or(self.pairs[pair].key, |member| &member.key)
    }

    fn add(&mut self, pair: usize, leaf: Leaf, nature: Nature) {
        let (key, growth) = (self.key(pair, &leaf), self.pairs[pair].growth);
        self.changes.push(Change { pair, leaf, nature, key, growth });
    }

    fn compare(&mut self, pair: usize) {
        let ([old, new], [a, b]) = (self.images, self.pairs[pair].objects);
        let bits = old.objects[a].size.min(new.objects[b].size) * 8;
        let (first, mut resized, mut done) = (self.changes.len(), Vec::new(), 0);
        for (word, (&was, &is)) in old.contents(a).iter().zip(new.contents(b)).enumerate() {
            if was == is && !heap::contains(was) {
                continue;
            }
            let targets = [old.target(a, word), new.target(b, word)];
            if !matches!(targets, [Target::Plain(_), Target::Plain(_)]) {
                resized.extend(self.compare_pointers(pair, word, targets));
                continue;
            }
            let differs = |bit: &usize| (was ^ is) >> (bit % 64) & 1 == 1;
            while let Some(bit) = (done.max(word * 64)..bits.min(word * 64 + 64)).find(differs) {
                let leaf = self.leaf(pair, bit, false);
                done = leaf.as_ref().map_or(bit + 1, |leaf| leaf.bits.end);
                if let Some(leaf) = leaf.filter(|leaf| !self.is_alike(pair, leaf)) {
                    self.add(pair, leaf, Nature::Value);
                }
            }
        }
        for Change { leaf, growth, nature, .. } in &mut self.changes[first..] {
            let is_count = matches!(self.types.shape(leaf.kind), Shape::Integer { .. });
            let beside = resized.iter().find(|(record, _)| record.contains(&leaf.bits.start));
            if let Some(&(_, how)) = beside.filter(|_| is_count && *nature == Nature::Value) {
                *growth = how;
            }
        }
    }

    /// Whether other bits mean the same: two NaNs, two zeros, or two of the C library's addresses.
    fn is_alike(&self, pair: usize, leaf: &Leaf) -> bool {
        let values = [0, 1].map(|side| self.value(pair, leaf, side));
        if let [Some(was), Some(is)] = values.map(|value| value.float()) {
            return was.is_nan() && is.is_nan() || was == 0.0 && is == 0.0;
        }
        let is_foreign = |side: usize| {
            let address = self.bits(pair, leaf, side) as u64;
            let is_fixed = heap::contains(address) && leaf.bits.start.is_multiple_of(64);
            address > u32::MAX.into()
                && !is_fixed
                && !program().debug.code.contains(&(address as _))
        };
        matches!(self.types.shape(leaf.kind), Shape::Pointer(_)) && is_foreign(0) && is_foreign(1)
    }

    /// Gives the structure around the pointer, if it leads to a buffer of another size.
    fn compare_pointers(
        &mut self,
        pair: usize,
        word: usize,
        targets: [Target; 2],
    ) -> Option<(Range<usize>, Ordering)> {
        use Target::{Elsewhere, Freed, Object, Plain};
        let mut leaf = self.leaf(pair, word * 64, true)?;
        leaf.bits = word * 64..word * 64 + 64;
        let (pointee, record) = (self.types.pointee(leaf.kind), leaf.record.clone());
        let is_buffer = !pointee.is_some_and(|kind| self.types.is_node(kind));
        let (nature, growth) = match targets {
            [Object(a, from), Object(b, to)] => {
                let growth = self.images[1].objects[b].size.cmp(&self.images[0].objects[a].size);
                (self.follow(pair, &leaf, [a, b], [from, to], growth), growth)
            }
            [Plain(0), Object(..)] => (Some(Nature::Presence), Ordering::Greater),
            [Object(..), Plain(0)] => (Some(Nature::Presence), Ordering::Less),
            // It may have dangled, and its block have gone to another LP.
            [Elsewhere, Plain(0)] => (Some(Nature::Presence), Ordering::Equal),
            [Object(..), Freed] => (Some(Nature::Dangling), Ordering::Equal),
            [Freed, _] | [_, Freed] | [Elsewhere | Object(..), Elsewhere | Object(..)] => {
                return None;
            }
            [Plain(1..), Object(..)] => (Some(Nature::Presence), Ordering::Greater),
            _ => (Some(Nature::Value), Ordering::Equal),
        };
        nature.into_iter().for_each(|nature| self.add(pair, leaf.clone(), nature));
        (growth.is_ne() && is_buffer).then_some((record, growth))
    }

    /// Pairs the objects that a pointer leads to, and says how the pointer itself has changed.
    fn follow(
        &mut self,
        pair: usize,
        pointer: &Leaf,
        objects @ [a, b]: [usize; 2],
        [from, to]: [usize; 2],
        growth: Ordering,
    ) -> Option<Nature> {
        let [old, new] = self.images;
        if self.partners[a].is_none() {
            self.partners[a] = Some(b);
            let kind = self.types.pointee(pointer.kind);
            let kind = kind.filter(|&kind| from.is_multiple_of(self.types.0[kind].size));
            let kind = kind.or_else(|| self.types.guess(old.objects[a].size, &[]));
            let (key, growth) = (self.key(pair, pointer), growth.then(self.pairs[pair].growth));
            self.pairs.push(Pair {
                objects,
                kind,
                parent: Some((pair, pointer.clone())),
                key,
                growth,
            });
        }
        let is_other = old.objects[a].serial != new.objects[b].serial;
        match from == to || growth.is_ne() {
            true => (is_other && old.contents(a) != new.contents(b)).then_some(Nature::Moved),
            false => Some(Nature::Value),
        }
    }

    fn value(&self, pair: usize, leaf: &Leaf, side: usize) -> Value<'a> {
        Value::at(self.images[side], self.pairs[pair].objects[side], leaf.kind, leaf.bits.clone())
    }

    fn bits(&self, pair: usize, leaf: &Leaf, side: usize) -> u128 {
        bits_of(self.images[side].contents(self.pairs[pair].objects[side]), &leaf.bits)
    }

    /// The old value and the new one, if they are whole numbers.
    pub fn integers(&self, change: &Change) -> [Option<i128>; 2] {
        [0, 1].map(|side| self.value(change.pair, &change.leaf, side).integer())
    }

    /// Where the old pointer and the new one lead.
    pub fn targets(&self, change: &Change) -> [Target; 2] {
        let (objects, word) = (self.pairs[change.pair].objects, change.leaf.bits.start / 64);
        [0, 1].map(|side| self.images[side].target(objects[side], word))
    }

    /// Whether a pointer leads to a new block in place of one that has been freed.
    pub fn is_renewed(&self, change: &Change) -> bool {
        let [old, new] = self.images;
        matches!(self.targets(change), [Target::Object(a, _), Target::Object(b, _)]
        if new.objects[b].serial > old.serial && new.block(old.objects[a].serial).is_none())
    }

    /// Whether two pointers of the state have changed places, as those of a double buffer do.
    pub fn is_exchanged(&self, change: &Change) -> bool {
        let words = |bits: &Range<usize>| self.images.map(|image| bits_of(&image.words, bits));
        let [was, is] = words(&change.leaf.bits);
        change.nature == Nature::Moved
            && (0..self.images[0].contents(0).len())
                .any(|word| words(&(word * 64..word * 64 + 64)) == [is, was])
    }

    pub fn has_resized(&self) -> bool {
        self.pairs.iter().any(|pair| pair.growth.is_ne())
    }

    /// Whether the field of one `side` was written since `earlier`, or is in a newer block.
    pub fn is_written(&self, change: &Change, side: usize, earlier: &Image) -> bool {
        let object = &self.images[side].objects[self.pairs[change.pair].objects[side]];
        match earlier.block(object.serial) {
            Some(words) => {
                bits_of(words, &change.leaf.bits) != self.bits(change.pair, &change.leaf, side)
            }
            None => object.serial > earlier.serial,
        }
    }

    /// The leaves from the root to the change.
    fn leaves<'c>(&'c self, change: &'c Change) -> Vec<&'c Leaf> {
        let parent = |&(pair, _): &(usize, &Leaf)| {
            self.pairs[pair].parent.as_ref().map(|(pair, leaf)| (*pair, leaf))
        };
        let chain = std::iter::successors(Some((change.pair, &change.leaf)), parent);
        let mut leaves: Vec<_> = chain.map(|(_, leaf)| leaf).collect();
        leaves.reverse();
        leaves
    }

    pub fn path(&self, change: &Change) -> String {
        let mut path = String::new();
        self.leaves(change).iter().for_each(|leaf| leaf.extend(&mut path));
        path
    }

    /// Whether `--ignore` names the field, or one that it is in or behind.
    pub fn is_ignored(&self, change: &Change) -> bool {
        let names = |path: &str| {
            let parts = path.replace("->", ".");
            let parts = parts.split('.').map(|part| part.split('[').next().unwrap_or(part));
            parts.fold(".".to_owned(), |names, name| names + name + ".")
        };
        program().job.ignore.iter().any(|field| {
            let mut members = self.leaves(change).into_iter().flat_map(Leaf::members);
            members.any(|member| member.key == *field)
                || names(&self.path(change)).contains(&names(field))
        })
    }

    /// The field and its line of a report, such as `count: 3, was 4`.
    pub fn line(&self, change: &Change, [is, was]: [usize; 2], verb: &str) -> (String, String) {
        let [is, was] = [is, was].map(|side| self.value(change.pair, &change.leaf, side).exact());
        (change.key.into(), format!("{}: {is:?}, {verb} {was:?}", self.path(change)))
    }

    /// Gives the field, in the model's memory, its value on one `side`. The new image is current.
    pub fn write(&self, change: &Change, side: usize) {
        let (Change { pair, leaf, .. }, new) = (change, self.images[1]);
        let (value, object) =
            (self.bits(*pair, leaf, side), &new.objects[self.pairs[*pair].objects[1]]);
        for (offset, bit) in leaf.bits.clone().take(128).enumerate() {
            // SAFETY: the field is within a block's room.
            let byte = unsafe { &mut *((object.address + bit / 8) as *mut u8) };
            *byte = *byte & !(1 << (bit % 8)) | ((value >> offset & 1) as u8) << (bit % 8);
        }
    }

    /// Whether the old value can be written back: it is no address that may have gone.
    pub fn is_revertible(&self, change: &Change) -> bool {
        match self.targets(change)[0] {
            Target::Object(object, _) => {
                let old = &self.images[0].objects[object];
                change.is_inline()
                    && heap::HEAP.with_borrow(|heap| heap.live((old.address, old.serial)).is_some())
            }
            target => matches!(target, Target::Plain(_)),
        }
    }

    /// Calls `look` while `changes` have their old values.
    pub fn while_reverted<T>(&self, changes: &[&Change], look: impl FnOnce() -> T) -> T {
        let revertible = || changes.iter().filter(|change| self.is_revertible(change));
        revertible().for_each(|change| self.write(change, 0));
        let seen = look();
        revertible().for_each(|change| self.write(change, 1));
        seen
    }
}
