//! Finds the same fault again in short random cases, which may lead to a lower minimum.

use super::{Budget, Draft, Failing, Shrinker};
use crate::harness::swarm::{Shape, Swarm};

/// The search ends after this much fruitless work for each step of the case, up to a dozen.
const PATIENCE: usize = 1200;
/// After this many finds that led nowhere, it tries only cases that are shorter as they are.
const MOST_FINDS: usize = 8;

impl Shrinker<'_> {
    /// Returns the other cases that it found, shortened.
    pub(super) fn start_afresh(&mut self) -> Vec<Failing> {
        let (mut swarm, mut others, mut finds) = (Swarm::default(), Vec::new(), 0);
        let budget = |this: &Self| Budget::new(this, PATIENCE * this.best.size.bulk().min(12));
        let mut left = budget(self);
        loop {
            let steps = self.best.size.bulk();
            if left.is_spent(self) || steps <= self.subject.fewest_steps() {
                return others;
            }
            let longest = if finds < MOST_FINDS && steps > 1 { 3 * steps } else { steps - 1 };
            let shape = self.subject.shape();
            let shape = Shape { max_steps: longest.min(shape.max_steps), ..shape };
            let length =
                (longest <= 16).then(|| self.rng.usize(..=longest).max(self.rng.usize(..=longest)));
            swarm.draw(&mut self.rng, shape, length);
            let records: Vec<_> = swarm.records().collect();
            let Some(case) = self.subject.decode(&records) else { return others };
            let draft = self.run(&*case).and_then(|_| Draft::parse(self.subject, case.to_json()));
            let Some(draft) = draft else { continue };

            let found = Failing { size: draft.size(self.scratch.weight), draft, witness: None };
            if finds >= MOST_FINDS && found.size.length() >= self.best.size.length() {
                continue;
            }
            let found = self.resolved(found);
            let (mut other, tried) =
                (std::mem::replace(&mut self.best, found), std::mem::take(&mut self.tried));
            self.shorten();
            finds += 1;
            if self.best.size.length() < other.size.length() {
                (left, finds) = (budget(self), 0);
            } else {
                // Between equals, the case that the user brought is the one that they know.
                std::mem::swap(&mut self.best, &mut other);
                self.tried = tried;
            }
            others.push(other);
        }
    }
}
