//! The faults of old versions are found from nothing, and current versions raise no false alarm.

use std::path::Path;
use std::time::Duration;

use opfuzz::{Finding, Harness};
use opfuzz_published_crdt::subject;

fn harness(name: &str) -> Harness {
    subject(name).unwrap().without_case_files()
}

/// Finds a fault in `old`, and checks that the same case passes on `current`.
fn find_fixed_fault(old: &str, current: &str, seed: u64) -> Finding {
    let folder = tempfile::tempdir().unwrap();
    let search = harness(old).artifacts(folder.path()).seed(seed).time(Duration::from_secs(60));
    let mut summary = search.check().unwrap();
    let finding = summary.violations.pop().unwrap_or_else(|| panic!("not found\n{summary}"));
    assert!(finding.steps.len() <= 8, "{finding}");
    harness(current).replay(folder.path()).unwrap().assert_passed();
    finding
}

#[test]
fn yrs_0_18_2_loses_updates_that_arrive_out_of_order() {
    for seed in 1..=3 {
        let finding = find_fixed_fault("yrs-0.18.2", "yrs", seed);
        assert!(finding.violation.law.starts_with("crdt."), "{finding}");
    }
}

#[test]
fn automerge_0_9_0_panics_on_a_merge_after_an_edit_that_changed_nothing() {
    for seed in 1..=3 {
        let finding = find_fixed_fault("automerge-0.9.0", "automerge", seed);
        assert!(finding.violation.detail.contains("PatchLogMismatch"), "{finding}");
    }
}

#[test]
fn current_versions_pass_apart_from_their_known_faults() {
    for (name, cases) in [("yrs-steady", 5000), ("automerge", 500), ("loro-steady", 1000)] {
        harness(name).seed(1).cases(cases).check().unwrap().assert_passed();
    }
}

#[test]
fn every_kept_case_still_fails() {
    for name in ["yrs-0.18.2", "automerge-0.9.0", "yrs", "loro"] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("cases").join(name);
        for file in folder.read_dir().unwrap() {
            let summary = harness(name).replay(file.unwrap().path()).unwrap();
            assert!(summary.status() == 1 && summary.notes.is_empty(), "{summary}");
        }
    }
}
