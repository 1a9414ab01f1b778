//! The multi-site simulation on a sound type.

use opfuzz::ot::convergence::{Algorithm, Setup, Step, classic_case};
use opfuzz::ot::effects::{Documents, Effects, Interval, Op};
use opfuzz::ot::text::Text;
use opfuzz::ot::{Convergence, OtError, OtResult, OtType, Side};
use opfuzz::{Case, Choices, Draws, Harness, Run, Target};

const ALGORITHMS: [Algorithm; 3] = [Algorithm::Factorise, Algorithm::Streams, Algorithm::Peers];

fn harness(ty: impl OtType + 'static) -> Harness {
    Harness::new("convergence", Convergence::new(ty)).without_case_files().seed(1)
}

#[test]
fn a_random_search_finds_nothing_and_reaches_everything() {
    let summary = harness(Effects).cases(1500).check().unwrap();
    summary.assert_passed();
    assert_eq!(summary.missed(), [""; 0]);
}

#[test]
fn the_classic_mix_passes_under_each_algorithm() {
    for algorithm in ALGORITHMS {
        let cases = (0..8).map(|seed| classic_case(seed, 150, algorithm));
        let target = Convergence::new(Effects).only(algorithm);
        Harness::new("classic", target)
            .without_case_files()
            .check_cases(cases)
            .unwrap()
            .assert_passed();
    }
}

#[test]
fn all_algorithms_give_the_same_documents() {
    for seed in 0..30 {
        let [factorise, streams, peers] = ALGORITHMS.map(|algorithm| {
            // A single message is a different operation under each, but an exchange is not.
            let mut case = classic_case(seed, 60, algorithm);
            for step in &mut case.steps {
                if let Step::Send { from: a, to: b } = *step {
                    *step = if a < b { Step::Sync { a, b } } else { Step::Disconnect { a, b } };
                }
            }
            let mut run = Run::recorded();
            Convergence::new(Effects).run(&case.setup, &case.steps, &mut run).unwrap();
            let edits = run.events().iter().filter(|event| !event.minor);
            let last = run.events().iter().rfind(|event| !event.state.is_empty());
            let states = edits.chain(last).map(|event| event.state.clone());
            states.filter(|state| !state.is_empty()).collect::<Vec<_>>()
        });
        assert!(factorise.len() > 20);
        assert_eq!(factorise, streams);
        assert_eq!(factorise, peers);
    }
}

/// Effects documents with only the required functions.
#[derive(Default)]
struct Bare {
    refuses: bool,
}

impl OtType for Bare {
    type Doc = Documents;
    type Op = Op;

    fn create(&self) -> Documents {
        Effects.create()
    }

    fn generate(&self, docs: &Documents, choices: &mut Choices) -> (Op, Documents) {
        Effects.generate(docs, choices)
    }

    fn apply(&self, docs: &mut Documents, op: &Op) -> OtResult {
        Effects.apply(docs, op)
    }

    fn transform(&self, op: &Op, other: &Op, side: Side) -> OtResult<Op> {
        if self.refuses {
            return Err(OtError::Conflict("never".into()));
        }
        Effects.transform(op, other, side)
    }
}

#[test]
fn four_functions_are_enough_and_the_summary_says_what_more_would_bring() {
    let summary = harness(Bare::default()).cases(300).check().unwrap();
    summary.assert_passed();
    for function in ["`compose`", "`text`", "`transpose`"] {
        assert!(summary.notes.iter().any(|note| note.contains(function)), "{summary}");
    }
}

#[test]
fn refused_conflicts_are_no_violation_but_are_mentioned() {
    let summary = harness(Bare { refuses: true }).cases(300).check().unwrap();
    assert!(summary.violations.is_empty());
    assert!(summary.notes.iter().any(|note| note.contains("refused")), "{summary}");
}

/// Effects documents that compose only with an insert.
struct Picky;

impl OtType for Picky {
    type Doc = Documents;
    type Op = Op;

    fn create(&self) -> Documents {
        Effects.create()
    }

    fn generate(&self, docs: &Documents, choices: &mut Choices) -> (Op, Documents) {
        Effects.generate(docs, choices)
    }

    fn apply(&self, docs: &mut Documents, op: &Op) -> OtResult {
        Effects.apply(docs, op)
    }

    fn transform(&self, op: &Op, other: &Op, side: Side) -> OtResult<Op> {
        Effects.transform(op, other, side)
    }

    fn compose(&self, first: &Op, second: &Op) -> OtResult<Op> {
        match second.intervals()[..] {
            [Interval::Create { .. }] => Effects.compose(first, second),
            _ => Err(OtError::Unsupported),
        }
    }

    fn text(&self, docs: &Documents) -> Option<String> {
        Effects.text(docs)
    }

    fn moved(&self, docs: &Documents, op: &Op) -> String {
        Effects.moved(docs, op)
    }
}

#[test]
fn a_type_may_compose_only_some_pairs() {
    let summary = harness(Picky).cases(300).check().unwrap();
    summary.assert_passed();
    assert!(summary.to_string().contains("a composite operation"), "{summary}");
}

#[test]
fn the_earlier_edits_of_a_long_case_can_become_its_start() {
    let draws = |index| Draws::new([0, 0, 0, index]);
    let steps: Vec<_> =
        (0..40).map(|index| Step::Edit { site: index % 2, draws: draws(index) }).collect();
    let setup = Setup { sites: 2, control: Algorithm::Factorise, start: Vec::new() };
    let hints = Convergence::new(Text).simplify(&Case { setup, steps });
    let shortest = hints.iter().min_by_key(|hint| hint.steps.len()).unwrap();
    assert_eq!(shortest.steps, [Step::Edit { site: 1, draws: draws(39) }]);
    assert_eq!(shortest.setup.start, (1..39).step_by(2).map(draws).collect::<Vec<_>>());
}
