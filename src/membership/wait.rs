//! Polling: await points, wake-ups, panics and time-outs, on any runtime.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use futures::task::AtomicWaker;
use futures_timer::Delay;

use super::audit::Scout;
use crate::{Failure, Outcome, catch_panic};

/// How often an audit looks whether it has been told to stop.
const STOP_POLL: Duration = Duration::from_millis(50);
/// How long it then waits for an answer.
const STOP_GRACE: Duration = Duration::from_secs(1);

thread_local! {
    static RACING: Cell<bool> = const { Cell::new(false) };
}

/// An await point at which another call may run. An in-process store puts one wherever the real
/// thing would wait for its backend. Outside a concurrent history it does nothing.
pub async fn interleave() {
    if RACING.get() {
        yield_now().await;
    }
}

/// Calls `poll` with [`interleave`] switched on.
pub fn racing<T>(poll: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    let outer = RACING.replace(true);
    let result = catch_panic(poll);
    RACING.set(outer);
    result
}

pub async fn yield_now() {
    let mut yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// `work`, with a panic in it turned into a violation.
pub async fn guarded<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    let mut work = pin!(work);
    poll_fn(|context| {
        catch_panic(|| Ok(work.as_mut().poll(context))).unwrap_or_else(|p| Poll::Ready(Err(p)))
    })
    .await
}

/// A waker that remembers a wake-up as well as passing it on.
#[derive(Default)]
pub struct Signal {
    woken: AtomicBool,
    outer: AtomicWaker,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.woken.store(true, Ordering::SeqCst);
        self.outer.wake();
    }
}

impl Signal {
    /// Whether there has been a wake-up since the last poll. If not, the next wakes `context`.
    pub fn is_woken(&self, context: &Context) -> bool {
        self.outer.register(context.waker());
        self.woken.load(Ordering::SeqCst)
    }

    pub fn poll<F: Future + ?Sized>(
        self: &Arc<Self>,
        work: Pin<&mut F>,
        context: &Context,
    ) -> Poll<F::Output> {
        self.outer.register(context.waker());
        self.woken.store(false, Ordering::SeqCst);
        work.poll(&mut Context::from_waker(&Waker::from(self.clone())))
    }
}

/// What a history's own thread and its caller both know of it.
#[derive(Default)]
pub struct Watch {
    beats: AtomicU64,
    calls: AtomicU64,
    latest_call: Mutex<&'static str>,
    cancelled: AtomicBool,
    signal: Arc<Signal>,
    scout: Option<Arc<Scout>>,
}

/// Why the wait for a future ended early.
pub enum Interrupted {
    Cancelled,
    TimedOut,
}

impl Watch {
    pub fn new(scout: Option<Arc<Scout>>) -> Self {
        Self { scout, ..Self::default() }
    }

    /// If the audit has been told to stop, cancels the history and shortens `limit`.
    pub fn heed_stop(&self, limit: Duration) -> Duration {
        if !self.scout.as_ref().is_some_and(|scout| scout.is_told_to_stop()) {
            return limit;
        }
        if !self.is_cancelled() {
            self.cancel();
        }
        limit.min(STOP_GRACE)
    }

    /// How much of a `wait` may pass before [`heed_stop`](Watch::heed_stop) is due.
    pub fn nap(&self, wait: Duration) -> Duration {
        if self.scout.is_some() { wait.min(STOP_POLL) } else { wait }
    }

    /// Notes that a call on the store starts, which shows that the history is alive.
    pub fn starting(&self, call: &'static str) {
        *locked(&self.latest_call) = call;
        self.renew();
    }

    /// As [`starting`](Watch::starting), for a call on a table, which is counted.
    pub fn calling(&self, call: &'static str) {
        self.calls.fetch_add(1, Ordering::Relaxed);
        self.starting(call);
    }

    pub fn calls(&self) -> u64 {
        self.calls.load(Ordering::Relaxed)
    }

    pub fn latest_call(&self) -> &'static str {
        *locked(&self.latest_call)
    }

    /// Starts the time limit afresh.
    pub fn renew(&self) {
        self.beats.fetch_add(1, Ordering::Relaxed);
    }

    pub fn beats(&self) -> u64 {
        self.beats.load(Ordering::Relaxed)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::SeqCst);
        self.signal.wake_by_ref();
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::SeqCst)
    }

    pub fn timed_out(&self, limit: Duration) -> Failure {
        let call = self.latest_call();
        Failure::Infrastructure(format!("timed out after {limit:?}; the last call was {call}"))
    }

    /// Waits for `work`, for as long as no more than `limit` passes between calls on the store.
    pub async fn within<T>(
        &self,
        limit: Duration,
        cancellable: bool,
        mut work: Pin<&mut impl Future<Output = T>>,
    ) -> Result<T, Interrupted> {
        let (mut quiet, mut timer) = (None, None);
        poll_fn(|context| {
            if let Poll::Ready(result) = self.signal.poll(work.as_mut(), context) {
                return Poll::Ready(Ok(result));
            }
            let limit = self.heed_stop(limit);
            if cancellable && self.is_cancelled() {
                return Poll::Ready(Err(Interrupted::Cancelled));
            }
            quiet.take_if(|(beats, _)| *beats != self.beats());
            let (_, since) = quiet.get_or_insert_with(|| (self.beats(), Instant::now()));
            let Some(left) = limit.checked_sub(since.elapsed()) else {
                return Poll::Ready(Err(Interrupted::TimedOut));
            };
            // Setting a timer wakes another thread, so one serves until it rings.
            if !self.signal.is_woken(context)
                && Pin::new(timer.get_or_insert_with(|| Delay::new(self.nap(left))))
                    .poll(context)
                    .is_ready()
            {
                timer = None;
                context.waker().wake_by_ref();
            }
            Poll::Pending
        })
        .await
    }
}

/// No lock here guards anything that a panic could leave half changed.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
