//! The membership figures, in CPU time. With no argument it prints all but the long runs.
//!
//!     cargo run --release --bin bench-membership [exhaust|calls|rows|depth|variations N|soak SECONDS]

use std::time::Duration;

use cpu_time::ProcessTime;
use opfuzz::membership::situations::CHECKED_CALL;
use opfuzz::membership::{
    Concurrent, Generated, Guarantee, MemoryStore, Protocol, Provider, Verdict, laws,
};
use opfuzz::printable::grouped;
use opfuzz::{Error, Harness, Summary, Target};
use opfuzz_zoo::membership::FAULTS;

fn main() -> Result<(), Error> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let number = arguments.get(1).and_then(|text| text.parse().ok());
    match (arguments.first().map(String::as_str), number) {
        (None, _) => [exhaust, calls, rows, depth].into_iter().try_for_each(|part| part()),
        (Some("exhaust"), _) => exhaust(),
        (Some("calls"), _) => calls(),
        (Some("rows"), _) => rows(),
        (Some("depth"), _) => depth(),
        (Some("variations"), Some(depth)) => variations(depth),
        (Some("soak"), Some(seconds)) => soak(Duration::from_secs(seconds as u64)),
        _ => {
            Err(Error::Usage("expected exhaust, calls, rows, depth, variations N or soak N".into()))
        }
    }
}

fn memory() -> Provider {
    Provider::in_process(MemoryStore::default).never_blocks()
}

fn harness(target: impl Target + 'static) -> Harness {
    Harness::new("membership", target).seed(1)
}

fn report(label: &str, search: impl FnOnce() -> Result<Summary, Error>) -> Result<(), Error> {
    let started = ProcessTime::now();
    let summary = search()?;
    let seconds = started.elapsed().as_secs_f64();
    summary.assert_passed();
    print!(
        "{label}: {} cases, {} steps, {seconds:.2} s",
        grouped(summary.cases),
        grouped(summary.steps)
    );
    match summary.reached(CHECKED_CALL) {
        0 => println!(),
        calls => println!(", {} calls a second", grouped((calls as f64 / seconds) as u64)),
    }
    Ok(())
}

fn exhaust() -> Result<(), Error> {
    [3, 6].into_iter().try_for_each(|depth| {
        let search = harness(Protocol::new(memory()).depth(depth));
        report(&format!("every transition to depth {depth}"), || search.exhaust())
    })
}

fn calls() -> Result<(), Error> {
    let threaded = Provider::in_process(MemoryStore::default);
    for (label, provider) in [("sequential", memory()), ("sequential, a thread each", threaded)] {
        report(label, || harness(Protocol::new(provider)).cases(10_000).check())?;
    }
    report("concurrent", || harness(Concurrent::new(memory())).cases(10_000).check())
}

fn rows() -> Result<(), Error> {
    for guarantee in [laws::G20, laws::G21, laws::G22].into_iter().filter_map(Guarantee::of) {
        let best_of_three = |rows| {
            (0..3).try_fold(f64::MAX, |best, _| {
                let started = ProcessTime::now();
                let verdict = guarantee.check(&memory(), rows, Harness::without_case_files)?;
                assert!(matches!(verdict, Verdict::Passed), "{verdict:?}");
                Ok::<_, Error>(best.min(started.elapsed().as_secs_f64()))
            })
        };
        let (small, large) = (best_of_three(1_000)?, best_of_three(10_000)?);
        let (name, ratio) = (guarantee.law.name, large / small);
        println!("{name}: 1,000 rows {small:.3} s, 10,000 rows {large:.3} s, {ratio:.1} times");
    }
    Ok(())
}

/// The faults that generated histories of Orleans's depth miss, and which guarantees catch them.
fn depth() -> Result<(), Error> {
    for listed in FAULTS {
        let provider = listed.fault.provider();
        if Generated::default().run(&provider, Harness::without_case_files)?.violations.is_empty() {
            let catches = |guarantee: &&Guarantee| {
                let verdict = guarantee.check(
                    &provider,
                    Guarantee::DEFAULT_ROWS,
                    Harness::without_case_files,
                );
                matches!(verdict, Ok(Verdict::Violated(_)))
            };
            let first = Guarantee::ALL.iter().find(catches).map_or("none", |g| g.law.name);
            println!("missed at depth 3: {:44} first guarantee to catch it: {first}", listed.name);
        }
    }
    Ok(())
}

fn variations(depth: usize) -> Result<(), Error> {
    let all = MemoryStore::all_variations;
    report("all variations, sequential", || harness(Protocol::new(all()).depth(depth)).exhaust())?;
    report("all variations, concurrent", || harness(Concurrent::new(all())).exhaust())
}

fn soak(limit: Duration) -> Result<(), Error> {
    let all = MemoryStore::all_variations;
    for (label, search) in [
        ("sequential", harness(Protocol::new(all()))),
        ("concurrent", harness(Concurrent::new(all()))),
    ] {
        let started = ProcessTime::now();
        let search = search.cases(u64::MAX).progress(move |_| started.elapsed() < limit);
        report(label, || search.check())?;
    }
    Ok(())
}
