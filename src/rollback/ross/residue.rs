//! Judges what an undo leaves behind in an LP's state.
//!
//! A field of the state itself must be restored. Memory behind a pointer, a dead slot of an array
//! and the capacity of a buffer need not be, unless that changes what the model does.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::debug_info::has_global;
use super::diff::{Change, Diff, Nature};
use super::image::{Image, Target};
use super::probe;
use super::program::program;
use super::slots::Cursors;
use super::stage::Stage;

/// Fields, each with its line of a report.
pub type Lines = Vec<(String, String)>;

/// What undos have left behind, and what is to be done about it.
#[derive(Default)]
pub struct Ledger {
    /// What is put back after each undo, so that a known fault does not hide others.
    pub set_aside: RefCell<Vec<String>>,
    /// While a fault is being diagnosed: all that undos have left changed.
    pub suspects: RefCell<Option<BTreeSet<String>>>,
    /// Nothing is to be sampled.
    pub is_thorough: Cell<bool>,
    /// Images are needed even of states that the model compares itself.
    pub needs_fields: Cell<bool>,
    /// A fuzzed engine is running.
    pub is_fuzzing: Cell<bool>,
    /// Whether an undo in this case has left blocks added, removed, resized or exchanged.
    pub is_reshaped: Cell<bool>,
    /// The fields in which an undo in this case has left something stale.
    pub stale: RefCell<FxHashSet<&'static str>>,
    /// The fields and globals that have been left changed with no harm so far.
    pub remarks: RefCell<BTreeSet<&'static str>>,
    pub written_globals: RefCell<BTreeSet<&'static str>>,
    /// Where blocks come from that only a global or another LP points to.
    pub shared_sites: RefCell<FxHashSet<usize>>,
    /// By field, how often it has been left changed, and whether that has ever shown in results.
    probes: RefCell<FxHashMap<&'static str, (u64, bool)>>,
    /// The faults of the latest undo that had any, with the clock.
    pub verdict: RefCell<(u64, Lines)>,
}

impl Ledger {
    /// Whether streams and messages must be watched at every event.
    #[inline(always)]
    pub fn is_careful(&self) -> bool {
        self.is_thorough.get() || !self.set_aside.borrow().is_empty()
    }

    /// Whether every write to a global must be seen.
    pub fn watches_globals(&self) -> bool {
        self.is_thorough.get() || has_global(&self.set_aside.borrow())
    }

    /// Notes that an undo has left `key` changed, and says whether it is set aside.
    pub fn is_left(&self, key: &str) -> bool {
        if let Some(suspects) = &mut *self.suspects.borrow_mut() {
            suspects.insert(key.into());
        }
        self.set_aside.borrow().iter().any(|known| known == key)
    }

    /// A probe costs two processes, so a field gets ever fewer, unless one has found something.
    fn is_probe_due(&self, key: &'static str) -> bool {
        let mut probes = self.probes.borrow_mut();
        let (times, has_shown) = probes.entry(key).or_default();
        *times += 1;
        *has_shown || *times < 16 || times.is_multiple_of(1 << (times.ilog2() - 2))
    }
}

/// An LP's images around one event.
pub struct Course {
    pub before: Rc<Image>,
    pub after: Rc<Image>,
}

/// Judges LP `index`, which had the image `entry` when its reverse handler was called. Puts back
/// what is set aside, and says whether there was any.
#[inline]
pub fn judge_undo(stage: &Stage, index: usize, course: &Course, entry: &Image) -> bool {
    let now = stage.image(index);
    *now != *course.before && judge_changes(stage, index, course, entry, &now)
}

fn judge_changes(stage: &Stage, index: usize, course: &Course, entry: &Image, now: &Image) -> bool {
    let (ledger, kind) = (&stage.ledger, stage.lp(index).1);
    let diff = Diff::new(&course.before, now, kind.state);
    let (mut faults, mut doubts, mut repairs) = (Lines::new(), Vec::new(), Vec::new());
    let mut cursors = None;
    if diff.has_resized() {
        ledger.is_reshaped.set(true);
    }
    for change in diff.changes.iter().filter(|change| !diff.is_ignored(change)) {
        if ledger.is_left(change.key) {
            repairs.extend(diff.is_revertible(change).then_some(change));
            continue;
        }
        let is_touched =
            || diff.is_written(change, 0, &course.after) || diff.is_written(change, 1, entry);
        let is_in_array = change.leaf.indexes().next().is_some();
        let is_fault = match is_firm(&diff, change) {
            // If this event has not touched it, it is a later one's dead slot.
            true if is_in_array && !is_touched() => false,
            true if is_in_array => {
                let find = || Cursors::new(&diff, &course.after, kind.state);
                !cursors.get_or_insert_with(find).is_dead(change)
            }
            is_firm => is_firm,
        };
        if is_fault {
            faults.push(diff.line(change, [1, 0], "was"));
            continue;
        }
        ledger.stale.borrow_mut().insert(change.key);
        if change.nature != Nature::Value && !diff.is_renewed(change) {
            ledger.is_reshaped.set(true);
        }
        let is_data = matches!(change.nature, Nature::Value | Nature::Presence);
        if is_data && change.growth.is_eq() && kind.hooks.check == 0 && is_touched() {
            ledger.remarks.borrow_mut().insert(change.key);
            doubts.push(change);
        }
    }
    if faults.is_empty() {
        faults = probed(stage, index, &diff, &doubts);
    }
    ledger.verdict.replace((stage.clock.get(), faults));
    repairs.iter().for_each(|change| diff.write(change, 0));
    if !repairs.is_empty() {
        stage.touch();
    }
    !repairs.is_empty()
}

/// Whether a change would be a fault anywhere but in an array.
pub fn is_firm(diff: &Diff, change: &Change) -> bool {
    let [old, new] = diff.images;
    let has_lasted = |target| match target {
        Target::Object(object, _) => new.objects[object].serial <= old.serial,
        _ => true,
    };
    let is_firm = match change.nature {
        Nature::Value | Nature::Dangling => true,
        // A pointer that was pointed at another block, rather than a block that was replaced.
        Nature::Presence | Nature::Moved => {
            diff.is_revertible(change)
                && has_lasted(diff.targets(change)[1])
                && !diff.is_exchanged(change)
        }
    };
    is_firm && change.is_inline() && change.growth.is_eq()
}

/// The lines for the first field among `doubts` that changes the final handler's results.
fn probed(stage: &Stage, index: usize, diff: &Diff, doubts: &[&Change]) -> Lines {
    let ledger = &stage.ledger;
    let keys: BTreeSet<_> = doubts.iter().map(|change| change.key).collect();
    let is_replay = program().job.replay.is_some();
    for key in keys.into_iter().filter(|key| ledger.is_probe_due(key) || is_replay) {
        let changes: Vec<_> = doubts.iter().copied().filter(|change| change.key == key).collect();
        if probe::shows_in_results(stage, index, diff, &changes) {
            ledger.probes.borrow_mut().entry(key).or_default().1 = true;
            let why = (key.into(), "that changes what the final handler reports".into());
            return changes
                .iter()
                .map(|change| diff.line(change, [1, 0], "was"))
                .chain([why])
                .collect();
        }
    }
    Lines::new()
}
