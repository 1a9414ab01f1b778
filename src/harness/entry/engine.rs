//! What happens to an input under any coverage-guided engine.

use std::cell::{Cell, RefCell};
use std::process;

use super::{Reply, Request};
use crate::harness::drivers::Session;
use crate::harness::shrink::Witness;
use crate::harness::subject::Runnable;
use crate::harness::{Error, Failure, Finding, Harness, Violation, input};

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
        let session =
            Session::new(harness).unwrap_or_else(|error| give_up(request.as_ref(), &error));
        let worker =
            Self { harness, session: session.into(), request, report, left: RefCell::default() };
        let worker = &*Box::leak(Box::new(worker));
        WORKER.set(Some(worker));
        worker
    }

    /// Engines call a target on the thread that started it.
    pub fn current() -> Option<&'static Self> {
        WORKER.get()
    }

    /// Runs one input, and returns whether it passed.
    pub fn execute(&self, bytes: &[u8]) -> bool {
        let session = &mut *self.session.borrow_mut();
        let passed =
            input::decode(&*self.harness.subject, bytes, |case| self.judge(session, case, bytes));
        let passed = passed
            .unwrap_or(Ok(false))
            .unwrap_or_else(|error| give_up(self.request.as_ref(), &error));
        if session.is_over() {
            process::exit(0);
        }
        passed
    }

    fn judge(
        &self,
        session: &mut Session,
        case: &dyn Runnable,
        bytes: &[u8],
    ) -> Result<bool, Error> {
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
                .leave_find(bytes, &violation)
                .map_err(|error| Error::file(&request.folder, error))?;
            left.push(violation);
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
