//! Runs saved cases again, as they are or to shrink them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::Harness;
use crate::harness::case_file::CaseFile;
use crate::harness::input::{self, Loaded};
use crate::harness::shrink::Witness;
use crate::harness::{Error, Event, Failure, Run, Summary};

impl Harness {
    /// Runs a case file or an engine's raw artifact, or each file in a folder.
    pub fn replay(&self, path: impl AsRef<Path>) -> Result<Summary, Error> {
        self.replay_files(&files(path.as_ref())?, false)
    }

    /// As [`replay`](Harness::replay), but shrinks what fails and saves the result.
    pub fn shrink(&self, path: impl AsRef<Path>) -> Result<Summary, Error> {
        self.replay_files(&files(path.as_ref())?, true)
    }

    /// Only the case files: a raw artifact beside them may hang or abort the process.
    pub(super) fn replay_saved(&self, folder: &Path) -> Result<Summary, Error> {
        let mut paths = files(folder)?;
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
        self.replay_files(&paths, false)
    }

    fn replay_files(&self, paths: &[PathBuf], shrink: bool) -> Result<Summary, Error> {
        let started = Instant::now();
        let mut summary = Summary { target: self.name.clone(), ..Summary::default() };
        for path in paths {
            let Loaded { case, file } = input::load(&*self.subject, path)?;
            let mut run = Run::recorded();
            let outcome =
                self.subject.parse(&case).map_err(|e| Error::file(path, e))?.run(&mut run);
            summary.cases += 1;
            summary.steps += case.steps.len() as u64;
            let trace = self.trace(&case, run.record.clone());
            let remarks = file.iter().flat_map(|file| self.differences(file, &trace.resolved));
            summary.notes.extend(remarks.map(|remark| format!("{}: {remark}", path.display())));
            match outcome {
                Ok(()) => summary.passed = (paths.len() == 1).then_some(trace),
                Err(Failure::Infrastructure(cause)) => return Err(Error::Infrastructure(cause)),
                Err(Failure::Violation(violation)) => {
                    let witness = Witness::new(case, *violation, &mut run);
                    summary.violations.push(match (shrink, file) {
                        (true, _) => self.explain(witness),
                        (false, Some(_)) => self.located(self.finding(witness, None), path),
                        (false, None) => self.saved(self.finding(witness, None), None),
                    });
                }
            }
        }
        summary.seconds = started.elapsed().as_secs_f64();
        Ok(summary)
    }

    /// How this run differs from the one that wrote the file.
    fn differences(&self, file: &CaseFile, events: &[Event]) -> Vec<String> {
        let mut remarks = Vec::new();
        if !file.target.is_empty() && file.target != self.name {
            remarks.push(format!("written for target `{}`", file.target));
        }
        fn actions(events: &[Event]) -> impl Iterator<Item = String> {
            let major = events.iter().filter(|event| !event.minor);
            major.map(|event| format!("{} {}", event.lane, event.action).trim_start().into())
        }
        let mut pairs = actions(&file.resolved).zip(actions(events)).zip(1..);
        if let Some(((then, now), line)) = pairs.find(|((then, now), _)| then != now) {
            remarks.push(format!(
                "resolves differently now, so the file, the generator or the subject has changed: \
                 line {line} was `{then}` and is `{now}`"
            ));
        }
        remarks
    }
}

/// The file itself, or the visible files of a folder in order of name.
fn files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = fs::read_dir(path).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let mut paths: Vec<_> = (entries.map_err(|error| Error::file(path, error))?.iter())
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .collect();
    paths.sort();
    Ok(paths)
}
