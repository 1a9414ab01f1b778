//! Faulty subjects for the multi-site simulation.

mod controls;
mod effects;
mod published;

use opfuzz::ot::Convergence;
use opfuzz::ot::effects::Effects;

use crate::Specimen;
use controls::{Dopt, Faulty, StaleSuffix};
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

pub fn specimens() -> Vec<Specimen> {
    /// A misplaced operation may not even apply.
    const MISAPPLIES: &[&str] = &["ot.convergence", "ot.error", "ot.well_formed"];
    let published =
        |name, rules, steps| Specimen::new(name, Convergence::new(rules), MISAPPLIES, steps);
    let broken = |name, fault, laws, steps| {
        Specimen::new(name, Convergence::new(Broken(fault)), laws, steps)
    };
    let effects = || Convergence::new(Effects);
    vec![
        published("ot-ellis-gibbs", Published::EllisGibbs, 2),
        published("ot-sun", Published::Sun, 2),
        published("ot-ressel", Published::Ressel, 5),
        published("ot-imine", Published::Imine, 6),
        published("ot-suleiman", Published::Suleiman, 6),
        Specimen::new("ot-dopt", effects().with_control::<Dopt<_>>("dOPT"), MISAPPLIES, 4),
        broken("ot-effects-both-moves-win", Fault::BothMovesWin, MISAPPLIES, 2),
        broken("ot-effects-rank-is-a-flag", Fault::RankIsAFlag, MISAPPLIES, 8),
        broken("ot-effects-delete-stays-behind", Fault::DeleteStaysBehind, MISAPPLIES, 3),
        broken(
            "ot-effects-merge-drops-delete",
            Fault::MergeDropsDeleteOfNewText,
            &["ot.compose"],
            1,
        ),
        broken("ot-effects-transpose-keeps-ranks", Fault::TransposeKeepsRanks, MISAPPLIES, 7),
        broken("ot-effects-delete-not-split", Fault::DeleteNotSplit, MISAPPLIES, 3),
        broken("ot-effects-tie-loses-both", Fault::TieLosesBothTexts, &["ot.intention"], 2),
        broken("ot-effects-long-delete-falls-short", Fault::LongDeleteFallsShort, &["ot.apply"], 1),
        broken("ot-effects-malformed", Fault::RefusesOwnRanks, &["ot.well_formed"], 4),
        Specimen::new(
            "ot-stale-suffix",
            effects().with_control::<StaleSuffix<_>>("stale suffix"),
            MISAPPLIES,
            6,
        ),
        Specimen::new(
            "ot-no-reconnect",
            effects().with_control::<Faulty<_, { controls::NO_RECONNECT }>>("no reconnect"),
            &["ot.delivery"],
            3,
        ),
        Specimen::new(
            "ot-applies-twice",
            effects().with_control::<Faulty<_, { controls::APPLIES_TWICE }>>("no filter"),
            &["ot.causality"],
            4,
        ),
        Specimen::new(
            "ot-history-leak",
            effects().with_control::<Faulty<_, { controls::KEEPS_COPIES }>>("keeps copies"),
            &["ot.history"],
            4,
        ),
    ]
}
