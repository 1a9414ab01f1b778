//! What text operations do to documents and cursors, and how they compose.

use super::op::{Builder, Kind, Piece, TextOp, split_chars};

/// An operation was not made for the text, or the operation, that it met.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Mismatch {
    /// A retain passes the end of the text.
    #[error("retain {0} passes the end of the text")]
    PastTheEnd(usize),
    /// A delete names text that is not there.
    #[error("the text to delete, {0:?}, is not there")]
    OtherText(String),
}

impl TextOp {
    /// The edited text.
    pub fn apply(&self, text: &str) -> Result<String, Mismatch> {
        let (mut edited, mut rest) = (String::with_capacity(text.len() + self.text.len()), text);
        let ascii = text.is_ascii();
        for Piece { kind, chars, text } in self.pieces() {
            match kind {
                Kind::Retain => {
                    let split =
                        if ascii { rest.split_at_checked(chars) } else { split_chars(rest, chars) };
                    let Some((kept, after)) = split else {
                        return Err(Mismatch::PastTheEnd(chars));
                    };
                    edited.push_str(kept);
                    rest = after;
                }
                Kind::Insert => edited.push_str(text),
                Kind::Delete => {
                    rest =
                        rest.strip_prefix(text).ok_or_else(|| Mismatch::OtherText(text.into()))?
                }
            }
        }
        edited.push_str(rest);
        Ok(edited)
    }

    /// One operation with the effect of this one and then `next`.
    pub fn compose(&self, next: &Self) -> Result<Self, Mismatch> {
        let mut result = Builder::with_capacity(
            self.spans.len() + next.spans.len(),
            self.text.len() + next.text.len(),
        );
        let (mut first, mut second) = (self.reader(), next.reader());
        while !(first.done && second.done) {
            match (first.head.kind, second.head.kind) {
                (Kind::Delete, _) => result.push(first.take_all()),
                (_, Kind::Insert) => result.push(second.take_all()),
                kinds => {
                    let earlier = first.take(second.head.chars);
                    let later = second.take(earlier.chars);
                    match kinds {
                        (_, Kind::Retain) => result.push(earlier),
                        (Kind::Retain, _) => result.push(later),
                        _ if earlier.text == later.text => {}
                        _ => return Err(Mismatch::OtherText(later.text.into())),
                    }
                }
            }
        }
        Ok(result.finish())
    }

    /// Where `cursor` is after this operation. Text inserted at the cursor goes after it, unless
    /// the cursor is the author's `own`.
    pub fn transform_cursor(&self, cursor: usize, own: bool) -> usize {
        let (mut ahead, mut moved) = (cursor, 0_usize);
        for Piece { kind, chars, .. } in self.pieces() {
            match kind {
                Kind::Insert if ahead > 0 || own => moved = moved.saturating_add(chars),
                Kind::Insert => break,
                _ if chars > ahead && kind == Kind::Delete => return moved,
                _ if chars > ahead => break,
                Kind::Retain => (ahead, moved) = (ahead - chars, moved.saturating_add(chars)),
                Kind::Delete => ahead -= chars,
            }
        }
        moved.saturating_add(ahead)
    }
}
