//! What happens to an input under any engine.

use std::cell::{Cell, RefCell};
use std::time::Duration;
use std::{process, thread};

use super::{Reply, Request};
use crate::harness::drivers::Session;
use crate::harness::shrink::Witness;
use crate::harness::subject::Runnable;
use crate::harness::{Error, Failure, Finding, Harness, Violation};

pub struct Worker {
    pub harness: &'static Harness,
    pub session: RefCell<Session<'static>>,
    /// Present under `opfuzz fuzz`, which shrinks and reports in another process.
    pub request: Option<Request>,
    /// Turns a failure into a report, under the engine's own command.
    report: fn(&Harness, Witness) -> Finding,
    left: RefCell<Vec<Violation>>,
}

thread_local! {
    // Never dropped, so that it is still there when exit handlers run.
    static WORKER: Cell<Option<&'static Worker>> = const { Cell::new(None) };
}

impl Worker {
    pub fn start(
        harness: Harness,
        request: Option<Request>,
        report: fn(&Harness, Witness) -> Finding,
    ) -> &'static Self {
        let harness = &*Box::leak(Box::new(match &request {
            Some(request) => request.configure(harness),
            None => harness,
        }));
        let mut session =
            Session::new(harness).unwrap_or_else(|error| give_up(request.as_ref(), &error));
        session.summary.seed = request.as_ref().and_then(|request| request.seed);
        // The first reply must come before a case that may end the process.
        session.is_over();
        let worker =
            Self { harness, session: session.into(), request, report, left: RefCell::default() };
        let worker = &*Box::leak(Box::new(worker));
        WORKER.set(Some(worker));
        worker
    }

    /// Engines call a target on the thread that started it.
    #[cfg(fuzzing)]
    pub fn current() -> Option<&'static Self> {
        WORKER.get()
    }

    /// Runs one input, and returns whether it passed.
    #[cfg(fuzzing)]
    pub fn execute(&self, bytes: &[u8]) -> bool {
        let judge = |case: &dyn Runnable| self.judge(case, || bytes.into());
        self.take(crate::harness::input::decode(&*self.harness.subject, bytes, judge))
    }

    /// Acts on the verdict of an input, which has none if it did not decode.
    pub fn take(&self, verdict: Option<Result<bool, Error>>) -> bool {
        let passed = verdict
            .unwrap_or(Ok(false))
            .unwrap_or_else(|error| give_up(self.request.as_ref(), &error));
        if self.session.borrow_mut().is_over() {
            process::exit(0);
        }
        passed
    }

    pub fn judge(
        &self,
        case: &dyn Runnable,
        input: impl FnOnce() -> Vec<u8>,
    ) -> Result<bool, Error> {
        let session = &mut *self.session.borrow_mut();
        let violation = match session.count_case(case)? {
            Err(Failure::Violation(violation)) => *violation,
            other => return Ok(other.is_ok()),
        };
        let Some(request) = &self.request else {
            let finding = (self.report)(
                self.harness,
                Witness::new(case.to_json(), violation, &mut session.run),
            );
            crash(&finding);
        };
        let mut left = self.left.borrow_mut();
        if !left.iter().any(|known| known.same_fault(&violation)) {
            request.answer(&Reply::Running(session.snapshot()));
            request
                .leave_find(&input(), &violation)
                .map_err(|error| Error::file(&request.folder, error))?;
            left.push(violation);
            if !request.keep_going {
                // The command line is about to end this process.
                thread::sleep(Duration::from_millis(50));
            }
        }
        Ok(false)
    }
}

/// An abort makes the engine save the input.
fn crash(finding: &Finding) -> ! {
    // ClusterFuzz takes this line for the crash's signature, and compares signatures that have a
    // `FuzzerHash` exactly. By their stacks alone, all laws would be one bug.
    let Violation { law, .. } = &finding.violation;
    let signature = finding.violation.signature();
    eprintln!("\n{finding}\nassertion failed: {} FuzzerHash={signature}", law.escape_debug());
    process::abort()
}

fn give_up(request: Option<&Request>, error: &Error) -> ! {
    WORKER.set(None);
    match request {
        Some(request) => request.answer(&Reply::Failed(error.to_string())),
        None => eprintln!("error: {error}"),
    }
    process::exit(2)
}
