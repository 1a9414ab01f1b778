//! From a failing case to a finding: confirm it, shrink it, save it.

use std::path::{Path, PathBuf};

use super::Harness;
use crate::harness::case_file::CaseFile;
use crate::harness::record::Record;
use crate::harness::shrink::{Witness, shrink};
use crate::harness::subject::JsonCase;
use crate::harness::{Event, Finding, Law, Trace};

/// How often a shrunk case is run again to see that it always fails.
const CONFIRMATIONS: usize = 8;

const NOT_DETERMINISTIC: &str = "\
The subject is not deterministic: this case does not always end this way. Likely causes:
  - iterating over a HashMap or HashSet
  - a clock, a random number or an address that does not come from the case
  - state kept from one case to the next, in a static, a cache or a file
  - threads";

impl Harness {
    pub(in crate::harness) fn explain(&self, found: Witness) -> Finding {
        let (subject, steps) = (&*self.subject, found.case.steps.len());
        let again = |w: &Witness| Witness::of_fault(subject, w.case.clone(), &w.violation);
        if !self.shrinks {
            let recorded = subject.is_repeatable().then(|| again(&found)).flatten();
            return self.saved(self.finding(recorded.unwrap_or(found), None), None);
        }
        if !subject.is_repeatable() {
            let hangs = found.violation.law == Law::HANG.name;
            subject.hurry(hangs);
            let shrunk = shrink(subject, found.clone());
            subject.hurry(false);
            let only_slow = hangs && again(&shrunk).is_none();
            return self
                .saved(self.finding(if only_slow { found } else { shrunk }, Some(steps)), None);
        }
        let found = found.cut_short(subject);
        let recurs = |w: &Witness| Witness::untold(subject, w.case.clone(), &w.violation);
        let first_recurrence = (0..CONFIRMATIONS).find_map(|tries| Some((tries, recurs(&found)?)));
        let (witness, deterministic) = match first_recurrence {
            Some((tries, recurred)) => {
                let shrunk = shrink(subject, recurred);
                let always = tries == 0 && (0..CONFIRMATIONS).all(|_| recurs(&shrunk).is_some());
                (shrunk, always)
            }
            None => (found, false),
        };
        let mut finding = Finding { deterministic, ..self.finding(witness, Some(steps)) };
        finding.notes.extend((!deterministic).then(|| NOT_DETERMINISTIC.into()));
        self.saved(finding, None)
    }

    pub(in crate::harness) fn finding(
        &self,
        witness: Witness,
        shrunk_from: Option<usize>,
    ) -> Finding {
        Finding {
            violation: witness.violation,
            trace: self.trace(&witness.case, witness.record),
            setup: witness.case.setup,
            steps: witness.case.steps,
            shrunk_from,
            deterministic: true,
            notes: Vec::new(),
            case_file: None,
            artifact: None,
            replay: None,
        }
    }

    /// What the target recorded or, if it records nothing, the steps themselves.
    pub(in crate::harness) fn trace(&self, case: &JsonCase, record: Record) -> Trace {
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

    pub(in crate::harness) fn saved(&self, mut finding: Finding, label: Option<&str>) -> Finding {
        let Some(folder) = &self.artifacts else { return finding };
        let file = CaseFile {
            target: self.name.clone(),
            law: finding.violation.law.clone(),
            setup: finding.setup.clone(),
            steps: finding.steps.clone(),
            resolved: finding.trace.resolved.clone(),
        };
        match file.save(folder, label) {
            Ok(path) => self.located(finding, &path),
            Err(error) => {
                let case = file.render();
                let folder = folder.display();
                finding
                    .notes
                    .push(format!("Cannot write to {folder}: {error}. The case is:\n{case}"));
                finding
            }
        }
    }

    pub(in crate::harness) fn located(&self, finding: Finding, case_file: &Path) -> Finding {
        let path = shortest_name(case_file);
        let quoted = shlex::try_quote(&path.to_string_lossy()).ok().map(String::from);
        let replay = (self.replay_command.as_ref().zip(quoted))
            .map(|(command, path)| format!("{command} {path}"));
        Finding { case_file: Some(path), replay, ..finding }
    }
}

/// The path without links, and relative to the current folder if it is inside that.
pub fn shortest_name(path: &Path) -> PathBuf {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let here = Path::new(".").canonicalize().unwrap_or_default();
    real.strip_prefix(here).unwrap_or(&real).into()
}
