//! The result of a search or a replay.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

use super::printable::{counted, grouped, one_line};
use super::{Error, Finding, Situation, Trace};

/// What a driver did and found. It prints as the summary followed by each report, and serialises
/// to what `--json` prints.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use = "a summary may hold violations"]
pub struct Summary {
    /// The target's name.
    pub target: String,
    /// The seed of a random search.
    pub seed: Option<u64>,
    /// Cases run, not counting those that the shrinker tried.
    pub cases: u64,
    /// Steps in those cases.
    pub steps: u64,
    /// Cases that ended in an infrastructure error.
    pub unknown: u64,
    /// Elapsed time.
    pub seconds: f64,
    /// The CPU time of all processes of `opfuzz fuzz`, with shrinking and without builds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_seconds: Option<f64>,
    /// The part of that before shrinking, if the search ended at its first violation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_seconds_to_failure: Option<f64>,
    /// How often a search reached each situation. Empty for a replay.
    pub situations: Vec<Reached>,
    /// Remarks, such as laws that were skipped.
    pub notes: Vec<String>,
    /// Each distinct violation.
    pub violations: Vec<Finding>,
    /// The steps of a single replayed case that passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passed: Option<Trace>,
}

/// Prints a driver's summary or error, and returns the exit status for `main`.
pub fn conclude(result: Result<Summary, Error>) -> ExitCode {
    print_result(result).into()
}

pub(super) fn print_result(result: Result<Summary, Error>) -> u8 {
    match &result {
        Ok(summary) => _ = write!(io::stdout(), "{summary}"),
        Err(error) => eprintln!("error: {error}"),
    }
    result.map_or(2, |summary| summary.status())
}

/// How often one situation was reached.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reached {
    /// The situation's name.
    pub name: String,
    /// The number of times.
    pub count: u64,
}

impl Summary {
    /// How often `situation` was reached.
    pub fn reached(&self, situation: Situation) -> u64 {
        self.situations.iter().find(|s| s.name == situation.name()).map_or(0, |s| s.count)
    }

    /// The declared situations that were never reached.
    pub fn missed(&self) -> Vec<&str> {
        self.situations.iter().filter(|s| s.count == 0).map(|s| s.name.as_str()).collect()
    }

    /// True if nothing was found because nothing was tested: no case had a known outcome, or
    /// none of the declared situations was reached.
    pub fn is_vacuous(&self) -> bool {
        let reached_none =
            !self.situations.is_empty() && self.missed().len() == self.situations.len();
        self.violations.is_empty() && (self.cases == self.unknown || reached_none)
    }

    /// 0 if nothing was found, 1 for a violation, 2 if nothing was tested.
    pub fn status(&self) -> u8 {
        if self.is_vacuous() { 2 } else { u8::from(!self.violations.is_empty()) }
    }

    /// [`status`](Summary::status), to return from `main`.
    pub fn exit_code(&self) -> ExitCode {
        self.status().into()
    }

    /// Panics with the report unless the status is 0.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.status() == 0, "\n{self}");
    }

    /// Adds the work of another process on the same target.
    pub fn merge(&mut self, other: Summary) {
        self.cases += other.cases;
        self.steps += other.steps;
        self.unknown += other.unknown;
        self.seconds = self.seconds.max(other.seconds);
        for reached in other.situations {
            match self.situations.iter_mut().find(|known| known.name == reached.name) {
                Some(known) => known.count += reached.count,
                None => self.situations.push(reached),
            }
        }
        if self.notes.is_empty() {
            self.notes = other.notes;
        }
        for finding in other.violations {
            match self.violations.iter_mut().find(|f| f.violation.same_fault(&finding.violation)) {
                Some(known) if finding.steps.len() < known.steps.len() => *known = finding,
                Some(_) => {}
                None => self.violations.push(finding),
            }
        }
    }

    fn write_situations(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Reached { name, count } in &self.situations {
            let count = if *count == 0 { "never".into() } else { grouped(*count) };
            writeln!(f, "{count:>15}  {}", one_line(name))?;
        }
        Ok(())
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (cases, steps) = (counted(self.cases, "case"), counted(self.steps, "step"));
        write!(f, "{}: {cases}, {steps}, {:.2} s", one_line(&self.target), self.seconds)?;
        if let Some(seed) = self.seed {
            write!(f, ", seed {seed}")?;
        }
        if self.unknown > 0 {
            write!(f, ", {} with an unknown outcome", grouped(self.unknown))?;
        }
        writeln!(f)?;
        // Beside a report, the counts would only push it off the screen.
        if self.violations.is_empty() {
            self.write_situations(f)?;
        }
        for note in &self.notes {
            writeln!(f, "note: {}", one_line(note))?;
        }
        if let Some(trace) = &self.passed {
            writeln!(f, "{trace}")?;
        }
        match (self.status(), self.missed().len() as u64) {
            (0, 0) => writeln!(f, "no violation found"),
            (0, missed) => {
                writeln!(f, "no violation found; {} never reached", counted(missed, "situation"))
            }
            (1, _) => self.violations.iter().try_for_each(|finding| write!(f, "\n{finding}")),
            _ => writeln!(f, "inconclusive: nothing that the laws are about was reached"),
        }
    }
}
