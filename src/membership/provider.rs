//! A store under test, with all that the checkers need to know about it.

use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::audit::Scout;
use super::call::AnyStore;
use super::fixture::Worker;
use super::{Profile, Store};

/// A store under test: how to make it, what it can hold and how long to wait for it.
///
/// Each history calls `make` once, on the thread that will run it. An in-process store should
/// start empty each time; an external one can hand out clones of its configuration.
#[derive(Clone)]
pub struct Provider {
    pub(super) make: Arc<dyn Fn(u16) -> Rc<dyn AnyStore> + Send + Sync>,
    pub(super) variants: u16,
    pub(super) external: bool,
    pub(super) may_block: bool,
    pub(super) profile: Profile,
    pub(super) timeout: Duration,
    /// The calls that have been seen to hang.
    pub(super) hangs: Arc<Mutex<Vec<&'static str>>>,
    /// The thread of the last history, for the next.
    pub(super) idle_worker: Arc<Mutex<Option<Worker>>>,
    /// If connections are kept between histories: gives the next one new ones.
    pub(super) renew: Option<Arc<dyn Fn() + Send + Sync>>,
    /// Present while an [`Audit`](super::Audit) runs.
    pub(super) scout: Option<Arc<Scout>>,
}

impl Provider {
    /// A store whose state is in this process. The checker decides which call runs at each await
    /// point, so a race replays exactly; see [`interleave`](super::interleave).
    pub fn in_process<S: Store>(make: impl Fn() -> S + Send + Sync + 'static) -> Self {
        Self::in_process_variants(1, move |_| make())
    }

    /// As [`in_process`](Provider::in_process), for a store with `count` configurations. Each case
    /// chooses one, and `make` gets its number.
    pub fn in_process_variants<S: Store>(
        count: u16,
        make: impl Fn(u16) -> S + Send + Sync + 'static,
    ) -> Self {
        Self {
            make: Arc::new(move |variant| Rc::new(make(variant))),
            variants: count.max(1),
            external: false,
            may_block: true,
            profile: Profile::default(),
            timeout: Duration::from_secs(10),
            hangs: Arc::default(),
            idle_worker: Arc::default(),
            renew: None,
            scout: None,
        }
    }

    /// A store in a server, a file or another process. Overlapping calls run freely, and every
    /// history is recorded, so a race is reported even if it never recurs.
    pub fn external<S: Store>(make: impl Fn() -> S + Send + Sync + 'static) -> Self {
        Self { external: true, ..Self::in_process(make).timeout(Duration::from_secs(30)) }
    }

    /// Says what the store can hold.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// How long a history, and then its teardown, may go without an answer. The default is 10
    /// seconds in process, and 30 for an external store.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(Duration::from_secs(u32::MAX.into())), ..self }
    }

    /// Promises that no call blocks its thread for good. Histories then run on the caller's
    /// thread, which saves a switch to another. A future that never ends still times out.
    pub fn never_blocks(self) -> Self {
        Self { may_block: false, ..self }
    }
}
