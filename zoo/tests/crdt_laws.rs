//! Each law of a CRDT is the one that catches some faulty subject.

use std::collections::BTreeSet;
use std::path::Path;

#[test]
fn the_saved_cases_break_every_documented_law() {
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("../artifacts/zoo");
    let broken: BTreeSet<_> = (opfuzz_zoo::crdt::specimens().iter())
        .flat_map(|s| s.harness.replay(saved.join(s.harness.name())).unwrap().violations)
        .map(|finding| finding.violation.law)
        .collect();
    let documented: BTreeSet<_> = (include_str!("../../docs/crdt.md").lines())
        .filter_map(|line| {
            Some(format!("crdt.{}", line.strip_prefix("| `crdt.")?.split('`').next()?))
        })
        .collect();
    assert_eq!(broken, documented);
}
