//! A copy of a state or a message, with the memory behind its pointers.
//!
//! Any word that is an address in the model's heap is taken for a pointer, so this needs no types.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::heap::{self, Block, HEAP, Heap, Owner};

/// Where a word points.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// Nowhere: it is a number, or an address that is the same in every case.
    Plain(u64),
    /// To this offset in this object of the image.
    Object(usize, usize),
    Freed,
    /// To memory that is someone else's.
    Elsewhere,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Object {
    pub address: usize,
    pub size: usize,
    pub serial: u64,
    first_word: usize,
}

impl Object {
    pub fn words(&self) -> Range<usize> {
        self.first_word..self.first_word + self.size.div_ceil(8)
    }
}

#[derive(Clone)]
pub struct Image {
    pub words: SmallVec<u64, 8>,
    /// The first is the state or the message itself.
    pub objects: SmallVec<Object, 1>,
    /// The words that are not plain, in order.
    links: Vec<(usize, Target)>,
    /// Blocks with a higher serial were allocated later.
    pub serial: u64,
}

impl PartialEq for Image {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let is_flat = self.links.is_empty() && other.links.is_empty();
        self.words == other.words
            && (is_flat || self.links == other.links && self.objects == other.objects)
    }
}

impl Image {
    /// Copies `root`, which is `size` bytes, and the blocks that it leads to and `follow` accepts.
    #[inline]
    pub fn take(root: &[u64], size: usize, follow: impl Fn(&Block) -> bool) -> Self {
        let first = Object { address: root.as_ptr() as usize, size, serial: 0, first_word: 0 };
        let (words, objects) = (SmallVec::from(root), SmallVec::inline([first]));
        let mut image = Self { words, objects, links: Vec::new(), serial: 0 };
        HEAP.with_borrow(|heap| {
            image.serial = heap.serial;
            if root.iter().any(|&word| heap::contains(word)) {
                image.follow_pointers(heap, &follow);
            }
        });
        image
    }

    fn follow_pointers(&mut self, heap: &Heap, follow: &dyn Fn(&Block) -> bool) {
        let (mut objects, mut next) = (FxHashMap::default(), 0);
        while let Some(skipped) = self.words[next..].iter().position(|&word| heap::contains(word)) {
            let (at, address) = (next + skipped, self.words[next + skipped] as usize);
            next = at + 1;
            let Some(index) = heap.index_of(address) else { continue };
            let block = &heap.blocks[index];
            let target = match block.owner {
                _ if !block.is_live => Target::Freed,
                Owner::Main => continue,
                _ if !follow(block) => Target::Elsewhere,
                _ => {
                    let object = *objects.entry(index).or_insert_with(|| self.add(block));
                    Target::Object(object, address - block.start)
                }
            };
            self.links.push((at, target));
        }
    }

    fn add(&mut self, block: &Block) -> usize {
        let &Block { start: address, size, serial, .. } = block;
        self.objects.push(Object { address, size, serial, first_word: self.words.len() });
        self.words.extend_from_slice_copy(block.words());
        self.objects.len() - 1
    }

    pub fn contents(&self, object: usize) -> &[u64] {
        &self.words[self.objects[object].words()]
    }

    /// Where word `word` of `object` points.
    #[inline]
    pub fn target(&self, object: usize, word: usize) -> Target {
        let at = self.objects[object].first_word + word;
        let link = || self.links.binary_search_by_key(&at, |&(at, _)| at).ok();
        match heap::contains(self.words[at]).then(link).flatten() {
            Some(index) => self.links[index].1,
            None => Target::Plain(self.words[at]),
        }
    }

    /// The contents of the block `serial`, if it is here. The root's serial is 0.
    pub fn block(&self, serial: u64) -> Option<&[u64]> {
        self.objects.iter().position(|object| object.serial == serial).map(|at| self.contents(at))
    }
}
