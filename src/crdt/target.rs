//! Puts a CRDT on the harness.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::cluster::{Cluster, Optional};
use super::{Delivery, Replica, Setup, Step, situations};
use crate::printable::{counted, grouped};
use crate::{Case, CaseOf, Draws, Outcome, Run, Situation, SmallCases, Summary, Target};

/// Of each kind. A hint is a copy of the case, so without a limit their size is quadratic.
const MOST_HINTS: u16 = 100;

/// The target `crdt_convergence`: replicas edit while the network delays, reorders, repeats and
/// partitions, and replicas restart. Then everything is delivered, and all must be equal.
pub struct Convergence<R> {
    pub(super) create: Box<dyn Fn(u64) -> R>,
    pub(super) delivery: Delivery,
    /// The optional functions that turned out to be missing.
    pub(super) missing: RefCell<BTreeSet<Optional>>,
    pub(super) skips: fn(&Step) -> bool,
    max_steps: usize,
}

impl<R: Replica> Convergence<R> {
    /// `create` makes a replica in the initial state, given its id. Ids count up from 0 in each
    /// case, and stay below 32.
    pub fn new(create: impl Fn(u64) -> R + 'static) -> Self {
        Self {
            create: Box::new(create),
            delivery: R::DELIVERY,
            missing: RefCell::default(),
            skips: |_| false,
            max_steps: 400,
        }
    }

    /// Keeps this guarantee rather than [`Replica::DELIVERY`].
    pub fn delivery(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    /// Leaves out the steps for which `skips` is true, to search past a fault that is known.
    pub fn skip(self, skips: fn(&Step) -> bool) -> Self {
        Self { skips, ..self }
    }

    /// The most steps in a generated case, 400 by default.
    pub fn max_steps(self, max_steps: usize) -> Self {
        Self { max_steps, ..self }
    }
}

impl<R: Replica> Target for Convergence<R> {
    type Setup = Setup;
    type Step = Step;

    fn run(&self, setup: &Setup, steps: &[Step], run: &mut Run) -> Outcome {
        let replicas = setup.replicas();
        run.restate_setup(|| Setup { extra_replicas: replicas as u16 - 2 });
        run.describe(|| format!("{}, {}", counted(replicas as u64, "replica"), self.delivery));
        Cluster::play(self, replicas, steps, run)
    }

    fn situations(&self) -> Vec<Situation> {
        situations::declared(self.delivery)
    }

    fn notes(&self, summary: &Summary) -> Vec<String> {
        if !summary.violations.is_empty() || summary.situations.is_empty() {
            return Vec::new();
        }
        let mut notes: Vec<_> = self.missing.borrow().iter().map(|gap| gap.advice()).collect();
        if !self.delivery.duplicates {
            notes.push("skipped crdt.idempotence: delivery is exactly once".into());
        }
        let made = summary.reached(situations::EDIT);
        let refused = summary.reached(situations::REFUSED_EDIT);
        if refused > 0 && refused >= 9 * made {
            let (refused, made) = (grouped(refused), grouped(made));
            notes.push(format!(
                "nearly all edits were refused ({refused}, against {made} that changed the view), \
                 so little was tested: make `generate` avoid them"
            ));
        } else if made == 0 {
            notes.push("no edit changed the view: check `generate` and `observe`".into());
        }
        notes
    }

    fn max_steps(&self) -> usize {
        self.max_steps
    }

    fn small_cases(&self) -> Option<SmallCases<Setup, Step>> {
        let mut steps = vec![Step::Exchange];
        for replica in 0..3 {
            let draws = [[0, 0], [0, 1], [1, 0], [1, 1]].map(Draws::new);
            steps.extend(draws.map(|draws| Step::Edit { replica, draws }));
            steps.extend([0, 1].map(|message| Step::Deliver { to: replica, message }));
            steps.push(Step::Redeliver { to: replica, message: 0 });
            steps.push(Step::Diff { from: replica, to: (replica + 1) % 3, delayed: false });
            steps.push(Step::Restart { replica, new_id: false });
        }
        let setups = vec![Setup { extra_replicas: 1 }];
        Some(SmallCases { setups, steps, depth: 4, merge_states: false })
    }

    fn simplify(&self, case: &CaseOf<Self>) -> Vec<CaseOf<Self>> {
        let mut alone = case.clone();
        alone.steps.iter_mut().flat_map(Step::replicas_mut).for_each(|replica| *replica = 0);
        let mut simpler = vec![alone];
        let replicas = case.setup.replicas() as u16;
        for gone in (0..replicas).filter(|_| replicas > 2) {
            let mut steps = case.steps.clone();
            steps.retain_mut(|step| step.forget_replica(gone));
            simpler.push(Case { setup: Setup { extra_replicas: replicas - 3 }, steps });
        }
        let transfers = (0..case.steps.len()).filter(|&index| case.steps[index].is_transfer());
        for index in transfers.take(MOST_HINTS.into()) {
            let mut plainer = case.clone();
            plainer.steps[index] = Step::Exchange;
            simpler.push(plainer);
        }
        let changes = (0..case.steps.len()).filter(|&index| case.steps[index].is_change());
        for (index, gone) in changes.zip(0..MOST_HINTS) {
            let mut later = case.steps[index + 1..].to_vec();
            later.retain_mut(|step| step.forget_update(gone));
            if later != case.steps[index + 1..] {
                let steps = [&case.steps[..index], &later].concat();
                simpler.push(Case { setup: case.setup.clone(), steps });
            }
        }
        simpler
    }
}
