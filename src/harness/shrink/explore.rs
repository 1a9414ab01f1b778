//! Looks beyond the nearest minimum, by two searches that share one budget.

use super::afresh::Afresh;
use super::wander::Walk;
use super::{Budget, Shrinker};

/// Removing steps in turn takes a run for each, so in a longer case it waits for the walk to slow.
const SHORT: usize = 12;

impl Shrinker<'_> {
    /// Returns whether it found a shorter case.
    pub(super) fn explore(&mut self) -> bool {
        let (first, mut afresh) = (self.best.size.length(), Afresh::default());
        let (mut walk, mut budget) = (Walk::at_best(self), Budget::new(self));
        let (start, mut shortened_at) = (self.work, first);
        while self.best.size.steps > self.subject.fewest_steps() {
            let (before, is_overtime) = (self.best.size.length(), budget.is_spent(self, 1));
            if is_overtime && budget.is_spent(self, afresh.budgets(self.best.size.steps)) {
                break;
            }
            if is_overtime || afresh.is_due(self.work - start) {
                self.start_afresh(&mut afresh);
            } else {
                self.wander(&mut walk, &afresh.others);
            }
            if self.best.size.length() < before {
                self.best = self.resolved(self.best.clone());
                let steps = self.best.size.steps;
                if steps <= SHORT || steps * 4 <= shortened_at.1 * 3 {
                    self.shorten();
                    shortened_at = self.best.size.length();
                }
                (walk, budget) = (Walk::at_best(self), Budget::new(self));
            }
        }
        self.best.size.length() < first
    }
}
