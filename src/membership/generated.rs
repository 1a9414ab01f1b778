//! Generated histories: every transition of the abstract state to some depth, and a few scripts.

use super::intent::Votes;
use super::protocol::{Setup, Step, small_steps};
use super::situations::{CLEANUP_DEAD, KINDS, NO_READ_ROW, READ_ABSENT_ROW, READ_PRESENT_ROW};
use super::{Protocol, Provider, Status};
use crate::{Case, Error, Harness, Summary};

/// Histories over Orleans's 18 kinds of operation on two silos, each on a fresh fixture.
///
/// ```
/// use opfuzz::membership::{Generated, MemoryStore, Provider};
///
/// let provider = Provider::in_process(MemoryStore::default);
/// Generated::default().run(&provider, |harness| harness)?.assert_passed();
/// # Ok::<(), opfuzz::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Generated {
    /// The most steps in a history. The default is 3, as in Orleans.
    pub depth: usize,
    /// Chooses the rows' fields, and the path by which each state is reached. The default is 17.
    pub seed: u64,
}

impl Default for Generated {
    fn default() -> Self {
        Self { depth: 3, seed: 17 }
    }
}

impl Generated {
    /// Runs the scripts and then the transitions. `configure` may set the harness's folder, limits
    /// and so on. A case file replays on [`Protocol`].
    ///
    /// A failed teardown stops the run. It is an error if no violation is found and some history
    /// had an unknown outcome, or some kind of operation never ran.
    pub fn run(
        self,
        provider: &Provider,
        configure: impl FnOnce(Harness) -> Harness,
    ) -> Result<Summary, Error> {
        let summary = self.search(provider, configure)?;
        if summary.violations.is_empty() {
            require_complete(provider, &summary)?;
        }
        Ok(summary)
    }

    pub(super) fn search(
        self,
        provider: &Provider,
        configure: impl FnOnce(Harness) -> Harness,
    ) -> Result<Summary, Error> {
        let mut rng = fastrand::Rng::with_seed(self.seed);
        let mut target = Protocol::new(provider.clone()).depth(self.depth);
        (target.rig.strict, target.small_steps) = (true, small_steps(rng.u16(..)));
        rng.shuffle(&mut target.small_steps);
        let harness = configure(Harness::new(super::PROTOCOL, target).seed(self.seed));

        let setups = (0..provider.variants).map(|variant| Setup { variant, neighbour: true });
        let cases = setups.flat_map(|setup| scripts().map(move |steps| Case { setup, steps }));
        let mut summary = harness.check_cases(cases)?;
        match harness.exhaust() {
            Ok(stopped) if stopped.is_vacuous() && !summary.violations.is_empty() => {}
            Ok(mut transitions) => {
                transitions.seconds += summary.seconds;
                summary.notes.retain(|note| !transitions.notes.contains(note));
                summary.notes.append(&mut transitions.notes);
                summary.merge(transitions);
            }
            Err(Error::Infrastructure(_)) if !summary.violations.is_empty() => {}
            Err(error) => return Err(error),
        }
        Ok(summary)
    }
}

fn require_complete(provider: &Provider, summary: &Summary) -> Result<(), Error> {
    if summary.unknown > 0 {
        return Err(Error::Infrastructure(summary.notes.join("; ")));
    }
    let ruled_out = |kind| match kind {
        READ_PRESENT_ROW | READ_ABSENT_ROW => summary.reached(NO_READ_ROW) > 0,
        CLEANUP_DEAD => !provider.profile.cleanup,
        _ => false,
    };
    let missed = KINDS.iter().filter(|&&kind| summary.reached(kind) == 0 && !ruled_out(kind));
    match missed.map(|kind| kind.name()).collect::<Vec<_>>().join(", ").as_str() {
        "" => Ok(()),
        kinds => Err(Error::Usage(format!("the generated histories never ran {kinds}"))),
    }
}

/// The histories that must run at any depth.
fn scripts() -> impl Iterator<Item = Vec<Step>> {
    let (insert, beat) = (Step::insert, Step::heartbeat);
    let (activate, kill) = (Step::raise(0, Status::Active), |silo| Step::raise(silo, Status::Dead));
    let vote = Step::vote(0, Votes::Add { voter: 0, time: 1 });
    [
        vec![insert(0), insert(1), Step::stale(0, true)],
        vec![insert(0), activate, Step::stale(0, false)],
        vec![insert(0), beat(0, 1), beat(0, 0), activate],
        vec![insert(0), beat(0, 1), vote],
        vec![insert(0), kill(0), Step::CLEANUP, kill(0), insert(0)],
        vec![insert(0), insert(1), kill(0), kill(1), Step::CLEANUP, insert(0), insert(1)],
    ]
    .into_iter()
}
