//! The libFuzzer entry points.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::{env, fs, process};

pub use libfuzzer_sys as sys;

use super::runner::{Reply, Request};
use crate::harness::drivers::Session;
use crate::harness::swarm::Shape;
use crate::harness::{Error, Harness, input, mutate};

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
            __opfuzz::start($harness());
            0
        }
        #[unsafe(no_mangle)]
        #[allow(improper_ctypes_definitions)]
        extern "C" fn rust_fuzzer_test_input(input: &[u8]) -> i32 {
            __opfuzz::execute(input);
            0
        }
        __opfuzz::sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            __opfuzz::mutate(data, size, max_size, seed)
        });
        __opfuzz::sys::fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
            __opfuzz::cross_over(first, second, out, seed)
        });
    };
}

struct Worker {
    harness: &'static Harness,
    shape: Shape,
    session: RefCell<Session<'static>>,
    request: Option<Request>,
    /// Where cargo-fuzz wants an input's readable form, which it prints last.
    story: Option<PathBuf>,
}

thread_local! {
    // Never dropped, so that it is still there when exit handlers run.
    static WORKER: Cell<Option<&'static Worker>> = const { Cell::new(None) };
}

fn worker() -> &'static Worker {
    WORKER.get().expect("libFuzzer calls its target on the thread that initialised it")
}

fn give_up(request: Option<&Request>, error: &Error) -> ! {
    WORKER.set(None);
    if !request.is_some_and(|request| request.answer(&Reply::Failed(error.to_string()))) {
        eprintln!("error: {error}");
    }
    process::exit(2)
}

/// Sets the process up for `harness`.
pub fn start(mut harness: Harness) {
    let request = Request::from_environment().unwrap_or_else(|error| give_up(None, &error));
    if let Some(request) = &request {
        harness = request.configure(harness);
    }
    // Case files go beside the engine's artifacts.
    let prefix = |arg: String| arg.strip_prefix("-artifact_prefix=").map(String::from);
    if let Some(prefix) = env::args().filter_map(prefix).next_back()
        && Path::new(&prefix).is_dir()
    {
        harness = harness.artifacts(prefix);
    }
    let harness = &*Box::leak(Box::new(harness));
    let session = Session::new(harness).unwrap_or_else(|error| give_up(request.as_ref(), &error));
    let (shape, session) = (harness.subject.shape(), RefCell::new(session));
    let story = env::var_os("RUST_LIBFUZZER_DEBUG_PATH").map(PathBuf::from);
    WORKER.set(Some(Box::leak(Box::new(Worker { harness, shape, session, request, story }))));
    summarise_at_exit();
}

/// libFuzzer ends a run by calling `exit`, and offers no hook of its own.
#[allow(unsafe_code)]
fn summarise_at_exit() {
    unsafe extern "C" {
        // Safe for any function that does not unwind, as `extern "C"` ensures.
        safe fn atexit(callback: extern "C" fn()) -> std::ffi::c_int;
    }
    extern "C" fn summarise() {
        let Some(worker) = WORKER.get() else { return };
        // Borrowed if the subject itself called `exit`, which libFuzzer reports.
        let Ok(session) = worker.session.try_borrow() else { return };
        match (&worker.request, session.snapshot()) {
            (Some(request), summary) => _ = request.answer(&Reply::Done(summary)),
            (None, summary) if summary.cases > 1 => eprint!("{summary}"),
            _ => {}
        }
    }
    atexit(summarise);
}

/// Runs one input, and ends the process after reporting if it fails.
pub fn execute(input: &[u8]) {
    let Worker { harness, session, request, story, .. } = worker();
    if let Some(path) = story {
        return fs::write(path, harness.narrate(input)).expect("cargo-fuzz made this file");
    }
    let mut session = session.borrow_mut();
    let tried = input::decode(&*harness.subject, input, |case| session.try_case(case));
    if let Some(Err(error)) = tried {
        give_up(request.as_ref(), &error);
    }
    if !session.is_over() {
        return;
    }
    let summary = session.snapshot();
    let found = !summary.violations.is_empty();
    match request {
        Some(request) => _ = request.answer(&Reply::Done(summary)),
        None => eprint!("{summary}"),
    }
    // An abort makes libFuzzer save the input.
    if found { process::abort() } else { process::exit(0) }
}

/// libFuzzer's custom mutator.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut own = |bytes: &mut [u8], size| sys::fuzzer_mutate(bytes, size, bytes.len());
    let changed = mutate::mutate(&data[..size], max_size, seed.into(), worker().shape, &mut own);
    deliver(&changed, data)
}

/// libFuzzer's custom crossover.
pub fn cross_over(first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
    deliver(&mutate::cross_over(first, second, out.len(), seed.into(), worker().shape), out)
}

fn deliver(input: &[u8], out: &mut [u8]) -> usize {
    out[..input.len()].copy_from_slice(input);
    input.len()
}
