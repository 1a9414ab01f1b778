//! Runs each case in a process of its own, so that hangs and crashes can be shrunk like any fault.

use std::any::Any;
use std::cell::Cell;
use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{env, io};

use serde_json::Value;

use super::runner::STUCK;
use super::{Job, Limits, REQUEST_VARIABLE, Request};
use crate::harness::case_file::{CaseFile, write_whole};
use crate::harness::record::Record;
use crate::harness::subject::{JsonCase, Parsed, Runnable, SmallSpace, Subject};
use crate::harness::swarm::Shape;
use crate::harness::{Error, Failure, Harness, Law, Outcome, Run, Situation, Summary, input};

/// While a hang is shrunk, a case this slow counts as one. The result gets the full time.
const HURRIED: Duration = Duration::from_millis(100);

struct Isolated {
    inner: Box<dyn Subject>,
    request: Request,
    hurried: Cell<bool>,
}

struct Remote<'a> {
    owner: &'a Isolated,
    case: Box<dyn Runnable + 'a>,
}

pub fn isolate(mut harness: Harness, request: &Request) -> Harness {
    let request = Request { isolate: false, ..request.clone() };
    harness.subject =
        Box::new(Isolated { inner: harness.subject, request, hurried: Cell::new(false) });
    harness
}

/// The other process's part: runs the case, and leaves its journal and outcome beside it.
pub fn run_once(harness: &Harness, path: &Path) -> Result<(), Error> {
    let case = input::load(&*harness.subject, path)?.case;
    let case = harness.subject.parse(&case).map_err(|cause| Error::file(path, cause))?;
    let mut run = Run::recorded();
    run.journal = File::create(path.with_extension("journal")).ok();
    let outcome = serde_json::to_vec(&(case.run(&mut run), run.weight)).unwrap_or_default();
    write_whole(&path.with_extension("outcome"), &outcome).map_err(|error| Error::file(path, error))
}

impl Remote<'_> {
    fn run_apart(&self, run: &mut Run) -> io::Result<Outcome> {
        let folder = tempfile::tempdir_in(&self.owner.request.folder)?;
        let path = folder.path().join("case.json");
        let JsonCase { setup, steps } = self.case.to_json();
        fs::write(&path, CaseFile { setup, steps, ..CaseFile::default() }.render())?;
        let mut request = Request {
            job: Job::Once(path.clone()),
            folder: folder.path().into(),
            ..self.owner.request.clone()
        };
        if self.owner.hurried.get() {
            request.limits.time = HURRIED;
        }
        let status = Command::new(env::current_exe()?)
            .env(REQUEST_VARIABLE, serde_json::to_string(&request)?)
            .env("RUST_BACKTRACE", "0")
            .stdout(Stdio::null())
            .stderr(File::create(path.with_extension("log"))?)
            .status()?;
        run.record = File::open(path.with_extension("journal")).map(Record::from_journal)?;
        let outcome;
        (outcome, run.weight) = match fs::read(path.with_extension("outcome")) {
            Ok(outcome) => serde_json::from_slice(&outcome)?,
            Err(_) => {
                let log = fs::read(path.with_extension("log"))?;
                (Err(death(status, &String::from_utf8_lossy(&log), self.owner.request.limits)), 0)
            }
        };
        Ok(outcome)
    }
}

fn death(status: ExitStatus, log: &str, limits: Limits) -> Failure {
    const LAST_LINES: usize = 6;
    // libFuzzer's build complains at every start that it has no sanitizer.
    let lines: Vec<_> = log.lines().filter(|line| !line.contains("\"__sanitizer_")).collect();
    let last_words = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    if status.code() == Some(STUCK) {
        let seconds = limits.time.as_secs_f64();
        Law::HANG.broken(format!("still running after {seconds} s; --timeout sets the limit"))
    } else if last_words.contains("memory allocation of") {
        let limit = limits.mebibytes;
        Law::MEMORY.broken(format!(
            "it needs more than {limit} MiB; --memory sets the limit\n{last_words}"
        ))
    } else {
        let is_segfault = status.signal() == Some(rustix::process::Signal::SEGV.as_raw());
        let hint = if is_segfault { "; in safe Rust, that is a stack overflow" } else { "" };
        Law::CRASH.broken_at(
            status.to_string(),
            format!("the process ended with {status}{hint}\n{last_words}"),
        )
    }
}

impl Runnable for Remote<'_> {
    fn steps(&self) -> usize {
        self.case.steps()
    }

    fn run(&self, run: &mut Run) -> Outcome {
        run.begin();
        self.run_apart(run).unwrap_or_else(|error| {
            Err(Failure::Infrastructure(format!("cannot run the case in another process: {error}")))
        })
    }

    fn to_json(&self) -> JsonCase {
        self.case.to_json()
    }

    fn debug(&self) -> (String, Vec<String>) {
        self.case.debug()
    }

    fn simplified(&self) -> Vec<JsonCase> {
        self.case.simplified()
    }
}

impl Isolated {
    fn remote<'a>(&'a self, case: Box<dyn Runnable + 'a>) -> Box<dyn Runnable + 'a> {
        Box::new(Remote { owner: self, case })
    }
}

impl Subject for Isolated {
    fn decode<'a>(&'a self, records: &'a [&'a [u8]]) -> Option<Box<dyn Runnable + 'a>> {
        self.inner.decode(records).map(|case| self.remote(case))
    }

    fn parse(&self, case: &JsonCase) -> Result<Box<dyn Runnable + '_>, String> {
        self.inner.parse(case).map(|case| self.remote(case))
    }

    fn parse_setup(&self, setup: &Value) -> Option<Box<dyn Any>> {
        self.inner.parse_setup(setup)
    }

    fn parse_step(&self, step: &Value) -> Option<Box<dyn Any>> {
        self.inner.parse_step(step)
    }

    fn assemble(&self, setup: &dyn Any, steps: Parsed) -> Box<dyn Runnable + '_> {
        self.remote(self.inner.assemble(setup, steps))
    }

    fn adopt(&self, case: Box<dyn Any>) -> Option<Box<dyn Runnable + '_>> {
        self.inner.adopt(case).map(|case| self.remote(case))
    }

    /// Searches run in one process, and isolate only the case that ends it.
    fn small_space(&self) -> Option<SmallSpace<'_>> {
        None
    }

    fn shape(&self) -> Shape {
        self.inner.shape()
    }

    fn declared_situations(&self) -> Vec<Situation> {
        Vec::new()
    }

    fn remarks(&self, _: &Summary) -> Vec<String> {
        Vec::new()
    }

    /// Each run is costly, and recorded anyway.
    fn is_repeatable(&self) -> bool {
        false
    }

    fn hurry(&self, on: bool) {
        self.hurried.set(on);
    }
}
