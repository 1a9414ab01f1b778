//! A faulty subject, and what must be reported of it.

use std::rc::Rc;

use opfuzz::{Harness, Summary, Target};

use crate::baselines::{Bare, Classic, shared};

/// A subject with one fault.
pub struct Specimen {
    /// The subject on its target. Its name starts with its family's: `ot-ressel`.
    pub harness: Harness,
    /// What a search must report.
    pub expected: Expected,
    /// The same target without the harness.
    pub(crate) bare: Rc<dyn Bare>,
    /// The method that its field uses today, if there is one.
    pub(crate) classic: Option<Classic>,
}

/// The report that a fault deserves.
#[derive(Clone, Copy, Debug)]
pub struct Expected {
    /// The laws under which it may be reported.
    pub laws: &'static [&'static str],
    /// The most steps that the shrunk case may have.
    pub most_steps: usize,
}

impl Specimen {
    /// Describes a faulty subject.
    pub fn new(
        name: &str,
        target: impl Target + 'static,
        laws: &'static [&'static str],
        most_steps: usize,
    ) -> Self {
        let (harness, bare) = shared(name, target);
        Self { harness, expected: Expected { laws, most_steps }, bare, classic: None }
    }

    /// Gives it the method that its field uses today.
    pub fn classic(self, classic: Classic) -> Self {
        Self { classic: Some(classic), ..self }
    }

    /// The one that `OPFUZZ_SUBJECT` names.
    pub fn chosen(among: Vec<Self>) -> Self {
        let name = std::env::var("OPFUZZ_SUBJECT").unwrap_or_default();
        let found = among.into_iter().find(|specimen| specimen.harness.name() == name);
        found.expect("OPFUZZ_SUBJECT must name a subject of this target")
    }
}

impl Expected {
    /// Says how `summary` falls short, if it does.
    pub fn judge(self, summary: &Summary) -> Result<(), String> {
        let Some(finding) = summary.violations.first() else {
            return Err(format!("not found\n{summary}"));
        };
        if !self.laws.contains(&finding.violation.law.as_str()) {
            Err(format!("expected one of {:?}\n{finding}", self.laws))
        } else if finding.steps.len() > self.most_steps {
            Err(format!("expected at most {} steps\n{finding}", self.most_steps))
        } else {
            Ok(())
        }
    }
}
