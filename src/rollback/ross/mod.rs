//! The child process of `opfuzz ross`, which loads a C model and runs it on this family's engines.
//! Not a stable interface.
//!
//! The model owns `main`, so all the work is done inside its call of `tw_run`. The process has one
//! thread, and what the model's callbacks need is in thread-local variables.
#![allow(unsafe_code, reason = "all of this module is the boundary with C")]

mod bridge;
mod cases;
mod checkpoints;
mod coverage;
mod debug_info;
mod diagnosis;
mod diff;
mod events;
mod files;
mod globals;
mod guard;
mod heap;
mod image;
mod leaks;
mod message;
mod model;
mod options;
mod probe;
mod program;
mod requests;
mod residue;
mod search;
mod slots;
mod stage;
mod streams;
mod types;
mod value;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Finding, Summary};

/// The variable that holds the [`Job`], as JSON.
pub const JOB_VARIABLE: &str = "OPFUZZ_ROSS_JOB";

/// The headers, and `runtime.c`, which is linked into each model.
pub const SOURCES: [(&str, &str); 5] = [
    ("ross.h", include_str!("c/ross.h")),
    ("mpi.h", include_str!("c/mpi.h")),
    ("opfuzz-host.h", include_str!("c/opfuzz-host.h")),
    ("opfuzz-hooks.h", include_str!("c/opfuzz-hooks.h")),
    ("runtime.c", include_str!("c/runtime.c")),
];

/// What the command line wants done with a compiled model.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Job {
    pub library: PathBuf,
    /// The model's `argv`.
    pub arguments: Vec<String>,
    pub ignore: Vec<String>,
    pub time: Option<Duration>,
    pub seed: u64,
    /// The longest that an event's handler may run.
    pub timeout: Duration,
    pub mebibytes: u64,
    pub show_output: bool,
    pub replay: Option<PathBuf>,
    pub artifacts: PathBuf,
    /// The file that each [`Reply`] is added to, as a line.
    pub replies: PathBuf,
}

/// What the child has to say.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Reply {
    /// The counts and notes so far. The last is final.
    Progress(Summary),
    Found(Finding),
    /// A mode has run this many events.
    NetEvents(u64),
    /// The last lines that the model printed.
    Printed(String),
    /// The model has listed its options.
    Helped,
    Done,
    Failed(String),
}

/// How long a search takes unless it is told.
pub const DEFAULT_TIME: Duration = Duration::from_secs(3);

impl Job {
    /// A reply that cannot be written shows as a process that ended without one.
    fn reply(&self, reply: &Reply) {
        let line = serde_json::to_string(reply).unwrap_or_default() + "\n";
        let file = File::options().create(true).append(true).open(&self.replies);
        _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
    }

    fn finish(&self, result: Result<(), String>) -> ! {
        files::flush();
        self.reply(&result.map_or_else(Reply::Failed, |()| Reply::Done));
        // SAFETY: the model's exit handlers must not run on memory that cases have reset.
        unsafe { libc::_exit(0) }
    }
}

/// Does the job and ends the process, if it was started with one. Call it before any thread starts.
pub fn serve_if_asked() {
    let job = std::env::var(JOB_VARIABLE).ok().and_then(|job| serde_json::from_str(&job).ok());
    if let Some(job) = job {
        let job: &'static Job = Box::leak(Box::new(job));
        job.finish(program::load(job).and_then(program::Program::run_main));
    }
}
