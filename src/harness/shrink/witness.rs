//! A recorded run of a failing case.

use crate::harness::record::Record;
use crate::harness::subject::{JsonCase, Subject};
use crate::harness::{Failure, Run, Violation};

#[derive(Clone)]
pub struct Witness {
    pub case: JsonCase,
    pub violation: Violation,
    pub record: Record,
    pub weight: u64,
}

impl Witness {
    /// Takes the record of the `run` in which `case` has just failed.
    pub fn new(case: JsonCase, violation: Violation, run: &mut Run) -> Self {
        Self { case, violation, record: std::mem::take(&mut run.record), weight: run.weight }
    }

    /// Runs `case`, and keeps it if it shows the same fault as `fault`.
    pub fn of_fault(subject: &dyn Subject, case: JsonCase, fault: &Violation) -> Option<Self> {
        Self::of_run(subject, case, fault, Run::recorded())
    }

    /// The same without the report's lines, which can take far longer than the run itself.
    pub fn untold(subject: &dyn Subject, case: JsonCase, fault: &Violation) -> Option<Self> {
        let mut run = Run::recorded();
        run.silent = true;
        Self::of_run(subject, case, fault, run)
    }

    fn of_run(
        subject: &dyn Subject,
        case: JsonCase,
        fault: &Violation,
        mut run: Run,
    ) -> Option<Self> {
        match subject.parse(&case).ok()?.run(&mut run) {
            Err(Failure::Violation(violation)) if violation.same_fault(fault) => {
                Some(Self::new(case, *violation, &mut run))
            }
            _ => None,
        }
    }

    /// A short start of the case that fails too, if there is one. Long cases can be far slower
    /// than their length suggests, so this comes before any further run of the whole.
    pub fn cut_short(self, subject: &dyn Subject) -> Self {
        let JsonCase { setup, steps } = &self.case;
        let lengths = (2..).map(|power| 1 << power).take_while(|len| len * 2 <= steps.len());
        let mut starts =
            lengths.map(|len| JsonCase { setup: setup.clone(), steps: steps[..len].into() });
        starts.find_map(|start| Self::untold(subject, start, &self.violation)).unwrap_or(self)
    }
}
