//! A list that keeps tombstones, and so has TP2, with prune, transpose and presence.

use opfuzz::Choices;
use opfuzz::ot::{OtError, OtResult, OtType, Side};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Slots {
    Sound,
    /// Prune also shifts an operation that transform left at the other's position.
    PruneShiftsTies,
    /// Transpose always gives a tie to the operation that was first.
    TransposeGuessesTies,
    /// A presence at the place of an insert stays there, on the new item.
    PresenceStaysPut,
}

/// Inserts an item at a slot, or with no item, empties the slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Put {
    at: usize,
    item: Option<usize>,
}

impl Put {
    fn after(self, other: Put, side: Side) -> Put {
        let yields = self.item.is_none() || side == Side::Right;
        let shifts = other.item.is_some() && (self.at > other.at || self.at == other.at && yields);
        Put { at: self.at + usize::from(shifts), ..self }
    }

    fn before(self, other: Put, shift_ties: bool) -> Put {
        let shifted = other.item.is_some() && self.at + usize::from(shift_ties) > other.at;
        Put { at: self.at.saturating_sub(shifted.into()), ..self }
    }
}

impl OtType for Slots {
    type Doc = Vec<Option<usize>>;
    type Op = Vec<Put>;

    fn create(&self) -> Self::Doc {
        Vec::new()
    }

    fn generate(&self, doc: &Self::Doc, choices: &mut Choices) -> (Vec<Put>, Self::Doc) {
        let item = (!choices.one_in(3) || doc.is_empty()).then(|| choices.id());
        let replaced = usize::from(item.is_none());
        let at = choices.position(doc.len() - replaced);
        (vec![Put { at, item }], [&doc[..at], &[item], &doc[at + replaced..]].concat())
    }

    fn apply(&self, doc: &mut Self::Doc, op: &Vec<Put>) -> OtResult {
        for &Put { at, item } in op {
            match item {
                Some(_) => doc.insert(at, item),
                None => doc[at] = None,
            }
        }
        Ok(())
    }

    fn transform(&self, op: &Vec<Put>, other: &Vec<Put>, side: Side) -> OtResult<Vec<Put>> {
        let opposite = if side == Side::Left { Side::Right } else { Side::Left };
        let mut op = op.clone();
        for &(mut other) in other {
            for put in &mut op {
                (*put, other) = (put.after(other, side), other.after(*put, opposite));
            }
        }
        Ok(op)
    }

    fn compose(&self, first: &Vec<Put>, second: &Vec<Put>) -> OtResult<Vec<Put>> {
        Ok([&first[..], second].concat())
    }

    fn tp2(&self) -> bool {
        true
    }

    fn same_op(&self, a: &Vec<Put>, b: &Vec<Put>) -> Option<bool> {
        Some(a == b)
    }

    fn prune(&self, op: &Vec<Put>, other: &Vec<Put>, _: Side) -> OtResult<Vec<Put>> {
        let ([put], [other]) = (&op[..], &other[..]) else { return Err(OtError::Unsupported) };
        Ok(vec![put.before(*other, *self == Self::PruneShiftsTies)])
    }

    fn transpose(&self, first: &mut Vec<Put>, second: &mut Vec<Put>) -> OtResult {
        let ([first], [second]) = (&mut first[..], &mut second[..]) else {
            return Err(OtError::Unsupported);
        };
        let leads = second.at > first.at || *self == Self::TransposeGuessesTies;
        *second = second.before(*first, false);
        *first = first.after(*second, if leads { Side::Left } else { Side::Right });
        Ok(())
    }

    fn presences(&self, doc: &Self::Doc) -> Vec<(Value, String)> {
        let named =
            |(at, item): (usize, &Option<_>)| Some((at.into(), format!("item {}", (*item)?)));
        doc.iter().enumerate().filter_map(named).collect()
    }

    fn transform_presence(&self, presence: &Value, op: &Vec<Put>) -> OtResult<Option<Value>> {
        let at: usize = serde_json::from_value(presence.clone())?;
        let moved = op.iter().try_fold(at, |at, &put| match put.item {
            None => (at != put.at).then_some(at),
            Some(_) if at == put.at && *self == Self::PresenceStaysPut => Some(at),
            Some(_) => Some(at + usize::from(at >= put.at)),
        });
        Ok(moved.map(Value::from))
    }
}
