//! Sequential histories: the `membership_protocol` target.

mod actions;
mod budgets;
mod deletion;
mod memory;
mod session;
mod step;

use super::intent::{Age, Rise, Rows, Via, Votes};
use super::rig::{Journal, Rig};
use super::values::Values;
use super::{Cluster, Fixture, Provider, Status, situations};
use crate::{Case, CaseOf, Outcome, Run, Situation, SmallCases, Summary, Target};
use actions::Taken;
pub use session::Session;
pub use step::{Insert, Rare, Setup, Step, Update};

/// Long histories of one call at a time, from three handles on two clusters. Each answer is held
/// against the contract, and each write is followed by a read of the whole table.
///
/// ```
/// use opfuzz::Harness;
/// use opfuzz::membership::{MemoryStore, Protocol, Provider};
///
/// let provider = Provider::in_process(MemoryStore::default);
/// Harness::new("my_store", Protocol::new(provider)).cases(200).test();
/// ```
pub struct Protocol {
    pub(super) rig: Rig,
    pub(super) small_steps: Vec<Step>,
    depth: usize,
}

impl Protocol {
    /// The target for `provider`.
    pub fn new(provider: Provider) -> Self {
        let depth = if provider.variants == 1 { 6 } else { 3 };
        Self { rig: Rig::new(provider), small_steps: small_steps(0), depth }
    }

    /// How deep an exhaustive search goes. The default is 6, or 3 for a store with variants.
    pub fn depth(self, depth: usize) -> Self {
        Self { depth, ..self }
    }
}

impl Target for Protocol {
    type Setup = Setup;
    type Step = Step;

    fn run(&self, setup: &Setup, steps: &[Step], run: &mut Run) -> Outcome {
        let setup = Setup { variant: self.rig.variant(setup.variant), ..*setup };
        run.restate_setup(|| setup);
        let start = if setup.neighbour { "one row in cluster B" } else { "empty clusters" };
        run.describe(|| self.rig.describe(setup.variant, start));
        let (values, steps) = (Values(self.rig.provider.profile), steps.to_vec());
        self.rig.play((setup.variant, steps.len()), run, async move |fixture, journal| {
            play(fixture, journal, values, setup, steps).await
        })
    }

    fn situations(&self) -> Vec<Situation> {
        [situations::KINDS, if self.rig.strict { &[] } else { situations::DEEP }].concat()
    }

    fn notes(&self, summary: &Summary) -> Vec<String> {
        self.rig.notes(summary)
    }

    fn max_steps(&self) -> usize {
        200
    }

    fn small_cases(&self) -> Option<SmallCases<Setup, Step>> {
        let setups = (0..self.rig.provider.variants).map(|v| Setup { variant: v, neighbour: true });
        let (steps, depth) = (self.small_steps.clone(), self.depth);
        Some(SmallCases { setups: setups.collect(), steps, depth, merge_states: true })
    }

    /// Makes many inserts one step.
    fn simplify(&self, Case { setup, steps }: &CaseOf<Self>) -> Vec<CaseOf<Self>> {
        let is_insert = |step: &Step| matches!(step, Step::Insert(_));
        let rows = Rows(steps.iter().filter(|step| is_insert(step)).count() as u16);
        let (mut steps, first) = (steps.clone(), steps.iter().position(is_insert));
        let Some(first) = first.filter(|_| rows.0 > 1) else { return Vec::new() };
        if let Step::Insert(Insert { handle, status, .. }) = steps[first] {
            steps[first] = Step::Bulk { handle, rows, status };
        }
        steps.retain(|step| !is_insert(step));
        vec![Case { setup: *setup, steps }]
    }

    /// A strict run stops at a failed teardown, and so cannot replay the case to record it.
    fn repeatable(&self) -> bool {
        self.rig.is_repeatable() && !self.rig.strict
    }
}

async fn play(
    fixture: &Fixture,
    journal: &mut Journal,
    values: Values,
    setup: Setup,
    steps: Vec<Step>,
) -> Outcome {
    let mut session = Session::open(fixture, journal, values).await?;
    if setup.neighbour {
        let dead = Insert { handle: Via(2), status: Rise(Some(Status::Dead)), ..Insert::default() };
        session.take(&mut Step::Insert(dead)).await?;
        session.journal.forget_situations();
    }
    let (mut ended, count) = (false, steps.len());
    for (index, mut step) in steps.into_iter().enumerate() {
        let taken = if ended { Ok(Taken::Idle) } else { session.take(&mut step).await };
        session.journal.resolved(index, (taken != Ok(Taken::Idle)).then_some(step));
        if taken.is_err() {
            session.journal.idle(index + 1..count);
        }
        ended |= taken? == Taken::EndedHistory;
        if cfg!(fuzzing) {
            let state = session.memory(0).abstract_state();
            session.journal.state(state);
        }
    }
    let state = (!ended).then(|| session.memory(0).abstract_state());
    session.journal.state(state);
    if !ended {
        session.check_isolation(Cluster::A).await?;
        session.check_isolation(Cluster::B).await?;
    }
    session.journal.reach_times(situations::CHECKED_CALL, session.calls);
    Ok(())
}

/// Steps of all 18 kinds, on two silos, each with its own handle. `fields` chooses their names.
pub(super) fn small_steps(fields: u16) -> Vec<Step> {
    let (a1, back) = (Via(0), Age(0));
    let mut steps = vec![
        Step::ReadAll { handle: Via(1) },
        Step::ReadAll { handle: Via(2) },
        Step::Other(Rare::Initialize { handle: Via(1), create_version: true }),
        Step::Other(Rare::Delete { handle: a1, foreign: false }),
        Step::Other(Rare::Delete { handle: a1, foreign: true }),
        Step::CLEANUP,
    ];
    for silo in 0..2 {
        let handle = Via(silo);
        let insert = Insert { handle, silo, fields, ..Insert::default() };
        let mut own = [
            Step::Insert(insert),
            Step::Insert(Insert { age: Age(1), ..insert }),
            Step::InsertDuplicate { handle, silo, back },
            Step::ReadRow { handle, silo, back },
            Step::ReadAbsent { handle, silo, generation: 0 },
            Step::raise(silo, Status::Active),
            Step::raise(silo, Status::ShuttingDown),
            Step::raise(silo, Status::Dead),
            Step::vote(silo, Votes::Add { voter: 0, time: 1 }),
            Step::vote(silo, Votes::Refresh { vote: 0, later: 0 }),
            Step::vote(silo, Votes::Clear),
            Step::stale(silo, false),
            Step::stale(silo, true),
            Step::UpdateMissing { handle, silo, generation: 0, age: Age(0) },
            Step::heartbeat(silo, 1),
            Step::heartbeat(silo, 0),
        ];
        own.iter_mut().for_each(|step| *step.handle() = handle);
        steps.extend(own);
    }
    steps
}
