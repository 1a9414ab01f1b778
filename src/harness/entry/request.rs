//! How the `opfuzz` binary and a target's process talk.
//!
//! The request is in the environment and the replies are files, which leaves the arguments to the
//! engine and standard output to the subject.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, process};

use serde::{Deserialize, Serialize};

use crate::harness::case_file::write_whole;
use crate::harness::{Error, Harness, Summary, Violation};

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
    pub limits: Limits,
    /// Run each case in a process of its own.
    pub isolate: bool,
    /// Write no case file.
    pub dry: bool,
    /// From this case on, write each to [`last_case`](Request::last_case) before running it.
    pub write_cases_from: Option<u64>,
    /// The requester's own folder, for the replies.
    pub folder: PathBuf,
}

/// What one case may use.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Limits {
    pub time: Duration,
    pub mebibytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(10), mebibytes: 2048 }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Job {
    #[default]
    Search,
    Exhaust,
    Replay(PathBuf),
    Shrink(PathBuf),
    /// Run the engine's inputs or, with none, random cases, and leave each new fault among the [`finds`](Request::finds).
    Fuzz,
    /// Shrink a find, even if it no longer fails.
    Explain(PathBuf, Violation),
    /// Run one case for an isolating process.
    Once(PathBuf),
}

/// How far a process has come.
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
        if self.dry {
            harness = harness.without_case_files();
        }
        harness.last_case = self.write_cases_from.map(|from| (from, self.last_case()));
        let request = self.clone();
        harness.replay_command(&self.replay_command).progress(move |summary| {
            request.answer(&Reply::Running(summary.clone()));
            true
        })
    }

    /// The case that was running when the process ended.
    pub fn last_case(&self) -> PathBuf {
        self.folder.join("last-case.json")
    }

    /// A reply that cannot be written shows as a process that ended without one.
    pub(super) fn answer(&self, reply: &Reply) {
        let path = self.folder.join(format!("{}.reply", process::id()));
        _ = write_whole(&path, &serde_json::to_vec(reply).unwrap_or_default());
    }

    /// Gives the last reply, and returns the exit status.
    pub(super) fn finish(&self, result: Result<Summary, Error>) -> u8 {
        let status = result.as_ref().map_or(2, Summary::status);
        self.answer(&result.map_or_else(|error| Reply::Failed(error.to_string()), Reply::Done));
        status
    }

    /// The latest reply of each process.
    pub fn replies(&self) -> Vec<Reply> {
        self.read_all("reply").map(|(_, reply)| reply).collect()
    }

    pub(super) fn leave_find(&self, input: &[u8], violation: &Violation) -> std::io::Result<()> {
        let path = self.folder.join(format!("{}-{}.input", violation.signature(), process::id()));
        write_whole(&path, input)?;
        write_whole(&path.with_extension("find"), &serde_json::to_vec(violation)?)
    }

    /// The inputs that failed under an engine, and how.
    pub fn finds(&self) -> Vec<(PathBuf, Violation)> {
        self.read_all("find")
            .map(|(path, violation)| (path.with_extension("input"), violation))
            .collect()
    }

    fn read_all<T: for<'a> Deserialize<'a>>(
        &self,
        ending: &str,
    ) -> impl Iterator<Item = (PathBuf, T)> {
        let paths =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(move |path| path.extension().is_some_and(|own| own == ending)).filter_map(
            |path| {
                let content = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
                Some((path, content))
            },
        )
    }
}
