//! CPU times of the multi-site simulation: pairwise calls, campaigns, scaling and shrinking.

use std::hint::black_box;

use cpu_time::ProcessTime;
use opfuzz::ot::control::Transformer;
use opfuzz::ot::convergence::{Algorithm, Setup, Step, classic_case};
use opfuzz::ot::effects::{Effects, Op};
use opfuzz::ot::{Convergence, OtType};
use opfuzz::{Alphabet, Case, Choices, Draws, Harness, Summary};

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    (work(), start.elapsed().as_secs_f64())
}

fn passing(
    target: Convergence<Effects>,
    cases: impl Iterator<Item = Case<Setup, Step>>,
) -> (Summary, f64) {
    let harness = Harness::new("bench", target).without_case_files();
    let (summary, seconds) =
        timed(|| harness.check_cases(cases).expect("the cases are the target's"));
    summary.assert_passed();
    (summary, seconds)
}

/// Composites of one to four parts on documents of a few hundred characters.
fn pairwise() {
    const ROUNDS: usize = 5_000_000;
    let (mut alphabet, mut seeds) = (Alphabet::default(), 1..);
    let mut generate = |docs: &mut _| {
        let draws = Draws::seeded(seeds.next().expect("endless") * 4, []);
        let op;
        (op, *docs) = Effects.generate(docs, &mut Choices::new(&draws, &mut alphabet, 0));
        op
    };
    let mut docs = opfuzz::ot::effects::Documents::new([300, 100, 100].map(|len| "x".repeat(len)));
    (0..50).for_each(|_| drop(generate(&mut docs)));
    let composite = |index: usize| {
        let mut docs = docs.clone();
        (0..=index % 4)
            .fold(Op::default(), |op, _| op.merge(&generate(&mut docs)).expect("in turn"))
    };
    let mut ops: Vec<Op> = (0..4096).map(composite).collect();
    let rng = &mut fastrand::Rng::with_seed(1);
    let ((), seconds) = timed(|| {
        for _ in 0..ROUNDS {
            let Ok([a, b]) = ops.get_disjoint_mut([rng.usize(..4096), rng.usize(..4096)]) else {
                continue;
            };
            let mut moved = b.transform(a, opfuzz::ot::Side::Right);
            Op::transpose(&mut a.clone(), &mut moved).expect("concurrent");
            black_box(moved);
        }
    });
    println!("transform or transpose: {:.0} ns a call", seconds * 1e9 / (2 * ROUNDS) as f64);
}

fn campaigns() {
    for (algorithm, runs) in
        [(Algorithm::Factorise, 3000), (Algorithm::Streams, 3000), (Algorithm::Peers, 100)]
    {
        let cases = || (0..runs).map(move |seed| classic_case(seed, 300, algorithm));
        let (summary, all) = passing(Convergence::new(Effects).only(algorithm), cases());
        let (_, bare) =
            passing(Convergence::new(Effects).only(algorithm).without_document_checks(), cases());
        let calls = [Transformer::<Effects>::TRANSFORMS, Transformer::<Effects>::TRANSPOSES];
        let calls = calls.map(|kind| summary.reached(kind)).iter().sum::<u64>() as f64 / 1e6;
        println!(
            "{algorithm:?}, {runs} runs: {calls:.1} M calls, {all:.2} s, {bare:.2} s without document checks"
        );
    }
}

/// Four sites under streams, where frequent exchanges keep concurrency bounded.
fn scaling() {
    for events in [10_000, 100_000, 1_000_000] {
        let mut case = classic_case(1, events, Algorithm::Streams);
        case.setup.sites = 4;
        let (_, seconds) =
            passing(Convergence::new(Effects).without_document_checks(), [case].into_iter());
        println!("streams, {events} events: {seconds:.3} s");
    }
}

fn shrinking() {
    for specimen in opfuzz_zoo::ot::specimens() {
        let harness = specimen.harness.without_case_files();
        let times = (0..10).filter_map(|seed| {
            let (summary, seconds) =
                timed(|| harness.check_cases([classic_case(seed, 200, Algorithm::Factorise)]));
            (!summary.ok()?.violations.is_empty()).then_some(seconds)
        });
        let mut times: Vec<f64> = times.collect();
        times.sort_by(f64::total_cmp);
        if let Some(worst) = times.last() {
            let (name, median) = (harness.name(), times[times.len() / 2]);
            println!(
                "shrinking 200 steps of {name}: median {median:.2} s, worst {worst:.2} s of {}",
                times.len()
            );
        }
    }
}

fn main() {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    let parts: [(&str, fn()); 4] = [
        ("pairwise", pairwise),
        ("campaigns", campaigns),
        ("scaling", scaling),
        ("shrinking", shrinking),
    ];
    parts.iter().filter(|(name, _)| name.starts_with(&wanted)).for_each(|(_, part)| part());
}
