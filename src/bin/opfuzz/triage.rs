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

pub struct Triage<'a> {
    pub findings: Vec<Finding>,
    binary: Binary<'a>,
    request: Request,
    artifacts: &'a Path,
    seen: HashSet<PathBuf>,
    /// Inputs that ended the engine's process but pass alone.
    unexplained: Vec<PathBuf>,
}

impl<'a> Triage<'a> {
    pub fn new(binary: Binary<'a>, request: Request, artifacts: &'a Path) -> Self {
        Self {
            findings: Vec::new(),
            binary,
            request,
            artifacts,
            seen: HashSet::new(),
            unexplained: Vec::new(),
        }
    }

    /// Explains those that are new: all of them, or only until there is one finding.
    pub fn take(
        &mut self,
        finds: Vec<(PathBuf, Violation)>,
        mut crashes: Vec<(PathBuf, bool)>,
        all: bool,
        progress: &Progress,
    ) -> Result<()> {
        let enough = |triage: &Self| !all && !triage.findings.is_empty();
        for (input, violation) in finds {
            if !enough(self) && self.seen.insert(input.clone()) && !self.knows(&violation) {
                let artifact = self.keep(&input)?;
                self.explain(artifact.clone(), Job::Explain(artifact, violation), false, progress)?;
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
            let look = Request {
                job: Job::Replay(input.clone()),
                isolate: true,
                dry: true,
                ..self.request.clone()
            };
            match if hung { None } else { Some(serve(self.binary, look)?.violations.pop()) } {
                Some(Some(finding)) if self.knows(&finding.violation) => {}
                Some(None) => self.unexplained.push(self.keep(&input)?),
                _ => {
                    let artifact = self.keep(&input)?;
                    self.explain(artifact.clone(), Job::Shrink(artifact), true, progress)?;
                }
            }
        }
        Ok(())
    }

    fn knows(&self, violation: &Violation) -> bool {
        self.findings.iter().any(|finding| finding.violation.same_fault(violation))
    }

    /// Saves the raw input first, so that nothing is lost if shrinking is interrupted.
    fn keep(&self, input: &Path) -> Result<PathBuf> {
        let content = fs::read(input)?;
        let artifact = self.artifacts.join(format!("crash-{}", short_hash(&content)));
        fs::create_dir_all(self.artifacts)?;
        write_whole(&artifact, &content)?;
        Ok(shortest_name(&artifact))
    }

    fn explain(
        &mut self,
        artifact: PathBuf,
        job: Job,
        isolate: bool,
        progress: &Progress,
    ) -> Result<()> {
        progress.say(&format!("shrinking {}", one_line(&artifact.to_string_lossy())));
        let interrupts = crate::process::interrupts();
        let result =
            serve(self.binary, Request { job: job.clone(), isolate, ..self.request.clone() });
        let found = match result {
            // Stopped while shrinking: the case is kept as it is.
            Err(_) if crate::process::interrupts() > interrupts => serve(
                self.binary,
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
