//! The bookkeeping of one search, whichever driver or engine supplies the cases.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};

use super::Harness;
use crate::harness::case_file::CaseFile;
use crate::harness::shrink::Witness;
use crate::harness::subject::Runnable;
use crate::harness::{Case, Error, Failure, Outcome, Reached, Run, Summary};

/// This many unknown outcomes in a row end the search.
const UNKNOWN_IN_A_ROW: u32 = 10;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

pub struct Session<'a> {
    harness: &'a Harness,
    pub run: Run,
    pub summary: Summary,
    pub time_limit: Option<Duration>,
    started: Instant,
    next_progress: Duration,
    unknown_in_a_row: u32,
    export: Option<BufWriter<File>>,
    exported: bool,
}

impl<'a> Session<'a> {
    pub fn new(harness: &'a Harness) -> Result<Self, Error> {
        let create = |path| File::create(path).map_err(|error| Error::file(path, error));
        let export = harness.export.as_deref().map(create).transpose()?.map(BufWriter::new);
        let mut run = Run::default();
        (run.recording, run.exporting) = (!harness.subject.is_repeatable(), export.is_some());
        Ok(Self {
            harness,
            run,
            summary: Summary { target: harness.name.clone(), ..Summary::default() },
            time_limit: harness.time,
            started: Instant::now(),
            next_progress: Duration::ZERO,
            unknown_in_a_row: 0,
            export,
            exported: false,
        })
    }

    /// Runs a case, and explains it if it shows a new fault. Returns whether it passed.
    pub fn try_case(&mut self, case: &dyn Runnable) -> Result<bool, Error> {
        let outcome = self.count_case(case)?;
        let passed = outcome.is_ok();
        if let Err(Failure::Violation(violation)) = outcome
            && !self.summary.violations.iter().any(|f| f.violation.same_fault(&violation))
        {
            let found = Witness::new(case.to_json(), *violation, &mut self.run);
            self.summary.violations.push(self.harness.explain(found));
            self.next_progress = Duration::ZERO;
        }
        Ok(passed)
    }

    /// As [`try_case`](Self::try_case), for the contents of a case's records.
    pub fn try_records(&mut self, records: &[&[u8]]) -> Result<bool, Error> {
        let case = self.harness.subject.decode(records);
        self.try_case(&*case.ok_or_else(|| Error::Usage("the setup type decodes no input".into()))?)
    }

    /// Runs a case and adds it to the counts.
    pub fn count_case(&mut self, case: &dyn Runnable) -> Result<Outcome, Error> {
        if let Some((from, path)) = &self.harness.last_case
            && self.summary.cases >= *from
        {
            let Case { setup, steps } = case.to_json();
            let file = CaseFile { setup, steps, ..CaseFile::default() };
            fs::write(path, file.render()).map_err(|error| Error::file(path, error))?;
        }
        let outcome = case.run(&mut self.run);
        self.summary.cases += 1;
        self.summary.steps += self.run.given_up_at.unwrap_or(case.steps()) as u64;
        self.write_export()?;
        let Err(Failure::Infrastructure(cause)) = &outcome else {
            self.unknown_in_a_row = 0;
            return Ok(outcome);
        };
        self.summary.unknown += 1;
        self.unknown_in_a_row += 1;
        if self.unknown_in_a_row >= UNKNOWN_IN_A_ROW && self.summary.violations.is_empty() {
            return Err(Error::Infrastructure(cause.clone()));
        }
        Ok(outcome)
    }

    fn write_export(&mut self) -> Result<(), Error> {
        if let (Some(file), Some(path)) = (&mut self.export, &self.harness.export) {
            for line in &self.run.exported {
                self.exported = true;
                writeln!(file, "{line}").map_err(|error| Error::file(path, error))?;
            }
        }
        Ok(())
    }

    /// Reports progress, and says whether the search is over.
    pub fn is_over(&mut self) -> bool {
        let elapsed = self.started.elapsed();
        if let Some(show) = &self.harness.progress
            && elapsed >= self.next_progress
        {
            self.next_progress =
                elapsed + (elapsed / 8).clamp(PROGRESS_INTERVAL / 10, PROGRESS_INTERVAL);
            if !show(&self.snapshot()) {
                return true;
            }
        }
        !self.harness.keep_going && !self.summary.violations.is_empty()
            || self.unknown_in_a_row >= UNKNOWN_IN_A_ROW
            || self.harness.cases.is_some_and(|cases| self.summary.cases >= cases)
            || self.time_limit.is_some_and(|limit| elapsed >= limit)
    }

    pub fn snapshot(&self) -> Summary {
        let subject = &self.harness.subject;
        let counts = self.run.tally.counts(&subject.declared_situations());
        let situations =
            counts.into_iter().map(|(name, count)| Reached { name: name.into(), count });
        let mut summary = Summary {
            seconds: self.started.elapsed().as_secs_f64(),
            situations: situations.collect(),
            ..self.summary.clone()
        };
        summary.notes.extend(subject.remarks(&summary));
        summary
    }

    pub fn finish(mut self) -> Result<Summary, Error> {
        if let (Some(file), Some(path)) = (&mut self.export, &self.harness.export) {
            file.flush().map_err(|error| Error::file(path, error))?;
            if !self.exported {
                self.summary
                    .notes
                    .push(format!("{} is empty: nothing was exported", path.display()));
            }
        }
        Ok(self.snapshot())
    }
}
