//! The model as `main` has set it up, and the way back to that before each case.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::bridge::{CCheckpointer, CEvent, CLp, CLpType, CSetup, Function};
use super::globals::Globals;
use super::guard::Refusal;
use super::heap::{self, HEAP, Owner, SavedHeap};
use super::image::Image;
use super::program::program;
use super::residue::Ledger;
use super::types::TypeId;
use super::{coverage, files, requests};
use crate::Failure;

/// One `tw_lptype`.
pub struct Kind {
    /// Empty if it is the only kind.
    pub name: String,
    pub handlers: CLpType,
    pub hooks: CCheckpointer,
    pub state: Option<TypeId>,
    pub message: Option<TypeId>,
}

pub struct Stage {
    /// Each LP, and the index of its kind.
    pub lps: Vec<(*mut CLp, usize)>,
    /// Empty if each LP's number is its index.
    by_gid: FxHashMap<u64, usize>,
    pub kinds: Vec<Kind>,
    pub message_size: usize,
    pub streams: usize,
    pub end: f64,
    /// The event whose handler is running, which its message follows.
    pub event: *mut CEvent,
    pub globals: Globals,
    pub ledger: Ledger,
    heap: SavedHeap,
    is_clean: Cell<bool>,
    /// Counts the calls of handlers.
    pub clock: Cell<u64>,
    latest: RefCell<Option<Rc<Image>>>,
    /// The LP and the clock of the latest image.
    latest_at: Cell<(usize, u64)>,
    /// How a checkpoint function has failed. The next handler reports it.
    pub hook_failure: RefCell<Option<Failure>>,
}

thread_local! {
    static STAGE: Cell<Option<&'static Stage>> = const { Cell::new(None) };
    static CHECKPOINTERS: RefCell<Vec<*const CCheckpointer>> = const { RefCell::new(Vec::new()) };
}

#[inline(always)]
pub fn stage() -> &'static Stage {
    STAGE.get().expect("this cannot be called before `tw_run`")
}

pub fn is_set() -> bool {
    STAGE.get().is_some()
}

pub extern "C" fn add_checkpointer(hooks: *const CCheckpointer) {
    CHECKPOINTERS.with_borrow_mut(|all| all.push(hooks));
}

/// Older releases had no `commit`, and before that no `pre_run`, so a list of theirs ends early,
/// with the size in a handler's place.
fn modernised(mut kind: CLpType) -> CLpType {
    let is_size = |word: usize| word != 0 && !program().debug.code.contains(&word);
    if kind.state_size == 0 && is_size(kind.map) {
        (kind.commit, kind.finish, kind.state_size) = (0, kind.commit, kind.map);
    } else if kind.state_size == 0 && is_size(kind.finish) {
        let CLpType {
            pre_run: forward, forward: reverse, reverse: finish, finish: state_size, ..
        } = kind;
        kind = CLpType { pre_run: 0, forward, reverse, commit: 0, finish, state_size, ..kind };
    }
    kind
}

/// The type of a state or message of `size` bytes, which is parameter `index` of `handlers`. If
/// they take a `void *`, it is that of a local pointer, or else the only one of that size.
fn type_of(handlers: &[Function], index: usize, size: usize, hints: &[&str]) -> Option<TypeId> {
    let (debug, types) = (&program().debug, &program().debug.types);
    let functions = || handlers.iter().flat_map(|&handler| debug.pointees(handler));
    let declared = || functions().filter_map(|pointees| *pointees.parameters.get(index)?);
    let fits = |&kind: &TypeId| types.0[kind].size == size && !types.members(kind).is_empty();
    let locals = || functions().flat_map(|pointees| pointees.locals.iter().copied()).filter(fits);
    let is_hinted =
        |&kind: &TypeId| hints.iter().any(|h| types.0[kind].name.to_lowercase().contains(h));
    (declared().find(|&kind| types.0[kind].size == size))
        .or_else(|| declared().find(|&kind| (1..size).contains(&types.0[kind].size)))
        .or_else(|| locals().find(is_hinted).or(locals().next()))
        .or_else(|| types.guess(size, hints))
}

impl Kind {
    /// # Safety
    /// `declared` and the checkpointers are valid.
    unsafe fn new(declared: *const CLpType, message_size: usize) -> Self {
        let handlers @ CLpType { init, forward, reverse, commit, finish, state_size, .. } =
            modernised(unsafe { *declared });
        let hooks = CHECKPOINTERS.with_borrow(|all| {
            all.iter().map(|&hooks| unsafe { *hooks }).find(|hooks| hooks.kind == declared as usize)
        });
        Self {
            name: String::new(),
            handlers,
            hooks: hooks.unwrap_or_default(),
            state: type_of(&[forward, reverse, init, finish], 0, state_size, &["state"]),
            message: type_of(&[forward, reverse, commit], 2, message_size, &["message", "msg"]),
        }
    }
}

/// Names each kind after its state, or if two share one, after its forward handler.
fn name(kinds: &mut [Kind]) {
    let debug = &program().debug;
    let state = |kind: &Kind| kind.state.map(|state| debug.types.0[state].name.as_str());
    let states: Vec<_> = kinds.iter().map(state).collect();
    for (kind, own) in kinds.iter_mut().zip(&states).filter(|_| states.len() > 1) {
        let own = own.filter(|_| states.iter().filter(|&other| other == own).count() == 1);
        kind.name = own.or(debug.function_at(kind.handlers.forward)).unwrap_or_default().into();
    }
}

impl Stage {
    /// # Safety
    /// `setup` is what `tw_run` passed.
    pub unsafe fn set(setup: &CSetup) -> Result<&'static Self, Refusal> {
        let &CSetup { message_size, streams, end, .. } = setup;
        let allocate = |size, owner| HEAP.with_borrow_mut(|heap| heap.allocate(size, owner, 0));
        let (mut kinds, mut indexes, mut lps) = (Vec::new(), FxHashMap::default(), Vec::new());
        let mut by_gid = FxHashMap::default();
        let all = unsafe { std::slice::from_raw_parts(setup.lps, setup.lp_count) };
        let is_linear = all.iter().zip(0..).all(|(&lp, index)| unsafe { (*lp).gid } == index);
        for (index, &pointer) in all.iter().enumerate() {
            let lp = unsafe { &mut *pointer };
            let kind = *indexes.entry(lp.kind).or_insert_with(|| {
                kinds.push(unsafe { Kind::new(lp.kind, message_size) });
                kinds.len() - 1
            });
            if lp.state.is_null() {
                lp.state = allocate(kinds[kind].handlers.state_size, Owner::Main)? as *mut u8;
            }
            if !is_linear && by_gid.insert(lp.gid, index).is_some() {
                return Err(format!("two LPs have the gid {}", lp.gid).into());
            }
            lps.push((pointer, kind));
        }
        name(&mut kinds);
        let event = requests::allocate_event(message_size)?;
        unsafe { *setup.current_event = event };
        files::remember();
        for &fraction in &program().debug.fractions {
            [0.0, 4e-10, -4e-10].into_iter().for_each(|near| coverage::suggest(fraction + near));
        }
        let stage = Box::leak(Box::new(Self {
            lps,
            by_gid,
            kinds,
            message_size,
            streams,
            end,
            event,
            globals: Globals::take(),
            ledger: Ledger::default(),
            heap: SavedHeap::take(),
            is_clean: Cell::new(true),
            clock: Cell::new(0),
            latest: RefCell::new(None),
            latest_at: Cell::new((0, u64::MAX)),
            hook_failure: RefCell::new(None),
        }));
        STAGE.set(Some(stage));
        Ok(stage)
    }

    /// Puts the globals, the heap and the files back as they were at `tw_run`.
    pub fn reset(&self) {
        if !self.is_clean.replace(false) {
            self.globals.restore();
            self.heap.restore();
            files::reset();
            self.latest.take();
        }
        requests::reset(self);
    }

    #[inline(always)]
    pub fn index_of(&self, gid: u64) -> Option<usize> {
        match self.by_gid.is_empty() {
            true => usize::try_from(gid).ok().filter(|&index| index < self.lps.len()),
            false => self.by_gid.get(&gid).copied(),
        }
    }

    #[inline(always)]
    pub fn lp(&self, index: usize) -> (&'static CLp, &Kind) {
        let (lp, kind) = self.lps[index];
        // SAFETY: LPs are in the model's heap, which is never unmapped.
        (unsafe { &*lp }, &self.kinds[kind])
    }

    /// The image of an LP, if one has been taken since the last handler.
    #[inline(always)]
    pub fn known_image(&self, index: usize) -> Option<Rc<Image>> {
        (self.latest_at.get() == (index, self.clock.get())).then(|| self.latest.borrow().clone())?
    }

    /// An LP's state, and the memory behind it that is its own.
    pub fn image(&self, index: usize) -> Rc<Image> {
        self.known_image(index).unwrap_or_else(|| {
            let (lp, kind) = self.lp(index);
            let size = kind.handlers.state_size;
            // SAFETY: a state has that size.
            let state = unsafe { heap::words(lp.state as usize, size) };
            let image = Rc::new(Image::take(state, size, |b| b.owner == Owner::Lp(index as u32)));
            self.latest_at.set((index, self.clock.get()));
            self.latest.replace(Some(image.clone()));
            image
        })
    }

    /// Says that the model's memory has changed without a handler.
    pub fn touch(&self) {
        self.latest.take();
    }
}
