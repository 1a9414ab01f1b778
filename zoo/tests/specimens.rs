//! The faulty subjects are found, shrunk, and still fail on their saved cases.

use std::time::Duration;

use opfuzz_zoo::{Specimen, saved_cases, specimens};

/// Too slow to find here, or shrunk to very different lengths. `time-to-bug` searches for them.
const DEEP: [&str; 22] = [
    "ot-effects-delete-in-many-pieces",
    "ot-effects-intervals-full",
    "ot-effects-merge-loses-slot-255",
    "laws-transform-buffer-full",
    "laws-fifth-overlap",
    "laws-compose-fills-a-chunk",
    "laws-compose-list-full",
    "laws-wire-escape-value",
    "laws-invert-whole-leaf",
    "laws-apply-joins-line-ends",
    "laws-serialize-reads-an-entity",
    "server-fifth-overlap",
    "server-compose-fills-a-chunk",
    "crdt-map-save-escape-value",
    "crdt-text-leaf-boundary",
    "crdt-text-drains-eight-times",
    "rollback-ring-of-256",
    "rollback-twelfth-rollback",
    "rollback-narrow-band",
    "rollback-eighth-cancellation",
    "membership-votes-column-full",
    "membership-read-gives-up-retrying",
];

/// The specimens that `judge` complains of, with the complaints.
fn complaints(judge: impl Fn(Specimen) -> Result<(), String>) -> String {
    let named =
        specimens().into_iter().map(|specimen| (specimen.harness.name().to_owned(), specimen));
    named.filter_map(|(name, s)| Some(format!("{name}: {}\n", judge(s).err()?))).collect()
}

#[test]
fn the_random_driver_finds_and_shrinks_all_but_the_deepest() {
    let complaints = complaints(|Specimen { harness, expected, .. }| {
        if DEEP.contains(&harness.name()) {
            return Ok(());
        }
        let search = harness.without_case_files().seed(1).time(Duration::from_secs(120));
        expected.judge(&search.check().map_err(|error| error.to_string())?)
    });
    assert!(complaints.is_empty(), "{complaints}");
}

#[test]
fn each_fails_on_its_saved_case() {
    let complaints = complaints(|Specimen { harness, expected, .. }| {
        let summary =
            harness.replay(saved_cases(harness.name())).map_err(|error| error.to_string())?;
        if !summary.notes.is_empty() || summary.violations.len() as u64 != summary.cases {
            return Err(summary.to_string());
        }
        expected.judge(&summary)
    });
    assert!(complaints.is_empty(), "{complaints}");
}
