//! How the `opfuzz` binary and a target's process talk.
//!
//! The request is in the environment and the reply in a file, which leaves the arguments to the
//! engine and standard output to the subject.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::harness::case_file::write_whole;
use crate::harness::summary::print_result;
use crate::harness::{Error, Harness, Summary};

/// The variable that holds the [`Request`], as JSON.
pub const REQUEST_VARIABLE: &str = "OPFUZZ_REQUEST";

/// What the command line wants of a target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Request {
    pub job: Job,
    pub seed: Option<u64>,
    pub cases: Option<u64>,
    pub time: Option<Duration>,
    pub keep_going: bool,
    pub export: Option<PathBuf>,
    pub replay_command: String,
    /// Rewritten with a [`Reply`] as the job goes on.
    pub reply: PathBuf,
}

/// The driver to use.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Job {
    #[default]
    Search,
    Exhaust,
    Replay(PathBuf),
    Shrink(PathBuf),
}

/// How far the job has come.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Reply {
    Running(Summary),
    Done(Summary),
    Failed(String),
}

impl Request {
    pub(super) fn from_environment() -> Result<Option<Self>, Error> {
        let Ok(text) = env::var(REQUEST_VARIABLE) else { return Ok(None) };
        serde_json::from_str(&text).map_err(|error| {
            Error::Usage(format!("the opfuzz binary and library differ in version: {error}"))
        })
    }

    pub(super) fn configure(&self, mut harness: Harness) -> Harness {
        if let Some(seed) = self.seed {
            harness = harness.seed(seed);
        }
        if let Some(cases) = self.cases {
            harness = harness.cases(cases);
        }
        if let Some(time) = self.time {
            harness = harness.time(time);
        }
        if let Some(file) = &self.export {
            harness = harness.export(file);
        }
        if self.keep_going {
            harness = harness.keep_going();
        }
        // If the reply's folder is gone, so is whoever asked.
        let request = self.clone();
        harness
            .replay_command(&self.replay_command)
            .progress(move |summary| request.answer(&Reply::Running(summary.clone())))
    }

    /// Returns whether the reply was written.
    pub(super) fn answer(&self, reply: &Reply) -> bool {
        serde_json::to_vec(reply).is_ok_and(|json| write_whole(&self.reply, &json).is_ok())
    }

    /// The latest reply, if there is one.
    pub fn read_reply(&self) -> Option<Reply> {
        serde_json::from_slice(&fs::read(&self.reply).ok()?).ok()
    }
}

/// Does the requested job, or a short random search if started by hand. Returns the exit status.
pub fn serve(harness: Harness) -> u8 {
    match Request::from_environment() {
        Ok(Some(request)) => work(&request, harness),
        Ok(None) => print_result(harness.check()),
        Err(error) => print_result(Err(error)),
    }
}

fn work(request: &Request, harness: Harness) -> u8 {
    let harness = request.configure(harness);
    let result = match &request.job {
        Job::Search => harness.check(),
        Job::Exhaust => harness.exhaust(),
        Job::Replay(path) => harness.replay(path),
        Job::Shrink(path) => harness.shrink(path),
    };
    let status = result.as_ref().map_or(2, Summary::status);
    request.answer(&result.map_or_else(|error| Reply::Failed(error.to_string()), Reply::Done));
    status
}
