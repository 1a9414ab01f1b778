//! Replays the case files of an audit.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Audit;
use super::hunt::Hunt;
use crate::membership::{CONCURRENT, Concurrent, PROTOCOL, Protocol};
use crate::{Error, Harness, Summary};

/// Enough for each handle to meet a connection that is new, and one that has been used.
const SEQUENTIAL_TRIES: u32 = 8;
const RACE_LIMIT: Duration = Duration::from_secs(5);

impl Audit {
    /// Replays a case file of either target, or a folder of them. A race is played again and again
    /// until it fails, for 5 seconds or the [`time`](Audit::time).
    pub fn replay(&self, path: impl AsRef<Path>) -> Result<Summary, Error> {
        let (started, paths) = (Instant::now(), case_files(path.as_ref())?);
        let mut total = Summary { target: self.name.clone(), ..Summary::default() };
        for path in &paths {
            let summary = self.replay_one(path)?;
            total.cases += summary.cases;
            total.steps += summary.steps;
            total.notes.extend(summary.notes);
            total.violations.extend(summary.violations);
            total.passed = summary.passed.filter(|_| paths.len() == 1);
        }
        if total.violations.is_empty() && (self.stop)() {
            return Err(Error::Usage("stopped before the replay was over".into()));
        }
        Ok(Summary { seconds: started.elapsed().as_secs_f64(), ..total })
    }

    fn replay_one(&self, path: &Path) -> Result<Summary, Error> {
        let (scout, provider) = self.scouted()?;
        provider.renew.iter().for_each(|renew| renew());
        let limit = self.time.unwrap_or(RACE_LIMIT);
        scout.state().hunt = Some(Hunt::to_replay(SEQUENTIAL_TRIES, limit));
        match self.configure(Harness::new(PROTOCOL, Protocol::new(provider.clone()))).replay(path) {
            // The error names the target that the file was written for.
            Err(Error::File { cause, .. }) if cause.contains(CONCURRENT) => {}
            sequential => return sequential,
        }
        scout.state().hunt = Some(Hunt::to_replay(u32::MAX, limit));
        let harness = self.configure(Harness::new(CONCURRENT, Concurrent::new(provider)));
        let mut summary = harness.replay(path)?;
        // A race resolves differently each time.
        summary.notes.clear();
        if summary.violations.is_empty() {
            let path = path.display();
            summary.notes.push(format!("{path}: the race did not recur in {limit:?}"));
        }
        Ok(summary)
    }
}

fn case_files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    let Ok(entries) = fs::read_dir(path) else { return Ok(vec![path.into()]) };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
    paths.sort();
    if paths.is_empty() { Err(Error::file(path, "it holds no case files")) } else { Ok(paths) }
}
