//! What the two targets count, for [`Summary::reached`](crate::Summary::reached).

use crate::Situation;

macro_rules! situations {
    ($(#[$doc:meta])* $list:ident: $($constant:ident $name:literal)*) => {
        $(pub(super) const $constant: Situation = Situation::new($name);)*
        $(#[$doc])*
        pub(super) const $list: &[Situation] = &[$($constant),*];
    };
}

situations! {
    /// The 18 kinds of operation in Orleans's kit.
    KINDS:
    INITIALIZE "Initialize"
    READ_ALL "ReadAll"
    READ_PRESENT_ROW "ReadPresentRow"
    READ_ABSENT_ROW "ReadAbsentRow"
    INSERT_NEW "InsertNew"
    INSERT_DUPLICATE "InsertDuplicate"
    INSERT_STALE_TABLE "InsertStaleTable"
    UPDATE_FORWARD "UpdateForward"
    UPDATE_STALE_TABLE "UpdateStaleTable"
    UPDATE_STALE_SNAPSHOT "UpdateStaleSnapshot"
    UPDATE_MISSING "UpdateMissing"
    HEARTBEAT_ADVANCE "HeartbeatAdvance"
    HEARTBEAT_REPEAT "HeartbeatRepeat"
    UPDATE_AFTER_HEARTBEAT "UpdateAfterHeartbeat"
    CLEANUP_DEAD "CleanupDead"
    START_SUCCESSOR "StartSuccessor"
    DELETE_CLUSTER "DeleteCluster"
    READ_OTHER_CLUSTER "ReadOtherCluster"
}

situations! {
    /// What sequential histories reach beyond the 18 kinds.
    DEEP:
    SEVERAL_COMPACTED "one cleanup removes several rows"
    CUTOFF_ON_A_TIME "a cutoff equals the latest time of a Dead row"
    KEPT_BY_VOTE "only a vote keeps a Dead row"
    UPDATE_COMPACTED "an update of a compacted row"
    SUCCESSOR_OF_COMPACTED "a successor of a compacted row"
    OLD_TOKEN "a token three or more versions old"
    RECONNECT "a handle is replaced"
    LARGE_TABLE "a table of over 100 rows"
    FOREIGN_DELETE "a foreign cluster id is deleted"
}

situations! {
    /// What concurrent histories reach.
    RACES:
    WRITES_WITH_ONE_TOKEN "writes race with one token"
    READ_ALL_AND_WRITE "read_all races a write"
    READ_ROW_AND_WRITE "read_row races a write"
    READ_AND_CLEANUP "a read races a cleanup"
    WRITE_AND_CLEANUP "a write races a cleanup"
    TWO_CLEANUPS "two cleanups overlap"
    HEARTBEAT_AND_UPDATE "a heartbeat races an update of its row"
    DROPPED "a call is dropped midway"
}

/// Every call of a sequential history, the reads that verify the steps included.
pub const CHECKED_CALL: Situation = Situation::new("a call is checked");
/// A store without [`read_row`](super::Table::read_row) was asked for a row.
pub const NO_READ_ROW: Situation = Situation::new("read_row is skipped: the store has none");
/// The store [counts its requests](super::Table::requests), and a budget was checked.
pub(super) const BUDGET_CHECKED: Situation = Situation::new("a budget is checked");
