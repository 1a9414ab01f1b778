//! A record of numbers, whose operations carry undo data only once they are made invertible.

use std::collections::BTreeMap;

use opfuzz::Choices;
use opfuzz::ot::{OtError, OtResult, OtType, Side};

/// All of them drop undo data in transform, as they may.
#[derive(Clone, Copy, PartialEq)]
pub enum Fields {
    Sound,
    /// Sound too: it refuses concurrent writes of one field.
    RefusesOverlaps,
    /// Sound, and useless.
    RefusesAll,
    /// Making an operation invertible leaves out writes of zero.
    InvertibleSkipsZero,
}

#[derive(Clone, Copy, Debug)]
pub struct Write {
    new: usize,
    old: Option<usize>,
}

type Writes = BTreeMap<usize, Write>;

impl OtType for Fields {
    type Doc = [usize; 4];
    type Op = Writes;

    fn create(&self) -> Self::Doc {
        [0; 4]
    }

    fn generate(&self, doc: &Self::Doc, choices: &mut Choices) -> (Writes, Self::Doc) {
        let (field, new) = (choices.below(doc.len()), choices.below(5));
        let expected = std::array::from_fn(|index| if index == field { new } else { doc[index] });
        ([(field, Write { new, old: None })].into(), expected)
    }

    fn apply(&self, doc: &mut Self::Doc, op: &Writes) -> OtResult {
        op.iter().for_each(|(&field, write)| doc[field] = write.new);
        Ok(())
    }

    fn transform(&self, op: &Writes, other: &Writes, side: Side) -> OtResult<Writes> {
        let overlap = op.keys().any(|field| other.contains_key(field));
        if *self == Self::RefusesAll || *self == Self::RefusesOverlaps && overlap {
            return Err(OtError::Conflict("both write".into()));
        }
        let kept = op.iter().filter(|(field, _)| side == Side::Left || !other.contains_key(field));
        Ok(kept.map(|(&field, &write)| (field, Write { old: None, ..write })).collect())
    }

    fn compose(&self, first: &Writes, second: &Writes) -> OtResult<Writes> {
        let mut both = first.clone();
        for (&field, &write) in second {
            both.entry(field).or_insert(write).new = write.new;
        }
        Ok(both)
    }

    fn make_invertible(&self, op: &Writes, doc: &Self::Doc) -> OtResult<Writes> {
        let kept = op.iter().filter(|(_, w)| w.new != 0 || *self != Self::InvertibleSkipsZero);
        Ok(kept.map(|(&field, &write)| (field, Write { old: Some(doc[field]), ..write })).collect())
    }

    fn invert(&self, op: &Writes) -> OtResult<Writes> {
        let undo = |(&field, write): (&usize, &Write)| {
            let new = write.old.ok_or(OtError::failed("the old value is missing"))?;
            Ok((field, Write { new, old: Some(write.new) }))
        };
        op.iter().map(undo).collect()
    }
}
