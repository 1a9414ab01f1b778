//! Turns an engine's failing inputs into one shrunk finding for each distinct fault.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use opfuzz::entry::{Job, Request, short_hash, shortest_name, write_whole};
use opfuzz::printable::one_line;
use opfuzz::{Finding, Law, Summary, Violation};

use crate::progress::Progress;
use crate::runner::{Binary, serve};

/// An engine can save crashes faster than they can be told apart.
const CRASHES_AT_A_TIME: usize = 16;

pub struct Triage {
    pub findings: Vec<Finding>,
    /// A build without instrumentation, which shrinks several times as fast.
    pub plain: Option<PathBuf>,
    request: Request,
    artifacts: PathBuf,
    seen: HashSet<PathBuf>,
    /// Inputs that ended the engine's process but pass alone.
    unexplained: Vec<PathBuf>,
}

impl Triage {
    pub fn new(request: Request, artifacts: PathBuf) -> Self {
        let (findings, plain, seen, unexplained) = Default::default();
        Self { findings, plain, request, artifacts, seen, unexplained }
    }

    /// Explains those that are new: all of them if the search keeps going, and otherwise one.
    pub fn take(
        &mut self,
        finder: &Path,
        finds: Vec<(PathBuf, Violation)>,
        mut crashes: Vec<(PathBuf, bool)>,
        progress: &Progress,
    ) -> Result<()> {
        let enough = |triage: &Self| !triage.request.keep_going && !triage.findings.is_empty();
        for (input, violation) in finds {
            if !enough(self) && self.seen.insert(input.clone()) && !self.knows(&violation) {
                let artifact = self.keep(&input)?;
                let binary = self.quickest(finder, &artifact, &violation)?;
                let job = Job::Explain(artifact.clone(), violation);
                self.explain(Binary::Quiet(&binary), artifact, job, progress)?;
            }
        }
        crashes.retain(|(input, _)| !self.seen.contains(input));
        for (input, hung) in crashes.into_iter().take(CRASHES_AT_A_TIME) {
            self.seen.insert(input.clone());
            let knows_a_hang =
                self.findings.iter().any(|finding| finding.violation.law == Law::HANG.name);
            if enough(self) || hung && knows_a_hang {
                continue;
            }
            // Looking first would double the wait for a hang.
            match if hung { None } else { Some(self.look(finder, &input, true)?) } {
                Some(Some(finding)) if self.knows(&finding.violation) => {}
                Some(None) => self.unexplained.push(self.keep(&input)?),
                _ => {
                    let artifact = self.keep(&input)?;
                    let job = Job::Shrink(artifact.clone());
                    self.explain(Binary::Quiet(finder), artifact, job, progress)?;
                }
            }
        }
        Ok(())
    }

    fn look(&self, binary: &Path, input: &Path, isolate: bool) -> Result<Option<Finding>> {
        let job = Job::Replay(input.into());
        let request = Request { job, isolate, dry: true, ..self.request.clone() };
        Ok(serve(Binary::Quiet(binary), request)?.violations.pop())
    }

    /// Code under `cfg(fuzzing)` may have a fault that the plain build lacks.
    fn quickest(&self, finder: &Path, input: &Path, violation: &Violation) -> Result<PathBuf> {
        let Some(plain) = self.plain.as_deref().filter(|&plain| plain != finder) else {
            return Ok(finder.into());
        };
        let found = self.look(plain, input, false)?;
        let same = found.is_some_and(|finding| finding.violation.same_fault(violation));
        Ok(if same { plain } else { finder }.into())
    }

    fn knows(&self, violation: &Violation) -> bool {
        self.findings.iter().any(|finding| finding.violation.same_fault(violation))
    }

    /// Saves the raw input first, so that nothing is lost if shrinking is interrupted.
    fn keep(&self, input: &Path) -> Result<PathBuf> {
        let content = fs::read(input)?;
        let artifact = self.artifacts.join(format!("crash-{}", short_hash(&content)));
        fs::create_dir_all(&self.artifacts)?;
        write_whole(&artifact, &content)?;
        Ok(shortest_name(&artifact))
    }

    fn explain(
        &mut self,
        binary: Binary,
        artifact: PathBuf,
        job: Job,
        progress: &Progress,
    ) -> Result<()> {
        let isolate = matches!(job, Job::Shrink(_));
        progress.say(&format!("shrinking {}", one_line(&artifact.to_string_lossy())));
        let interrupts = crate::process::interrupts();
        let result = serve(binary, Request { job: job.clone(), isolate, ..self.request.clone() });
        let found = match result {
            // Stopped while shrinking: the case is kept as it is.
            Err(_) if crate::process::interrupts() > interrupts => serve(
                binary,
                Request { job: Job::Replay(artifact.clone()), isolate, ..self.request.clone() },
            )?,
            other => other?,
        };
        match found.violations.into_iter().next() {
            Some(finding) if self.knows(&finding.violation) => {}
            Some(mut finding) => {
                finding.artifact = Some(artifact);
                self.findings.push(finding);
            }
            // It was only slow, on a busy machine.
            None if matches!(job, Job::Shrink(_)) => fs::remove_file(artifact)?,
            None => self.unexplained.push(artifact),
        }
        Ok(())
    }

    pub fn added_to(&self, mut summary: Summary) -> Summary {
        summary.violations.clone_from(&self.findings);
        summary
    }

    pub fn conclude(&self, summary: Summary) -> Result<Summary> {
        let mut summary = self.added_to(summary);
        if !self.findings.is_empty() {
            // The target wrote these as remarks on a pass.
            summary.notes.clear();
        }
        if let Some(input) = self.unexplained.first() {
            let puzzle = format!(
                "{} ended the engine's process but passes alone; is state kept, or memory leaked, between cases?",
                input.display()
            );
            if self.findings.is_empty() {
                bail!(puzzle);
            }
            summary.notes.push(puzzle);
        }
        Ok(summary)
    }
}
