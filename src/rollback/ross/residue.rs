//! Judges what an undo leaves behind in an LP's state.
//!
//! A field of the state itself must be restored. Memory behind a pointer, a dead slot of an array
//! and the capacity of a buffer need not be, unless that changes what the model does.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::diff::{Change, Diff, Nature};
use super::image::{Image, Target};
use super::probe;
use super::program::program;
use super::stage::Stage;
use super::types::{Shape, TypeId, bits_of};
use super::value::Value;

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
    /// Cases are being run, which may be shrunk and must name fields.
    pub is_fuzzing: Cell<bool>,
    /// The arrays in which this case has left dead slots.
    pub dead_slots: RefCell<FxHashSet<&'static str>>,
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
        self.is_thorough.get()
            || self.set_aside.borrow().iter().any(|key| key.starts_with("global "))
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
    let mut forward = None;
    for change in diff.changes.iter().filter(|change| !diff.is_ignored(change)) {
        if ledger.is_left(change.key) {
            repairs.extend(diff.is_revertible(change).then_some(change));
            continue;
        }
        let is_forwards = diff.is_written(change, 0, &course.after);
        let is_in_array = change.leaf.indexes().next().is_some();
        let is_fault = match is_firm(&diff, change) {
            true if is_in_array && is_forwards => {
                let forward = forward
                    .get_or_insert_with(|| Diff::new(&course.before, &course.after, kind.state));
                !is_dead_slot(change, &diff, forward, kind.state)
            }
            // If this event has not touched it, it is a later one's dead slot.
            true if is_in_array => diff.is_written(change, 1, entry) && !is_cleared(&diff, change),
            is_firm => is_firm,
        };
        if is_fault {
            faults.push(diff.line(change, [1, 0], "was"));
            continue;
        }
        if change.is_inline() && is_in_array {
            ledger.dead_slots.borrow_mut().insert(change.key);
        }
        let is_data = matches!(change.nature, Nature::Value | Nature::Presence);
        if is_data && change.growth.is_eq() && kind.hooks.check == 0 {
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
            diff.is_revertible(change) && has_lasted(diff.targets(change)[1])
        }
    };
    is_firm && change.is_inline() && change.growth.is_eq()
}

/// Whether a slot that held something stale has been wiped.
fn is_cleared(diff: &Diff, change: &Change) -> bool {
    bits_of(&diff.images[1].words, &change.leaf.bits) == 0
        && !matches!(diff.integers(change), [Some(1), _])
}

/// Whether the forward handler wrote `slot` as it moved a cursor over it, or as it marked it as
/// used, and the undo has taken that back.
fn is_dead_slot(slot: &Change, undo: &Diff, forward: &Diff, state: Option<TypeId>) -> bool {
    let is_restored = |moved: &&Change| {
        let is_same = |left: &Change| left.is_inline() && left.leaf.bits == moved.leaf.bits;
        moved.is_inline() && !undo.changes.iter().any(is_same)
    };
    let bases = small_numbers(undo.images[0], state);
    let explains = |moved: &Change| {
        let root = undo.images[0].objects[0].address;
        let address = (root + slot.leaf.bits.start / 8) as i128;
        let [was, is] =
            [0, 1].map(|side| bits_of(&forward.images[side].words, &moved.leaf.bits) as i128);
        if matches!(program().debug.types.shape(moved.leaf.kind), Shape::Pointer(_)) {
            let item = slot.leaf.record.len().max(slot.leaf.bits.len()) as i128 / 8;
            let is_near = |pointer: i128| (0..item).contains(&(address - pointer));
            if is_near(was) || is_near(is) {
                return true;
            }
        }
        let numbers = forward.integers(moved);
        let is_vacant = was == 0 || numbers[0] == Some(-1);
        slot.leaf.indexes().any(|(index, length)| {
            let is_flag = is_vacant && moved.leaf.indexes().last() == Some((index, length));
            let [Some(was), Some(is)] = numbers else { return is_flag };
            let (index, length, steps) = (index as i128, length as i128, (is - was).abs());
            let passes = |base: i128| (index - base - was.min(is)).rem_euclid(length) < steps;
            let is_base =
                |&&(bit, base): &&(usize, i128)| bit != moved.leaf.bits.start && base < length;
            is_flag
                || index == was
                || index == is
                || steps < length
                    && (passes(0) || bases.iter().filter(is_base).any(|base| passes(base.1)))
                || steps == 1 && length == 1
        })
    };
    is_past_text(slot, undo.images[0]) || forward.changes.iter().filter(is_restored).any(explains)
}

/// The positive numbers of a state that could be the head of a ring, each with its place.
fn small_numbers(image: &Image, state: Option<TypeId>) -> Vec<(usize, i128)> {
    const MOST_BYTES: usize = 1 << 16;
    let (types, size) = (&program().debug.types, image.objects[0].size);
    let (mut numbers, mut bit) = (Vec::new(), 0);
    while bit < size.min(MOST_BYTES) * 8 {
        let leaf = types.leaf((state, size), bit, false);
        bit = leaf.as_ref().map_or(bit + 8, |leaf| leaf.bits.end);
        // The items of an array are data, unless it is short or they are structures.
        let is_item = |leaf: &super::types::Leaf| {
            matches!(leaf.steps.last(), Some(super::types::Step::Index(_, 9..)))
        };
        let Some(leaf) = leaf.filter(|leaf| !is_item(leaf)) else { continue };
        let number = Value::at(image, 0, leaf.kind, leaf.bits.clone()).integer();
        numbers.extend(number.filter(|&number| number > 0).map(|number| (leaf.bits.start, number)));
    }
    numbers
}

fn is_past_text(slot: &Change, image: &Image) -> bool {
    let is_text = matches!(program().debug.types.shape(slot.leaf.kind), Shape::Character);
    let (index, start) =
        (slot.leaf.indexes().last().map_or(0, |(index, _)| index), slot.leaf.bits.start);
    let byte = |back: usize| bits_of(&image.words, &(start - 8 * back..start - 8 * back + 8));
    is_text && index * 8 <= start && (1..=index).any(|back| byte(back) == 0)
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
