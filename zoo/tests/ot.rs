//! The published algorithms shrink as far as the literature's own counterexamples.

use opfuzz::ot::convergence::Step;
use opfuzz_zoo::ot::{PUBLISHED, specimens};

#[test]
fn each_published_algorithm_shrinks_to_its_smallest_known_failure() {
    for (name, fewest) in PUBLISHED {
        let specimen = specimens().into_iter().find(|s| s.harness.name() == name).unwrap();
        let mut harness = specimen.harness.without_case_files().cases(100_000);
        for seed in 1..=3 {
            harness = harness.seed(seed);
            let finding = harness.check().unwrap().violations.remove(0);
            let steps = finding
                .steps
                .iter()
                .map(|step| serde_json::from_value::<Step>(step.clone()).unwrap());
            let edits: usize = steps.map(|step| step.parts().len()).sum();
            assert!(edits <= fewest, "{name}, seed {seed}\n{finding}");
        }
    }
}
