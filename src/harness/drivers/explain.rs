//! From a failing case to a finding: confirm it, shrink it, save it.

use std::path::{Path, PathBuf};

use super::Harness;
use crate::harness::case_file::CaseFile;
use crate::harness::run::Record;
use crate::harness::shrink::{Witness, shrink};
use crate::harness::subject::JsonCase;
use crate::harness::{Event, Finding, Trace};

/// How often a shrunk case is run again to see that it always fails.
const CONFIRMATIONS: usize = 8;

const NOT_DETERMINISTIC: &str = "\
The subject is not deterministic: this case does not always end this way. Likely causes:
  - iterating over a HashMap or HashSet
  - a clock, a random number or an address that does not come from the case
  - state kept from one case to the next, in a static, a cache or a file
  - threads";

impl Harness {
    pub(super) fn explain(&self, found: Witness) -> Finding {
        let (subject, steps) = (&*self.subject, found.case.steps.len());
        let again = |w: &Witness| Witness::of_fault(subject, w.case.clone(), &w.violation);
        if !subject.is_repeatable() {
            return self.saved(self.finding(shrink(subject, found), Some(steps)));
        }
        let first_recurrence = (0..CONFIRMATIONS).find_map(|tries| Some((tries, again(&found)?)));
        let (witness, deterministic) = match first_recurrence {
            Some((tries, recorded)) => {
                let shrunk = shrink(subject, recorded);
                let always = tries == 0 && (0..CONFIRMATIONS).all(|_| again(&shrunk).is_some());
                (shrunk, always)
            }
            None => (found, false),
        };
        let mut finding = Finding { deterministic, ..self.finding(witness, Some(steps)) };
        finding.notes.extend((!deterministic).then(|| NOT_DETERMINISTIC.into()));
        self.saved(finding)
    }

    pub(super) fn finding(&self, witness: Witness, shrunk_from: Option<usize>) -> Finding {
        Finding {
            violation: witness.violation,
            trace: self.trace(&witness.case, witness.record),
            setup: witness.case.setup,
            steps: witness.case.steps,
            shrunk_from,
            deterministic: true,
            notes: Vec::new(),
            case_file: None,
            replay: None,
        }
    }

    /// What the target recorded or, if it records nothing, the steps themselves.
    pub(super) fn trace(&self, case: &JsonCase, record: Record) -> Trace {
        let mut trace = Trace { description: record.description, resolved: record.events };
        if trace.resolved.is_empty()
            && trace.description.is_empty()
            && let Ok(parsed) = self.subject.parse(case)
        {
            let (setup, steps) = parsed.debug();
            trace.description = if case.setup.is_null() { String::new() } else { setup };
            trace.resolved = steps.into_iter().map(Event::new).collect();
        }
        trace
    }

    pub(super) fn saved(&self, mut finding: Finding) -> Finding {
        let Some(folder) = &self.artifacts else { return finding };
        let file = CaseFile {
            target: self.name.clone(),
            law: finding.violation.law.clone(),
            setup: finding.setup.clone(),
            steps: finding.steps.clone(),
            resolved: finding.trace.resolved.clone(),
        };
        match file.save(folder) {
            Ok(path) => self.located(finding, &path),
            Err(error) => {
                let case =
                    serde_json::json!({ "format": 1, "setup": file.setup, "steps": file.steps });
                let folder = folder.display();
                finding
                    .notes
                    .push(format!("Cannot write to {folder}: {error}. The case is:\n{case}"));
                finding
            }
        }
    }

    pub(super) fn located(&self, finding: Finding, case_file: &Path) -> Finding {
        let path = shortest_name(case_file);
        let quoted = shlex::try_quote(&path.to_string_lossy()).ok().map(String::from);
        let replay = (self.replay_command.as_ref().zip(quoted))
            .map(|(command, path)| format!("{command} {path}"));
        Finding { case_file: Some(path), replay, ..finding }
    }
}

/// The path without links, and relative to the current folder if it is inside that.
fn shortest_name(path: &Path) -> PathBuf {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let here = Path::new(".").canonicalize().unwrap_or_default();
    real.strip_prefix(here).unwrap_or(&real).into()
}

#[cfg(all(fuzzing, feature = "libfuzzer"))]
impl Harness {
    /// The report for an engine's input or, if it passes, its steps.
    pub(in crate::harness) fn narrate(&self, bytes: &[u8]) -> String {
        use crate::harness::{Failure, Run, input};
        let mut run = Run::recorded();
        let story = input::decode(&*self.subject, bytes, |case| match case.run(&mut run) {
            Err(Failure::Violation(violation)) => {
                self.explain(Witness::new(case.to_json(), *violation, &mut run)).to_string()
            }
            _ => self.trace(&case.to_json(), std::mem::take(&mut run.record)).to_string(),
        });
        story.unwrap_or_default()
    }
}
