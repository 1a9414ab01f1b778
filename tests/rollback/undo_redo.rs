//! Histories that misreport what they did.

use opfuzz::Choices;
use opfuzz::rollback::{Recorded, UndoRedo, Undoable};

use crate::search;

/// A counter that saves itself before each step, and reports the second as it is told to.
struct Counter {
    value: u32,
    saves: Vec<u32>,
    second: Recorded,
}

impl Undoable for Counter {
    type State = u32;
    type Action = ();

    fn state(&self) -> u32 {
        self.value
    }

    fn generate(&self, _: &mut Choices) {}

    fn apply(&mut self, (): &()) -> Recorded {
        self.saves.push(self.value);
        self.value += 1;
        if self.value == 2 { self.second } else { Recorded::Entry }
    }

    fn undo(&mut self) {
        self.value = self.saves.pop().unwrap();
    }
}

#[test]
fn each_claim_of_a_history_is_checked() {
    let check = |second| {
        search(UndoRedo::new(move |_| Counter { value: 0, saves: Vec::new(), second }), 100)
    };
    check(Recorded::Entry).assert_passed();
    for (second, words) in [
        (Recorded::Merged, "undid () + ()"),
        (Recorded::Annulled, "has annulled"),
        (Recorded::Nothing, "cannot be undone"),
    ] {
        let violation = check(second).violations.remove(0).violation;
        assert!(
            violation.law == "rollback.undo" && violation.detail.contains(words),
            "{violation:?}"
        );
    }
}
