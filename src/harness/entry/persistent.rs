//! The entry points of AFL++ and honggfuzz.

use super::Request;
use super::worker::Worker;
use crate::harness::shrink::Witness;
use crate::harness::{Finding, Harness};

/// Runs the engine's inputs, and ends the process.
pub fn run(harness: fn() -> Harness, request: &Option<Request>) {
    let execute = |input: &[u8]| {
        // Not before the first input: AFL++ forks, and honggfuzz sets a panic hook, until then.
        let start = || Worker::start(harness(), request.clone(), report);
        Worker::current().unwrap_or_else(start).execute(input);
    };
    #[cfg(feature = "afl")]
    afl::fuzz(false, execute);
    #[cfg(not(feature = "afl"))]
    for () in std::iter::repeat(()) {
        honggfuzz::fuzz(execute);
    }
    std::process::exit(0);
}

/// These engines would take the time for shrinking as a hang, and go on to crash many times over.
/// So the case is saved as it is, under one name for each fault.
fn report(harness: &Harness, found: Witness) -> Finding {
    let label = format!("{}-unshrunk", found.violation.signature());
    let recorded = Witness::of_fault(&*harness.subject, found.case.clone(), &found.violation);
    harness.saved(harness.finding(recorded.unwrap_or(found), None), Some(&label))
}
