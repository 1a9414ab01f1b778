//! A small OT type of one's own, wrong in the classic way, and the report that says so.
//!
//! These are the rules of Ressel, Nitsche-Ruhland and Gunzenhäuser (1996). They are right for two
//! sites. With three, a delete can make two inserts look like a tie when they are not.
//!
//!     cargo run --example ressel            search; exits 1 with the report
//!     cargo run --example ressel -- FILE    replay a case file

use std::process::ExitCode;

use opfuzz::ot::{Convergence, OtResult, OtType, Side};
use opfuzz::{Choices, Harness};

#[derive(Clone, Copy, Debug)]
enum Edit {
    Insert(usize, char),
    Delete(usize),
    Nothing,
}

struct Ressel;

impl OtType for Ressel {
    type Doc = String;
    type Op = Edit;

    fn create(&self) -> String {
        String::new()
    }

    fn generate(&self, doc: &String, choices: &mut Choices) -> (Edit, String) {
        if !doc.is_empty() && choices.one_in(2) {
            let at = choices.below(doc.len());
            (Edit::Delete(at), format!("{}{}", &doc[..at], &doc[at + 1..]))
        } else {
            let (at, letter) = (choices.position(doc.len()), choices.letter());
            (Edit::Insert(at, letter), format!("{}{letter}{}", &doc[..at], &doc[at..]))
        }
    }

    fn apply(&self, doc: &mut String, edit: &Edit) -> OtResult {
        match *edit {
            Edit::Insert(at, letter) => doc.insert(at, letter),
            Edit::Delete(at) => _ = doc.remove(at),
            Edit::Nothing => {}
        }
        Ok(())
    }

    fn transform(&self, edit: &Edit, other: &Edit, side: Side) -> OtResult<Edit> {
        use Edit::{Delete, Insert, Nothing};
        Ok(match (*edit, *other) {
            (Insert(a, letter), Insert(b, _)) if a > b || a == b && side == Side::Right => {
                Insert(a + 1, letter)
            }
            (Insert(a, letter), Delete(b)) if a > b => Insert(a - 1, letter),
            (Delete(a), Insert(b, _)) if a >= b => Delete(a + 1),
            (Delete(a), Delete(b)) if a > b => Delete(a - 1),
            (Delete(a), Delete(b)) if a == b => Nothing,
            (unchanged, _) => unchanged,
        })
    }
}

fn main() -> ExitCode {
    let harness = Harness::new("ressel", Convergence::new(Ressel))
        .replay_command("cargo run --example ressel --");
    opfuzz::conclude(match std::env::args_os().nth(1) {
        Some(file) => harness.replay(file),
        None => harness.cases(1_000_000).check(),
    })
}
