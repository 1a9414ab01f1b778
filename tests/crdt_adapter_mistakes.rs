//! Mistakes in an adapter are named as such, and a search that tested little says so.

use std::cell::Cell;
use std::collections::BTreeSet;

use opfuzz::crdt::{Convergence, CrdtError, CrdtResult, Replica};
use opfuzz::{Choices, Harness, Summary};

#[derive(Clone, Copy, PartialEq)]
enum Quirk {
    None,
    RefusesOneEditIn(usize),
    RefusesMostEdits,
    RefusesAfterChanging,
    RefusesUpdates,
    RejectsEdits,
    RejectsModelledEdits,
    PanicsOnEdits,
    ObservesNothing,
    CountsReads,
    SavesButCannotLoad,
}

/// A set that only grows.
struct Subject {
    items: BTreeSet<usize>,
    reads: Cell<usize>,
    quirk: Quirk,
}

impl Replica for Subject {
    type View = BTreeSet<usize>;
    type Edit = usize;
    type Update = usize;

    fn generate(&self, _: &Self::View, choices: &mut Choices) -> usize {
        choices.id()
    }

    fn expect(&self, view: &mut Self::View, item: &usize) -> CrdtResult {
        view.insert(*item);
        if self.quirk == Quirk::RejectsModelledEdits { Ok(()) } else { Err(CrdtError::Unsupported) }
    }

    fn edit(&mut self, item: &usize) -> CrdtResult<usize> {
        let refused = Err(CrdtError::Refused("over quota".into()));
        match self.quirk {
            Quirk::RefusesOneEditIn(count) if item % count == count - 1 => return refused,
            Quirk::RefusesMostEdits if item % 50 != 3 => return refused,
            Quirk::RejectsEdits | Quirk::RejectsModelledEdits => {
                return Err(CrdtError::failed("out of range"));
            }
            Quirk::PanicsOnEdits => panic!("out of range"),
            _ => self.items.insert(*item),
        };
        if self.quirk == Quirk::RefusesAfterChanging { refused } else { Ok(*item) }
    }

    fn import(&mut self, item: &usize) -> CrdtResult {
        if self.quirk == Quirk::RefusesUpdates {
            return Err(CrdtError::Refused("busy".into()));
        }
        self.items.insert(*item);
        Ok(())
    }

    fn observe(&self) -> Self::View {
        match self.quirk {
            Quirk::ObservesNothing => BTreeSet::new(),
            Quirk::CountsReads => [self.reads.replace(self.reads.get() + 1)].into(),
            _ => self.items.clone(),
        }
    }

    fn save(&mut self) -> CrdtResult<Vec<u8>> {
        if self.quirk == Quirk::SavesButCannotLoad {
            Ok(Vec::new())
        } else {
            Err(CrdtError::Unsupported)
        }
    }
}

fn search(quirk: Quirk) -> Summary {
    let target = Convergence::new(move |_| Subject { items: [].into(), reads: 0.into(), quirk });
    Harness::new("quirk", target).without_case_files().seed(1).cases(500).check().unwrap()
}

#[track_caller]
fn assert_reports(quirk: Quirk, status: u8, phrases: &[&str]) {
    let summary = search(quirk);
    assert_eq!(summary.status(), status, "{summary}");
    for phrase in phrases {
        assert!(summary.to_string().contains(phrase), "no {phrase:?} in\n{summary}");
    }
}

#[test]
fn the_summary_says_what_to_implement_for_each_skipped_law() {
    let advice = [
        "skipped crdt.local_effect: implement `expect`",
        "skipped crdt.save_load: implement `save` and `load`",
        "skipped crdt.specification: implement `specify`",
        "skipped crdt.intention: implement `text`",
        "skipped crdt.fork: implement `fork`",
        "skipped crdt.undo: implement `undo`",
        "skipped state differences: implement `diff`",
    ];
    assert_reports(Quirk::None, 0, &advice);
}

#[test]
fn an_edit_that_fails_is_the_generators_fault_unless_the_model_accepts_it() {
    assert_reports(Quirk::RejectsEdits, 1, &["violated: crdt.generator", "out of range"]);
    assert_reports(Quirk::RejectsModelledEdits, 1, &["violated: crdt.error", "`edit`"]);
    assert_reports(Quirk::PanicsOnEdits, 1, &["violated: panic", "The generator may be at fault"]);
}

#[test]
fn refused_edits_are_counted() {
    assert_reports(Quirk::RefusesOneEditIn(3), 0, &["an edit is refused"]);
    assert!(!search(Quirk::RefusesOneEditIn(3)).to_string().contains("nearly all"));
}

#[test]
fn a_search_in_which_nearly_all_edits_were_refused_says_so() {
    assert_reports(Quirk::RefusesMostEdits, 0, &["nearly all edits were refused"]);
    assert_reports(Quirk::RefusesOneEditIn(1), 0, &["nearly all edits were refused"]);
}

#[test]
fn a_refusal_must_change_nothing_and_cannot_lose_an_update() {
    assert_reports(Quirk::RefusesAfterChanging, 1, &["violated: crdt.stable_view"]);
    assert_reports(Quirk::RefusesUpdates, 1, &["violated: crdt.error", "neither early"]);
}

#[test]
fn a_view_that_never_changes_is_not_a_pass() {
    assert_reports(Quirk::ObservesNothing, 2, &["no edit changed the view", "inconclusive"]);
}

#[test]
fn a_view_that_changes_by_itself_is_not_blamed_on_convergence() {
    assert_reports(Quirk::CountsReads, 1, &["violated: crdt.stable_view", "not deterministic"]);
}

#[test]
fn a_save_with_no_load_is_an_error() {
    assert_reports(Quirk::SavesButCannotLoad, 1, &["`load` returned an error: not implemented"]);
}
