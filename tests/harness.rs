//! The harness on toy state machines: finding, shrinking, case files and bad input.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use arbitrary::Arbitrary;
use opfuzz::{
    Case, Data, Failure, Finding, Harness, Law, Outcome, Run, Situation, SmallCases, Target,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

const LAW: Law = Law::new("toy.law", "it must hold");
const RARE: Situation = Situation::new("something rare");

#[derive(Clone, Debug, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Put(u16),
    Take(u16),
    Clear,
}

type Function<S> = Box<dyn Fn(&[S], &mut Run) -> Outcome>;

/// A target made of one function, its small steps and its situations.
struct Toy<S>(Function<S>, Vec<S>, Vec<Situation>);

impl<S: Data> Target for Toy<S> {
    type Setup = ();
    type Step = S;

    fn run(&self, (): &(), steps: &[S], run: &mut Run) -> Outcome {
        self.0(steps, run)
    }

    fn situations(&self) -> Vec<Situation> {
        self.2.clone()
    }

    fn small_cases(&self) -> Option<SmallCases<(), S>> {
        Some(SmallCases { setups: vec![()], steps: self.1.clone(), depth: 4, merge_states: false })
    }
}

fn toy<S: Data>(run: impl Fn(&[S], &mut Run) -> Outcome + 'static) -> Harness {
    toy_with(Toy(Box::new(run), Vec::new(), Vec::new()))
}

fn toy_with<S: Data>(toy: Toy<S>) -> Harness {
    Harness::new("toy", toy).without_case_files().seed(1).cases(200_000)
}

fn found(harness: &Harness) -> Finding {
    harness.check().unwrap().violations.remove(0)
}

/// Fails when a large key is put and then taken, with no clearing in between.
fn large_key(steps: &[Step], _: &mut Run) -> Outcome {
    let mut keys = Vec::new();
    for step in steps {
        match step {
            Step::Put(key) => keys.push(*key),
            Step::Take(key) => {
                LAW.require(*key < 1000 || !keys.contains(key), || format!("key {key}"))?
            }
            Step::Clear => keys.clear(),
        }
    }
    Ok(())
}

#[test]
fn matching_values_shrink_together_to_the_threshold() {
    assert_eq!(found(&toy(large_key)).steps, [json!({"put": 1000}), json!({"take": 1000})]);
}

#[test]
fn swarms_reach_long_runs_that_uniform_steps_never_would() {
    let finding = found(&toy(|steps: &[Step], _| {
        let longest = steps.split(|step| !matches!(step, Step::Put(_))).map(<[_]>::len).max();
        LAW.require(longest < Some(100), String::new)
    }));
    assert_eq!(finding.steps, vec![json!({"put": 0}); 100]);
    assert!(finding.to_string().lines().count() < 40, "{finding}");
}

#[test]
fn swarms_repeat_a_few_steps_exactly() {
    let finding = found(&toy(|steps: &[u64], _| {
        let repeats = |run: &[u64]| run[0] != run[1] && run[..28] == run[2..];
        let is_noise = |run: &[u64]| run[0].count_ones().abs_diff(32) < 8;
        LAW.require(!steps.windows(30).any(|run| repeats(run) && is_noise(run)), String::new)
    }));
    assert_eq!(finding.steps.len(), 30);
}

#[test]
fn swarms_put_several_numbers_at_the_end_of_a_page() {
    let finding = found(&toy(|steps: &[(u32, [u16; 2])], _| {
        LAW.require(steps.iter().all(|step| step.1 != [4094, 1023]), String::new)
    }));
    assert_eq!(finding.steps, [json!([0, [4094, 1023]])]);
}

#[test]
fn steps_that_make_an_exact_total_are_merged() {
    // Only this total fails, so no step can go and no value can fall by itself.
    let harness = toy(|steps: &[u16], _| {
        let total: u32 = steps.iter().map(|&length| 1 + u32::from(length)).sum();
        LAW.require(total != 45_150, String::new)
    });
    let case = Case { setup: (), steps: (0..300).collect::<Vec<u16>>() };
    let summary = harness.check_cases([case]).unwrap();
    assert_eq!(summary.violations[0].steps, [json!(45_149)]);
}

#[test]
fn steps_that_move_an_exact_position_are_dropped() {
    let harness = toy(|steps: &[Step], _| {
        let moved = steps.iter().filter(|step| **step == Step::Clear).count() as u16;
        LAW.require(steps.last() != Some(&Step::Take(50_001 - moved)), String::new)
    });
    let steps = [vec![Step::Clear; 300], vec![Step::Take(49_701)]].concat();
    let summary = harness.check_cases([Case { setup: (), steps }]).unwrap();
    assert_eq!(summary.violations[0].steps, [json!({"take": 50_001})]);
}

#[test]
fn a_panic_is_shrunk_and_keeps_its_place() {
    let summary = toy(|steps: &[u8], _| {
        assert!(!steps.contains(&7), "seven \x1b[2J");
        assert!(steps.len() < 3, "three");
        Ok(())
    });
    let summary = summary.keep_going().cases(5000).check().unwrap();
    let mut steps: Vec<_> = summary.violations.iter().map(|finding| json!(finding.steps)).collect();
    steps.sort_by_key(ToString::to_string);
    assert_eq!(steps, [json!([0, 0, 0]), json!([7])]);
    let report = summary.to_string();
    assert!(
        report.contains("panicked at tests/harness.rs:") && report.contains(r"seven \u{1b}[2J"),
        "{report}"
    );
}

#[test]
fn a_report_is_put_into_words_only_once() {
    let tellings = Rc::new(Cell::new(0));
    let counter = tellings.clone();
    let finding = found(&toy(move |steps, run| {
        run.describe(|| format!("telling {}", counter.replace(counter.get() + 1)));
        large_key(steps, run)
    }));
    assert_eq!((tellings.get(), &*finding.trace.description), (1, "telling 0"));
}

#[test]
fn a_seed_repeats_a_search() {
    let cases = |seed| toy(large_key).seed(seed).check().unwrap().cases;
    assert_eq!(cases(5), cases(5));
    assert_ne!(cases(5), cases(6));
}

#[test]
fn values_that_json_cannot_hold_are_still_shrunk_and_saved() {
    let folder = tempfile::tempdir().unwrap();
    let harness =
        toy(|steps: &[f32], _| LAW.require(!steps.iter().any(|f| f.is_nan()), String::new));
    let finding = found(&{ harness }.artifacts(folder.path()));
    assert_eq!((finding.steps.len(), finding.deterministic), (1, true));
    let harness = toy(|steps: &[f32], _| LAW.require(!steps[0].is_nan(), String::new));
    assert_eq!(harness.replay(folder.path()).unwrap().violations[0].violation.law, LAW.name);
}

#[test]
fn the_last_item_of_an_array_is_searched() {
    let finding = found(&toy(|steps: &[(bool, [[u8; 2]; 2])], _| {
        LAW.require(steps.iter().all(|step| step.1[1][1] == 0), String::new)
    }));
    assert_eq!(finding.steps, [json!([false, [[0, 0], [0, 1]]])]);
}

#[test]
fn raw_bytes_in_a_case_file_keep_their_meaning() {
    let folder = tempfile::tempdir().unwrap();
    for (key, step) in [("$record", [1, 3]), ("$bytes", [1, 2])] {
        let case = json!({"format": 1, "setup": null, "steps": [{key: [1, 2, 3]}]});
        let harness = toy(move |steps: &[[u8; 2]], _| LAW.require(steps != [step], String::new));
        let summary = harness.replay(write(folder.path(), "case.json", case.to_string())).unwrap();
        assert_eq!(summary.violations.len(), 1, "{key}");
    }
}

#[test]
fn a_subject_that_is_not_deterministic_is_reported_as_that() {
    for period in [2, 3, 1000] {
        let calls = Cell::new(0);
        let finding = found(&toy(move |_: &[u8], _| {
            calls.set(calls.get() + 1);
            LAW.require(calls.get() % period != 0, String::new)
        }));
        assert!(!finding.deterministic && finding.to_string().contains("HashMap"), "{finding}");
    }
}

#[test]
fn infrastructure_errors_are_no_violation_unless_they_persist() {
    let flaky = |every: usize| {
        let calls = Cell::new(0);
        toy(move |_: &[u8], _| match calls.replace(calls.get() + 1) % every {
            0 => Err(Failure::Infrastructure("the server is down".into())),
            _ => Ok(()),
        })
    };
    let summary = flaky(4).cases(100).check().unwrap();
    assert_eq!((summary.status(), summary.unknown), (0, 25));
    assert!(flaky(1).check().unwrap_err().to_string().contains("the server is down"));
}

#[test]
fn a_pass_that_reached_nothing_is_not_a_pass() {
    let summary = toy_with(Toy::<u8>(Box::new(|_, _| Ok(())), Vec::new(), vec![RARE]))
        .cases(10)
        .check()
        .unwrap();
    assert_eq!((summary.status(), summary.missed()), (2, vec![RARE.name()]));
}

#[test]
fn the_exhaustive_driver_runs_each_case_once_and_the_shortest_first() {
    let small = || vec![Step::Clear, Step::Put(2000), Step::Take(2000)];
    let all = toy_with(Toy(Box::new(|_, _| Ok(())), small(), Vec::new())).exhaust().unwrap();
    assert_eq!(all.cases, 1 + 3 + 9 + 27 + 81);
    let failing = toy_with(Toy(Box::new(large_key), small(), Vec::new())).exhaust().unwrap();
    assert_eq!(failing.violations[0].shrunk_from, Some(2));
}

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> std::path::PathBuf {
    fs::write(folder.join(name), content).unwrap();
    folder.join(name)
}

const FORMAT_1: &str = r#"{
  "format": 1, "target": "toy", "law": "toy.law", "setup": null,
  "steps": [{"put": 4000}, {"put": 3}, {"take": 4000}],
  "resolved": [{"action": "Put(4000)"}, {"action": "Put(3)"}, {"action": "Take(4000)"}]
}"#;

#[test]
fn a_case_file_replays_and_shrinks_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let utf16: Vec<u8> =
        format!("\u{feff}{FORMAT_1}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n")).into_bytes();
    for (name, content) in [("a.json", FORMAT_1.into()), ("b.txt", windows), ("c", utf16)] {
        let path = write(folder.path(), name, content);
        let replayed = toy(large_key).replay(&path).unwrap();
        assert_eq!((replayed.violations[0].steps.len(), replayed.notes.len()), (3, 0), "{name}");
        assert_eq!(
            toy(large_key).shrink(&path).unwrap().violations[0].violation.detail,
            "key 1000"
        );
    }
}

#[test]
fn a_case_that_resolves_differently_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "a.json", FORMAT_1.replace("Put(3)", "Put(4)"));
    assert!(
        toy(large_key).replay(path).unwrap().notes[0]
            .contains("line 2 was `Put(4)` and is `Put(3)`")
    );
}

#[test]
fn a_broken_case_file_gets_one_line_naming_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let many = json!({"format": 1, "setup": null, "steps": vec!["clear"; opfuzz::MAX_STEPS + 1]})
        .to_string();
    for (name, content, cause) in [
        ("a.json", "", "EOF"),
        ("b", &FORMAT_1[..90], "line 3"),
        ("c.json", "[]", "an object with"),
        ("d.json", r#"{"format": 2, "anything": []}"#, "format 2 is newer"),
        ("e.json", &FORMAT_1.replace("take", "ta\\nke"), "step 3: unknown variant"),
        ("f.json", &FORMAT_1.replace(": 3", ": 70000"), "step 2: invalid value"),
        ("g.json", &many, "limit of 100,000"),
    ] {
        let error =
            toy(large_key).replay(write(folder.path(), name, content)).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(cause) && !error.contains('\n'), "{error}");
    }
    let huge = folder.path().join("huge");
    fs::File::create(&huge).unwrap().set_len(opfuzz::MAX_FILE_BYTES + 1).unwrap();
    assert!(toy(large_key).replay(huge).unwrap_err().to_string().contains("64 MiB"));
}

#[test]
fn every_byte_string_decodes_and_random_ones_have_many_steps() {
    let (folder, rng) = (tempfile::tempdir().unwrap(), &mut fastrand::Rng::with_seed(1));
    for len in (0..50).chain(1000..1050) {
        write(folder.path(), &len.to_string(), (0..len).map(|_| rng.u8(..)).collect::<Vec<_>>());
    }
    let summary = toy(|_: &[Step], _| Ok(())).replay(folder.path()).unwrap();
    assert_eq!(summary.cases, 100);
    assert!(summary.steps > 50 * 10, "{summary}");
}

#[test]
fn a_test_fails_on_its_saved_case_until_the_fault_is_gone() {
    let folder = tempfile::tempdir().unwrap();
    let passes = |harness: Harness| {
        let harness = std::panic::AssertUnwindSafe(harness.artifacts(folder.path()));
        std::panic::catch_unwind(|| { harness }.test()).is_ok()
    };
    assert!(passes(toy(large_key).cases(1)));
    assert!(!passes(toy(large_key)));
    assert!(!passes(toy(large_key).cases(1)));
    assert!(passes(toy(|_: &[Step], _| Ok(())).cases(1)));
}
