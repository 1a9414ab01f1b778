//! Does the command line's jobs inside a target's process, whatever it was built for.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{process, thread};

use super::{Job, Limits, Request};
use crate::harness::run::CASES_BEGUN;
use crate::harness::shrink::Witness;
use crate::harness::summary::print_result;
use crate::harness::{Error, Harness, Run, Summary, Violation, input};

/// The exit status of a process whose case did not end, as with `timeout`.
pub const STUCK: i32 = 124;

/// Does the requested job and ends the process, unless the job is the engine's or there is none.
pub fn serve_unless_fuzzing(harness: fn() -> Harness) -> Option<Request> {
    let request = Request::from_environment()
        .unwrap_or_else(|error| process::exit(print_result(Err(error)).into()))?;
    limit_memory(request.limits);
    let fuzzes = matches!(request.job, Job::Fuzz);
    // An engine has a watchdog of its own.
    if !(request.isolate || fuzzes && cfg!(fuzzing)) {
        start_watchdog(request.limits.time);
    }
    if fuzzes {
        return Some(request);
    }
    let harness = request.configure(harness());
    #[cfg(unix)]
    let harness =
        if request.isolate { super::isolated::isolate(harness, &request) } else { harness };
    let result = match &request.job {
        Job::Search => harness.check(),
        Job::Exhaust => harness.exhaust(),
        Job::Replay(path) => harness.replay(path),
        Job::Explain(path, violation) if !request.isolate => explain(&harness, path, violation),
        Job::Shrink(path) | Job::Explain(path, _) => harness.shrink(path),
        #[cfg(unix)]
        Job::Once(path) => super::isolated::run_once(&harness, path).map(|()| Summary::default()),
        job => Err(Error::Usage(format!("cannot do {job:?} here"))),
    };
    process::exit(request.finish(result).into())
}

fn explain(harness: &Harness, path: &Path, violation: &Violation) -> Result<Summary, Error> {
    let case = input::load(&*harness.subject, path)?.case;
    let finding = harness.explain(Witness::new(case, violation.clone(), &mut Run::default()));
    Ok(Summary { violations: vec![finding], ..Summary::default() })
}

/// Makes a runaway allocation fail at once, rather than take the machine down.
#[cfg(unix)]
fn limit_memory(limits: Limits) {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    for (resource, limit) in
        [(Resource::Data, limits.mebibytes.saturating_mul(1 << 20)), (Resource::Core, 0)]
    {
        // It fails only if the system's own limit is lower already.
        _ = setrlimit(resource, Rlimit { current: Some(limit), ..getrlimit(resource) });
    }
}

#[cfg(not(unix))]
fn limit_memory(_: Limits) {}

/// Ends the process if a case runs too long.
fn start_watchdog(limit: Duration) {
    thread::spawn(move || {
        let (mut case, mut since) = (0, Instant::now());
        loop {
            thread::sleep(Duration::from_millis(50));
            let now = CASES_BEGUN.load(Ordering::Relaxed);
            if now != case || now == 0 {
                (case, since) = (now, Instant::now());
            }
            if since.elapsed() > limit {
                process::exit(STUCK);
            }
        }
    });
}
