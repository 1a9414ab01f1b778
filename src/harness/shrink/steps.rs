//! Removes steps.

use super::{Draft, Shrinker};

const HINTS_IN_A_ROW: usize = 12;

impl Shrinker<'_> {
    /// Removes steps and follows the target's hints, until neither helps.
    pub(super) fn shorten(&mut self) {
        loop {
            let before = self.best.size;
            self.remove_steps();
            if self.best.size != before && self.subject.is_repeatable() {
                self.best = self.resolved(self.best.clone());
            }
            self.follow_hints();
            if self.best.size.steps >= before.steps {
                return;
            }
        }
    }

    pub(super) fn follow_hints(&mut self) {
        // A hint may take one off a count each time, where bisection is quicker.
        for _ in 0..HINTS_IN_A_ROW {
            if !self.hints().into_iter().any(|hint| self.attempt(hint)) {
                break;
            }
        }
    }

    /// Removes runs of steps, long ones first, and late ones first: nothing depends on those.
    fn remove_steps(&mut self) {
        let mut len = self.best.draft.steps();
        while len > 0 {
            let mut end = self.best.draft.steps();
            while end > 0 && !self.out_of_time() {
                let (mut draft, start) = (self.best.draft.clone(), end.saturating_sub(len));
                draft.0.drain(start + 1..=end);
                self.attempt(draft);
                // Short runs slide, to find pairs that can only go together.
                end = if len <= 2 { end - 1 } else { start }.min(self.best.draft.steps());
            }
            len = if len == 3 { 2 } else { len / 2 };
        }
    }

    pub(super) fn hints(&self) -> Vec<Draft> {
        let hints = self.best.draft.runnable(self.subject).simplified();
        hints.into_iter().filter_map(|hint| Draft::parse(self.subject, hint)).collect()
    }
}
