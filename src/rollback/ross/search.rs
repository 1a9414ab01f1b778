//! What happens inside `tw_run`: one mode, a replay, or the search for every distinct fault.

use std::path::Path;
use std::time::{Duration, Instant};

use super::bridge::CSetup;
use super::cases::{CCase, CTarget, Engine, Known, PLAN, Plan, Start, Step, is_of_state};
use super::debug_info::{GLOBAL, has_global};
use super::guard::{self, Refusal};
use super::heap::{OWNER, Owner};
use super::model::{COMMITS, LANDMARKS, STARTUP};
use super::program::program;
use super::stage::{self, Stage};
use super::{DEFAULT_TIME, Job, Reply, coverage, diagnosis, files};
use crate::printable::counted;
use crate::rollback::{Mode, ReversibilityStep};
use crate::{Case, Error, Failure, Finding, Harness, Summary};

const MOST_FINDINGS: usize = 12;
/// A fault that a whole run meets later than this is not shrunk, since each try would be slow.
const MOST_SHRUNK_EVENTS: u64 = 300_000;
/// Cases reach this far by their own steps.
const NEAR: u64 = 256;
/// A model that takes longer than this to start is too large to be run hundreds of times.
const SLOW_STARTUP: Duration = Duration::from_millis(60);
const STARTUPS_IN_A_SEARCH: u32 = 20;
/// How long past the end of the search a case may run.
const GRACE: Duration = Duration::from_secs(1);
const LONGEST_TURN: Duration = Duration::from_secs(2);

/// The fuzzed engines take turns: each with its share, and whether it starts late in the run.
const TURNS: [(Engine, bool, f64); 4] = [
    (Engine::Reversibility, false, 0.3),
    (Engine::TimeWarp, false, 0.5),
    (Engine::Reversibility, true, 0.1),
    (Engine::TimeWarp, true, 0.1),
];

/// Returns to the model only after one mode that has found nothing.
pub unsafe extern "C" fn run(setup: &CSetup) {
    let job = program().job;
    if stage::is_set() {
        job.finish(Err("a second call of tw_run is not supported".into()));
    }
    // SAFETY: `tw_run` calls this.
    let stage = unsafe { Stage::set(setup) }.unwrap_or_else(|Refusal(_, why)| job.finish(Err(why)));
    guard::apart(|| {
        let mut search = Search::new(job, stage);
        let result = match (&job.replay, setup.synch) {
            (Some(path), _) => search.replay(path),
            (None, 0 | 3 | 5) => search.explore(),
            (None, 1) => search.run_only(Engine::Sequential),
            (None, 4) => search.run_only(Engine::UndoAll),
            (None, 6) => search.run_only(Engine::RollbackCheck),
            (None, other) => Err(Error::Usage(format!(
                "--synch={other} is not supported: use 1, 4 or 6, or leave it out for the whole search"
            ))),
        };
        OWNER.set(Owner::Main);
        search.report_progress();
        if result.is_err() || !search.may_return {
            job.finish(result.map_err(|error| error.to_string()));
        }
    });
}

struct Search {
    job: &'static Job,
    stage: &'static Stage,
    started: Instant,
    summary: Summary,
    known: Known,
    set_aside: Vec<String>,
    /// The most events that a whole run has checked, and whether it reached the model's end.
    checked: Option<(u64, bool)>,
    may_return: bool,
}

impl Search {
    fn new(job: &'static Job, stage: &'static Stage) -> Self {
        let (summary, known, set_aside) = Default::default();
        let started = Instant::now();
        Self { job, stage, started, summary, known, set_aside, checked: None, may_return: false }
    }

    fn target(&self) -> CTarget {
        CTarget::new(self.stage, self.known.clone())
    }

    fn harness(&self, target: CTarget) -> Harness {
        Harness::new("ross", target).artifacts(&self.job.artifacts)
    }

    fn start(&self, engine: Engine, events: u64) -> Start {
        Start { engine, events, set_aside: self.set_aside.clone(), ..Start::default() }
    }

    fn replay(&mut self, path: &Path) -> Result<(), Error> {
        files::begin_search();
        self.summary = self.harness(self.target()).replay(path)?;
        for finding in std::mem::take(&mut self.summary.violations) {
            self.job.reply(&Reply::Found(finding));
        }
        Ok(())
    }

    fn run_only(&mut self, engine: Engine) -> Result<(), Error> {
        files::show_printing(self.job.show_output || engine == Engine::Sequential);
        self.run_whole(engine, self.job.time)?;
        self.may_return = self.known.faults.is_empty() && self.checked.is_some_and(|(_, all)| all);
        if let Some((events, _)) = self.checked.filter(|_| self.known.faults.is_empty()) {
            self.job.reply(&Reply::NetEvents(events));
            self.checked = self.checked.filter(|_| !self.may_return);
        }
        Ok(())
    }

    fn explore(&mut self) -> Result<(), Error> {
        files::begin_search();
        self.summary.seed = Some(self.job.seed);
        let time = self.job.time.unwrap_or(DEFAULT_TIME);
        let (round, least) = ((time / 4).min(LONGEST_TURN), (time / 16).min(LONGEST_TURN));
        let mut corpora = TURNS.map(|_| Vec::new());
        let (mut turn, mut seeds) = (0, fastrand::Rng::with_seed(self.job.seed));
        // Each fault is set aside, and then each engine has at least one more turn.
        let (mut turns_owed, mut is_check_owed) = (2_usize, true);
        while self.known.faults.len() < MOST_FINDINGS {
            let (left, before) =
                (time.saturating_sub(self.started.elapsed()), self.set_aside.len());
            if std::mem::take(&mut is_check_owed) {
                self.run_whole(Engine::RollbackCheck, Some((left / 4).max(least)))?;
                coverage::forget();
            } else if STARTUP.get() > SLOW_STARTUP && STARTUP.get() * STARTUPS_IN_A_SEARCH > time {
                self.summary.notes.push(format!(
                    "only the rollback check has run: each fuzzed case would take {:.1} s or more \
                     to start, so use fewer LPs or a longer --time",
                    STARTUP.get().as_secs_f64()
                ));
                if left > STARTUP.get() {
                    self.run_whole(Engine::RollbackCheck, Some(left))?;
                }
                break;
            } else if !left.is_zero() || turns_owed > 0 {
                let (engine, is_late, share) = TURNS[turn % TURNS.len()];
                if self.plan(engine, is_late) {
                    let length = round.mul_f64(share).min(left.max(least / 2));
                    guard::set_time_left(Some(length + left + GRACE));
                    let harness = self.harness(self.target()).seed(seeds.u64(..)).time(length);
                    let summary =
                        harness.guide(&mut corpora[turn % TURNS.len()], coverage::take_news)?;
                    guard::set_time_left(None);
                    self.absorb(summary, true);
                    turns_owed = turns_owed.saturating_sub(1);
                }
                turn += 1;
            } else {
                break;
            }
            if self.set_aside.len() > before {
                (turns_owed, is_check_owed) = (2, true);
            }
            self.report_progress();
        }
        Ok(())
    }

    /// Sets what the next cases have in common, unless they are to be late in a run that is short.
    fn plan(&self, engine: Engine, is_late: bool) -> bool {
        let checked = self.checked.filter(|_| is_late).map_or(0, |(events, _)| events);
        let is_within = |landmark: &u64| (NEAR..checked.min(MOST_SHRUNK_EVENTS)).contains(landmark);
        let landmarks =
            LANDMARKS.with_borrow(|all| all.iter().copied().filter(is_within).collect());
        let (reach, set_aside) = (checked.min(MOST_SHRUNK_EVENTS), self.set_aside.clone());
        PLAN.set(Plan { engine, set_aside, reach, landmarks });
        !is_late || checked > NEAR
    }

    /// Runs a mode to the model's end or for `time`, and reports the fault that it meets.
    fn run_whole(&mut self, engine: Engine, time: Option<Duration>) -> Result<(), Error> {
        let (mut target, mode) = (self.target(), engine.mode().unwrap_or(Mode::RollbackCheck));
        LANDMARKS.take();
        coverage::forget();
        let outcome =
            target.run_mode(&self.start(engine, u64::MAX), mode, time.unwrap_or(Duration::MAX));
        self.summary.cases += 1;
        self.checked = self.checked.max(Some(*outcome.as_ref().unwrap_or(&(COMMITS.get(), false))));
        let failure = match outcome {
            Err(Failure::Infrastructure(cause)) => return Err(Error::Usage(cause)),
            Err(failure) if target.is_new(&failure) => failure,
            _ => return Ok(()),
        };
        files::begin_search();
        files::show_printing(false);
        let (events, found) = (COMMITS.get(), self.known.faults.len());
        if events <= MOST_SHRUNK_EVENTS && STARTUP.get() < SLOW_STARTUP {
            self.plan(Engine::Reversibility, false);
            let summary =
                self.harness(self.target()).check_cases(self.reenactments(engine, events))?;
            self.absorb(Summary { violations: summary.violations, ..Summary::default() }, true);
        }
        if self.known.faults.len() == found {
            // `UndoAll` commits nothing, and its replay must turn back where it did.
            let turn = target.stopped_after.get().map_or(u32::MAX.into(), |events| events - 1);
            let setup = self.start(engine, if mode == Mode::UndoAll { turn } else { events });
            target.settled = Some((setup.clone(), failure));
            let summary = self.harness(target).check_cases([CCase { setup, steps: Vec::new() }])?;
            self.absorb(
                Summary { violations: summary.violations, ..Summary::default() },
                events <= MOST_SHRUNK_EVENTS && STARTUP.get() < GRACE,
            );
        }
        Ok(())
    }

    /// Fuzzed cases, which can be shrunk and traced, that do what a mode did after `events` events.
    fn reenactments(&self, engine: Engine, events: u64) -> Vec<CCase> {
        use ReversibilityStep::{Commit, Run, Undo};
        let case = |skipped, steps: Vec<_>| {
            let steps = steps.into_iter().map(Step::InOrder).collect();
            Case { setup: self.start(Engine::Reversibility, skipped), steps }
        };
        let check = |earlier: u64| {
            let earlier = earlier.min(events);
            case(
                events - earlier,
                [Run(1), Undo(1), Run(1), Commit(1)].repeat(earlier as usize + 1),
            )
        };
        match engine {
            Engine::Sequential => vec![case(events + 1, Vec::new())],
            Engine::UndoAll => [4, 64, 1024].map(|events| case(0, vec![Run(events)])).into(),
            _ => [0, 8, 200].map(check).into(),
        }
    }

    fn absorb(&mut self, mut summary: Summary, may_rerun: bool) {
        for mut finding in std::mem::take(&mut summary.violations) {
            self.diagnose(&mut finding, may_rerun);
            self.known.faults.push(finding.violation.clone());
            self.job.reply(&Reply::Found(finding));
        }
        self.summary.merge(summary);
    }

    /// Sets aside what causes a fault, where that can be found.
    fn diagnose(&mut self, finding: &mut Finding, is_affordable: bool) {
        let cure = is_affordable.then(|| diagnosis::cure(self.stage, &self.target(), finding));
        let mut cure = cure.unwrap_or_default();
        finding.notes.extend(diagnosis::notes(self.stage, finding, &cure));
        // Putting a global back does not stop other LPs from seeing it out of order.
        self.known.is_tangled |=
            is_of_state(&finding.violation) && (cure.is_empty() || has_global(&cure));
        cure.retain(|key| !self.set_aside.contains(key));
        self.set_aside.extend(cure);
    }

    fn report_progress(&self) {
        let mut summary =
            Summary { seconds: self.started.elapsed().as_secs_f64(), ..self.summary.clone() };
        if let Some((events, is_all)) = self.checked.filter(|_| self.known.faults.is_empty()) {
            let end =
                if is_all { "to the model's end" } else { "and stopped before the model's end" };
            summary
                .notes
                .push(format!("the run in order took {}, {end}", counted(events, "event")));
        }
        let is_reported = |key: &str| {
            let name = key.strip_prefix(GLOBAL).unwrap_or(key);
            self.set_aside.iter().chain(&self.job.ignore).any(|known| known == key || known == name)
                || self.known.faults.iter().any(|fault| fault.cause.ends_with(key))
        };
        let remarks = self.stage.ledger.remarks.borrow();
        let remarks: Vec<_> = remarks.iter().copied().filter(|key| !is_reported(key)).collect();
        if !remarks.is_empty() {
            let remarks = remarks.join(", ");
            summary.notes.push(format!(
                "undo leaves these changed, with no effect that was seen: {remarks}"
            ));
        }
        if self.known.faults.len() >= MOST_FINDINGS {
            summary.notes.push(format!("the search stopped at {MOST_FINDINGS} faults"));
        }
        self.job.reply(&Reply::Progress(summary));
    }
}
