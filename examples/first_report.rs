//! A list with one wrong line, and the adapter that finds it.

#[derive(Clone, Copy, Debug)]
pub(crate) enum Edit {
    Insert(usize, char),
    Remove(usize),
    Nothing,
}

fn transform(edit: Edit, other: Edit, wins_ties: bool) -> Edit {
    use Edit::*;
    match (edit, other) {
        (Insert(at, c), Insert(o, _)) if at > o || at == o && !wins_ties => Insert(at + 1, c),
        (Insert(at, c), Remove(o)) if at > o => Insert(at - 1, c),
        (Remove(at), Insert(o, _)) if at > o => Remove(at + 1),
        (Remove(at), Remove(o)) if at > o => Remove(at - 1),
        (Remove(at), Remove(o)) if at == o => Nothing,
        _ => edit,
    }
}

use opfuzz::ot::laws::Laws;
use opfuzz::ot::{OtError, OtResult, OtType, Side};
use opfuzz::{Choices, Harness};

pub(crate) struct List;

impl OtType for List {
    type Doc = Vec<char>;
    type Op = Edit;

    fn create(&self) -> Vec<char> {
        Vec::new()
    }

    fn generate(&self, doc: &Vec<char>, choices: &mut Choices) -> (Edit, Vec<char>) {
        if choices.one_in(3) && !doc.is_empty() {
            let at = choices.below(doc.len());
            (Edit::Remove(at), [&doc[..at], &doc[at + 1..]].concat())
        } else {
            let (at, letter) = (choices.position(doc.len()), choices.letter());
            (Edit::Insert(at, letter), [&doc[..at], &[letter], &doc[at..]].concat())
        }
    }

    fn apply(&self, doc: &mut Vec<char>, edit: &Edit) -> OtResult {
        match *edit {
            Edit::Insert(at, letter) if at <= doc.len() => doc.insert(at, letter),
            Edit::Remove(at) if at < doc.len() => _ = doc.remove(at),
            Edit::Nothing => {}
            _ => return Err(OtError::failed("no such position")),
        }
        Ok(())
    }

    fn transform(&self, edit: &Edit, other: &Edit, side: Side) -> OtResult<Edit> {
        Ok(transform(*edit, *other, side == Side::Left))
    }
}

fn main() {
    Harness::new("list", Laws::new(List)).test();
}
