//! Membership stores with one fault each.

mod cleanup;
mod reads;
mod store;
mod writes;

use opfuzz::membership::{Concurrent, Protocol, Provider};

use crate::Specimen;
use crate::baselines::orleans;
use store::Keyed;

/// A fault, and what must be reported of it.
pub struct Listed {
    pub name: &'static str,
    pub fault: Fault,
    /// Whether only overlapping calls show it.
    pub race: bool,
    pub laws: &'static [&'static str],
    pub most_steps: usize,
}

macro_rules! faults {
    (@race race) => { true };
    (@race) => { false };
    ($($fault:ident $name:literal [$($law:ident)*] $steps:literal $(, $race:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Fault {
            None,
            $($fault),*
        }

        pub const FAULTS: &[Listed] = &[$(Listed {
            name: concat!("membership-", $name),
            fault: Fault::$fault,
            race: faults!(@race $($race)?),
            laws: &[$(opfuzz::membership::laws::$law.name),*],
            most_steps: $steps,
        }),*];
    };
}

faults! {
    TableTokenIgnored "table-token-ignored" [G10 G11 G12] 3;
    InsertTokenIgnored "insert-token-ignored" [G10] 2;
    RowTagAlone "row-tag-alone" [G11 G12] 3;
    StaleUpdateRetried "stale-update-retried" [G12] 3;
    RefusedWriteChangesRow "refused-write-changes-row" [G11 G12 G13] 3;
    InsertOverwrites "insert-overwrites" [G13] 2;
    VersionJumps "version-jumps-by-two" [G01 G02] 1;
    VersionNeverAdvances "version-never-advances" [G01 G02] 1;
    TagsAlternate "tags-alternate" [G01 G02 G05 G07 G08 G25] 2;
    EveryUpdateRefused "every-update-refused" [G02 G07 G08] 3;
    InsertChangesAnotherRow "insert-changes-another-row" [G01 G05] 2;
    SuccessorReplacesDead "successor-replaces-dead-row" [G05] 2;
    RefreshedVoteDropped "refreshed-vote-dropped" [G02 G07 G08] 4;
    ClearedVotesKept "cleared-votes-kept" [G02 G07 G08] 4;
    UpdateRevives "update-revives-compacted-row" [G14] 4;
    FifthVoteDropped "fifth-vote-dropped" [G02 G07 G08] 12;
    VotesColumnFull "votes-column-full" [G02 G07 G08] 30;
    TagInSixBits "tag-in-six-bits" [G01 G02 G05 G07 G08 G10 G11 G12 G25] 40;
    FourthGenerationEvicts "fourth-generation-evicts" [G01 G05] 8;
    LongNameInBytes "long-name-in-bytes" [G01 G05] 2;
    UnlockedWrite "write-checks-then-writes" [G20] 4, race;

    HeartbeatSpoilsRowTag "heartbeat-spoils-row-tag" [G07 G08] 3;
    HeartbeatChangesTableTag "heartbeat-changes-table-tag" [G06] 2;
    HeartbeatChangesField "heartbeat-changes-field" [G06] 2;
    HeartbeatFails "heartbeat-fails" [G06] 2;
    HeartbeatRewritesRow "heartbeat-rewrites-row" [LINEARIZABLE G06 G21 G22] 4, race;
    HeartbeatReadsFirst "heartbeat-reads-first" [HEARTBEAT_BUDGET] 2;
    UpdateRetriesAfterHeartbeat "update-retries-after-heartbeat" [UPDATE_BUDGET] 3;

    TornByUpdate "read-torn-by-update" [G21] 3, race;
    TornByCleanup "read-torn-by-cleanup" [G21 G03] 4, race;
    TornRow "read-row-torn" [G22] 3, race;
    CommitBetweenPages "commit-between-pages" [G21] 3, race;
    FirstPageOnly "first-page-only" [G01 G05] 3;
    ThousandRowsOnly "thousand-rows-only" [G01 G05] 3;
    ReadGivesUp "read-gives-up-retrying" [G21 LINEARIZABLE] 12, race;
    OtherClustersRows "read-shows-other-cluster" [G24] 1;
    KeyBuiltTwoWays "key-built-two-ways" [G15] 2;
    CacheDropsVotes "cache-drops-votes" [G03 G06 G10 G11 G12 G13 G14 G23 G24 G25 G26 G27] 4;
    ReaderTakesOneStep "reader-takes-one-step" [G04 G09] 3;
    HandlesShareNothing "handles-share-nothing" [G04 G09 G26] 3;
    InitializeWipes "initialize-wipes-data" [G23 G09] 2;

    CleanupRemovesLive "cleanup-removes-live-rows" [G25] 2;
    InclusiveCutoff "cleanup-inclusive-cutoff" [G25] 3;
    CutoffInSeconds "cleanup-cutoff-in-seconds" [G25] 2;
    CutoffInLocalTime "cleanup-off-by-time-zone" [G25] 3;
    CleanupIgnoresVotes "cleanup-ignores-votes" [G25] 3;
    CleanupIgnoresStart "cleanup-ignores-start" [G25] 2;
    CleanupAltersSurvivors "cleanup-alters-survivors" [G25] 3;
    CleanupVersionGoesBack "cleanup-version-goes-back" [G25] 2;
    CleanupDeletesVersion "cleanup-deletes-version-row" [G25] 2;
    CleanupByKeyPrefix "cleanup-deletes-by-key-prefix" [G25] 4;
    CleanupOneBatch "cleanup-one-batch" [G25] 4;
    ThirdCleanupSkipped "third-cleanup-skipped" [G25] 12;
    CleanupDeletesUnchecked "cleanup-chooses-then-deletes" [G25 LINEARIZABLE G20 G21 G22] 4, race;

    DeleteDoesNothing "delete-does-nothing" [G26] 1;
    DeletePartial "delete-partial" [G26] 1;
    DeleteOneBatch "delete-one-batch" [G26] 3;
    DeleteByPrefix "delete-by-prefix" [G26] 3;
    ForeignDeletesOwn "foreign-id-deletes-own" [G27] 3;
    DeleteFails "delete-fails" [G26] 1;
    DeleteCommitsThenFails "delete-commits-then-fails" [G26] 1;
    DeletesThenRefuses "delete-then-refuse" [G27] 2;
}

impl Fault {
    pub fn provider(self) -> Provider {
        Provider::in_process(move || Keyed::new(self)).never_blocks()
    }
}

pub fn specimens() -> Vec<Specimen> {
    let specimen = |&Listed { name, fault, race, laws, most_steps }| {
        let specimen = match race {
            true => Specimen::new(name, Concurrent::new(fault.provider()), laws, most_steps),
            false => Specimen::new(name, Protocol::new(fault.provider()), laws, most_steps),
        };
        specimen.classic(orleans(fault.provider()))
    };
    FAULTS.iter().map(specimen).collect()
}
