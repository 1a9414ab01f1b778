//! Which engine finds which fault, and that none blames a sound model.

use opfuzz::rollback::{Mode, UndoRedo, situations};
use opfuzz::{Failure, Harness, Summary};
use opfuzz_zoo::rollback::editor::{Editor, Fault};
use opfuzz_zoo::rollback::{Engines, Needs, Pair, deep_pairs, pairs, sound_models};

const MODES: [Mode; 3] = [Mode::Sequential, Mode::UndoAll, Mode::RollbackCheck];

fn search(harness: Harness, cases: u64) -> Summary {
    harness.without_case_files().seed(1).cases(cases).check().unwrap()
}

fn named(name: &str) -> Pair {
    let name = format!("rollback-{name}");
    pairs().into_iter().find(|pair| pair.faulty.time_warp.name() == name).unwrap()
}

fn detail(name: &str, mode: Mode) -> String {
    match (named(name).faulty.simulate)(mode) {
        Err(Failure::Violation(violation)) => violation.detail,
        other => panic!("{name}: {other:?}"),
    }
}

#[test]
fn no_engine_blames_a_sound_model() {
    let repaired = pairs().into_iter().chain(deep_pairs()).map(|pair| pair.repaired);
    for Engines { reversibility, time_warp, simulate, .. } in repaired.chain(sound_models()) {
        for mode in MODES {
            simulate(mode).unwrap_or_else(|failure| panic!("{}: {failure}", time_warp.name()));
        }
        search(reversibility, 60).assert_passed();
        search(time_warp, 60).assert_passed();
    }
}

#[test]
fn the_rollback_check_finds_the_faults_that_are_one_event_deep_and_no_others() {
    for Pair { faulty, needs, expected, .. } in pairs() {
        let name = faulty.time_warp.name();
        match ((faulty.simulate)(Mode::RollbackCheck), needs) {
            (Err(Failure::Violation(violation)), Needs::RollbackCheck) => {
                assert!(expected.laws.contains(&violation.law.as_str()), "{name}: {violation:?}");
            }
            (Ok(_), Needs::Reversibility | Needs::TimeWarp) => {}
            (outcome, _) => panic!("{name} needs {needs:?}, but the check gave {outcome:?}"),
        }
    }
}

#[test]
fn some_faults_need_speculation() {
    for pair in pairs().into_iter().filter(|pair| pair.needs == Needs::TimeWarp) {
        search(pair.faulty.reversibility, 200).assert_passed();
    }
}

#[test]
fn a_suspension_repairs_an_assertion_on_a_speculative_state() {
    let summary = search(named("speculative-assert").repaired.time_warp, 300);
    summary.assert_passed();
    assert!(summary.reached(situations::SUSPENDED) > 0);
}

#[test]
fn undoing_everything_compares_at_each_depth() {
    let detail = detail("one-deep", Mode::UndoAll);
    assert!(detail.contains("2 events deep") && detail.contains("+ level: "), "{detail}");
}

#[test]
fn a_report_names_the_lp_the_event_the_depth_and_the_fields() {
    let detail = detail("counter", Mode::RollbackCheck);
    let lines: Vec<_> = detail.lines().collect();
    assert!(lines[0].starts_with("LP ") && lines[0].contains(" undid a job of size 3 at time "));
    assert!(lines[0].ends_with("in a rollback 1 event deep"), "{detail}");
    assert_eq!(
        lines[1..],
        ["(- before the event, + after undoing it)", "- large: 0", "+ large: 1"]
    );
}

#[test]
fn a_report_says_what_is_wrong_with_a_stream_or_a_sent_event() {
    for (name, words) in [
        ("draw-not-reversed", "stream 0: 1 draw too few undone"),
        ("draw-reversed-twice", "stream 0: 1 draw too many undone"),
        ("later-stream", "stream 1: 1 draw too few undone"),
        ("cached-normal", "stream 1: `normal` keeps a value for its next call"),
        ("sent-event", "- sent[0].size: 1\n+ sent[0].size: 2"),
    ] {
        let detail = detail(name, Mode::RollbackCheck);
        assert!(detail.contains(words), "{name}: {detail}");
    }
}

#[test]
fn the_check_says_when_a_clone_shares_memory_with_its_state() {
    let notes = |name| (named(name).repaired.simulate)(Mode::RollbackCheck).unwrap();
    assert!(notes("shared-pointer")[0].contains("share memory"));
    assert!(notes("queued-item").is_empty());
}

#[test]
fn the_undo_crates_record_and_unlimited_history_keep_both_laws() {
    let target = UndoRedo::new(|choices| Editor::choose(choices, None));
    let summary = search(Harness::new("undo", target), 2000);
    summary.assert_passed();
    assert!(summary.missed().is_empty(), "{summary}");
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "the crate's assertion is compiled out")]
fn the_undo_crates_history_loses_its_root_at_its_limit() {
    let target = UndoRedo::new(|choices| Editor::choose(choices, Some(Fault::LimitedHistory)));
    let finding = search(Harness::new("undo", target), 2000).violations.remove(0);
    assert!(
        finding.violation.cause.contains("history.rs") && finding.steps.len() <= 4,
        "{finding}"
    );
}
