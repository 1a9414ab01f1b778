use operational_transform::OperationSeq;
use opfuzz::Choices;
use opfuzz::ot::text::{Part, Text};
use opfuzz::ot::{OtResult, OtType, Side};

/// operational-transform's operations, which span the whole text. Its `transform` returns a pair,
/// and the receiver wins ties.
pub struct OperationalTransform;

impl OtType for OperationalTransform {
    type Doc = String;
    type Op = OperationSeq;

    fn create(&self) -> String {
        String::new()
    }

    fn generate(&self, doc: &String, choices: &mut Choices) -> (OperationSeq, String) {
        let ((edit, expected), mut op) = (Text.generate(doc, choices), OperationSeq::default());
        edit.parts().for_each(|part| match part {
            Part::Retain(chars) => op.retain(chars as u64),
            Part::Insert(text) => op.insert(text),
            Part::Delete(text) => op.delete(text.chars().count() as u64),
        });
        op.retain((doc.chars().count() - op.base_len()) as u64);
        (op, expected)
    }

    fn apply(&self, doc: &mut String, op: &OperationSeq) -> OtResult {
        *doc = op.apply(doc)?;
        Ok(())
    }

    fn transform(&self, op: &Self::Op, other: &Self::Op, side: Side) -> OtResult<Self::Op> {
        Ok(if side == Side::Left { op.transform(other)?.0 } else { other.transform(op)?.1 })
    }

    fn compose(&self, first: &OperationSeq, second: &OperationSeq) -> OtResult<OperationSeq> {
        Ok(first.compose(second)?)
    }

    fn invert_with_doc(&self, op: &OperationSeq, doc: &String) -> OtResult<OperationSeq> {
        Ok(op.invert(doc))
    }

    fn text(&self, doc: &String) -> Option<String> {
        Some(doc.clone())
    }
}
