//! How long to look for a shorter case before giving up.

use std::time::Duration;

use cpu_time::ThreadTime;

use super::Shrinker;

/// A unit of patience, in work and in time.
const UNIT: (usize, Duration) = (1800, Duration::from_millis(4));
const MOST_UNITS: usize = 40;
/// Even a slow subject gets one part in so many of the work, unless that takes [`MOST_TIME`].
const LEAST_SHARE: usize = 16;
const MOST_TIME: Duration = Duration::from_millis(400);

/// So much work or so much CPU time, whichever ends first.
pub struct Budget {
    work: usize,
    time: Duration,
    since: (usize, ThreadTime),
    /// The work and the time used, as last read.
    used: (usize, Duration),
}

impl Budget {
    pub(super) fn new(shrinker: &mut Shrinker) -> Self {
        // A longer case has more to gain, and one that has cost much is worth a little more.
        let size = shrinker.best.size;
        let for_length = match size.bulk().min(size.steps + 3) {
            ..=1 => 2,
            steps => 2 * steps + 2,
        };
        let units = for_length.max(shrinker.work / (3 * UNIT.0)).min(MOST_UNITS);
        let (work, since) = (UNIT.0 * units, (shrinker.work, ThreadTime::now()));
        shrinker.run(&*shrinker.best.draft.runnable(shrinker.subject));
        let runs = work / LEAST_SHARE / (shrinker.work - since.0);
        let least = (since.1.elapsed() * runs as u32).min(MOST_TIME);
        Self { work, time: least.max(UNIT.1 * units as u32), since, used: (0, Duration::ZERO) }
    }

    /// Whether it has been spent so many `times`.
    pub(super) fn is_spent(&mut self, shrinker: &Shrinker, times: u32) -> bool {
        let done = shrinker.work - self.since.0;
        // Reading the clock costs as much as a step.
        if done >= self.used.0 + 16 {
            self.used = (done, self.since.1.elapsed());
        }
        done >= self.work * times as usize
            || self.used.1 > self.time * times
            || shrinker.out_of_time()
    }
}
