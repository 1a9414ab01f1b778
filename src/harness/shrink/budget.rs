//! How long to look for a shorter case before giving up.

use std::time::Duration;

use cpu_time::ThreadTime;

use super::Shrinker;

/// Times the square of the steps, up to [`MOST_STEPS`]: a longer case has more to gain.
const TIME_UNIT: Duration = Duration::from_millis(3);
const MOST_STEPS: usize = 7;
/// Even a slow subject gets one part in so many of the work, unless that takes [`MOST_TIME`].
const LEAST_SHARE: usize = 6;
const MOST_TIME: Duration = Duration::from_millis(400);

/// So much work or, on a slow subject, so much CPU time.
pub struct Budget {
    work: usize,
    time: Duration,
    since: (usize, ThreadTime),
}

impl Budget {
    pub(super) fn new(shrinker: &Shrinker, work: usize) -> Self {
        let time = TIME_UNIT * shrinker.best.size.bulk().min(MOST_STEPS).pow(2) as u32;
        Self { work, time, since: (shrinker.work, ThreadTime::now()) }
    }

    pub(super) fn is_spent(&self, shrinker: &Shrinker) -> bool {
        let done = shrinker.work - self.since.0;
        let time = if done * LEAST_SHARE < self.work { MOST_TIME } else { self.time };
        done >= self.work || self.since.1.elapsed() > time || shrinker.out_of_time()
    }
}
