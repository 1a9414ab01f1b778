//! The OT type under test. It starts as single-character edits of a text.
//!
//! Each optional function of `OtType`, such as `compose` or `invert`, turns on more laws; a run's
//! summary lists them. A type that claims TP2 can also go to `opfuzz::ot::Convergence`.

use opfuzz::Choices;
use opfuzz::ot::{OtResult, OtType, Side};

#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Insert(usize, char),
    Delete(usize),
    Nothing,
}

pub struct Subject;

impl OtType for Subject {
    // CHANGE: your document and your operation.
    type Doc = String;
    type Op = Edit;

    fn create(&self) -> String {
        String::new()
    }

    // CHANGE: a valid operation and, worked out without `apply`, the document that it gives.
    // Take every decision from `choices`.
    fn generate(&self, doc: &String, choices: &mut Choices) -> (Edit, String) {
        let deletes = choices.one_in(3) && !doc.is_empty();
        let at = choices.position(doc.len() - usize::from(deletes));
        let (before, after) = doc.split_at(at);
        if deletes {
            return (Edit::Delete(at), [before, &after[1..]].concat());
        }
        let letter = choices.letter();
        (Edit::Insert(at, letter), format!("{before}{letter}{after}"))
    }

    // CHANGE: call your code. `?` works on any error.
    fn apply(&self, doc: &mut String, edit: &Edit) -> OtResult {
        if let Edit::Insert(at, letter) = *edit {
            doc.insert(at, letter);
        } else if let Edit::Delete(at) = *edit {
            doc.remove(at);
        }
        Ok(())
    }

    // CHANGE: call your code. On `Side::Left`, `edit` wins a tie.
    fn transform(&self, edit: &Edit, other: &Edit, side: Side) -> OtResult<Edit> {
        let mut edit = *edit;
        match (&mut edit, *other) {
            (Edit::Insert(at, _), Edit::Insert(other, _)) => {
                *at += usize::from((*at, side == Side::Right) > (other, false));
            }
            (Edit::Delete(at), Edit::Insert(other, _)) if *at >= other => *at += 1,
            (Edit::Delete(at), Edit::Delete(other)) if *at == other => edit = Edit::Nothing,
            (Edit::Insert(at, _) | Edit::Delete(at), Edit::Delete(other)) if *at > other => {
                *at -= 1
            }
            _ => {}
        }
        Ok(edit)
    }
}
