//! The methods that each field uses today, on our engines.

use std::array;

use fastrand::Rng;
use opfuzz::crdt::{self, Replica};
use opfuzz::membership::{Generated, Guarantee, Provider, Verdict};
use opfuzz::ot::convergence::{Algorithm, classic_case};
use opfuzz::ot::{Convergence, OtType};
use opfuzz::rollback::{Mode, Model, Simulation, laws};
use opfuzz::{Case, Draws, Failure, Harness, Run};

use super::bare::breaks;

/// One run of a method. It gives the steps of its failure, if it has one.
type Attempt = dyn Fn(&mut Rng) -> Option<usize>;

pub struct Classic {
    pub run: Box<Attempt>,
    /// Whether another run may find more.
    pub is_random: bool,
}

pub(super) fn random(run: impl Fn(&mut Rng) -> Option<usize> + 'static) -> Classic {
    Classic { run: Box::new(run), is_random: true }
}

const CEDA_EVENTS: usize = 300;

pub(super) fn uniform_draws(rng: &mut Rng) -> Draws {
    Draws::seeded(rng.u16(1..), (0..16).map(|_| rng.u16(..)))
}

/// CEDA's simulation: 50% edits, 40% sends and 10% synchronisations, checked for convergence.
pub fn ceda<T: OtType + 'static>(target: Convergence<T>) -> Classic {
    let target = target.without_document_checks();
    random(move |rng| {
        let case = classic_case(rng.u64(..), CEDA_EVENTS, Algorithm::Factorise);
        breaks(&target, &case, &mut Run::default())
    })
}

/// The same mix on a CRDT, with all our checks.
pub fn ceda_on_crdt<R: Replica + 'static>(target: crdt::Convergence<R>) -> Classic {
    use crdt::Step::{CatchUp, Deliver, Edit};
    let step = |rng: &mut Rng| match (rng.u8(..10), rng.u16(..)) {
        (0..5, replica) => Edit { replica, draws: uniform_draws(rng) },
        (5..9, to) => Deliver { to, message: rng.u16(..) },
        (_, to) => CatchUp { to, batch: false, first: Vec::new() },
    };
    random(move |rng| {
        let setup = crdt::Setup { extra_replicas: rng.u16(..4) };
        let steps = (0..CEDA_EVENTS).map(|_| step(rng)).collect();
        breaks(&target, &Case { setup, steps }, &mut Run::default())
    })
}

/// ROSS's `--synch=6`, to the model's end, with fresh seeds. ROSS does not look
/// at messages or sent events, so a difference in those does not count.
pub fn rollback_check<M: Model<State: Clone + PartialEq> + 'static>(model: M) -> Classic {
    random(move |rng| {
        let seeds = array::from_fn(|_| rng.u32(1..2_000_000_000));
        match Simulation::new(&model).seeds(seeds).output(|_| {}).run(Mode::RollbackCheck) {
            Err(Failure::Violation(found)) if found.law != laws::REDO.name => Some(0),
            _ => None,
        }
    })
}

/// Orleans's guarantees, and then its histories of depth 3.
pub fn orleans(provider: Provider) -> Classic {
    let plain = |harness: Harness| harness.without_case_files().without_shrinking();
    let run = move |rng: &mut Rng| {
        for guarantee in Guarantee::ALL {
            let verdict = guarantee.check(&provider, Guarantee::DEFAULT_ROWS, plain);
            if let Ok(Verdict::Violated(finding)) = verdict {
                return Some(finding.steps.len());
            }
        }
        let summary = Generated { depth: 3, seed: rng.u64(..) }.run(&provider, plain).ok()?;
        summary.violations.first().map(|finding| finding.steps.len())
    };
    Classic { run: Box::new(run), is_random: false }
}
