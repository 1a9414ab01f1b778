//! The CPU time of a search, in all its processes.

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// Counts a process once it has ended.
pub struct CpuClock(f64);

fn used() -> f64 {
    let usages = [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN].map(getrusage);
    let times = usages.iter().flatten().map(|usage| usage.user_time() + usage.system_time());
    times.map(|time| time.num_microseconds() as f64 / 1e6).sum()
}

impl CpuClock {
    pub fn start() -> Self {
        Self(used())
    }

    pub fn seconds(&self) -> f64 {
        used() - self.0
    }

    /// Does `action` off the clock.
    pub fn pause<T>(&mut self, action: impl FnOnce() -> T) -> T {
        let (before, result) = (used(), action());
        self.0 += used() - before;
        result
    }
}
