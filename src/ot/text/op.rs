//! How a text operation is stored, built and read.

use std::fmt::{self, Debug};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// One part of a [`TextOp`]. Lengths count Unicode scalar values, as `char` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part<Text> {
    /// Passes over this many characters.
    Retain(usize),
    /// Adds this text.
    Insert(Text),
    /// Removes this text. Keeping it is what makes every operation invertible.
    Delete(Text),
}

/// An edit of plain text: a walk from the start of the document, which leaves the rest as it is.
///
/// It is collected from [`Part`]s, and always canonical: no part is empty or like its neighbour,
/// and the last is no retain. As JSON it is `[{"retain":2},{"insert":"a"},{"delete":"b"}]`.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct TextOp {
    pub(super) spans: Vec<Span>,
    /// The text of all inserts and deletes, in order, so that a part needs no allocation.
    pub(super) text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Retain,
    Insert,
    Delete,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Span {
    pub kind: Kind,
    pub chars: usize,
    /// Of the operation's text, and so 0 for a retain.
    pub bytes: usize,
}

impl Span {
    /// What follows the end of every operation.
    pub const ENDLESS: Self = Self::retain(usize::MAX);

    pub const fn retain(chars: usize) -> Self {
        Self { kind: Kind::Retain, chars, bytes: 0 }
    }

    /// The bytes of its first `chars` characters, if `text` starts with its text.
    #[inline]
    pub fn bytes_of<'a>(self, chars: usize, text: impl FnOnce() -> &'a str) -> usize {
        // A retain, or ASCII.
        if self.bytes <= self.chars {
            return chars.min(self.bytes);
        }
        split_chars(text(), chars).expect("a span knows its length").0.len()
    }

    #[inline(always)]
    pub fn append_to(self, spans: &mut Vec<Span>) {
        match spans.last_mut() {
            Some(last) if last.kind == self.kind => {
                last.chars = last.chars.saturating_add(self.chars);
                last.bytes += self.bytes;
            }
            _ => spans.push(self),
        }
    }
}

/// A part, or what is left of one, with its length at hand.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub kind: Kind,
    pub chars: usize,
    pub text: &'a str,
}

impl Piece<'_> {
    pub fn retain(chars: usize) -> Self {
        Self { kind: Kind::Retain, chars, text: "" }
    }

    fn span(self) -> Span {
        Span { kind: self.kind, chars: self.chars, bytes: self.text.len() }
    }
}

/// Splits `text` after `chars` characters, if it has that many.
#[inline]
pub(super) fn split_chars(text: &str, chars: usize) -> Option<(&str, &str)> {
    if text.as_bytes().get(..chars)?.is_ascii() {
        return Some(text.split_at(chars));
    }
    // No character is shorter than a byte, so each jump falls short of the place or lands on it.
    let (mut at, mut missing) = (0, chars);
    while missing > 0 {
        let end = (at + missing..=text.len()).find(|&end| text.is_char_boundary(end))?;
        missing -= text[at..end].chars().count();
        at = end;
    }
    Some(text.split_at(at))
}

impl TextOp {
    /// The parts, in order.
    pub fn parts(&self) -> impl Iterator<Item = Part<&str>> {
        self.pieces().map(|piece| match piece.kind {
            Kind::Retain => Part::Retain(piece.chars),
            Kind::Insert => Part::Insert(piece.text),
            Kind::Delete => Part::Delete(piece.text),
        })
    }

    pub(super) fn pieces(&self) -> Pieces<'_> {
        Pieces { spans: self.spans.iter(), text: &self.text }
    }

    pub(super) fn reader(&self) -> Reader<'_> {
        let mut reader = Reader { head: Piece::retain(0), rest: self.pieces(), done: false };
        reader.take_all();
        reader
    }

    /// The operation that undoes this one.
    pub fn inverse(&self) -> Self {
        let mut inverse = self.clone();
        for span in &mut inverse.spans {
            span.kind = match span.kind {
                Kind::Retain => Kind::Retain,
                Kind::Insert => Kind::Delete,
                Kind::Delete => Kind::Insert,
            };
        }
        inverse
    }

    pub(super) fn trim(&mut self) {
        self.spans.pop_if(|last| last.kind == Kind::Retain);
    }
}

pub(super) struct Pieces<'a> {
    spans: std::slice::Iter<'a, Span>,
    text: &'a str,
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    #[inline]
    fn next(&mut self) -> Option<Piece<'a>> {
        let &Span { kind, chars, bytes } = self.spans.next()?;
        let (text, rest) = self.text.split_at(bytes);
        self.text = rest;
        Some(Piece { kind, chars, text })
    }
}

/// Reads an operation in pieces of any length. After its end comes an endless retain.
pub(super) struct Reader<'a> {
    pub head: Piece<'a>,
    pub done: bool,
    rest: Pieces<'a>,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn take_all(&mut self) -> Piece<'a> {
        let next = self.rest.next();
        self.done = next.is_none();
        std::mem::replace(&mut self.head, next.unwrap_or(Piece::retain(usize::MAX)))
    }

    /// Takes up to `chars` characters of the head.
    #[inline(always)]
    pub fn take(&mut self, chars: usize) -> Piece<'a> {
        let head = self.head;
        if chars >= head.chars {
            return self.take_all();
        }
        let (text, rest) = head.text.split_at(head.span().bytes_of(chars, || head.text));
        self.head = Piece { chars: head.chars - chars, text: rest, ..head };
        Piece { chars, text, ..head }
    }
}

/// Makes a canonical operation.
pub(super) struct Builder(TextOp);

impl Builder {
    #[inline]
    pub fn with_capacity(parts: usize, bytes: usize) -> Self {
        Self(TextOp { spans: Vec::with_capacity(parts), text: String::with_capacity(bytes) })
    }

    #[inline(always)]
    pub fn push(&mut self, piece: Piece) {
        if piece.chars == 0 {
            return;
        }
        if piece.kind != Kind::Retain {
            self.0.text.push_str(piece.text);
        }
        piece.span().append_to(&mut self.0.spans);
    }

    #[inline]
    pub fn push_part(&mut self, part: Part<impl AsRef<str>>) {
        let (kind, text) = match &part {
            Part::Retain(chars) => return self.push(Piece::retain(*chars)),
            Part::Insert(text) => (Kind::Insert, text.as_ref()),
            Part::Delete(text) => (Kind::Delete, text.as_ref()),
        };
        let chars = if text.is_ascii() { text.len() } else { text.chars().count() };
        self.push(Piece { kind, chars, text });
    }

    #[inline]
    pub fn finish(mut self) -> TextOp {
        self.0.trim();
        self.0
    }
}

impl<Text: AsRef<str>> FromIterator<Part<Text>> for TextOp {
    fn from_iter<Parts: IntoIterator<Item = Part<Text>>>(parts: Parts) -> Self {
        let parts = parts.into_iter();
        let mut op = Builder::with_capacity(parts.size_hint().0, 2 * parts.size_hint().0);
        parts.for_each(|part| op.push_part(part));
        op.finish()
    }
}

impl Debug for TextOp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = self.parts().map(|part| match part {
            Part::Retain(chars) => format!("retain {chars}"),
            Part::Insert(text) => format!("insert {text:?}"),
            Part::Delete(text) => format!("delete {text:?}"),
        });
        write!(f, "[{}]", parts.collect::<Vec<_>>().join(", "))
    }
}

impl Serialize for TextOp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.parts())
    }
}

impl<'de> Deserialize<'de> for TextOp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<Part<String>>::deserialize(deserializer)?.into_iter().collect())
    }
}
