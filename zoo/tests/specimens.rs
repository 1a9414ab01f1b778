//! Every faulty subject is found, shrunk, and still fails on its saved case.

use std::time::Duration;

use opfuzz_zoo::{Specimen, saved_cases, specimens};

/// The specimens that `judge` complains of, with the complaints.
fn complaints(judge: impl Fn(Specimen) -> Result<(), String>) -> String {
    let named =
        specimens().into_iter().map(|specimen| (specimen.harness.name().to_owned(), specimen));
    named.filter_map(|(name, s)| Some(format!("{name}: {}\n", judge(s).err()?))).collect()
}

#[test]
fn the_random_driver_finds_and_shrinks_each() {
    let complaints = complaints(|Specimen { harness, expected, .. }| {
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
