//! Transformation of text operations: one walk over both, which rewrites each in place.

use std::vec;

use super::op::{Kind, Span, TextOp};
use crate::ot::Side;

impl TextOp {
    /// This operation, rewritten to follow `other`. Of two inserts at one place, that of
    /// [`Side::Left`] comes first.
    pub fn transform(&self, other: &Self, side: Side) -> Self {
        let (mut op, mut other) = (self.clone(), other.clone());
        match side {
            Side::Left => Self::transform_pair(&mut op, &mut other),
            Side::Right => Self::transform_pair(&mut other, &mut op),
        }
        op
    }

    /// Rewrites each to follow the other.
    pub fn transform_pair(left: &mut Self, right: &mut Self) {
        let room = left.spans.len() + right.spans.len() + 1;
        let (mut left, mut right) = (Rewriter::new(left, room), Rewriter::new(right, room));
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
}

/// Reads an operation's old spans while it writes the new ones.
struct Rewriter<'a> {
    op: &'a mut TextOp,
    head: Span,
    rest: vec::IntoIter<Span>,
    done: bool,
    /// Where the head's text starts.
    at: usize,
}

impl<'a> Rewriter<'a> {
    #[inline(always)]
    fn new(op: &'a mut TextOp, room: usize) -> Self {
        let rest = std::mem::replace(&mut op.spans, Vec::with_capacity(room)).into_iter();
        let mut rewriter = Self { op, head: Span::ENDLESS, rest, done: false, at: 0 };
        rewriter.advance();
        rewriter
    }

    #[inline(always)]
    fn advance(&mut self) {
        let next = self.rest.next();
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
