//! The libFuzzer entry points.

mod climb;
mod counters;
pub(crate) mod decisions;

use std::cell::RefCell;
use std::path::Path;
use std::sync::LazyLock;
use std::{env, ffi, fs};

pub use libfuzzer_sys as sys;

use super::runner::serve_unless_fuzzing;
use super::worker::Worker;
use crate::harness::shrink::Witness;
use crate::harness::swarm::Shape;
use crate::harness::{Failure, Harness, Run, input, mutate, records};
use climb::Climb;

#[doc(hidden)]
#[macro_export]
macro_rules! __entry_point {
    ($harness:ident) => {
        use $crate::entry::libfuzzer as __opfuzz;

        // libfuzzer-sys's own `fuzz_target!` would make it a direct dependency of every user.
        #[unsafe(no_mangle)]
        extern "C" fn LLVMFuzzerInitialize(
            _argc: *const u8,
            _argv: *const u8,
        ) -> ::std::ffi::c_int {
            __opfuzz::start($harness);
            0
        }
        #[unsafe(no_mangle)]
        #[allow(improper_ctypes_definitions)]
        extern "C" fn rust_fuzzer_test_input(input: &[u8]) -> i32 {
            __opfuzz::execute(input)
        }
        __opfuzz::sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            __opfuzz::mutate(data, size, max_size, seed)
        });
        __opfuzz::sys::fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
            __opfuzz::cross_over(first, second, out, seed)
        });
    };
}

/// Where cargo-fuzz wants an input's readable form, which `fmt` and a failing run print last.
static STORY: LazyLock<Option<ffi::OsString>> =
    LazyLock::new(|| env::var_os("RUST_LIBFUZZER_DEBUG_PATH"));

thread_local!(static CLIMB: RefCell<Climb> = RefCell::default());

fn worker() -> &'static Worker {
    Worker::current().expect("libFuzzer initialises its target first")
}

/// A custom mutator turns libFuzzer's own control of length off. Without one, the first inputs to
/// reach each edge would be long, and so slow, and hard to mutate to any purpose.
fn shape(parent: &[u8]) -> Shape {
    let (shape, inputs) =
        (worker().harness.subject.shape(), worker().session.borrow().summary.cases);
    let allowed = 4_usize.saturating_add((inputs as usize / 4000).saturating_pow(2));
    Shape { max_steps: shape.max_steps.min(allowed.max(records::split(parent).count())), ..shape }
}

fn flag(name: &str) -> Option<String> {
    env::args_os().filter_map(|arg| Some(arg.to_str()?.strip_prefix(name)?.to_owned())).next_back()
}

/// Sets the process up for `harness`.
pub fn start(harness: fn() -> Harness) {
    let (request, mut harness) = (serve_unless_fuzzing(harness), harness());
    #[cfg(unix)]
    provide_signal_stack();
    // Case files go beside the engine's artifacts.
    if let Some(prefix) = flag("-artifact_prefix=").filter(|prefix| Path::new(prefix).is_dir()) {
        harness = harness.artifacts(prefix);
    }
    if flag("-minimize_crash_internal_step=").is_some() {
        CLIMB.with_borrow_mut(Climb::end);
        // libFuzzer's minimiser crashes at each step down, and wants no more than that.
        Worker::start(harness, request, |harness, found| harness.finding(found, None));
    } else if Worker::start(harness, request, Harness::explain).request.is_none() {
        summarise_at_exit();
    }
}

/// libFuzzer ends a run by calling `exit`, and offers no hook of its own.
#[allow(unsafe_code)]
fn summarise_at_exit() {
    extern "C" fn summarise() {
        // Borrowed if the subject itself called `exit`, which libFuzzer reports.
        let session = Worker::current().and_then(|worker| worker.session.try_borrow().ok());
        if let Some(summary) = session.map(|session| session.snapshot()).filter(|s| s.cases > 1) {
            eprint!("{summary}");
        }
    }
    // SAFETY: the function takes nothing and cannot unwind.
    unsafe { libc::atexit(summarise) };
}

/// After a stack overflow, libFuzzer's handler can save the input only on a stack of its own. It
/// relies on a sanitizer for that, and there may be none.
#[cfg(unix)]
#[allow(unsafe_code)]
fn provide_signal_stack() {
    const SIZE: usize = 1 << 18;
    // Not on the heap, where a leak check would report it.
    static mut STACK: [u8; SIZE] = [0; SIZE];
    let stack = libc::stack_t { ss_sp: (&raw mut STACK).cast(), ss_flags: 0, ss_size: SIZE };
    // SAFETY: nothing else uses the memory, and the handler stays what it was.
    unsafe {
        libc::sigaltstack(&stack, std::ptr::null_mut());
        // libFuzzer keeps these flags when it installs its handler.
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGSEGV, std::ptr::null(), &mut action);
        action.sa_flags |= libc::SA_ONSTACK;
        libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
    }
}

/// Runs one input. Returns -1 to keep it out of the corpus.
pub fn execute(input: &[u8]) -> i32 {
    if let Some(path) = &*STORY {
        fs::write(path, story(worker().harness, input)).expect("cargo-fuzz made this file");
        return -1;
    }
    if CLIMB.with_borrow_mut(|climb| climb.watch(|| worker().execute(input))) { 0 } else { -1 }
}

/// The report for an input or, if it passes, its steps.
fn story(harness: &Harness, bytes: &[u8]) -> String {
    let mut run = Run::recorded();
    let story = input::decode(&*harness.subject, bytes, |case| match case.run(&mut run) {
        Err(Failure::Violation(violation)) => {
            harness.explain(Witness::new(case.to_json(), *violation, &mut run)).to_string()
        }
        _ => harness.trace(&case.to_json(), std::mem::take(&mut run.record)).to_string(),
    });
    story.unwrap_or_default()
}

/// libFuzzer's custom mutator.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut own = |bytes: &mut [u8], size| sys::fuzzer_mutate(bytes, size, bytes.len());
    let parent = &data[..size];
    let input = climbing(seed, max_size)
        .unwrap_or_else(|| mutate::mutate(parent, max_size, seed.into(), shape(parent), &mut own));
    deliver(&input, data)
}

/// libFuzzer's custom crossover.
pub fn cross_over(first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
    let input = climbing(seed, out.len())
        .unwrap_or_else(|| mutate::cross_over(first, second, out.len(), seed.into(), shape(first)));
    deliver(&input, out)
}

fn climbing(seed: u32, limit: usize) -> Option<Vec<u8>> {
    let shape = worker().harness.subject.shape();
    CLIMB.with_borrow_mut(|climb| climb.offer(seed.into(), shape, limit))
}

fn deliver(input: &[u8], out: &mut [u8]) -> usize {
    out[..input.len()].copy_from_slice(input);
    input.len()
}
