//! `ot_laws` and `ot_server` raise no false alarm, and say what they did and did not check.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use opfuzz::ot::effects::Effects;
use opfuzz::ot::laws::{self, Laws};
use opfuzz::ot::server::Server;
use opfuzz::ot::text::{Part, Text, TextOp};
use opfuzz::ot::{OtResult, OtType, Side};
use opfuzz::{Choices, Harness, Summary, Target};
use opfuzz_zoo::ot_laws::text::{Parts, SOUND, inserts_first};
use opfuzz_zoo::ot_laws::text_faults::{DROPS_BOTH_EDITS, TIE_IGNORES_SIDE};
use opfuzz_zoo::ot_laws::{Counter, Fields, Slots, specimens};
use serde_json::Value;

fn harness(target: impl Target + 'static, cases: u64) -> Harness {
    Harness::new("subject", target).without_case_files().seed(1).cases(cases)
}

fn search(target: impl Target + 'static, cases: u64) -> Summary {
    harness(target, cases).check().unwrap()
}

/// Both targets' summaries, which must be clean.
fn passes(ot: impl OtType + Copy + 'static, cases: u64) -> [Summary; 2] {
    let summaries = [search(Laws::new(ot), cases), search(Server::new(ot), cases)];
    summaries.iter().for_each(Summary::assert_passed);
    summaries
}

fn count(summary: &Summary, name: &str) -> u64 {
    summary.situations.iter().find(|reached| reached.name == name).map_or(0, |s| s.count)
}

#[test]
fn text_passes_and_reaches_every_situation() {
    for summary in passes(Text, 400) {
        assert_eq!(summary.missed(), [""; 0]);
        assert!(count(&summary, "documents of over 4 KiB") > 0);
    }
}

#[test]
fn sound_types_pass_every_law_between_them() {
    // As in Quill, composing moves an insert across the delete beside it.
    let reordering = Parts { compose: |a, b| Ok(inserts_first(&a.compose(b)?)), ..SOUND };
    let summaries = [
        passes(reordering, 150),
        passes(Slots::Sound, 500),
        passes(Fields::Sound, 500),
        passes(Counter::Sound, 200),
    ];
    let unchecked = laws::all().map(|law| law.name);
    let unchecked: Vec<_> =
        unchecked.filter(|law| summaries.iter().all(|[laws, _]| count(laws, law) == 0)).collect();
    // The first three have no count of their own, and the last is opt-in.
    assert_eq!(unchecked, ["ot.generator", "ot.error", "ot.well_formed", "ot.undo_data"]);
    search(Laws::new(Text).with("ot.undo_data").unwrap(), 50).assert_passed();
}

#[test]
fn each_law_has_a_specimen_that_only_it_may_catch() {
    let specimens = specimens();
    let alone = |name| specimens.iter().any(|specimen| specimen.expected.laws == [name]);
    assert_eq!(laws::all().map(|law| law.name).find(|&name| !alone(name)), None);
}

#[test]
fn a_generator_with_text_of_its_own_raises_no_alarm() {
    let retyping = Parts {
        generate: |doc, choices| {
            let at = choices.position(doc.len());
            let (head, tail) = doc.split_at(at);
            let letter = *choices.one_of(&["x", "y", "z"]);
            let op = [
                Part::Delete(&head[..at.min(1)]),
                Part::Retain(at.saturating_sub(1)),
                Part::Insert(letter),
            ];
            (op.into_iter().collect(), [&head[at.min(1)..], letter, tail].concat())
        },
        ..SOUND
    };
    let [laws, _] = passes(retyping, 200);
    assert!(count(&laws, "ot.cursor") > 0 && count(&laws, "ot.intention") > 0);
}

#[test]
fn effects_documents_pass_with_their_moves() {
    let laws = search(Laws::new(Effects), 200);
    assert!(laws.status() == 0 && count(&laws, "ot.transpose") > 0, "{laws}");
    search(Server::new(Effects), 200).assert_passed();
}

#[test]
fn the_summary_says_what_to_implement_for_each_skipped_law() {
    let [laws, server] = passes(Fields::Sound, 100);
    for note in [
        "skipped ot.shatter: implement shatter",
        "skipped ot.cursor: implement text and transform_cursor",
        "skipped ot.undo_data: turn it on by name",
    ] {
        assert!(laws.notes.iter().any(|line| line == note), "{laws}");
    }
    assert!(laws.notes.iter().all(|note| !note.contains("ot.invert,")), "{laws}");
    assert_eq!(laws.missed(), [""; 0]);
    assert_eq!(server.notes, ["skipped ot.intention: implement text"]);
}

#[test]
fn laws_are_turned_off_by_name() {
    let excused = search(Laws::new(DROPS_BOTH_EDITS).without("ot.intention").unwrap(), 30);
    excused.assert_passed();
    assert!(excused.notes.contains(&"turned off: ot.intention".into()), "{excused}");
    search(Laws::new(TIE_IGNORES_SIDE).without("ot.convergence").unwrap(), 30).assert_passed();
    search(Server::new(DROPS_BOTH_EDITS).without("ot.intention").unwrap(), 30).assert_passed();

    let error = Laws::new(Text).without("ot.inverse").unwrap_err().to_string();
    assert!(error.starts_with("no law is called \"ot.inverse\"") && error.contains("ot.invert,"));
}

#[test]
fn no_law_composes_once_compose_is_turned_off() {
    let unfinished = Parts {
        generate: |doc, _| (TextOp::default(), doc.into()),
        compose: |_, _| panic!("not yet"),
        tp2: true,
        ..SOUND
    };
    let summary = search(Laws::new(unfinished).without("ot.compose").unwrap(), 500);
    assert!(summary.status() == 0 && count(&summary, "ot.tp2") > 0, "{summary}");
}

#[test]
fn legal_conflicts_are_counted_and_a_run_of_little_else_says_so() {
    let warned = |summary: &Summary| summary.notes.iter().any(|n| n.starts_with("nearly all"));
    for summary in passes(Fields::RefusesOverlaps, 300) {
        assert!(count(&summary, "of those, refused as a legal conflict") > 0);
        assert!(!warned(&summary), "{summary}");
    }
    assert!(passes(Fields::RefusesAll, 300).iter().all(warned));
}

#[test]
fn a_generator_that_panics_is_the_culprit() {
    let careless = Parts { generate: |doc, choices| (SOUND.generate)(&doc[1..], choices), ..SOUND };
    for summary in [search(Laws::new(careless), 10), search(Server::new(careless), 10)] {
        let violation = &summary.violations[0].violation;
        assert_eq!(violation.law, "ot.generator");
        assert!(violation.detail.contains("the generator panicked"), "{summary}");
    }
}

#[test]
fn a_panic_in_the_type_names_the_call() {
    let panicky = Parts { transform: |_, _, _| panic!("not yet"), ..SOUND };
    let summary = search(Laws::new(panicky), 100);
    let detail = &summary.violations[0].violation.detail;
    assert!(detail.contains("not yet\n\nin transform_pair, given\n  left "), "{summary}");
}

#[test]
fn an_export_can_be_checked_by_another_program() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("calls.jsonl");
    harness(Laws::new(Text), 12).export(&file).check().unwrap().assert_passed();
    let mut checked = BTreeSet::new();
    for line in std::fs::read_to_string(file).unwrap().lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        let op = |key: &str| serde_json::from_value::<TextOp>(line[key].clone()).unwrap();
        let side = if line["side"] == "left" { Side::Left } else { Side::Right };
        match line["call"].as_str().unwrap() {
            "apply" => {
                assert_eq!(op("op").apply(line["doc"].as_str().unwrap()).unwrap(), line["result"])
            }
            "transform" => assert_eq!(op("op").transform(&op("other"), side), op("result")),
            "compose" => assert_eq!(op("first").compose(&op("second")).unwrap(), op("result")),
            "invert" => assert_eq!(op("op").inverse(), op("result")),
            _ => continue,
        }
        checked.insert(line["call"].to_string());
    }
    assert_eq!(checked.len(), 4);
}

#[test]
fn every_small_case_is_searched() {
    let summary = harness(Laws::new(Slots::Sound), u64::MAX).exhaust().unwrap();
    assert!(summary.status() == 0 && count(&summary, "ot.tp2") > 0, "{summary}");
    let faulty = harness(Server::new(TIE_IGNORES_SIDE), u64::MAX).exhaust().unwrap();
    assert_eq!(faulty.violations[0].steps.len(), 2);
}

/// Each edit doubles the document, which is only its length. It notes the largest.
struct Doubling(Rc<Cell<usize>>);

impl OtType for Doubling {
    type Doc = usize;
    type Op = usize;

    fn create(&self) -> usize {
        1
    }

    fn generate(&self, &doc: &usize, _: &mut Choices) -> (usize, usize) {
        self.0.set(self.0.get().max(doc));
        (doc, 2 * doc)
    }

    fn apply(&self, doc: &mut usize, op: &usize) -> OtResult {
        *doc += op;
        Ok(())
    }

    fn transform(&self, op: &usize, _: &usize, _: Side) -> OtResult<usize> {
        Ok(*op)
    }

    fn size(&self, doc: &usize) -> usize {
        *doc
    }
}

#[test]
fn documents_grow_large_but_not_without_limit() {
    let [laws, server] = [(); 2].map(|()| Rc::new(Cell::new(0)));
    search(Laws::new(Doubling(laws.clone())), 2000).assert_passed();
    search(Server::new(Doubling(server.clone())), 2000).assert_passed();
    for largest in [laws.get(), server.get()] {
        assert!((64 << 10..=2 << 20).contains(&largest), "{largest}");
    }
}
