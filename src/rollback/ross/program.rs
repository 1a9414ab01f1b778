//! Loads the compiled model, and calls its `main`.

use std::cell::Cell;
use std::ffi::{CString, c_void};
use std::{fs, ptr};

use libloading::os::unix::Library;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::bridge::{Function, host_table};
use super::debug_info::DebugInfo;
use super::guard::{self, Patience};
use super::{Job, Reply, files, heap, stage};
use crate::Failure;

pub struct Program {
    pub job: &'static Job,
    pub debug: DebugInfo,
    main: Function,
}

thread_local! {
    static PROGRAM: Cell<Option<&'static Program>> = const { Cell::new(None) };
}

#[inline]
pub fn program() -> &'static Program {
    PROGRAM.get().expect("the model is loaded")
}

pub fn load(job: &'static Job) -> Result<&'static Program, String> {
    let bytes = job.mebibytes.saturating_mul(1 << 20);
    heap::reserve(bytes as usize)?;
    // The model's heap, and as much again for the engine.
    for (resource, limit) in [(Resource::Data, bytes.saturating_mul(2)), (Resource::Core, 0)] {
        _ = setrlimit(resource, Rlimit { current: Some(limit), ..getrlimit(resource) });
    }
    let failed = |error: &dyn std::fmt::Display| format!("cannot load the model: {error}");
    // SAFETY: running the user's code is what this process is for. `runtime.c` defines the table
    // with this layout, and the library is never unloaded.
    let (main, guard, table) = unsafe {
        let library = Library::new(&job.library).map_err(|error| failed(&error))?;
        let address = |name: &[u8]| library.get::<*mut c_void>(name).map(|symbol| *symbol as usize);
        let main = address(b"main").map_err(|_| "none of the files defines `main`")?;
        let guard = address(b"opfuzz_guard").map_err(|error| failed(&error))?;
        let table = address(b"opfuzz_host").map_err(|error| failed(&error))?;
        ptr::write(table as *mut _, host_table());
        library.into_raw();
        (main, guard, table)
    };
    let file = fs::read(&job.library).map_err(|error| failed(&error))?.leak();
    let debug = DebugInfo::read(file, ("opfuzz_host", table)).map_err(|error| failed(&error))?;
    if let Some(unknown) = job.ignore.iter().find(|field| !debug.has_field(field)) {
        return Err(format!("--ignore {unknown}: the model has no field or global of that name"));
    }
    let program = Box::leak(Box::new(Program { job, debug, main }));
    PROGRAM.set(Some(program));
    files::capture_printing(job.show_output);
    guard::install(guard, job.timeout);
    Ok(program)
}

impl Program {
    /// Returns only if `tw_run` ran one mode, or was never called.
    pub fn run_main(&self) -> Result<(), String> {
        unsafe extern "C" {
            static environ: *const c_void;
        }
        let word = |word: &String| CString::new(word.as_str()).unwrap_or_default().into_raw();
        let mut words: Vec<_> = self.job.arguments.iter().map(word).collect();
        words.push(ptr::null_mut());
        // SAFETY: nothing else changes the environment.
        let arguments = [words.len() - 1, words.as_mut_ptr() as usize, unsafe { environ } as _, 0];
        let ended = guard::call(self.main, arguments, Patience::Main);
        self.job.reply(&Reply::Printed(files::last_lines(10)));
        let detail = match ended {
            Ok(status) => format!("it returned {}", status as i32),
            Err(Failure::Violation(violation)) => violation.detail,
            Err(other) => other.to_string(),
        };
        if !stage::is_set() {
            return Err(format!("`main` ended before `tw_run`: {detail}"));
        }
        match detail.starts_with("it returned") || detail.starts_with("a call of exit") {
            true => Ok(()),
            false => Err(format!("`main` failed after `tw_run`: {detail}")),
        }
    }
}
