use kyte::{Compose, Op, Transform};
use opfuzz::Choices;
use opfuzz::ot::text::{Part, Text};
use opfuzz::ot::{OtError, OtResult, OtType, Side};

type Delta = kyte::Delta<String, ()>;

/// kyte's deltas. Its `transform` is called on the other operation.
pub struct Kyte;

impl OtType for Kyte {
    type Doc = String;
    type Op = Delta;

    fn create(&self) -> String {
        String::new()
    }

    fn generate(&self, doc: &String, choices: &mut Choices) -> (Delta, String) {
        let (op, expected) = Text.generate(doc, choices);
        let delta = op.parts().fold(Delta::new(), |delta, part| match part {
            Part::Retain(chars) => delta.retain(chars, None),
            Part::Insert(text) => delta.insert(text.into(), None),
            Part::Delete(text) => delta.delete(text.chars().count()),
        });
        (delta, expected)
    }

    fn apply(&self, doc: &mut String, op: &Delta) -> OtResult {
        let edited = Delta::new().insert(std::mem::take(doc), None).compose(op.clone());
        for part in edited {
            let Op::Insert(part) = part else { return Err(OtError::failed("past the end")) };
            *doc += &part.insert;
        }
        Ok(())
    }

    fn transform(&self, op: &Delta, other: &Delta, side: Side) -> OtResult<Delta> {
        Ok(other.clone().transform(op.clone(), side == Side::Right))
    }

    fn compose(&self, first: &Delta, second: &Delta) -> OtResult<Delta> {
        Ok(first.clone().compose(second.clone()))
    }

    fn transform_cursor(&self, cursor: usize, op: &Delta, own: bool) -> OtResult<usize> {
        Ok(op.transform(cursor, !own))
    }

    fn text(&self, doc: &String) -> Option<String> {
        Some(doc.clone())
    }
}
