//! The ways to run a target, and the settings that they share.

mod exhaustive;
mod explain;
#[cfg(feature = "ross")]
mod guided;
mod random;
mod replay;
mod session;

use std::path::PathBuf;
use std::time::Duration;

use super::subject::Subject;
use super::{Summary, Target};
pub use explain::shortest_name;
pub(super) use session::Session;

/// A named target, ready to be searched, replayed or shrunk.
///
/// ```
/// use opfuzz::{Harness, Law, Outcome, Run, Target};
///
/// const FITS: Law = Law::new("tank.fits", "the level must stay within the tank");
///
/// struct Tank;
///
/// impl Target for Tank {
///     type Setup = ();
///     type Step = u8;
///
///     fn run(&self, _: &(), pours: &[u8], _: &mut Run) -> Outcome {
///         let level: usize = pours.iter().map(|&pour| usize::from(pour)).sum();
///         FITS.require(level <= 300, || format!("the level is {level}"))
///     }
/// }
///
/// let summary = Harness::new("tank", Tank).without_case_files().check()?;
/// assert_eq!(summary.violations[0].steps.len(), 2);
/// assert_eq!(summary.violations[0].violation.detail, "the level is 301");
/// # Ok::<(), opfuzz::Error>(())
/// ```
pub struct Harness {
    name: String,
    pub(super) subject: Box<dyn Subject>,
    seed: Option<u64>,
    cases: Option<u64>,
    time: Option<Duration>,
    keep_going: bool,
    shrinks: bool,
    artifacts: Option<PathBuf>,
    export: Option<PathBuf>,
    replay_command: Option<String>,
    progress: Option<Progress>,
    /// From this case on, each is written to this file before it runs, in case it ends the process.
    pub(super) last_case: Option<(u64, PathBuf)>,
}

type Progress = Box<dyn Fn(&Summary) -> bool>;

impl Harness {
    /// Case files go to `artifacts/NAME` unless [`artifacts`](Harness::artifacts) says otherwise.
    pub fn new(name: impl Into<String>, target: impl Target + 'static) -> Self {
        let name = name.into();
        Self {
            artifacts: Some(PathBuf::from("artifacts").join(&name)),
            name,
            subject: Box::new(target),
            seed: None,
            cases: None,
            time: None,
            keep_going: false,
            shrinks: true,
            export: None,
            replay_command: None,
            progress: None,
            last_case: None,
        }
    }

    /// The name given to [`new`](Harness::new).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Pins the random driver's seed. Otherwise it is `OPFUZZ_SEED` if that is set, or fresh.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Stops a search after this many cases.
    pub fn cases(self, cases: u64) -> Self {
        Self { cases: Some(cases), ..self }
    }

    /// Stops a search after this long. With neither limit, a random search takes one second.
    pub fn time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Goes on after a violation, and reports each distinct one.
    pub fn keep_going(self) -> Self {
        Self { keep_going: true, ..self }
    }

    /// Reports a failing case as it was found.
    pub fn without_shrinking(self) -> Self {
        Self { shrinks: false, ..self }
    }

    /// The folder for case files.
    pub fn artifacts(self, folder: impl Into<PathBuf>) -> Self {
        Self { artifacts: Some(folder.into()), ..self }
    }

    /// Writes no case files, for searches that are meant to fail.
    pub fn without_case_files(self) -> Self {
        Self { artifacts: None, ..self }
    }

    /// Writes what the target passes to [`Run::export`](crate::Run::export) as JSON lines.
    pub fn export(self, file: impl Into<PathBuf>) -> Self {
        Self { export: Some(file.into()), ..self }
    }

    /// The command that replays a case file whose path is added to it, for reports to show.
    pub fn replay_command(self, command: impl Into<String>) -> Self {
        Self { replay_command: Some(command.into()), ..self }
    }

    /// Calls `show` a few times a second during a search, which stops if it returns false.
    pub fn progress(self, show: impl Fn(&Summary) -> bool + 'static) -> Self {
        Self { progress: Some(Box::new(show)), ..self }
    }

    /// The body of a `#[test]`: replays the saved case files, then runs a random search.
    ///
    /// # Panics
    /// With the report, if either finds a violation or cannot be run.
    #[track_caller]
    pub fn test(&self) {
        let saved = self.artifacts.as_deref().filter(|folder| folder.is_dir());
        let replayed = saved.map(|folder| self.replay_saved(folder));
        let summary = match replayed {
            Some(Ok(summary)) if !summary.violations.is_empty() => Ok(summary),
            Some(Err(error)) => Err(error),
            Some(Ok(summary)) => {
                summary.notes.iter().for_each(|note| println!("note: {note}"));
                self.check()
            }
            None => self.check(),
        };
        let summary = summary.unwrap_or_else(|error| panic!("{error}"));
        summary.assert_passed();
        println!("{summary}");
    }
}
