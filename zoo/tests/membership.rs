//! Each guarantee's own scenario catches a fault, and the zoo's store conforms when it has none.

use opfuzz::membership::{Concurrent, Generated, Guarantee, Protocol, Verdict, laws};
use opfuzz::{Finding, Harness, Law};
use opfuzz_zoo::membership::Fault;

mod without_a_fault {
    opfuzz::membership_tests!(super::Fault::None.provider());
}

#[test]
fn no_search_reports_the_store_without_a_fault() {
    let sequential = Harness::new("sequential", Protocol::new(Fault::None.provider()));
    let concurrent = Harness::new("concurrent", Concurrent::new(Fault::None.provider()));
    for harness in [sequential, concurrent] {
        harness.without_case_files().seed(1).cases(1500).check().unwrap().assert_passed();
    }
}

fn finding(law: Law, fault: Fault, rows: usize) -> Option<Finding> {
    let guarantee = Guarantee::of(law).unwrap();
    match guarantee.check(&fault.provider(), rows, Harness::without_case_files).unwrap() {
        Verdict::Violated(finding) => Some(*finding),
        _ => None,
    }
}

#[test]
fn each_guarantee_fails_under_its_own_law() {
    use Fault::*;
    let cases: [(Law, &[Fault]); Guarantee::ALL.len()] = [
        (laws::G01, &[VersionJumps, InsertChangesAnotherRow, TagsAlternate]),
        (laws::G02, &[EveryUpdateRefused, RefreshedVoteDropped, ClearedVotesKept]),
        (laws::G03, &[CacheDropsVotes]),
        (laws::G04, &[ReaderTakesOneStep]),
        (laws::G05, &[SuccessorReplacesDead]),
        (laws::G06, &[HeartbeatChangesTableTag, HeartbeatChangesField, HeartbeatFails]),
        (laws::G07, &[HeartbeatSpoilsRowTag]),
        (laws::G08, &[HeartbeatSpoilsRowTag]),
        (laws::G09, &[HandlesShareNothing]),
        (laws::G10, &[InsertTokenIgnored]),
        (laws::G11, &[RowTagAlone, RefusedWriteChangesRow]),
        (laws::G12, &[StaleUpdateRetried]),
        (laws::G13, &[InsertOverwrites]),
        (laws::G14, &[UpdateRevives]),
        (laws::G15, &[KeyBuiltTwoWays]),
        (laws::G20, &[UnlockedWrite]),
        (laws::G21, &[TornByUpdate, TornByCleanup, CommitBetweenPages]),
        (laws::G22, &[TornRow]),
        (laws::G23, &[InitializeWipes]),
        (laws::G24, &[OtherClustersRows]),
        (
            laws::G25,
            &[
                CleanupRemovesLive,
                InclusiveCutoff,
                CutoffInSeconds,
                CleanupIgnoresVotes,
                CleanupIgnoresStart,
            ],
        ),
        (laws::G26, &[DeleteDoesNothing, DeletePartial, DeleteByPrefix, DeleteCommitsThenFails]),
        (laws::G27, &[ForeignDeletesOwn, DeletesThenRefuses]),
        (laws::HEARTBEAT_BUDGET, &[HeartbeatReadsFirst]),
        (laws::UPDATE_BUDGET, &[UpdateRetriesAfterHeartbeat]),
    ];
    for (law, faults) in cases {
        for &fault in faults {
            let found = finding(law, fault, Guarantee::DEFAULT_ROWS).map(|f| f.violation.law);
            assert_eq!(found.as_deref(), Some(law.name), "{fault:?}");
        }
    }
}

#[test]
fn a_torn_page_needs_more_rows_than_a_page() {
    assert!(finding(laws::G21, Fault::CommitBetweenPages, 50).is_none());
    let found = finding(laws::G21, Fault::CommitBetweenPages, 150).unwrap();
    assert!(found.setup["rows"].as_u64().is_some_and(|rows| rows >= 100), "{found}");
    assert_eq!(found.steps.len(), 2, "{found}");
}

#[test]
fn the_report_names_the_calls_and_the_field() {
    let report = finding(laws::G02, Fault::ClearedVotesKept, 3).unwrap().to_string();
    for part in ["membership.g02", "A1  update_row 10.0.0.1:111@1", "votes: expected [], found ["] {
        assert!(report.contains(part), "{report}");
    }
}

#[test]
fn a_search_that_keeps_going_tells_the_causes_apart() {
    let target = Protocol::new(Fault::InclusiveCutoff.provider());
    let search = Harness::new("inclusive", target).without_case_files().keep_going();
    let summary = search.seed(1).cases(12_000).check().unwrap();
    let mut causes: Vec<_> = summary.violations.iter().map(|f| &f.violation.cause).collect();
    causes.sort();
    assert_eq!(causes, ["heartbeat", "start time", "vote"]);
}

#[test]
fn a_failed_teardown_stops_the_generated_histories() {
    let provider = Fault::DeleteFails.provider();
    let summary = Generated::default().run(&provider, Harness::without_case_files).unwrap();
    assert_eq!(summary.cases, 1);
    assert!(
        summary.violations[0].violation.detail.starts_with("in teardown, delete_cluster failed")
    );
}
