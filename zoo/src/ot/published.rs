//! Transformation functions from the literature that turned out to be wrong, on single characters.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use opfuzz::Choices;
use opfuzz::ot::{OtError, OtResult, OtType, Side};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Published {
    /// 1989: an insert at a deleted position shifts too, and equal characters cancel.
    EllisGibbs,
    /// 1998: a tie always shifts.
    Sun,
    /// 1996: a tie goes by site.
    Ressel,
    /// 2003: a tie goes by original position, then by character.
    Imine,
    /// 1997: an insert remembers the deletes on each side of it.
    Suleiman,
}

#[derive(Clone, Debug)]
pub enum Edit {
    /// Signed, since Ellis and Gibbs can shift a position below 0.
    Insert(isize, Inserted),
    /// A position and an identity.
    Delete(isize, usize),
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Inserted {
    letter: char,
    original_position: usize,
    deletes_before: Vec<usize>,
    deletes_after: Vec<usize>,
}

impl Published {
    /// Where `a` goes relative to `b`, at the same position. `Equal` cancels it.
    fn tie(self, a: &Inserted, b: &Inserted, side: Side) -> Ordering {
        let by_site = if side == Side::Left { Less } else { Greater };
        let share = |x: &[usize], y: &[usize]| x.iter().any(|delete| y.contains(delete));
        match self {
            Self::EllisGibbs if a.letter == b.letter => Equal,
            Self::EllisGibbs | Self::Ressel => by_site,
            Self::Sun => Greater,
            Self::Imine => (a.original_position, a.letter).cmp(&(b.original_position, b.letter)),
            Self::Suleiman if share(&a.deletes_before, &b.deletes_after) => Greater,
            Self::Suleiman if share(&a.deletes_after, &b.deletes_before) => Less,
            Self::Suleiman => b.letter.cmp(&a.letter),
        }
    }
}

impl OtType for Published {
    type Doc = String;
    type Op = Edit;

    fn create(&self) -> String {
        String::new()
    }

    fn generate(&self, doc: &String, choices: &mut Choices) -> (Edit, String) {
        let deletes = choices.one_in(2) && !doc.is_empty();
        let at = choices.position(doc.len() - usize::from(deletes));
        let (head, tail) = doc.split_at(at);
        if deletes {
            return (Edit::Delete(at as isize, choices.id()), [head, &tail[1..]].concat());
        }
        let letter = choices.letter();
        let inserted = Inserted {
            letter,
            original_position: at,
            deletes_before: vec![],
            deletes_after: vec![],
        };
        (Edit::Insert(at as isize, inserted), format!("{head}{letter}{tail}"))
    }

    fn apply(&self, doc: &mut String, edit: &Edit) -> OtResult {
        let len = doc.len() as isize;
        match *edit {
            Edit::Insert(at, ref inserted) if (0..=len).contains(&at) => {
                doc.insert(at as usize, inserted.letter)
            }
            Edit::Delete(at, _) if (0..len).contains(&at) => _ = doc.remove(at as usize),
            Edit::Nothing => {}
            _ => return Err(OtError::failed("the position is outside the document")),
        }
        Ok(())
    }

    fn transform(&self, edit: &Edit, other: &Edit, side: Side) -> OtResult<Edit> {
        let mut edit = edit.clone();
        match (&mut edit, other) {
            (Edit::Insert(a, own), Edit::Insert(b, theirs)) => {
                match (*a).cmp(b).then_with(|| self.tie(own, theirs, side)) {
                    Less => {}
                    Equal => edit = Edit::Nothing,
                    Greater => *a += 1,
                }
            }
            (Edit::Insert(a, own), &Edit::Delete(b, id)) => {
                if *a > b || *a == b && *self == Self::EllisGibbs {
                    *a -= 1;
                    own.deletes_before.push(id);
                } else {
                    own.deletes_after.push(id);
                }
            }
            (Edit::Delete(a, _), Edit::Insert(b, _)) => *a += isize::from(*a >= *b),
            (Edit::Delete(a, _), Edit::Delete(b, _)) if a == b => edit = Edit::Nothing,
            (Edit::Delete(a, _), Edit::Delete(b, _)) => *a -= isize::from(*a > *b),
            _ => {}
        }
        Ok(edit)
    }

    fn show_op(&self, edit: &Edit) -> String {
        match edit {
            Edit::Insert(at, inserted) => format!("insert {at} {:?}", inserted.letter),
            Edit::Delete(at, _) => format!("delete {at}"),
            Edit::Nothing => "nothing".into(),
        }
    }
}
