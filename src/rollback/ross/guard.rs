//! Calls the model, and comes back even if it crashes, exits or never returns.
//!
//! `opfuzz_guard` sets a jump buffer around each call. The jump leaves only C frames and callbacks
//! that hold nothing. The model's heap is apart from ours, and is reset before the next case.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, compiler_fence};
use std::time::{Duration, Instant};
use std::{mem, ptr};

use super::bridge::{Function, string};
use super::files;
use super::program::program;
use crate::{Failure, Law, Outcome};

const CRASH: Law = Law::new(Law::CRASH.name, "a handler must not end the process");
const HANG: Law = Law::new(Law::HANG.name, "a handler must return");

const TICK: Duration = Duration::from_millis(5);
const MOST_FRAMES: usize = 64;
const FRAMES_SHOWN: usize = 5;

/// How many times the timeout a call may take.
#[derive(Clone, Copy)]
pub enum Patience {
    Event = 1,
    Setup = 10,
    Main = 100,
}

static GUARD: AtomicUsize = AtomicUsize::new(0);
/// The `struct way_out`, while the model runs.
static EXIT: AtomicUsize = AtomicUsize::new(0);
static CALLS: AtomicU64 = AtomicU64::new(0);
static PATIENCE: AtomicU32 = AtomicU32::new(1);
static IN_CALLBACK: AtomicBool = AtomicBool::new(false);
static IS_OVERDUE: AtomicBool = AtomicBool::new(false);
static TRIES_TO_LEAVE: AtomicU32 = AtomicU32::new(0);
static IS_LATE: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
enum Stop {
    Signal(c_int, usize),
    Hang,
    Refusal,
}

/// Why a callback will not return to the model.
pub struct Refusal(pub Law, pub String);

impl From<String> for Refusal {
    fn from(why: String) -> Self {
        Self(CRASH, why)
    }
}

#[derive(Clone, Copy, Default)]
struct Watch {
    call: u64,
    ticks: u32,
    limit: u32,
    /// The most ticks that an event's handler has taken and still returned.
    longest: u32,
    deadline: Option<Instant>,
}

thread_local! {
    static STOP: Cell<Stop> = const { Cell::new(Stop::Hang) };
    static FRAMES: Cell<[usize; MOST_FRAMES]> = const { Cell::new([0; MOST_FRAMES]) };
    static REFUSAL: RefCell<Option<Refusal>> = const { RefCell::new(None) };
    static WATCH: Cell<Watch> =
        const { Cell::new(Watch { call: 0, ticks: 0, limit: 0, longest: 0, deadline: None }) };
}

unsafe extern "C" {
    fn ualarm(first: c_int, interval: c_int) -> c_int;
}

pub fn install(guard: Function, timeout: Duration) {
    const STACK: usize = 1 << 18;
    GUARD.store(guard, Relaxed);
    WATCH.set(Watch { limit: timeout.div_duration_f64(TICK).ceil() as u32, ..Watch::default() });
    // The first backtrace loads a library, which a signal handler must not do.
    trace();
    // SAFETY: the handlers have the signature that `SA_SIGINFO` asks for, and the stack is leaked.
    unsafe {
        let ss_sp = vec![0_u8; STACK].leak().as_mut_ptr().cast();
        libc::sigaltstack(&libc::stack_t { ss_sp, ss_flags: 0, ss_size: STACK }, ptr::null_mut());
        use libc::{SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
        for signal in [SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGALRM] {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags =
                libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER | libc::SA_RESTART;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
    start_ticking();
}

/// A forked process must do this again.
pub fn start_ticking() {
    // SAFETY: `SIGALRM` has a handler.
    unsafe { ualarm(TICK.as_micros() as c_int, TICK.as_micros() as c_int) };
}

/// Makes [`is_late`] true after `time`.
pub fn set_time_left(time: Option<Duration>) {
    let deadline = time.and_then(|time| Instant::now().checked_add(time));
    WATCH.set(Watch { deadline, ..WATCH.get() });
    IS_LATE.store(false, Relaxed);
}

#[inline]
pub fn is_late() -> bool {
    IS_LATE.load(Relaxed)
}

/// Changes with each call of the model.
#[inline]
pub fn calls() -> u64 {
    CALLS.load(Relaxed)
}

/// Calls a C function of up to four words, and gives the `int` that it returns, if it has one.
#[inline(always)]
pub fn call(function: Function, [a, b, c, d]: [usize; 4], patience: Patience) -> Outcome<u32> {
    type Guard = unsafe extern "C" fn(usize, usize, usize, usize, Function, *mut usize) -> i64;
    CALLS.store(calls() + 1, Relaxed);
    PATIENCE.store(patience as u32, Relaxed);
    // SAFETY: `install` was given `opfuzz_guard`.
    let result = unsafe {
        mem::transmute::<usize, Guard>(GUARD.load(Relaxed))(a, b, c, d, function, EXIT.as_ptr())
    };
    EXIT.store(0, Relaxed);
    if result < 0 { Err(stopped(function)) } else { Ok(result as u32) }
}

/// Runs the engine from within the model's `main`.
pub fn apart(work: impl FnOnce()) {
    let exit = EXIT.swap(0, Relaxed);
    work();
    CALLS.store(calls() + 1, Relaxed);
    PATIENCE.store(Patience::Main as u32, Relaxed);
    EXIT.store(exit, Relaxed);
}

/// Runs code of ours for the model, which a jump must not cut short.
#[inline(always)]
pub fn uninterrupted<T>(body: impl FnOnce() -> T) -> T {
    const ROOM: usize = 1 << 15;
    let here = 0_u8;
    // SAFETY: if the model has all but used up the stack, this faults now, while that is harmless.
    unsafe { ((&raw const here as usize - ROOM) as *const u8).read_volatile() };
    let outer = IN_CALLBACK.load(Relaxed);
    IN_CALLBACK.store(true, Relaxed);
    compiler_fence(SeqCst);
    let value = body();
    compiler_fence(SeqCst);
    IN_CALLBACK.store(outer, Relaxed);
    value
}

/// The body of a callback. An error or a panic stops the model, once nothing is borrowed.
#[inline(always)]
pub fn serve<T>(body: impl FnOnce() -> Result<T, Refusal>) -> T {
    let stop = match uninterrupted(|| catch_unwind(AssertUnwindSafe(body))) {
        Ok(Ok(value)) if !is_overdue() => return value,
        Ok(Ok(_)) => Stop::Hang,
        Ok(Err(refusal)) => refuse(refusal),
        Err(panic) => refuse(panic.downcast::<String>().map_or(String::new(), |why| *why).into()),
    };
    leave(stop)
}

#[inline(always)]
fn is_overdue() -> bool {
    IS_OVERDUE.load(Relaxed) && WATCH.get().call == calls() && EXIT.load(Relaxed) != 0
}

/// Ends a call that has hung, from a callback that holds nothing.
#[inline(always)]
pub fn leave_if_overdue() {
    if is_overdue() {
        leave(Stop::Hang);
    }
}

#[cold]
fn refuse(refusal: Refusal) -> Stop {
    REFUSAL.set(Some(refusal));
    Stop::Refusal
}

pub unsafe extern "C" fn stop(why: *const c_char) {
    // SAFETY: `runtime.c` passes a string.
    serve(|| Err(unsafe { string(why) }.trim_end().to_owned().into()))
}

fn trace() {
    let mut frames = [0; MOST_FRAMES];
    // SAFETY: the buffer has that length.
    unsafe { libc::backtrace(frames.as_mut_ptr().cast(), MOST_FRAMES as c_int) };
    FRAMES.set(frames);
}

#[cold]
fn leave(stop: Stop) -> ! {
    // Walking a damaged stack may fault again.
    if TRIES_TO_LEAVE.fetch_add(1, Relaxed) == 0 {
        STOP.set(stop);
        FRAMES.set([0; MOST_FRAMES]);
        trace();
    }
    // SAFETY: the model is running, so the buffer's frame is still there.
    unsafe {
        let way_out = EXIT.load(Relaxed);
        (*(way_out as *const unsafe extern "C" fn(usize) -> !))(way_out)
    }
}

unsafe extern "C" fn on_signal(signal: c_int, info: *const libc::siginfo_t, _: *mut c_void) {
    if signal == libc::SIGALRM {
        return tick();
    }
    // SAFETY: the system passes the information. A fault of our own ends the process, as does a
    // way out that the model has overwritten.
    unsafe {
        if EXIT.load(Relaxed) != 0 && TRIES_TO_LEAVE.load(Relaxed) < 3 {
            leave(Stop::Signal(signal, (*info).si_addr() as usize));
        }
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Counts ticks rather than time, so that a busy machine makes no call look stuck.
fn tick() {
    const GRACE_FOR_CALLBACKS: u32 = 400;
    let mut watch = WATCH.get();
    IS_LATE.store(watch.deadline.is_some_and(|deadline| Instant::now() > deadline), Relaxed);
    let patience = PATIENCE.load(Relaxed);
    if EXIT.load(Relaxed) == 0 || watch.call != calls() {
        (watch.call, watch.longest, watch.ticks) = (calls(), watch.longest.max(watch.ticks), 0);
        // The last call may have returned at the last moment.
        IS_OVERDUE.store(false, Relaxed);
    } else {
        watch.ticks += 1;
    }
    WATCH.set(watch);
    let excess = watch.ticks.saturating_sub(watch.limit.saturating_mul(patience));
    if excess > 0 && TRIES_TO_LEAVE.load(Relaxed) == 0 {
        IS_OVERDUE.store(true, Relaxed);
        // A tick's grace lets the model reach a callback, so as not to leave from the C library.
        if excess > if IN_CALLBACK.load(Relaxed) { GRACE_FOR_CALLBACKS } else { 1 } {
            leave(Stop::Hang);
        }
    }
}

#[cold]
fn stopped(function: Function) -> Failure {
    IN_CALLBACK.store(false, Relaxed);
    IS_OVERDUE.store(false, Relaxed);
    TRIES_TO_LEAVE.store(0, Relaxed);
    let (debug, frames) = (&program().debug, FRAMES.get());
    let handler = debug.function_at(function).unwrap_or("a handler");
    let mut places: Vec<_> = frames.iter().filter_map(|&frame| debug.place(frame)).collect();
    // What lies beyond the handler is `main`.
    if let Some(outermost) = places.iter().rposition(|place| place.function == handler) {
        places.truncate(outermost + 1);
    }
    places.dedup();
    let is_deep = frames[MOST_FRAMES - 1] != 0 && places.len() < 4;
    let innermost = places.first().map_or(handler.into(), |place| place.to_string());
    let (law, cause, mut detail) = match STOP.get() {
        Stop::Hang => (HANG, handler.into(), hurry()),
        Stop::Signal(libc::SIGSEGV, address) if is_deep && is_on_stack(address) => {
            (CRASH, handler.into(), "a stack overflow".into())
        }
        Stop::Signal(signal, address) => (CRASH, innermost, signal_words(signal, address)),
        Stop::Refusal => {
            let Refusal(law, why) = REFUSAL.take().expect("a refusal has a reason");
            (law, innermost, why)
        }
    };
    for place in places.iter().take(FRAMES_SHOWN) {
        detail += &format!("\n  at {place}");
    }
    for line in files::printed_by_last_call().lines() {
        detail += &format!("\nit printed: {line}");
    }
    law.broken_at(cause, detail)
}

fn is_on_stack(address: usize) -> bool {
    let here = &raw const address as usize;
    address < here && here - address < 1 << 30
}

/// Once a hang is known, waits for the next only a little longer than any call has ever needed.
fn hurry() -> String {
    let watch = WATCH.get();
    WATCH.set(Watch { limit: watch.limit.min(2 + 4 * watch.longest), ticks: 0, ..watch });
    let seconds = program().job.timeout.as_secs_f64() * f64::from(PATIENCE.load(Relaxed));
    format!("it was still running after {seconds} s; --timeout sets the limit")
}

fn signal_words(signal: c_int, address: usize) -> String {
    match signal {
        libc::SIGSEGV if address < 4096 => "a segmentation fault, through a null pointer".into(),
        libc::SIGSEGV | libc::SIGBUS => {
            "a segmentation fault; --sanitize may show an earlier cause".into()
        }
        libc::SIGFPE => "an integer division by zero".into(),
        libc::SIGABRT => "an abort".into(),
        _ => "an illegal instruction, or a trap".into(),
    }
}
