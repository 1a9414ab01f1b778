//! The `--html` page, as a browser shows it.

use std::path::Path;

use crate::support::*;

/// The page for a subject's fault after Chromium has loaded it, and the violation.
fn loaded(subject: &str) -> (String, serde_json::Value) {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let saved = Path::new(ROOT).join("artifacts/zoo").join(subject);
    let mut search =
        on_zoo(subject, if saved.exists() { "replay" } else { "check" }, "--json --html");
    let violation = run(search.arg(&page).args(saved.exists().then_some(saved))).violation();

    let mut chromium = command(
        "chromium",
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
         --disable-component-update --disable-sync --dump-dom",
    );
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    (run(chromium.arg(page)).exits(0).out, violation)
}

#[test]
fn each_family_has_its_lanes_rows_and_marks() {
    for (subject, mark) in FAULTS.into_iter().zip(["message", "message", "rollback", "call"]) {
        let (page, violation) = loaded(subject);
        let count = |class: &str| page.matches(&format!("class=\"{class}\"")).count();
        assert_eq!(count("number"), violation["resolved"].as_array().unwrap().len(), "{subject}");
        assert!(count("lane") > 0 && count("blamed") > 0 && count(mark) > 0, "{subject}");
    }
}

#[test]
fn a_subjects_text_stays_text() {
    let (page, _) = loaded("two-laws");
    assert!(page.contains("&lt;script&gt;"));
    assert!(
        !page.contains("<script") && !page.contains("<img") && page.contains("<title>two-laws")
    );
}
