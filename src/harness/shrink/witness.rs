//! A recorded run of a failing case.

use super::tree;
use crate::harness::record::Record;
use crate::harness::subject::{JsonCase, Subject};
use crate::harness::{Failure, Run, Violation};

/// What the shrinker minimises, most important first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub weight: u64,
    pub steps: usize,
    pub values: usize,
    pub magnitude: u128,
}

impl Size {
    pub fn of(case: &JsonCase, weight: u64) -> Self {
        let mut size = Size { weight, steps: case.steps.len(), values: 0, magnitude: 0 };
        tree::visit(case, &mut |_, value| {
            size.values += 1;
            size.magnitude += u128::from(tree::magnitude(value));
        });
        size
    }
}

#[derive(Clone)]
pub struct Witness {
    pub case: JsonCase,
    pub violation: Violation,
    pub record: Record,
    pub size: Size,
}

impl Witness {
    /// Takes the record of the `run` in which `case` has just failed.
    pub fn new(case: JsonCase, violation: Violation, run: &mut Run) -> Self {
        let size = Size::of(&case, run.weight);
        Self { case, violation, record: std::mem::take(&mut run.record), size }
    }

    /// Runs `case`, and keeps it if it shows the same fault as `fault`.
    pub fn of_fault(subject: &dyn Subject, case: JsonCase, fault: &Violation) -> Option<Self> {
        let mut run = Run::recorded();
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
        starts.find_map(|start| Self::of_fault(subject, start, &self.violation)).unwrap_or(self)
    }

    /// The case as its run restated it, if that still fails.
    pub fn restated(self, subject: &dyn Subject) -> Self {
        let mut steps: Vec<_> = self.case.steps.iter().map(Some).collect();
        for (index, step) in &self.record.steps {
            if let Some(slot) = steps.get_mut(*index) {
                *slot = step.as_ref();
            }
        }
        let setup = self.record.setup.as_ref().unwrap_or(&self.case.setup).clone();
        let case = JsonCase { setup, steps: steps.into_iter().flatten().cloned().collect() };
        if case == self.case {
            return self;
        }
        Self::of_fault(subject, case, &self.violation).unwrap_or(self)
    }
}
