//! Subjects for `ot_laws` and `ot_server`: at least one that breaks each law, and sound ones.

mod counter;
mod deep;
mod fields;
mod slots;
pub mod text;
pub mod text_faults;

use opfuzz::ot::OtType;
use opfuzz::ot::laws::Laws;
use opfuzz::ot::server::Server;

use crate::Specimen;
use crate::baselines::ot_fuzzer;
pub use counter::Counter;
use deep::*;
pub use fields::Fields;
pub use slots::Slots;
use text_faults::*;

/// Any of these may be the first to apply an operation to a large document.
const LARGE_DOCUMENT: Names =
    &["ot.apply", "ot.convergence", "ot.invert", "ot.invert_transformed", "ot.invert_composed"];

type Names = &'static [&'static str];

/// An operation that is transformed wrongly may fail in any later use.
const MISTRANSFORMS: Names = &["ot.convergence", "ot.error", "ot.intention"];
const MISCOMPOSES: Names = &["ot.compose", "ot.compose_associative", "ot.compose_transformed"];
const MISINVERTS: Names = &["ot.invert", "ot.invert_transformed", "ot.invert_composed"];
/// A wrong `apply` shows under whichever law uses it first.
const MISAPPLIES: Names = &["ot.apply", "ot.convergence", "ot.error", "ot.shatter"];

fn laws(fault: &str, ot: impl OtType + Clone + 'static, broken: Names, steps: usize) -> Specimen {
    Specimen::new(&format!("laws-{fault}"), Laws::new(ot.clone()), broken, steps)
        .classic(ot_fuzzer(ot))
}

fn server(fault: &str, ot: impl OtType + Clone + 'static, broken: Names, steps: usize) -> Specimen {
    Specimen::new(&format!("server-{fault}"), Server::new(ot.clone()), broken, steps)
        .classic(ot_fuzzer(ot))
}

#[rustfmt::skip]
pub fn specimens() -> Vec<Specimen> {
    let undo_data = Laws::new(Fields::Sound).with("ot.undo_data").expect("a law");
    let beside_tp2 = Laws::new(CLAIMS_TP2).without("ot.tp2").expect("a law");
    let beside_grouping = Laws::new(COMPOSE_FORGETS_BEFORE_EMPTY).without("ot.compose_associative");
    vec![
        laws("generator-passes-the-end", GENERATOR_PASSES_THE_END, &["ot.generator"], 1),
        laws("apply-drops-carriage-returns", APPLY_DROPS_CARRIAGE_RETURNS, &["ot.apply"], 1),
        laws("apply-skips-large-documents", APPLY_SKIPS_LARGE_DOCUMENTS, LARGE_DOCUMENT, 4),
        laws("tie-ignores-side", TIE_IGNORES_SIDE, &["ot.convergence"], 2),
        laws("transform-counts-utf16", TRANSFORM_COUNTS_UTF16, &["ot.convergence"], 2),
        laws("transform-clips-long-inserts", TRANSFORM_CLIPS_LONG_INSERTS, &["ot.convergence"], 3),
        laws("drops-both-edits", DROPS_BOTH_EDITS, &["ot.intention"], 2),
        laws("left-overwrites", LEFT_OVERWRITES, &["ot.intention"], 3),
        laws("pair-disagrees", PAIR_DISAGREES, &["ot.transform_pair"], 2),
        laws("transform-rejects-empty", TRANSFORM_REJECTS_EMPTY, &["ot.error"], 3),
        laws("transform-splits-deletes", TRANSFORM_SPLITS_DELETES, &["ot.well_formed"], 2),
        laws("compose-cannot-cancel", COMPOSE_CANNOT_CANCEL, &["ot.compose"], 2),
        laws("compose-only-appends", COMPOSE_ONLY_APPENDS, &["ot.compose_associative"], 3),
        Specimen::new("laws-compose-forgets-before-empty", beside_grouping.expect("a law"), &["ot.compose_transformed"], 2).classic(ot_fuzzer(COMPOSE_FORGETS_BEFORE_EMPTY)),
        laws("invert-loses-deleted-text", INVERT_LOSES_DELETED_TEXT, &["ot.invert"], 1),
        laws("invert-misses-split-deletes", INVERT_MISSES_SPLIT_DELETES, &["ot.invert_transformed"], 2),
        laws("invert-misses-composed", INVERT_MISSES_COMPOSED, &["ot.invert_composed"], 2),
        laws("invert-reads-the-wrong-place", INVERT_READS_THE_WRONG_PLACE, &["ot.invert_with_doc"], 1),
        laws("invertible-skips-zero", Fields::InvertibleSkipsZero, &["ot.make_invertible"], 2),
        Specimen::new("laws-transform-drops-undo-data", undo_data, &["ot.undo_data"], 2).classic(ot_fuzzer(Fields::Sound)),
        laws("shatter-forgets-inserts", SHATTER_FORGETS_INSERTS, &["ot.shatter"], 2),
        laws("normalize-trims-blanks", NORMALIZE_TRIMS_BLANKS, &["ot.normalize"], 2),
        laws("diff-ends-overlap", DIFF_ENDS_OVERLAP, &["ot.diff"], 2),
        laws("diff-both-swapped", DIFF_BOTH_SWAPPED, &["ot.diff_both"], 1),
        laws("serialize-stops-at-nul", SERIALIZE_STOPS_AT_NUL, &["ot.serialize"], 1),
        laws("wire-wraps-retains", WIRE_WRAPS_RETAINS, &["ot.serialize_op"], 3),
        laws("cursor-sees-one-edit", CURSOR_SEES_ONE_EDIT, &["ot.cursor"], 2),
        laws("cursor-counts-bytes", CURSOR_COUNTS_BYTES, &["ot.cursor"], 1),
        laws("presence-stays-put", Slots::PresenceStaysPut, &["ot.presence"], 1),
        laws("prune-shifts-ties", Slots::PruneShiftsTies, &["ot.prune"], 2),
        laws("transpose-guesses-ties", Slots::TransposeGuessesTies, &["ot.transpose"], 2),
        laws("claims-tp2", CLAIMS_TP2_WITHOUT_COMPOSE, &["ot.tp2"], 4),
        Specimen::new("laws-claims-tp2-and-composes", beside_tp2, &["ot.transform_composed"], 4).classic(ot_fuzzer(CLAIMS_TP2)),
        laws("composes-in-place", Counter::ComposesInPlace, &["ot.arguments"], 2),
        laws("sorts-the-other", Counter::SortsTheOther, &["ot.arguments"], 3),

        laws("transform-buffer-full", TRANSFORM_BUFFER_FULL, MISTRANSFORMS, 8),
        laws("fifth-overlap", FIFTH_OVERLAP, MISTRANSFORMS, 4),
        laws("long-tie", LONG_TIE, MISTRANSFORMS, 4),
        laws("compose-fills-a-chunk", COMPOSE_FILLS_A_CHUNK, MISCOMPOSES, 4),
        laws("compose-list-full", COMPOSE_LIST_FULL, MISCOMPOSES, 6),
        laws("wire-escape-value", WIRE_ESCAPE_VALUE, &["ot.serialize_op"], 3),
        laws("invert-whole-leaf", INVERT_WHOLE_LEAF, MISINVERTS, 3),
        laws("serialize-splits-a-page", SERIALIZE_SPLITS_A_PAGE, &["ot.serialize"], 3),
        laws("apply-joins-line-ends", APPLY_JOINS_LINE_ENDS, MISAPPLIES, 3),
        laws("serialize-reads-an-entity", SERIALIZE_READS_AN_ENTITY, &["ot.serialize"], 2),

        server("generator-passes-the-end", GENERATOR_PASSES_THE_END, &["ot.generator"], 1),
        server("apply-drops-carriage-returns", APPLY_DROPS_CARRIAGE_RETURNS, &["ot.apply"], 1),
        server("tie-ignores-side", TIE_IGNORES_SIDE, &["ot.convergence"], 2),
        server("pair-disagrees", PAIR_DISAGREES, &["ot.convergence"], 2),
        server("drops-both-edits", DROPS_BOTH_EDITS, &["ot.intention"], 2),
        server("transform-rejects-empty", TRANSFORM_REJECTS_EMPTY, &["ot.error"], 3),
        server("transform-splits-deletes", TRANSFORM_SPLITS_DELETES, &["ot.well_formed"], 3),
        server("compose-cannot-cancel", COMPOSE_CANNOT_CANCEL, &["ot.compose"], 3),
        server("composes-in-place", Counter::ComposesInPlace, &["ot.arguments"], 3),

        server("fifth-overlap", FIFTH_OVERLAP, MISTRANSFORMS, 6),
        server("long-tie", LONG_TIE, MISTRANSFORMS, 4),
        server("compose-fills-a-chunk", COMPOSE_FILLS_A_CHUNK, MISCOMPOSES, 6),
    ]
}
