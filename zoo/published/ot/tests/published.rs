//! Each fault in a published crate is found by the search, and confirmed without opfuzz.

use std::path::Path;

use kyte::Transform;
use loro_delta::text_delta::TextDelta;
use opfuzz::ot::OtType;
use opfuzz::ot::laws::Laws;
use opfuzz::ot::server::Server;
use opfuzz::{Harness, Target};
use opfuzz_published_ot::{Kyte, LoroDelta, OperationalTransform};

fn harness(name: &str, target: impl Target + 'static) -> Harness {
    Harness::new(name, target).without_case_files().seed(1).cases(1000)
}

/// The search finds a fault under one of `laws`, and so does the case that is kept for it.
fn is_found(name: &str, ot: impl OtType + 'static, laws: &[&str]) {
    let harness = harness(name, Laws::new(ot));
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("cases").join(name);
    for summary in [harness.check().unwrap(), harness.replay(kept).unwrap()] {
        let finding = summary.violations.first().expect("a fault");
        assert!(laws.contains(&&*finding.violation.law) && finding.steps.len() <= 8, "{finding}");
    }
}

fn passes(laws: Laws<impl OtType + 'static>, server: Server<impl OtType + 'static>) {
    harness("laws", laws).check().unwrap().assert_passed();
    harness("server", server).check().unwrap().assert_passed();
}

#[test]
fn kyte_misplaces_cursors() {
    is_found("kyte_laws", Kyte, &["ot.cursor", "panic"]);

    // "b|a" becomes "cd|a", but the cursor has passed the "a".
    let edit = kyte::Delta::<String, ()>::new().insert("cd".into(), None).delete(1);
    assert_eq!((&edit).transform(1, true), 3);
}

#[test]
fn loro_delta_loses_the_end_of_a_long_string() {
    is_found("loro_delta_whole_strings", LoroDelta(usize::MAX), &["ot.apply", "ot.convergence"]);

    let mut text: TextDelta = TextDelta::new();
    text.push_str_insert(&"a".repeat(129));
    assert_eq!(text.try_to_string().unwrap().len(), 128);
}

#[test]
fn nothing_else_is_reported() {
    passes(Laws::new(Kyte).without("ot.cursor").unwrap(), Server::new(Kyte));
    passes(Laws::new(LoroDelta(32)), Server::new(LoroDelta(32)));
    passes(Laws::new(OperationalTransform), Server::new(OperationalTransform));
}
