//! Finds the same fault again in short random cases, which may lead to a lower minimum.

use super::{Draft, Failing, Shrinker};
use crate::harness::swarm::{Shape, Swarm};

/// After this many finds that led nowhere, it tries only cases that are shorter as they are.
const MOST_FINDS: usize = 8;
const HEAD_START: usize = 2000;

#[derive(Default)]
pub struct Afresh {
    swarm: Swarm,
    /// The other cases that showed the fault, shortened.
    pub others: Vec<Failing>,
    fruitless_finds: usize,
    work: usize,
}

impl Afresh {
    /// How many budgets it may take: more in a longer case, above all while it finds the fault and
    /// has yet to show that this leads nowhere.
    pub fn budgets(&self, steps: usize) -> u32 {
        match steps {
            4..=8 if self.others.is_empty() => 2,
            4.. if !self.others.is_empty() && self.fruitless_finds < MOST_FINDS => 4,
            _ => 1,
        }
    }

    /// After a head start it gets half of the work, or a sixth until it has found the fault.
    pub fn is_due(&self, all_work: usize) -> bool {
        self.work * if self.others.is_empty() { 6 } else { 2 } <= all_work + HEAD_START
    }
}

impl Shrinker<'_> {
    /// Tries one random case.
    pub(super) fn start_afresh(&mut self, afresh: &mut Afresh) {
        let (before, is_patient) = (self.work, afresh.fruitless_finds < MOST_FINDS);
        let found = self.random_failing(&mut afresh.swarm, is_patient);
        if let Some(found) =
            found.filter(|f| is_patient || f.size.length() < self.best.size.length())
        {
            let found = self.resolved(found);
            let (mut other, tried) =
                (std::mem::replace(&mut self.best, found), std::mem::take(&mut self.tried));
            self.shorten();
            if self.best.size.length() < other.size.length() {
                afresh.fruitless_finds = 0;
            } else {
                // Between equals, the case that the user brought is the one that they know.
                std::mem::swap(&mut self.best, &mut other);
                self.tried = tried;
                afresh.fruitless_finds += 1;
            }
            afresh.others.push(other);
        }
        afresh.work += (self.work - before).max(1);
    }

    fn random_failing(&mut self, swarm: &mut Swarm, may_be_longer: bool) -> Option<Failing> {
        let (steps, shape) = (self.best.size.bulk(), self.subject.shape());
        let longest = if may_be_longer && steps > 1 { 3 * steps } else { steps - 1 };
        let shape = Shape { max_steps: longest.min(shape.max_steps), ..shape };
        let length =
            (longest <= 16).then(|| self.rng.usize(..=longest).max(self.rng.usize(..=longest)));
        swarm.tame = self.best.size.is_small();
        swarm.draw(&mut self.rng, shape, length);
        let records: Vec<_> = swarm.records().collect();
        let case = self.subject.decode(&records)?;
        self.scratch.allowance = Some(swarm.allowance(&mut self.rng));
        let draft = self.run(&*case).and_then(|_| Draft::parse(self.subject, case.to_json()))?;
        Some(Failing { size: draft.size(self.scratch.weight), draft, witness: None })
    }
}
