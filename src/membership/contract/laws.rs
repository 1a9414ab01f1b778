//! The laws that a membership store must keep. Those named `membership.gNN` are the guarantees of
//! Orleans's conformance kit, under its numbers. G16 to G19 hold by Rust's ownership rules.

use crate::Law;

macro_rules! laws {
    ($($constant:ident $name:literal $rule:literal;)*) => {
        $(#[doc = concat!("`membership.", $name, "`: ", $rule, ".")]
        pub const $constant: Law = Law::new(concat!("membership.", $name), $rule);)*
    };
}

laws! {
    G01 "g01" "an insert with a current token commits exactly +1, with a new tag, and changes only its row";
    G02 "g02" "an update with current tokens commits exactly +1, with a new tag, and changes only its row";
    G03 "g03" "reads at one version agree";
    G04 "g04" "a reader that skips versions sees the latest";
    G05 "g05" "Dead is final, and a successor with a higher generation is a row of its own";
    G06 "g06" "a heartbeat changes no canonical field, version or table tag";
    G07 "g07" "tokens read before a heartbeat still commit a change of status";
    G08 "g08" "tokens read before a heartbeat still commit a change of votes";
    G09 "g09" "separately built handles share state";
    G10 "g10" "an insert with a stale token is refused, with no effect";
    G11 "g11" "an update with a stale table token is refused, with no effect";
    G12 "g12" "an update from a snapshot older than its row is refused, with no effect";
    G13 "g13" "a duplicate insert is refused, with no effect";
    G14 "g14" "an update of a missing or compacted row is refused, with no effect";
    G15 "g15" "read_row agrees with read_all, for present and absent rows";
    G20 "g20" "of racing writes with one token, exactly one wins";
    G21 "g21" "a read_all that races a write or a cleanup sees a whole before or after";
    G22 "g22" "a read_row that races a write or a cleanup sees a whole before or after";
    G23 "g23" "initialising again keeps the data";
    G24 "g24" "clusters are isolated, also when one id is a prefix of the other";
    G25 "g25" "cleanup removes exactly the Dead rows strictly older than the cutoff";
    G26 "g26" "deleting one's own cluster really deletes it, and spares others";
    G27 "g27" "deleting a foreign cluster never harms one's own, and is whole or not at all";
    LINEARIZABLE "linearizable" "overlapping calls have the effect of some order of them";
    RETURNS "returns" "every call returns";
    HEARTBEAT_BUDGET "heartbeat_budget" "a heartbeat is one blind write, and no read";
    UPDATE_BUDGET "update_budget" "an update after a heartbeat takes one attempt, and no extra read";
}
