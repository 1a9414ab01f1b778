//! Saves and compares the states of a C model: by its `crv_checkpointer`, or else by images.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt::{self, Debug};
use std::rc::Rc;

use super::bridge::{CLp, Function};
use super::diff::{Change, Diff, Nature};
use super::files;
use super::guard::{self, Patience};
use super::heap::{OWNER, Owner};
use super::image::Image;
use super::model::{CModel, State};
use super::residue::{Lines, is_firm};
use super::stage::{Kind, Stage};
use crate::rollback::check::outline::one_line;
use crate::rollback::{After, Checkpoints};

pub struct CCheckpoints {
    stage: &'static Stage,
    /// The length of the storage for one of the model's own checkpoints.
    room: usize,
    spare: RefCell<Vec<Storage>>,
}

/// What the model's own `save_lp` has written, or a copy of the state for its `check_lps`.
type Storage = Box<[u128]>;

pub struct Checkpoint {
    index: usize,
    kind: &'static Kind,
    /// How many handlers the LP had run.
    calls: u64,
    image: Option<Rc<Image>>,
    /// If it was saved after a forward handler: the image before that.
    origin: Option<Rc<Image>>,
    storage: Option<Storage>,
}

impl Checkpoint {
    #[inline(always)]
    fn address(&self) -> usize {
        self.storage.as_ref().map_or(0, |storage| storage.as_ptr() as usize)
    }
}

impl Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a checkpoint of LP {}", self.index)
    }
}

/// Calls one of the model's checkpoint functions. If that fails, the next handler reports it.
#[inline(always)]
fn call_hook(stage: &Stage, hook: Function, arguments: [usize; 4]) -> Option<u32> {
    let outer = OWNER.replace(Owner::Checkpointer);
    let result = guard::call(hook, arguments, Patience::Event);
    OWNER.set(outer);
    result.map_err(|failure| stage.hook_failure.replace(Some(failure))).ok()
}

/// What one of the model's print functions says, if it has that function.
pub fn printed(stage: &Stage, hook: Function, [a, b]: [usize; 2]) -> Option<String> {
    let print = |file| _ = call_hook(stage, hook, [file, c"".as_ptr() as usize, a, b]);
    (hook != 0).then(|| files::collect(print))
}

impl CCheckpoints {
    pub fn new(stage: &'static Stage) -> Self {
        let sizes = stage.kinds.iter().map(|kind| kind.handlers.state_size.max(kind.hooks.size));
        Self {
            stage,
            room: sizes.max().unwrap_or(0).div_ceil(16).max(1),
            spare: RefCell::default(),
        }
    }

    #[inline(always)]
    fn store(&self, state: *const u8, kind: &Kind) -> Storage {
        let spare = self.spare.borrow_mut().pop();
        let mut storage = spare.unwrap_or_else(|| vec![0; self.room].into());
        match kind.hooks.save {
            // SAFETY: the storage is at least as large as the state.
            0 => unsafe { state.copy_to(storage.as_mut_ptr().cast(), kind.handlers.state_size) },
            save => _ = call_hook(self.stage, save, [storage.as_mut_ptr() as _, state as _, 0, 0]),
        }
        storage
    }

    #[inline(always)]
    fn passes_own_check(&self, saved: &Checkpoint, lp: &CLp) -> bool {
        let arguments = [saved.address(), lp.state as usize, 0, 0];
        call_hook(self.stage, saved.kind.hooks.check, arguments)
            .is_none_or(|result| result as u8 != 0)
    }

    /// The faults that the model's `check_lps` finds, by the fields that it is seen to check.
    #[cold]
    fn own_faults(&self, saved: &Checkpoint, after: After) -> Lines {
        const MOST_TRIED: usize = 32;
        let (lp, kind) = self.stage.lp(saved.index);
        let mut lines = Lines::new();
        if let Some(old) = &saved.image {
            let now = self.stage.image(saved.index);
            let diff = Diff::new(old, &now, kind.state);
            let changes = diff.changes.iter().filter(|change| change.nature != Nature::Moved);
            let (ignored, all): (Vec<_>, Vec<_>) = changes.partition(|c| diff.is_ignored(c));
            // A checkpoint from an earlier run may hold that run's addresses.
            let is_stale = after == After::SequentialRun && all.is_empty();
            if is_stale || diff.while_reverted(&ignored, || self.passes_own_check(saved, lp)) {
                return lines;
            }
            let is_noticed = |change: &&&Change| {
                let others = ignored.iter().chain(&all).filter(|other| other.key != change.key);
                !diff.while_reverted(&others.copied().collect::<Vec<_>>(), || {
                    self.passes_own_check(saved, lp)
                })
            };
            let noticed = all.iter().take(MOST_TRIED).filter(is_noticed);
            lines.extend(noticed.map(|change| line(&diff, change, after)));
        } else if self.passes_own_check(saved, lp) {
            return lines;
        }
        let mut add = |line: String| lines.push(("check_lps".into(), line));
        add("the model's check_lps says that the states differ".into());
        let [state, storage] = [lp.state as usize, saved.address()];
        let hooks = [
            ("saved", kind.hooks.print_checkpoint, storage),
            ("now", kind.hooks.print_state, state),
        ];
        for (label, hook, subject) in hooks {
            let text = printed(self.stage, hook, [subject, 0]);
            text.into_iter().for_each(|text| add(format!("{label}: {}", one_line(&text))));
        }
        lines
    }

    /// The differences from the saved image that are faults.
    #[cold]
    fn faults(&self, saved: &Checkpoint, state: &State, after: After) -> Lines {
        let (stage, kind) = (self.stage, self.stage.lp(saved.index).1);
        if kind.hooks.check != 0 {
            return self.own_faults(saved, after);
        }
        if let (clock, verdict) = &*stage.ledger.verdict.borrow()
            && (after, *clock) == (After::Undo, stage.clock.get())
        {
            return verdict.clone();
        }
        let (Some(old), now) = (&saved.image, stage.image(saved.index)) else {
            return Lines::new();
        };
        let diff = Diff::new(old, &now, kind.state);
        // What no undo has left stale must be as in a run with no undos.
        let is_strict = |change: &Change| {
            let is_comparable = match change.nature {
                Nature::Value if is_firm(&diff, change) => true,
                Nature::Value | Nature::Presence => {
                    !stage.ledger.is_reshaped.get() && change.leaf.kind.is_some()
                }
                _ => false,
            };
            is_comparable && !stage.ledger.stale.borrow().contains(change.key)
        };
        // With other events' residue about, only what both runs wrote must agree.
        let is_written_twice = |change: &Change| {
            let mut origins = [&saved.origin, &state.origin].into_iter().enumerate();
            (change.nature, change.growth) == (Nature::Value, Ordering::Equal)
                && origins.all(|(side, at)| {
                    at.as_ref().is_some_and(|at| diff.is_written(change, side, at))
                })
        };
        let is_fault = |change: &&Change| match after {
            After::Redo if state.calls == saved.calls + 2 => {
                matches!(change.nature, Nature::Value | Nature::Presence) && change.growth.is_ge()
            }
            After::Redo => is_strict(change) || is_written_twice(change),
            _ => is_strict(change),
        };
        let faults = diff.changes.iter().filter(is_fault).filter(|change| !diff.is_ignored(change));
        faults.map(|change| line(&diff, change, after)).collect()
    }
}

fn line(diff: &Diff, change: &Change, after: After) -> (String, String) {
    match after {
        After::SequentialRun => diff.line(change, [0, 1], "but a sequential run has"),
        After::Redo => diff.line(change, [1, 0], "but the time before it was"),
        _ => diff.line(change, [1, 0], "was"),
    }
}

impl Checkpoints<CModel> for CCheckpoints {
    type Checkpoint = Checkpoint;

    #[inline(always)]
    fn save(&self, state: &State) -> Checkpoint {
        let (stage, &State { index, lp, kind, calls, .. }) = (self.stage, state);
        for address in state.addresses {
            // SAFETY: both are in the model's heap.
            unsafe { (address as *const u8).read_volatile() };
        }
        let has_check = kind.hooks.check != 0;
        let image = (!has_check || stage.ledger.needs_fields.get()).then(|| stage.image(index));
        let storage = (has_check || kind.hooks.save != 0).then(|| self.store(lp.state, kind));
        Checkpoint { index, kind, calls, image, origin: state.origin.clone(), storage }
    }

    #[inline(always)]
    fn compare(&self, saved: &Checkpoint, state: &State, after: After) -> bool {
        let is_identical =
            || saved.image.as_ref().is_some_and(|old| *old == self.stage.image(state.index));
        let is_same = match after {
            After::Commit => return is_identical(),
            After::Undo | After::Redo if saved.kind.hooks.check != 0 => {
                self.passes_own_check(saved, state.lp)
            }
            _ => is_identical(),
        };
        is_same || self.faults(saved, state, after).is_empty()
    }

    #[inline(always)]
    fn clean(&self, saved: &mut Checkpoint) {
        let Some(mut storage) = saved.storage.take() else { return };
        if saved.kind.hooks.clean != 0 {
            call_hook(self.stage, saved.kind.hooks.clean, [storage.as_mut_ptr() as usize, 0, 0, 0]);
        }
        match &mut *storage {
            [only] => *only = 0,
            all => all.fill(0),
        }
        self.spare.borrow_mut().push(storage);
    }

    fn explain(&self, saved: &Checkpoint, state: &State, after: After) -> Lines {
        const MOST_LINES: usize = 10;
        let mut lines = self.faults(saved, state, after);
        if let more @ 4.. = lines.len().saturating_sub(MOST_LINES) {
            // The last lines explain the others.
            let gap = (String::new(), format!("… {} more", more - 3));
            lines.splice(MOST_LINES..MOST_LINES + more - 3, [gap]);
        }
        lines
    }
}
