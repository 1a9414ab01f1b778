//! Transformation of text operations: one walk over both, which rewrites each in place.

use std::{mem, slice};

use super::op::{Kind, Span, TextOp};
use crate::ot::Side;

impl TextOp {
    /// This operation, rewritten to follow `other`. Of two inserts at one place, that of
    /// [`Side::Left`] comes first.
    pub fn transform(&self, other: &Self, side: Side) -> Self {
        let room = self.spans.len() + other.spans.len() + 1;
        let blank = |op: &Self| Self { spans: Vec::with_capacity(room), text: op.text.clone() };
        let (mut op, mut unwanted) = (blank(self), blank(other));
        let own = Rewriter::new(&mut op, &self.spans);
        let other = Rewriter::new(&mut unwanted, &other.spans);
        match side {
            Side::Left => rewrite(own, other),
            Side::Right => rewrite(other, own),
        }
        op
    }

    /// Rewrites each to follow the other.
    pub fn transform_pair(left: &mut Self, right: &mut Self) {
        let room = left.spans.len() + right.spans.len() + 1;
        let old_left = mem::replace(&mut left.spans, Vec::with_capacity(room));
        let old_right = mem::replace(&mut right.spans, Vec::with_capacity(room));
        rewrite(Rewriter::new(left, &old_left), Rewriter::new(right, &old_right));
    }
}

#[inline(always)]
fn rewrite<'a>(mut left: Rewriter<'a>, mut right: Rewriter<'a>) {
    while !(left.done && right.done) {
        match (left.head.kind, right.head.kind) {
            (Kind::Insert, _) => left.insert_into(&mut right),
            (_, Kind::Insert) => right.insert_into(&mut left),
            (left_kind, right_kind) => {
                let chars = left.head.chars.min(right.head.chars);
                left.pass(chars, right_kind);
                right.pass(chars, left_kind);
            }
        }
    }
    left.op.trim();
    right.op.trim();
}

/// Reads an operation's old spans while it writes the new ones.
struct Rewriter<'a> {
    op: &'a mut TextOp,
    head: Span,
    rest: slice::Iter<'a, Span>,
    done: bool,
    /// Where the head's text starts.
    at: usize,
}

impl<'a> Rewriter<'a> {
    /// `op` has the text of the `old` spans, and no spans yet.
    #[inline(always)]
    fn new(op: &'a mut TextOp, old: &'a [Span]) -> Self {
        let mut rewriter = Self { op, head: Span::ENDLESS, rest: old.iter(), done: false, at: 0 };
        rewriter.advance();
        rewriter
    }

    #[inline(always)]
    fn advance(&mut self) {
        let next = self.rest.next().copied();
        (self.done, self.head) = (next.is_none(), next.unwrap_or(Span::ENDLESS));
    }

    /// Keeps the insert at the head, and has `other` retain it.
    #[inline(always)]
    fn insert_into(&mut self, other: &mut Self) {
        Span::retain(self.head.chars).append_to(&mut other.op.spans);
        self.head.append_to(&mut self.op.spans);
        self.at += self.head.bytes;
        self.advance();
    }

    /// Passes `chars` characters of the document, which the other operation retains or deletes.
    #[inline(always)]
    fn pass(&mut self, chars: usize, other: Kind) {
        let bytes = self.head.bytes_of(chars, || &self.op.text[self.at..]);
        if other == Kind::Retain {
            Span { chars, bytes, ..self.head }.append_to(&mut self.op.spans);
            self.at += bytes;
        } else if bytes > 0 {
            self.op.text.drain(self.at..self.at + bytes);
        }
        self.head =
            Span { chars: self.head.chars - chars, bytes: self.head.bytes - bytes, ..self.head };
        if self.head.chars == 0 {
            self.advance();
        }
    }
}
