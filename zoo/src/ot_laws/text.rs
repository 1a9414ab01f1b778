//! Plain text with every function that it can have, each of which can be swapped for a wrong one.

use opfuzz::Choices;
use opfuzz::ot::text::{Part, Text, TextOp};
use opfuzz::ot::{OtError, OtResult, OtType, Side};
use serde_json::Value;

type PairTransform = fn(&mut TextOp, &mut TextOp) -> OtResult;

#[derive(Clone, Copy)]
pub struct Parts {
    pub generate: fn(&str, &mut Choices) -> (TextOp, String),
    pub apply: fn(&str, &TextOp) -> OtResult<String>,
    pub transform: fn(&TextOp, &TextOp, Side) -> OtResult<TextOp>,
    pub transform_pair: Option<PairTransform>,
    pub compose: fn(&TextOp, &TextOp) -> OtResult<TextOp>,
    pub invert: fn(&TextOp) -> TextOp,
    pub invert_with_doc: fn(&TextOp, &str) -> TextOp,
    pub shatter: fn(&TextOp) -> Vec<TextOp>,
    pub normalize: fn(&TextOp) -> TextOp,
    pub diff: fn(&str, &str) -> TextOp,
    pub diff_both: fn(&str, &str) -> (TextOp, TextOp),
    pub serialize: fn(&str) -> Value,
    pub serialize_op: fn(&TextOp) -> OtResult<Value>,
    pub transform_cursor: fn(usize, &TextOp, bool) -> usize,
    pub validate: fn(&TextOp) -> OtResult,
    pub tp2: bool,
}

pub const SOUND: Parts = Parts {
    generate: |doc, choices| Text.generate(&doc.into(), choices),
    apply: |doc, op| Ok(op.apply(doc)?),
    transform: |op, other, side| Ok(op.transform(other, side)),
    transform_pair: None,
    compose: |first, second| Ok(first.compose(second)?),
    invert: TextOp::inverse,
    invert_with_doc: |op, _| op.inverse(),
    shatter: |op| shatter(op, length),
    normalize: inserts_first,
    diff: |from, to| diff(from, to, true),
    diff_both: |from, to| (diff(to, from, true), diff(from, to, true)),
    serialize: |doc| doc.into(),
    serialize_op: |op| Text.serialize_op(op),
    transform_cursor: |cursor, op, own| op.transform_cursor(cursor, own),
    validate: |_| Ok(()),
    tp2: false,
};

pub fn length(text: &str) -> usize {
    text.chars().count()
}

/// One operation for each insert and delete. `width` is how far an insert moves those after it.
pub fn shatter(op: &TextOp, width: fn(&str) -> usize) -> Vec<TextOp> {
    let (mut at, mut pieces) = (0, Vec::new());
    for part in op.parts() {
        if !matches!(part, Part::Retain(_)) {
            pieces.push(TextOp::from_iter([Part::Retain(at), part]));
        }
        at += match part {
            Part::Retain(chars) => chars,
            Part::Insert(text) => width(text),
            Part::Delete(_) => 0,
        };
    }
    pieces
}

/// Puts inserts before the deletes beside them, as Quill does.
pub fn inserts_first(op: &TextOp) -> TextOp {
    let mut parts: Vec<_> = op.parts().collect();
    for run in parts.split_mut(|part| matches!(part, Part::Retain(_))) {
        run.sort_by_key(|part| matches!(part, Part::Delete(_)));
    }
    parts.into_iter().collect()
}

/// Replaces what lies between the common ends, which may overlap unless they are kept `apart`.
pub fn diff(from: &str, to: &str, apart: bool) -> TextOp {
    let [from, to] = [from, to].map(|text| text.chars().collect::<Vec<_>>());
    let head = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let tail = from.iter().rev().zip(to.iter().rev()).take_while(|(a, b)| a == b).count();
    let tail = if apart { tail.min(from.len().min(to.len()) - head) } else { tail };
    let middle = |text: &[char]| text[..text.len() - tail].iter().skip(head).collect::<String>();
    TextOp::from_iter([Part::Retain(head), Part::Delete(middle(&from)), Part::Insert(middle(&to))])
}

impl OtType for Parts {
    type Doc = String;
    type Op = TextOp;

    fn create(&self) -> String {
        String::new()
    }

    fn generate(&self, doc: &String, choices: &mut Choices) -> (TextOp, String) {
        (self.generate)(doc, choices)
    }

    fn apply(&self, doc: &mut String, op: &TextOp) -> OtResult {
        (self.apply)(doc, op).map(|edited| *doc = edited)
    }

    fn transform(&self, op: &TextOp, other: &TextOp, side: Side) -> OtResult<TextOp> {
        (self.transform)(op, other, side)
    }

    fn transform_pair(&self, left: &mut TextOp, right: &mut TextOp) -> OtResult {
        if let Some(own) = self.transform_pair {
            return own(left, right);
        }
        (*left, *right) =
            (self.transform(left, right, Side::Left)?, self.transform(right, left, Side::Right)?);
        Ok(())
    }

    fn compose(&self, first: &TextOp, second: &TextOp) -> OtResult<TextOp> {
        (self.compose)(first, second)
    }

    fn tp2(&self) -> bool {
        self.tp2
    }

    fn invert(&self, op: &TextOp) -> OtResult<TextOp> {
        Ok((self.invert)(op))
    }

    fn invert_with_doc(&self, op: &TextOp, doc: &String) -> OtResult<TextOp> {
        Ok((self.invert_with_doc)(op, doc))
    }

    fn shatter(&self, op: &TextOp) -> OtResult<Vec<TextOp>> {
        Ok((self.shatter)(op))
    }

    fn normalize(&self, op: &TextOp) -> OtResult<TextOp> {
        Ok((self.normalize)(op))
    }

    fn diff(&self, from: &String, to: &String) -> OtResult<TextOp> {
        Ok((self.diff)(from, to))
    }

    fn diff_both(&self, from: &String, to: &String) -> OtResult<(TextOp, TextOp)> {
        Ok((self.diff_both)(from, to))
    }

    fn serialize(&self, doc: &String) -> OtResult<Value> {
        Ok((self.serialize)(doc))
    }

    fn deserialize(&self, json: Value) -> OtResult<String> {
        json.as_str().map(String::from).ok_or(OtError::failed("not a string"))
    }

    fn serialize_op(&self, op: &TextOp) -> OtResult<Value> {
        (self.serialize_op)(op)
    }

    fn deserialize_op(&self, json: Value) -> OtResult<TextOp> {
        Text.deserialize_op(json)
    }

    fn same_op(&self, a: &TextOp, b: &TextOp) -> Option<bool> {
        Some(a == b)
    }

    fn transform_cursor(&self, cursor: usize, op: &TextOp, own: bool) -> OtResult<usize> {
        Ok((self.transform_cursor)(cursor, op, own))
    }

    fn validate(&self, op: &TextOp) -> OtResult {
        (self.validate)(op)
    }

    fn text(&self, doc: &String) -> Option<String> {
        Text.text(doc)
    }

    fn size(&self, doc: &String) -> usize {
        Text.size(doc)
    }
}
