//! The guarantees of Orleans's kit, each as a short script for one of the two targets.

mod races;
mod scripts;

use std::ops::RangeInclusive;

use super::contract::laws;
use super::situations::{BUDGET_CHECKED, NO_READ_ROW};
use super::{Concurrent, Protocol, Provider, concurrent, protocol};
use crate::{Case, Error, Finding, Harness, Law, Summary};

/// One guarantee, with the scenario that tests it.
#[derive(Clone, Copy, Debug)]
pub struct Guarantee {
    /// The rule. Its scenario may also find that another is broken on the way.
    pub law: Law,
    script: Script,
}

#[derive(Clone, Copy, Debug)]
enum Script {
    Sequential(&'static [fn() -> Vec<protocol::Step>]),
    Racing(fn() -> Vec<concurrent::Step>),
}

/// How a guarantee's scenario ended.
#[derive(Debug)]
pub enum Verdict {
    /// No law was broken.
    Passed,
    /// The store rules the guarantee out, for this reason.
    Skipped(&'static str),
    /// The shrunk violation.
    Violated(Box<Finding>),
}

const fn sequential(law: Law, scripts: &'static [fn() -> Vec<protocol::Step>]) -> Guarantee {
    Guarantee { law, script: Script::Sequential(scripts) }
}

const fn racing(law: Law, script: fn() -> Vec<concurrent::Step>) -> Guarantee {
    Guarantee { law, script: Script::Racing(script) }
}

impl Guarantee {
    /// How many rows the racing scenarios have by default.
    pub const DEFAULT_ROWS: usize = 128;
    const ROWS: RangeInclusive<usize> = 3..=10_000;

    /// G01 to G27, but for the four that ownership gives, and then the two budgets.
    pub const ALL: [Guarantee; 25] = [
        sequential(laws::G01, &[scripts::inserts]),
        sequential(laws::G02, &[scripts::updates]),
        sequential(laws::G03, &[scripts::repeated_reads]),
        sequential(laws::G04, &[scripts::skipped_versions]),
        sequential(laws::G05, &[scripts::successors]),
        sequential(laws::G06, &[scripts::heartbeats]),
        sequential(laws::G07, &[scripts::status_after_heartbeat]),
        sequential(laws::G08, &[scripts::vote_after_heartbeat]),
        sequential(laws::G09, &[scripts::two_handles]),
        sequential(laws::G10, &[scripts::stale_insert]),
        sequential(laws::G11, &[scripts::stale_table]),
        sequential(laws::G12, &[scripts::stale_snapshot]),
        sequential(laws::G13, &[scripts::duplicate]),
        sequential(laws::G14, &[scripts::missing_rows]),
        sequential(laws::G15, &[scripts::point_reads]),
        racing(laws::G20, races::writers),
        racing(laws::G21, races::full_reads),
        racing(laws::G22, races::point_reads),
        sequential(laws::G23, &[scripts::initialize_again]),
        sequential(laws::G24, &[scripts::two_clusters]),
        sequential(laws::G25, scripts::CLEANUPS),
        sequential(laws::G26, &[scripts::own_deletion]),
        sequential(laws::G27, &[scripts::foreign_deletion]),
        sequential(laws::HEARTBEAT_BUDGET, &[scripts::heartbeats]),
        sequential(laws::UPDATE_BUDGET, &[scripts::vote_after_heartbeat]),
    ];

    /// The guarantee of `law`, if it has a scenario.
    pub fn of(law: Law) -> Option<Self> {
        Self::ALL.into_iter().find(|guarantee| guarantee.law == law)
    }

    /// Runs the scenario on each variant of the store. The racing ones first insert `rows` rows, 3
    /// to 10,000: choose enough to cross the store's pages.
    ///
    /// `configure` may set the harness's folder and so on. A case file replays on the target that
    /// it names.
    pub fn check(
        &self,
        provider: &Provider,
        rows: usize,
        configure: impl FnOnce(Harness) -> Harness,
    ) -> Result<Verdict, Error> {
        if !Self::ROWS.contains(&rows) {
            return Err(Error::Usage(format!("the row count is {rows}, and must be 3 to 10,000")));
        }
        self.verdict(provider, self.search(provider, &[rows as u16], configure)?)
    }

    /// A racing scenario is run once for each number of `rows`.
    pub(super) fn search(
        &self,
        provider: &Provider,
        rows: &[u16],
        configure: impl FnOnce(Harness) -> Harness,
    ) -> Result<Summary, Error> {
        let variants = 0..if self.lacks_cleanup(provider) { 0 } else { provider.variants };
        match self.script {
            Script::Sequential(scripts) => {
                let setups = variants.map(|variant| protocol::Setup { variant, neighbour: false });
                let cases = |setup| scripts.iter().map(move |steps| Case { setup, steps: steps() });
                configure(Harness::new(super::PROTOCOL, Protocol::new(provider.clone())))
                    .check_cases(setups.flat_map(cases))
            }
            Script::Racing(script) => {
                let setups = variants.flat_map(|v| rows.iter().map(move |&n| races::setup(v, n)));
                configure(Harness::new(super::CONCURRENT, Concurrent::new(provider.clone())))
                    .check_cases(setups.map(|setup| Case { setup, steps: script() }))
            }
        }
    }

    pub(super) fn is_racing(&self) -> bool {
        matches!(self.script, Script::Racing(_))
    }

    fn lacks_cleanup(&self, provider: &Provider) -> bool {
        self.law == laws::G25 && !provider.profile.cleanup
    }

    pub(super) fn verdict(
        &self,
        provider: &Provider,
        mut summary: Summary,
    ) -> Result<Verdict, Error> {
        let is_any_of = |laws: [Law; 2]| laws.contains(&self.law);
        if !summary.violations.is_empty() {
            Ok(Verdict::Violated(summary.violations.swap_remove(0).into()))
        } else if summary.unknown > 0 {
            Err(Error::Infrastructure(summary.notes.join("; ")))
        } else if self.lacks_cleanup(provider) {
            Ok(Verdict::Skipped("the profile says that there is no cleanup"))
        } else if summary.cases == 0 {
            Ok(Verdict::Skipped("the run was stopped"))
        } else if is_any_of([laws::G15, laws::G22]) && summary.reached(NO_READ_ROW) >= summary.cases
        {
            Ok(Verdict::Skipped("the store has no read_row"))
        } else if is_any_of([laws::HEARTBEAT_BUDGET, laws::UPDATE_BUDGET])
            && summary.reached(BUDGET_CHECKED) == 0
        {
            Ok(Verdict::Skipped("the store does not count its requests"))
        } else {
            Ok(Verdict::Passed)
        }
    }

    /// The body of a `#[test]`.
    ///
    /// # Panics
    /// With the report, if a law is broken or the scenario cannot be run.
    #[track_caller]
    pub fn test(&self, provider: &Provider, rows: usize) {
        match self.check(provider, rows, Harness::without_case_files) {
            Ok(Verdict::Passed) => {}
            Ok(Verdict::Skipped(why)) => println!("{} is skipped: {why}", self.law.name),
            Ok(Verdict::Violated(finding)) => panic!("\n{finding}"),
            Err(error) => panic!("{error}"),
        }
    }
}

/// Declares a `#[test]` for each guarantee and one for the generated histories.
///
/// The first argument makes a [`Provider`](crate::membership::Provider). Then may come, in this
/// order, `rows` for the racing scenarios (3 to 10,000; 128 by default), and the `depth` and `seed`
/// of [`Generated`](crate::membership::Generated).
///
/// ```
/// use opfuzz::membership::{MemoryStore, Provider};
///
/// opfuzz::membership_tests!(Provider::in_process(MemoryStore::default), rows = 1000);
/// ```
#[macro_export]
macro_rules! membership_tests {
    (@guarantees $provider:expr, $rows:expr, $($law:ident $test:ident)*) => {$(
        #[test]
        fn $test() {
            let guarantee = $crate::membership::Guarantee::of($crate::membership::laws::$law);
            guarantee.expect("each of these laws has a scenario").test(&$provider, $rows);
        }
    )*};
    ($provider:expr $(, rows = $rows:expr)? $(, depth = $depth:expr)? $(, seed = $seed:expr)? $(,)?) => {
        $crate::membership_tests!(@guarantees
            $provider, [$($rows,)? $crate::membership::Guarantee::DEFAULT_ROWS][0],
            G01 g01_insert_commits_once
            G02 g02_update_commits_once
            G03 g03_reads_at_one_version_agree
            G04 g04_a_reader_may_skip_versions
            G05 g05_dead_is_final
            G06 g06_heartbeat_changes_nothing_canonical
            G07 g07_status_commits_after_heartbeat
            G08 g08_vote_commits_after_heartbeat
            G09 g09_handles_share_state
            G10 g10_stale_insert_is_refused
            G11 g11_stale_table_token_is_refused
            G12 g12_stale_snapshot_is_refused
            G13 g13_duplicate_insert_is_refused
            G14 g14_update_of_missing_row_is_refused
            G15 g15_read_row_agrees_with_read_all
            G20 g20_one_racing_write_wins
            G21 g21_read_all_is_atomic
            G22 g22_read_row_is_atomic
            G23 g23_initialize_keeps_data
            G24 g24_clusters_are_isolated
            G25 g25_cleanup_removes_exactly_the_defunct
            G26 g26_own_cluster_is_deleted
            G27 g27_foreign_id_harms_nothing
            HEARTBEAT_BUDGET heartbeat_is_one_blind_write
            UPDATE_BUDGET update_after_heartbeat_takes_one_attempt
        );

        #[test]
        fn generated_histories() {
            let default = $crate::membership::Generated::default();
            let generated = $crate::membership::Generated {
                depth: [$($depth,)? default.depth][0],
                seed: [$($seed,)? default.seed][0],
            };
            match generated.run(&$provider, $crate::Harness::without_case_files) {
                Ok(summary) => summary.assert_passed(),
                Err(error) => panic!("{error}"),
            }
        }
    };
}
