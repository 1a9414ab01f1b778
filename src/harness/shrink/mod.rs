//! Makes a failing case as small as it can be while it shows the same fault.
//!
//! It works on the JSON form of a case, which shows where each number and list is, and which
//! exists for every case, whether it came from an engine, a driver or an editor.

mod search;
mod tree;
mod values;
mod witness;

use std::time::{Duration, Instant};

use super::subject::{JsonCase, Subject};
use super::{Failure, Run};
pub use witness::Witness;

/// Past this, the smallest case so far is the answer. OSS-Fuzz allows an input 25 seconds.
const TIME_LIMIT: Duration = Duration::from_secs(20);

struct Shrinker<'a> {
    subject: &'a dyn Subject,
    best: Witness,
    deadline: Instant,
    scratch: Run,
}

pub fn shrink(subject: &dyn Subject, found: Witness) -> Witness {
    let best = found.restated(subject);
    let deadline = Instant::now() + TIME_LIMIT;
    let mut shrinker = Shrinker { subject, best, deadline, scratch: Run::default() };
    shrinker.descend();
    shrinker.search();
    shrinker.prefer_defaults();
    shrinker.best
}

impl Shrinker<'_> {
    /// Takes small steps down until none is left.
    fn descend(&mut self) {
        loop {
            let before = self.best.size;
            self.remove_steps();
            self.follow_hints();
            self.simplify_values();
            if self.best.size == before {
                return;
            }
        }
    }

    fn out_of_time(&self) -> bool {
        Instant::now() > self.deadline
    }

    /// Whether `case` shows the same fault, without the cost of recording it.
    fn fails(&mut self, case: &JsonCase) -> bool {
        let outcome = self.subject.parse(case).map(|case| case.run(&mut self.scratch));
        matches!(outcome, Ok(Err(Failure::Violation(v))) if v.same_fault(&self.best.violation))
    }

    fn witness(&mut self, case: JsonCase) -> Option<Witness> {
        if self.out_of_time() || self.subject.is_repeatable() && !self.fails(&case) {
            return None;
        }
        Some(Witness::of_fault(self.subject, case, &self.best.violation)?.restated(self.subject))
    }

    /// Keeps `case` if it shows the same fault and is smaller.
    fn attempt(&mut self, case: JsonCase) -> bool {
        let smaller = self.witness(case).filter(|witness| witness.size < self.best.size);
        smaller.map(|witness| self.best = witness).is_some()
    }

    /// Removes runs of steps, long ones first, and late ones first: nothing depends on those.
    fn remove_steps(&mut self) {
        let mut len = self.best.case.steps.len();
        while len > 0 {
            let mut end = self.best.case.steps.len();
            while end > 0 && !self.out_of_time() {
                let JsonCase { setup, steps } = &self.best.case;
                let start = end.saturating_sub(len);
                let steps = [&steps[..start], &steps[end..]].concat();
                self.attempt(JsonCase { setup: setup.clone(), steps });
                // Short runs slide, to find pairs that can only go together.
                end = if len <= 2 { end - 1 } else { start }.min(self.best.case.steps.len());
            }
            len = if len == 3 { 2 } else { len / 2 };
        }
    }

    fn hints(&self) -> Vec<JsonCase> {
        self.subject.parse(&self.best.case).map(|case| case.simplified()).unwrap_or_default()
    }

    fn follow_hints(&mut self) {
        while self.hints().into_iter().any(|case| self.attempt(case)) {}
    }
}
