//! The commands that need no engine.

use std::fs;

use serde_json::json;

use crate::support::*;

#[test]
fn list_names_the_targets() {
    let targets = run(&mut opfuzz("list --json")).exits(0).json();
    assert_eq!(targets["targets"].as_array().unwrap().len(), 8);
}

#[test]
fn a_found_case_replays_and_shrinks_to_itself() {
    let found = run(&mut on_zoo("two-laws", "check", "--seed 1 --json")).violation();
    assert_eq!(steps(&found), 2);
    for verb in ["replay", "shrink"] {
        let again =
            run(on_zoo("two-laws", verb, "--json").arg(path(&found["case_file"]))).violation();
        assert_eq!(again["steps"], found["steps"]);
    }
}

#[test]
fn fuzz_finds_a_shallow_fault_without_an_engine_and_leaves_its_input() {
    let Ran { out, err, .. } = run(&mut on_zoo("two-laws", "fuzz", "--seed 1 --json")).exits(1);
    assert!(!err.contains("building"), "{err}");
    let found = &serde_json::from_str::<serde_json::Value>(&out).unwrap()["violations"][0];
    assert_eq!(steps(found), 2);
    let again = run(on_zoo("two-laws", "replay", "--json").arg(path(&found["artifact"])));
    assert_eq!(again.violation()["law"], found["law"]);
}

#[test]
fn a_clean_search_exits_0_and_counts_its_cases() {
    assert_eq!(
        run(&mut on_zoo("harmless", "check", "--cases 500 --json")).exits(0).json()["cases"],
        500
    );
}

#[test]
fn bad_input_gets_one_line_and_status_2() {
    let folder = tempfile::tempdir().unwrap();
    let replay = |name: &str, content: &str| {
        fs::write(folder.path().join(name), content).unwrap();
        let mut command = on_zoo("harmless", "replay", "");
        command.arg(folder.path().join(name));
        command
    };
    for (mut command, cause) in [
        (opfuzz("fuzz nonesuch"), "unknown target `nonesuch`"),
        (opfuzz("list --fuzz-dir nowhere"), "nowhere"),
        (opfuzz("replay ot_convergence missing.json"), "missing.json"),
        (on_zoo("harmless", "check", "--exhaustive"), "no small cases"),
        (replay("cut.json", r#"{"format": 1, "steps": ["#), "line 1"),
        (replay("new.json", r#"{"format": 9}"#), "format 9 is newer"),
    ] {
        let Ran { err, .. } = run(&mut command).exits(2);
        assert!(err.contains(cause) && err.lines().count() == 1, "{err}");
    }
}

#[test]
fn cases_that_take_the_process_down_are_shrunk() {
    for (hazard, law) in [
        ("hang", "hang"),
        ("abort", "crash"),
        ("exit", "crash"),
        ("stack", "crash"),
        ("memory", "memory"),
    ] {
        let found = run(&mut on_zoo(hazard, "check", "--seed 1 --timeout 1 --json")).violation();
        assert_eq!(
            (&found["law"], &found["steps"]),
            (&json!(law), &json!(["arm", {"fire": 0}])),
            "{hazard}"
        );
        assert_eq!(found["resolved"].as_array().unwrap().len(), 2);
        let again =
            run(on_zoo(hazard, "replay", "--timeout 0.3 --json").arg(path(&found["case_file"])));
        assert_eq!(again.violation()["law"], law);
    }
}

#[test]
fn a_subjects_text_cannot_act_on_the_terminal() {
    let Ran { out, .. } = run(&mut on_zoo("two-laws", "check", "")).exits(1);
    assert!(out.contains(r"\u{1b}[2J") && !out.contains('\x1b'), "{out}");
}
