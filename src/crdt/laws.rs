//! The laws of a CRDT, and how a contradiction is shown.

use std::fmt::Debug;

use crate::Law;

pub const CONVERGENCE: Law =
    Law::new("crdt.convergence", "once every update has arrived, all replicas must be equal");
pub const EQUAL_STATE: Law = Law::new(
    "crdt.equal_state",
    "replicas that hold the same updates, with none missing before them, must be equal",
);
pub const IDEMPOTENCE: Law =
    Law::new("crdt.idempotence", "importing what a replica already holds must change nothing");
pub const LOCAL_EFFECT: Law =
    Law::new("crdt.local_effect", "a local edit must have its stated effect");
pub const SAVE_LOAD: Law =
    Law::new("crdt.save_load", "a loaded replica must equal the one that was saved");
pub const FORK: Law = Law::new("crdt.fork", "a fork must equal its original");
pub const UNDO: Law =
    Law::new("crdt.undo", "undo right after an edit must take it back, and redo must restore it");
pub const STABLE_VIEW: Law =
    Law::new("crdt.stable_view", "a view must change only when its replica edits or imports");
pub const SPECIFICATION: Law =
    Law::new("crdt.specification", "a replica must show what its updates add up to");
pub const INTENTION: Law =
    Law::new("crdt.intention", "no character may be lost, duplicated, revived or reordered");
pub const ERROR: Law = Law::new("crdt.error", "a legal call must succeed");
pub const GENERATOR: Law =
    Law::new("crdt.generator", "the generator must make valid edits; the CRDT is not at fault");

/// Two labelled views, one above the other. Long ones start shortly before they differ.
pub fn contrast<V: Debug>(first: (&str, &V), second: (&str, &V)) -> String {
    const FITS: usize = 100;
    const CONTEXT: usize = 30;
    let (one, other) = (format!("{:?}", first.1), format!("{:?}", second.1));
    let common = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let skipped = if common > FITS && one != other { common - CONTEXT } else { 0 };
    let width = first.0.len().max(second.0.len());
    let line = |label: &str, view: &str| {
        let shown: String = view.chars().skip(skipped).take(2 * FITS).collect();
        let before = if skipped > 0 { "…" } else { "" };
        let after = if view.chars().count() > skipped + 2 * FITS { "…" } else { "" };
        format!("{label:width$}  {before}{shown}{after}")
    };
    let alike =
        if one == other { "\nthey print alike, but `==` says that they differ" } else { "" };
    format!("{}\n{}{alike}", line(first.0, &one), line(second.0, &other))
}
