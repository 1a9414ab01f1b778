//! Faulty subjects for the multi-site simulation.

mod controls;
mod effects;
mod published;

use opfuzz::ot::control::Control;
use opfuzz::ot::effects::Effects;
use opfuzz::ot::{Convergence, OtType};

use crate::Specimen;
use crate::baselines::ceda;
use controls::{APPLIES_TWICE, Dopt, Faulty, KEEPS_COPIES, NO_RECONNECT, StaleSuffix};
use effects::{Broken, Fault};
use published::Published;

/// The published algorithms, and the edits in the smallest failure known for each.
pub const PUBLISHED: [(&str, usize); 6] = [
    ("ot-ellis-gibbs", 2),
    ("ot-sun", 2),
    ("ot-ressel", 3),
    ("ot-imine", 4),
    ("ot-suleiman", 4),
    ("ot-dopt", 3),
];

type Names = &'static [&'static str];

/// A misplaced operation may not even apply.
const MISAPPLIES: Names = &["ot.convergence", "ot.error", "ot.well_formed"];
const MISDELETES: Names = &["ot.convergence", "ot.error", "ot.well_formed", "ot.intention"];

fn specimen<T: OtType + 'static>(
    name: &str,
    target: impl Fn() -> Convergence<T>,
    laws: Names,
    steps: usize,
) -> Specimen {
    Specimen::new(&format!("ot-{name}"), target(), laws, steps).classic(ceda(target()))
}

fn published(name: &str, rules: Published, steps: usize) -> Specimen {
    specimen(name, || Convergence::new(rules), MISAPPLIES, steps)
}

fn broken(name: &str, fault: Fault, laws: Names, steps: usize) -> Specimen {
    specimen(&format!("effects-{name}"), || Convergence::new(Broken(fault)), laws, steps)
}

fn control<C: Control<Effects> + 'static>(
    name: &str,
    shown: &'static str,
    laws: Names,
    steps: usize,
) -> Specimen {
    specimen(name, || Convergence::new(Effects).with_control::<C>(shown), laws, steps)
}

#[rustfmt::skip]
pub fn specimens() -> Vec<Specimen> {
    vec![
        published("ellis-gibbs", Published::EllisGibbs, 2),
        published("sun", Published::Sun, 2),
        published("ressel", Published::Ressel, 5),
        published("imine", Published::Imine, 6),
        published("suleiman", Published::Suleiman, 6),

        broken("both-moves-win", Fault::BothMovesWin, MISAPPLIES, 2),
        broken("rank-is-a-flag", Fault::RankIsAFlag, MISAPPLIES, 8),
        broken("delete-stays-behind", Fault::DeleteStaysBehind, MISAPPLIES, 3),
        broken("merge-drops-delete", Fault::MergeDropsDeleteOfNewText, &["ot.compose"], 1),
        broken("transpose-keeps-ranks", Fault::TransposeKeepsRanks, MISAPPLIES, 7),
        broken("delete-not-split", Fault::DeleteNotSplit, MISAPPLIES, 3),
        broken("tie-loses-both", Fault::TieLosesBothTexts, &["ot.intention"], 2),
        broken("long-delete-falls-short", Fault::LongDeleteFallsShort, &["ot.apply"], 1),
        broken("malformed", Fault::RefusesOwnRanks, &["ot.well_formed"], 4),
        broken("rank-in-two-bits", Fault::RankInTwoBits, MISAPPLIES, 10),
        broken("delete-in-many-pieces", Fault::DeleteInManyPieces, MISDELETES, 6),
        broken("intervals-full", Fault::IntervalsFull, MISDELETES, 30),
        broken("transpose-skips-long-texts", Fault::TransposeSkipsLongTexts, MISDELETES, 6),
        broken("merge-loses-slot-255", Fault::MergeLosesSlot255, &["ot.compose"], 3),

        control::<Dopt<_>>("dopt", "dOPT", MISAPPLIES, 4),
        control::<StaleSuffix<_>>("stale-suffix", "stale suffix", MISAPPLIES, 6),
        control::<Faulty<_, NO_RECONNECT>>("no-reconnect", "no reconnect", &["ot.delivery"], 3),
        control::<Faulty<_, APPLIES_TWICE>>("applies-twice", "no filter", &["ot.causality"], 4),
        control::<Faulty<_, KEEPS_COPIES>>("history-leak", "keeps copies", &["ot.history"], 4),
    ]
}
