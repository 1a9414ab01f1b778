//! Overlapping calls: the `membership_concurrent` target.

mod callers;
mod race;
mod step;

use super::intent::{Age, Awaits, Rise, Rows, Votes};
use super::protocol::Session;
use super::rig::{Journal, Rig};
use super::values::Values;
use super::wait::guarded;
use super::{Answer, Call, Cluster, Fixture, Provider, Status, situations};
use crate::printable::counted;
use crate::{Outcome, Run, Situation, SmallCases, Summary, Target, pick};
use callers::Callers;
use race::{LANES, Race};
pub use step::{LISTED_ENDS, Rare, Setup, Step};

/// Overlapping calls from two to four handles on one cluster, checked for linearizability against
/// the contract. Some calls are dropped midway, and may commit then or later.
///
/// ```
/// use opfuzz::Harness;
/// use opfuzz::membership::{Concurrent, MemoryStore, Provider};
///
/// let provider = Provider::in_process(MemoryStore::default);
/// Harness::new("my_store_races", Concurrent::new(provider)).cases(200).test();
/// ```
pub struct Concurrent {
    rig: Rig,
}

impl Concurrent {
    /// The target for `provider`.
    pub fn new(provider: Provider) -> Self {
        Self { rig: Rig::new(provider) }
    }
}

impl Target for Concurrent {
    type Setup = Setup;
    type Step = Step;

    fn run(&self, setup: &Setup, steps: &[Step], run: &mut Run) -> Outcome {
        let Provider { profile, external, ref scout, .. } = self.rig.provider;
        let setup = Setup {
            variant: self.rig.variant(setup.variant),
            more_handles: pick(setup.more_handles, LANES.len() - 1) as u16,
            ..*setup
        };
        run.restate_setup(|| setup);
        let handles = || counted(2 + u64::from(setup.more_handles), "handle");
        run.describe(|| self.rig.describe(setup.variant, &handles()));
        let broken = scout.as_ref().map(|scout| scout.unfit_to_race()).unwrap_or_default();
        let fit = |step: &Step| !broken.contains(&call_of(step));
        let steps: Vec<_> = steps.iter().map(|step| Some(*step).filter(fit)).collect();
        self.rig.play((setup.variant, steps.len()), run, async move |fixture, journal| {
            play(fixture, journal, Values(profile), external, setup, steps).await
        })
    }

    fn situations(&self) -> Vec<Situation> {
        situations::RACES.into()
    }

    fn notes(&self, summary: &Summary) -> Vec<String> {
        let mut notes = self.rig.notes(summary);
        if summary.cases > 100 && summary.missed().len() == situations::RACES.len() {
            let advice = "await `interleave()` wherever the store would wait for its backend";
            notes.push(format!("no two calls overlapped: {advice}"));
        }
        notes
    }

    fn max_steps(&self) -> usize {
        100
    }

    fn small_cases(&self) -> Option<SmallCases<Setup, Step>> {
        let start = |variant, status| Setup { variant, more_handles: 1, rows: Rows(2), status };
        let setups = (0..self.rig.provider.variants)
            .flat_map(|variant| [None, Some(Status::Dead)].map(|s| start(variant, Rise(s))));
        let (handle, row, age, status) = (0, 0, Age(0), Rise(None));
        let votes = Some(Votes::Add { voter: 0, time: 0 });
        let steps = [0, 1, 2].map(Awaits).into_iter().flat_map(|awaits| {
            [
                Step::ReadAll { handle, awaits },
                Step::ReadRow { handle, awaits, row },
                Step::Insert { handle, awaits, silo: 0, age, status },
                Step::Update { handle, awaits, row, age, status, votes },
                Step::Heartbeat { handle, awaits, row, later: 1 },
                Step::Cleanup { handle, awaits, cutoff: None },
                Step::Resume { handle, awaits },
            ]
        });
        let steps = steps.chain([Step::Other(Rare::Abandon { handle })]).collect();
        let depth = if self.rig.provider.variants == 1 { 4 } else { 2 };
        Some(SmallCases { setups: setups.collect(), steps, depth, merge_states: false })
    }

    fn repeatable(&self) -> bool {
        self.rig.is_repeatable()
    }
}

async fn play(
    fixture: &Fixture,
    journal: &mut Journal,
    values: Values,
    external: bool,
    mut setup: Setup,
    steps: Vec<Option<Step>>,
) -> Outcome {
    let mut handles = fixture.handles()[..2].to_vec();
    for _ in 0..setup.more_handles {
        handles.push(fixture.connect(Cluster::A).await?);
    }
    let mut session = Session::open(fixture, journal, values).await?;
    session.bulk(0, &mut setup.rows, setup.status).await?;
    let memory = session.memory(0);
    let (start, view) = (memory.model.clone(), std::mem::take(&mut memory.view));
    journal.forget_situations();

    let mut callers = Callers::new(values);
    callers.learn(&Call::ReadAll, Answer::Read(view));
    let mut race = Race::new(journal, callers, handles, external);
    let (count, mut calls_before) = (steps.len(), Vec::new());
    let ran = guarded(async {
        for (index, step) in steps.into_iter().enumerate() {
            calls_before.push(race.calls());
            let Some(mut step) = step else {
                race.journal.idle(index..index + 1);
                continue;
            };
            let taken = race.take(&mut step).await;
            race.journal.resolved(index, (taken != Ok(false)).then_some(step));
            taken?;
        }
        race.finish().await
    });
    let ran = ran.await;
    // A wrong answer comes before whatever cut the history short, and may be its cause.
    race.check(start).map_err(|(failure, started)| {
        // Without them, a race that seldom recurs is far quicker to try again.
        race.journal.idle(calls_before.partition_point(|&calls| calls <= started)..count);
        failure
    })?;
    ran
}

/// The name of the call that a step starts, if any.
fn call_of(step: &Step) -> &'static str {
    match step {
        Step::ReadAll { .. } => "read_all",
        Step::ReadRow { .. } => "read_row",
        Step::Insert { .. } => "insert_row",
        Step::Update { .. } => "update_row",
        Step::Heartbeat { .. } => "heartbeat",
        Step::Cleanup { .. } => "cleanup",
        Step::Other(Rare::Initialize { .. }) => "initialize",
        Step::Resume { .. } | Step::Other(_) => "",
    }
}
