//! Plain text as an OT type: the worked example, and the reference for speed.
//!
//! ```
//! use opfuzz::ot::Side;
//! use opfuzz::ot::text::{Part, TextOp};
//!
//! let comma = TextOp::from_iter([Part::Retain(2), Part::Insert(",")]);
//! let greeting = TextOp::from_iter([Part::Delete("hi"), Part::Insert("¡hola")]);
//! let text = greeting.apply("hi you")?;
//! assert_eq!(comma.transform(&greeting, Side::Right).apply(&text)?, "¡hola, you");
//! # Ok::<(), opfuzz::ot::text::Mismatch>(())
//! ```

mod algebra;
mod op;
mod transform;

use serde_json::Value;

use super::{OtResult, OtType, Side};
use crate::Choices;
pub use algebra::Mismatch;
use op::{Builder, split_chars};
pub use op::{Part, TextOp};

/// The [`OtType`] of `String` documents and [`TextOp`]s. It has TP1, but not TP2.
///
/// Its generator suits any type of plain text: translate the [`parts`](TextOp::parts) of what it
/// returns.
#[derive(Clone, Copy, Debug, Default)]
pub struct Text;

/// The most places that one generated operation edits.
const MOST_EDITS: usize = 12;

impl OtType for Text {
    type Doc = String;
    type Op = TextOp;

    fn create(&self) -> String {
        String::new()
    }

    fn generate(&self, doc: &String, choices: &mut Choices) -> (TextOp, String) {
        let mut op = Builder::with_capacity(8, 32);
        let mut expected = String::with_capacity(doc.len() + 32);
        let (mut rest, mut left) = (doc.as_str(), doc.chars().count());
        let mut take = |chars: usize, left: &mut usize| {
            let taken;
            (taken, rest) = split_chars(rest, chars).expect("no more are taken than are left");
            *left -= chars;
            taken
        };
        for _ in 0..MOST_EDITS {
            let kept = choices.position(left);
            op.push_part(Part::<&str>::Retain(kept));
            expected += take(kept, &mut left);
            match choices.below(8) {
                kind if kind % 2 == 0 || left == 0 => {
                    let text = choices.text();
                    expected += &text;
                    op.push_part(Part::Insert(text));
                }
                // Long deletes span several of another operation's parts.
                7 => op.push_part(Part::Delete(take(1 + choices.below(left), &mut left))),
                _ => op.push_part(Part::Delete(take(choices.length(left), &mut left))),
            }
            if choices.below(3) == 0 || left == 0 && !choices.one_in(4) {
                break;
            }
        }
        expected += rest;
        (op.finish(), expected)
    }

    fn apply(&self, doc: &mut String, op: &TextOp) -> OtResult {
        *doc = op.apply(doc)?;
        Ok(())
    }

    fn transform(&self, op: &TextOp, other: &TextOp, side: Side) -> OtResult<TextOp> {
        Ok(op.transform(other, side))
    }

    fn transform_pair(&self, left: &mut TextOp, right: &mut TextOp) -> OtResult {
        TextOp::transform_pair(left, right);
        Ok(())
    }

    fn compose(&self, first: &TextOp, second: &TextOp) -> OtResult<TextOp> {
        Ok(first.compose(second)?)
    }

    fn invert(&self, op: &TextOp) -> OtResult<TextOp> {
        Ok(op.inverse())
    }

    fn transform_cursor(&self, cursor: usize, op: &TextOp, own: bool) -> OtResult<usize> {
        Ok(op.transform_cursor(cursor, own))
    }

    fn text(&self, doc: &String) -> Option<String> {
        Some(doc.clone())
    }

    fn serialize(&self, doc: &String) -> OtResult<Value> {
        Ok(doc.as_str().into())
    }

    fn deserialize(&self, json: Value) -> OtResult<String> {
        Ok(serde_json::from_value(json)?)
    }

    fn serialize_op(&self, op: &TextOp) -> OtResult<Value> {
        Ok(serde_json::to_value(op)?)
    }

    fn deserialize_op(&self, json: Value) -> OtResult<TextOp> {
        Ok(serde_json::from_value(json)?)
    }

    fn size(&self, doc: &String) -> usize {
        doc.len()
    }
}
