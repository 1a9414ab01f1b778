//! A C message, which compares and prints by its fields.

use std::borrow::Cow;
use std::fmt::{self, Debug};
use std::rc::Rc;

use super::diff::{Diff, Nature};
use super::heap;
use super::image::Image;
use super::stage::stage;
use super::types::TypeId;
use super::value::{Detail, Value};

/// A message of up to this many words needs no allocation. Every event has room for them.
pub const SHORT: usize = 3;

#[derive(Clone)]
pub struct Message {
    start: [u64; SHORT],
    /// The kind of LP that it is for.
    pub kind: usize,
    /// Only if it is long, or has a payload.
    whole: Option<Rc<Whole>>,
}

struct Whole {
    words: Box<[u64]>,
    /// With the memory that its sender allocated for it, as that was when it was sent.
    payload: Option<Image>,
}

impl Message {
    /// Copies an event's buffer. If that has pointers, it asks for the `payload`.
    #[inline(always)]
    pub fn read(buffer: &[u64], kind: usize, payload: impl FnOnce() -> Option<Image>) -> Self {
        let start = start_of(buffer);
        let is_plain = buffer.len() == SHORT && !start.into_iter().any(heap::contains);
        Self { start, kind, whole: if is_plain { None } else { Some(whole(buffer, payload)) } }
    }

    #[inline(always)]
    pub fn write(&self, buffer: &mut [u64]) {
        match &self.whole {
            None => buffer[..SHORT].copy_from_slice(&self.start),
            Some(whole) => buffer.copy_from_slice(&whole.words),
        }
    }

    /// Takes the changes that a handler has made in the buffer.
    #[inline(always)]
    pub fn update(&mut self, buffer: &[u64]) {
        let is_same = match &self.whole {
            None => is_same(start_of(buffer), &self.start),
            Some(whole) => *whole.words == *buffer,
        };
        if !is_same {
            *self = Self::read(buffer, self.kind, || None);
        }
    }

    pub fn words(&self) -> &[u64] {
        self.whole.as_ref().map_or(&self.start, |whole| &whole.words)
    }

    fn image(&self) -> Cow<'_, Image> {
        let size = stage().message_size;
        match self.whole.as_ref().and_then(|whole| whole.payload.as_ref()) {
            Some(image) => Cow::Borrowed(image),
            None => Cow::Owned(Image::take(&self.words()[..size.div_ceil(8)], size, |_| false)),
        }
    }

    fn c_type(&self) -> Option<TypeId> {
        stage().kinds[self.kind].message
    }

    /// Without the fields that are zero.
    pub fn terse(&self) -> String {
        format!("{:?}", Value::root(&self.image(), self.c_type(), Detail::Terse))
    }

    #[inline(never)]
    fn has_same_fields(&self, other: &Self) -> bool {
        let has_payload = self.whole.as_ref().is_some_and(|whole| whole.payload.is_some());
        if !has_payload && self.words() == other.words() {
            return true;
        }
        let (old, new) = (self.image(), other.image());
        let diff = Diff::new(&old, &new, self.c_type());
        let is_real = |nature| matches!(nature, Nature::Value | Nature::Presence);
        !diff.changes.iter().any(|change| is_real(change.nature) && !diff.is_ignored(change))
    }
}

#[inline(always)]
fn start_of(buffer: &[u64]) -> [u64; SHORT] {
    std::array::from_fn(|index| buffer[index])
}

#[inline(always)]
fn is_same(a: [u64; SHORT], b: &[u64; SHORT]) -> bool {
    a.iter().zip(b).fold(0, |all, (a, b)| all | (a ^ b)) == 0
}

#[inline(never)]
fn whole(buffer: &[u64], payload: impl FnOnce() -> Option<Image>) -> Rc<Whole> {
    let has_pointers = buffer.iter().any(|&word| heap::contains(word));
    Rc::new(Whole { words: buffer.into(), payload: has_pointers.then(payload).flatten() })
}

impl PartialEq for Message {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.whole.is_none() && is_same(self.start, &other.start) || self.has_same_fields(other)
    }
}

impl Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match f.alternate() {
            true => Value::root(&self.image(), self.c_type(), Detail::All).fmt(f),
            false => f.write_str(&self.terse()),
        }
    }
}
