//! The order of an audit's searches, and how they share its time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::report::short_name;
use super::{Audit, Report, Scout, Search, Standing, Tested, pairs};
use crate::membership::contract::laws;
use crate::membership::intent::{Rise, Rows, Via};
use crate::membership::{
    CONCURRENT, Concurrent, Generated, Guarantee, PROTOCOL, Protocol, Provider, Verdict, protocol,
};
use crate::printable::counted;
use crate::{Case, Error, Harness, Summary};

/// A race is a matter of luck, so each scenario runs several times on a table that is quick to
/// read. The last has enough rows to cross a page.
const RACE_ROWS: [u16; 5] = [3, 3, 3, 3, Guarantee::DEFAULT_ROWS as u16];
const LONGEST_TURN: Duration = Duration::from_secs(10);

/// Every step reads the whole table, and races meet on one row sooner if there are few. So bulk
/// inserts stop here, but for one part in `LARGE_TABLE_SHARE` of the time.
const FEW_ROWS: usize = 4;
const LARGE_TABLE_SHARE: u32 = 12;
const MANY_ROWS: Rows = Rows(1100);

const GENERATED: usize = 0;
const SEQUENTIAL: usize = 1;
const RACING: usize = 2;

pub struct Rounds<'a> {
    audit: &'a Audit,
    scout: Arc<Scout>,
    provider: Provider,
    started: Instant,
    on_large_tables: Duration,
    report: Report,
}

/// The time spent on searching.
fn clock(started: Instant, scout: &Scout) -> Duration {
    started.elapsed().saturating_sub(scout.state().shrinking)
}

/// Adds a search's counts to `total`, which gets every fault known so far.
fn add(total: &mut Summary, search: &Summary, scout: &Scout) {
    scout.learn(&search.violations);
    let notes = std::mem::take(&mut total.notes);
    total.merge(Summary { violations: Vec::new(), ..search.clone() });
    total.notes = notes;
    total.violations = scout.state().findings.iter().map(|(found, _)| found.clone()).collect();
}

impl<'a> Rounds<'a> {
    pub fn new(audit: &'a Audit) -> Result<Self, Error> {
        let (scout, provider) = audit.scouted()?;
        let search = |name| Search { name, cases: 0, steps: 0 };
        let searches = ["generated", "sequential", "concurrent"].map(search).into();
        let summary =
            Summary { target: audit.name.clone(), seed: audit.seed, ..Summary::default() };
        let report = Report { summary, searches, ..Report::default() };
        Ok(Self {
            audit,
            scout,
            provider,
            started: Instant::now(),
            on_large_tables: Duration::ZERO,
            report,
        })
    }

    /// Sequential faults come first, so that no race is blamed for one. Then the two random
    /// searches take turns, so that a long audit finds a race as early as a short one does.
    pub fn run(mut self) -> Result<Report, Error> {
        let time = self.audit.time.unwrap_or(Audit::DEFAULT_TIME);
        let turn = (time / 6).min(LONGEST_TURN);
        self.guarantees(false)?;
        self.turn(SEQUENTIAL, 0, turn)?;
        self.guarantees(true)?;
        self.turn(RACING, 0, turn)?;
        self.large_table()?;
        self.generated(self.left(time).max(turn))?;
        for (round, kind) in (2..).zip([RACING, SEQUENTIAL].into_iter().cycle()) {
            if self.left(time).is_zero() || self.scout.is_over() {
                break;
            }
            self.turn(kind, round / 2, turn.min(self.left(time)))?;
        }
        Ok(self.finish())
    }

    fn left(&self, time: Duration) -> Duration {
        time.saturating_sub(clock(self.started, &self.scout))
    }

    /// Runs one search for at most `limit`. If the infrastructure fails, nothing is known of it.
    fn search(
        &mut self,
        racing: bool,
        limit: Duration,
        search: impl FnOnce(&dyn Fn(Harness) -> Harness) -> Result<Summary, Error>,
    ) -> Result<Summary, Error> {
        self.scout.state().racing = racing;
        let (started, deadline) =
            (self.started, clock(self.started, &self.scout).saturating_add(limit));
        let searched = search(&|harness| {
            let (scout, show) = (self.scout.clone(), self.audit.progress.clone());
            let before = self.report.summary.clone();
            self.audit.configure(harness).progress(move |search| {
                let mut total = before.clone();
                add(&mut total, search, &scout);
                show(&total);
                !scout.is_over() && (search.cases == 0 || clock(started, &scout) < deadline)
            })
        });
        let summary = match searched {
            Err(Error::Infrastructure(cause)) => {
                self.scout.state().gave_up.get_or_insert(cause);
                Summary::default()
            }
            other => other?,
        };
        add(&mut self.report.summary, &summary, &self.scout);
        (self.audit.progress)(&self.report.summary);
        Ok(summary)
    }

    fn count(&mut self, kind: usize, summary: &Summary) {
        self.report.searches[kind].cases += summary.cases;
        self.report.searches[kind].steps += summary.steps;
    }

    fn without_cleanup(&self) -> Provider {
        let mut provider = self.provider.clone();
        provider.profile.cleanup = false;
        provider
    }

    fn guarantees(&mut self, racing: bool) -> Result<(), Error> {
        for guarantee in Guarantee::ALL.iter().filter(|guarantee| guarantee.is_racing() == racing) {
            let mut tested = self.scenario(guarantee, &self.provider.clone())?;
            // Many scenarios have a cleanup on their way, and can do without.
            if tested.remark.ends_with(&short_name(laws::G25.name)) && guarantee.law != laws::G25 {
                tested = self.scenario(guarantee, &self.without_cleanup())?;
                if tested.standing == Standing::Ok {
                    tested.remark += " (tested without cleanup)";
                }
            }
            self.report.guarantees.push(tested);
        }
        Ok(())
    }

    fn scenario(&mut self, guarantee: &Guarantee, provider: &Provider) -> Result<Tested, Error> {
        let law = guarantee.law;
        let needs = |call: &&str| {
            guarantee.is_racing() && *call == "update_row"
                || law == laws::G22 && *call == "read_row"
        };
        let lacking = self
            .scout
            .unfit_to_race()
            .into_iter()
            .find(needs)
            .map(|call| format!("by a fault in {call}"));
        self.scout.state().obstacle = None;
        let search = |configure: &dyn Fn(_) -> _| guarantee.search(provider, &RACE_ROWS, configure);
        let mut summary = self.search(guarantee.is_racing(), Duration::MAX, search)?;
        summary.violations.clear();
        // Its rounds are alike, so one that was not cut short will do.
        if guarantee.is_racing() && summary.unknown < summary.cases {
            summary.unknown = 0;
        }
        let obstacle = self
            .scout
            .state()
            .obstacle
            .take()
            .map(|law| format!("by a violation of {}", short_name(&law)));
        let (standing, remark) = match (guarantee.verdict(provider, summary), obstacle.or(lacking))
        {
            _ if self.scout.is_over() => (Standing::Unknown, "the run ended before it".into()),
            (_, Some(why)) => (Standing::Blocked, why),
            (Ok(Verdict::Skipped(why)), _) => (Standing::Skipped, why.into()),
            (Ok(_), _) => (Standing::Ok, law.rule.into()),
            (Err(_), _) => (Standing::Unknown, self.scout.state().interruptions.1.clone()),
        };
        Ok(Tested { law: law.name.into(), standing, remark })
    }

    fn generated(&mut self, limit: Duration) -> Result<(), Error> {
        let (provider, started) = (self.provider.clone(), clock(self.started, &self.scout));
        let summary = self.search(false, limit, |c| Generated::default().search(&provider, c))?;
        self.count(GENERATED, &summary);
        if clock(self.started, &self.scout).saturating_sub(started) >= limit {
            let note = "the time was too short for all the generated histories";
            self.report.summary.notes.push(note.into());
        }
        Ok(())
    }

    fn pairs(&mut self, round: u64, limit: Duration) -> Result<(), Error> {
        let harness = Harness::new(CONCURRENT, Concurrent::new(self.provider.clone()));
        let summary =
            self.search(true, limit, |c| c(harness).check_cases(pairs::shuffled(round)))?;
        self.count(RACING, &summary);
        Ok(())
    }

    /// One history that fills more than any usual page. It needs `read_row` to be quick.
    fn large_table(&mut self) -> Result<(), Error> {
        let works = |t: &Tested| t.law == laws::G15.name && t.standing == Standing::Ok;
        if self.report.guarantees.iter().any(works) {
            let bulk = protocol::Step::Bulk { handle: Via(0), rows: MANY_ROWS, status: Rise(None) };
            let case = Case { setup: protocol::Setup::default(), steps: vec![bulk] };
            let harness = Harness::new(PROTOCOL, Protocol::new(self.provider.clone()));
            let summary = self.search(false, Duration::MAX, |c| c(harness).check_cases([case]))?;
            self.count(SEQUENTIAL, &summary);
        }
        Ok(())
    }

    fn turn(&mut self, kind: usize, round: u64, limit: Duration) -> Result<(), Error> {
        let now = |this: &Self| clock(this.started, &this.scout);
        let (end, mut provider) = (now(self) + limit, self.provider.clone());
        // Few long histories get past a faulty cleanup, so every other round has none.
        provider.profile.cleanup &=
            round.is_multiple_of(2) || !self.scout.unfit_to_race().contains(&"cleanup");
        if kind == RACING {
            self.pairs(round, limit / 2)?;
        }
        if round > 0 && self.on_large_tables < now(self) / LARGE_TABLE_SHARE {
            let before = now(self);
            self.random(kind, &provider, 2 * round + 1, limit / 4)?;
            self.on_large_tables += now(self).saturating_sub(before);
        }
        provider.profile.max_rows = provider.profile.max_rows.min(FEW_ROWS);
        self.random(kind, &provider, 2 * round, end.saturating_sub(now(self)))
    }

    /// Each search of one kind has a `number`, and so a seed, of its own.
    fn random(
        &mut self,
        kind: usize,
        provider: &Provider,
        number: u64,
        limit: Duration,
    ) -> Result<(), Error> {
        let mut harness = match kind {
            RACING => Harness::new(CONCURRENT, Concurrent::new(provider.clone())),
            _ => Harness::new(PROTOCOL, Protocol::new(provider.clone())),
        };
        if let Some(seed) = self.report.summary.seed {
            harness = harness.seed(seed.wrapping_add(number << 32));
        }
        let summary = self.search(kind == RACING, limit, |c| c(harness.cases(u64::MAX)).check())?;
        self.report.summary.seed = self.report.summary.seed.or(summary.seed);
        self.count(kind, &summary);
        Ok(())
    }

    fn finish(self) -> Report {
        let Self { scout, started, mut report, .. } = self;
        report.summary.seconds = clock(started, &scout).as_secs_f64();
        for tested in &mut report.guarantees {
            let mut violations = report.summary.violations.iter().map(|found| &found.violation);
            if let Some(violation) = violations.find(|violation| violation.law == tested.law) {
                (tested.standing, tested.remark) = (Standing::Violated, violation.rule.clone());
            }
        }
        report.guarantees.extend((16..=19).map(|number| Tested {
            law: format!("membership.g{number}"),
            standing: Standing::Skipped,
            remark: "it cannot fail: arguments and results are copies".into(),
        }));
        report.guarantees.sort_by(|a, b| a.law.cmp(&b.law));

        let (notes, unfit) = (&mut report.summary.notes, scout.unfit_to_race().join(", "));
        if !unfit.is_empty() {
            notes.push(format!("left out of the races until the faults below are mended: {unfit}"));
        }
        let state = scout.state();
        if let (times @ 1.., cause) = &state.interruptions {
            let cases = counted(*times, "time");
            notes.push(format!("the infrastructure failed {cases}, last in {cause}"));
        }
        let unknown = report.guarantees.iter().find(|tested| tested.standing == Standing::Unknown);
        let untested =
            unknown.map(|t| format!("{} was not tested: {}", short_name(&t.law), t.remark));
        Report { calls: state.calls, error: state.gave_up.clone().or(untested), ..report }
    }
}
