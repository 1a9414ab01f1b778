//! The published algorithms shrink as far as the literature's own counterexamples.

use opfuzz::ot::convergence::Step;
use opfuzz_zoo::ot::{PUBLISHED, specimens};

#[test]
fn each_published_algorithm_shrinks_to_its_smallest_known_failure() {
    for (name, fewest) in PUBLISHED {
        let specimen = specimens().into_iter().find(|s| s.harness.name() == name).unwrap();
        let mut harness = specimen.harness.without_case_files().cases(100_000);
        let mut edits = Vec::new();
        for seed in 1..=9 {
            harness = harness.seed(seed);
            let steps = harness.check().unwrap().violations.remove(0).steps.into_iter();
            let parts =
                steps.map(|step| serde_json::from_value::<Step>(step).unwrap().parts().len());
            edits.push(parts.sum::<usize>());
        }
        // The shrinker's patience is partly in time, so a slow build may stop short on some seeds.
        edits.sort_unstable();
        assert!(edits[edits.len() / 2] <= fewest, "{name}: {edits:?}");
    }
}
