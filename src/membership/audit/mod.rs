//! Every check of the family on one store, in one run.

mod hunt;
mod pairs;
mod replay;
mod report;
mod rounds;
mod scout;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::Provider;
use crate::{Error, Harness, Summary};
pub use report::{Report, Search, Standing, Tested};
pub use scout::Scout;

/// The guarantees, the generated histories, and random sequential and concurrent ones, on one
/// store. It is what `opfuzz membership` runs.
///
/// It goes on after a violation, and reports each distinct one once. A history that an
/// infrastructure error cuts short is played again, and a backend may be away for 30 seconds.
///
/// ```
/// use std::time::Duration;
/// use opfuzz::membership::{Audit, MemoryStore, Provider};
///
/// let provider = Provider::in_process(MemoryStore::default);
/// let report = Audit::new("my store", provider).time(Duration::from_secs(1)).run()?;
/// assert!(report.status() == 0, "{report}");
/// # Ok::<(), opfuzz::Error>(())
/// ```
pub struct Audit {
    name: String,
    provider: Provider,
    time: Option<Duration>,
    seed: Option<u64>,
    artifacts: PathBuf,
    replay_command: Option<String>,
    stop: Arc<dyn Fn() -> bool + Send + Sync>,
    progress: Rc<dyn Fn(&Summary)>,
}

impl Audit {
    /// How long [`run`](Audit::run) takes by default.
    pub const DEFAULT_TIME: Duration = Duration::from_secs(20);

    /// The report calls the store `name`.
    pub fn new(name: impl Into<String>, provider: Provider) -> Self {
        Self {
            name: name.into(),
            provider,
            time: None,
            seed: None,
            artifacts: "artifacts/membership".into(),
            replay_command: None,
            stop: Arc::new(|| false),
            progress: Rc::new(|_| {}),
        }
    }

    /// How long to search, apart from shrinking. The guarantees run to their end in any case.
    pub fn time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Pins the seed of the random histories. Otherwise it is `OPFUZZ_SEED`, or fresh.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// The folder for case files. The default is `artifacts/membership`.
    pub fn artifacts(self, folder: impl Into<PathBuf>) -> Self {
        Self { artifacts: folder.into(), ..self }
    }

    /// As [`Harness::replay_command`].
    pub fn replay_command(self, command: impl Into<String>) -> Self {
        Self { replay_command: Some(command.into()), ..self }
    }

    /// Ends the audit soon after `stop` returns true, even within a call.
    pub fn stop_when(self, stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { stop: Arc::new(stop), ..self }
    }

    /// Calls `show` a few times a second with all that has been done and found so far.
    pub fn progress(self, show: impl Fn(&Summary) + 'static) -> Self {
        Self { progress: Rc::new(show), ..self }
    }

    /// Runs the checks. If the store goes away, the report has what was found until then.
    pub fn run(&self) -> Result<Report, Error> {
        rounds::Rounds::new(self)?.run()
    }

    /// A new scout, and the provider whose histories go through it.
    fn scouted(&self) -> Result<(Arc<Scout>, Provider), Error> {
        self.provider.profile.validate().map_err(Error::Usage)?;
        let stop = self.stop.clone();
        let scout = Arc::new(Scout::new(move || stop()));
        Ok((scout.clone(), Provider { scout: Some(scout), ..self.provider.clone() }))
    }

    fn configure(&self, harness: Harness) -> Harness {
        let harness = harness.artifacts(&self.artifacts).keep_going();
        match &self.replay_command {
            Some(command) => harness.replay_command(command),
            None => harness,
        }
    }
}
