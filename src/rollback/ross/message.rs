//! A C message, which compares and prints by its fields.

use std::borrow::Cow;
use std::fmt::{self, Debug};
use std::rc::Rc;

use smallvec::SmallVec;

use super::diff::{Diff, Nature};
use super::image::Image;
use super::stage::stage;
use super::types::TypeId;
use super::value::{Detail, Value};

pub struct Message {
    pub words: SmallVec<[u64; 4]>,
    /// The kind of LP that it is for.
    pub kind: usize,
    /// With the memory that its sender allocated for it, as that was when it was sent.
    pub payload: Option<Rc<Image>>,
}

impl Clone for Message {
    #[inline]
    fn clone(&self) -> Self {
        Self { words: SmallVec::from_slice(&self.words), payload: self.payload.clone(), ..*self }
    }
}

impl Message {
    fn image(&self) -> Cow<'_, Image> {
        match &self.payload {
            Some(image) => Cow::Borrowed(image),
            None => Cow::Owned(Image::take(&self.words, stage().message_size, |_| false)),
        }
    }

    fn c_type(&self) -> Option<TypeId> {
        stage().kinds[self.kind].message
    }

    /// Without the fields that are zero.
    pub fn terse(&self) -> String {
        format!("{:?}", Value::root(&self.image(), self.c_type(), Detail::Terse))
    }

    #[cold]
    fn has_same_fields(&self, other: &Self) -> bool {
        let (old, new) = (self.image(), other.image());
        let diff = Diff::new(&old, &new, self.c_type());
        let is_real = |nature| matches!(nature, Nature::Value | Nature::Presence);
        !diff.changes.iter().any(|change| is_real(change.nature) && !diff.is_ignored(change))
    }
}

impl PartialEq for Message {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.payload.is_none() && self.words.iter().eq(&other.words) || self.has_same_fields(other)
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
