//! Small CRDTs, each sound or with one fault.

pub mod counter;
pub mod map;
pub mod set;
pub mod text;

use opfuzz::crdt::{Convergence, Delivery, Replica};

use crate::Specimen;
use crate::baselines::ceda_on_crdt;
use counter::Counter;
use map::Map;
use set::Set;
use text::Text;

/// A divergence is reported at the end, or earlier if two replicas get there by themselves.
const DIVERGES: &[&str] = &["crdt.convergence", "crdt.equal_state"];
const TEXT_DIVERGES: &[&str] = &["crdt.convergence", "crdt.equal_state", "crdt.intention"];
const STALLS: &[&str] =
    &["crdt.convergence", "crdt.equal_state", "crdt.intention", "crdt.idempotence"];
const REVIVES: &[&str] = &["crdt.convergence", "crdt.equal_state", "crdt.idempotence"];
const MISCOUNTS: &[&str] = &["crdt.convergence", "crdt.equal_state", "crdt.specification"];
const LOSES_WRITES: &[&str] =
    &["crdt.local_effect", "crdt.undo", "crdt.convergence", "crdt.equal_state"];
const GENERATOR: &[&str] = &["crdt.generator"];

fn specimen<R: Replica + 'static>(
    name: &str,
    target: impl Fn() -> Convergence<R>,
    laws: &'static [&'static str],
    steps: usize,
) -> Specimen {
    Specimen::new(&format!("crdt-{name}"), target(), laws, steps).classic(ceda_on_crdt(target()))
}

pub fn specimens() -> Vec<Specimen> {
    let map = |name: &str, fault, laws, steps| {
        let target = || Convergence::new(move |id| Map::new(id, Some(fault)));
        specimen(&format!("map-{name}"), target, laws, steps)
    };
    let set = |name: &str, fault, laws, steps| {
        let target = || Convergence::new(move |id| Set::new(id, Some(fault)));
        specimen(&format!("set-{name}"), target, laws, steps)
    };
    let text = |name: &str, fault, laws, steps| {
        let target = || Convergence::new(move |id| Text::new(id, Some(fault)));
        specimen(&format!("text-{name}"), target, laws, steps)
    };
    let repeated = || Convergence::new(|_| Counter::default()).delivery(Delivery::ANY_ORDER);
    let reordered = || Convergence::new(|id| Set::new(id, None)).delivery(Delivery::FIFO);
    vec![
        specimen("counter-duplicates", repeated, &["crdt.idempotence"], 2),
        specimen("set-needs-causal-order", reordered, MISCOUNTS, 6),
        map("tie", map::Fault::NoTieBreak, DIVERGES, 3),
        map("stale-clock", map::Fault::ClockIgnoresImports, &["crdt.local_effect"], 4),
        map("no-tombstone", map::Fault::RemoveLeavesNoTombstone, REVIVES, 5),
        map("save-drops-zero", map::Fault::SaveDropsZero, &["crdt.save_load"], 3),
        map("save-drops-tombstones", map::Fault::SaveDropsTombstones, REVIVES, 6),
        map("load-resets-clock", map::Fault::LoadResetsClock, &["crdt.local_effect"], 4),
        map("clock-wraps", map::Fault::ClockWraps, &["crdt.local_effect", "crdt.undo"], 140),
        map("diff-by-clock", map::Fault::DiffByOneClock, DIVERGES, 4),
        map("merge-overwrites", map::Fault::MergeOverwrites, REVIVES, 4),
        map("batch-keeps-last", map::Fault::BatchKeepsLast, DIVERGES, 4),
        map("fork-is-shallow", map::Fault::ForkShares, &["crdt.stable_view"], 2),
        map("fork-drops-remote", map::Fault::ForkDropsRemote, &["crdt.fork"], 3),
        map("undo-removes", map::Fault::UndoRemoves, &["crdt.undo"], 3),
        map("batch-first-page", map::Fault::BatchFirstPage, REVIVES, 130),
        map("third-save", map::Fault::ThirdSave, &["crdt.save_load"], 8),
        map("fork-of-loaded-fork", map::Fault::ForkOfLoadedFork, REVIVES, 14),
        map("save-escape-value", map::Fault::SaveEscapeValue, LOSES_WRITES, 256),
        set("removes-unseen", set::Fault::RemovesUnseenTags, MISCOUNTS, 4),
        set("skips-re-add", set::Fault::SkipsAddIfPresent, &["crdt.specification"], 4),
        text("skips-one", text::Fault::SkipsOneNeighbour, TEXT_DIVERGES, 4),
        text("drains-once", text::Fault::DrainsBufferOnce, STALLS, 6),
        text("rejects-early", text::Fault::RejectsEarlyUpdate, &["crdt.error"], 3),
        text("hides-orphans", text::Fault::DeleteHidesConcurrentChildren, &["crdt.intention"], 4),
        text("long-insert", text::Fault::ShortLengthField, TEXT_DIVERGES, 2),
        text("astral", text::Fault::CountsUtf16, TEXT_DIVERGES, 4),
        text("buffer-full", text::Fault::BufferFull, STALLS, 40),
        text("fifth-sibling", text::Fault::FifthSibling, TEXT_DIVERGES, 10),
        text("leaf-boundary", text::Fault::LeafBoundary, STALLS, 16),
        text("drains-eight-times", text::Fault::DrainsEightTimes, STALLS, 24),
        text("generator-overruns", text::Fault::GeneratorOverruns, GENERATOR, 1),
        text("generator-panics", text::Fault::GeneratorPanics, GENERATOR, 1),
    ]
}
