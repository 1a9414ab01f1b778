//! Child processes that never outlive the command, and Ctrl-C.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use opfuzz::entry::{REQUEST_VARIABLE, Request};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

/// How often running processes are looked at.
pub const POLL: Duration = Duration::from_millis(5);
/// How long an engine may take to clean up.
const GRACE: Duration = Duration::from_secs(2);

static INTERRUPTS: AtomicUsize = AtomicUsize::new(0);

pub fn catch_interrupts() -> Result<()> {
    Ok(ctrlc::set_handler(|| _ = INTERRUPTS.fetch_add(1, Ordering::Relaxed))?)
}

/// How many times the user has asked to stop.
pub fn interrupts() -> usize {
    INTERRUPTS.load(Ordering::Relaxed)
}

/// A process and all that it starts. Dropping it ends them.
pub struct Group {
    leader: Child,
    /// Ends the group when its input closes, as it does if this process is killed outright.
    guard: Child,
}

impl Group {
    /// In a group of its own, Ctrl-C reaches it only through us.
    pub fn start(command: &mut Command, request: &Request) -> Result<Self> {
        command.env(REQUEST_VARIABLE, serde_json::to_string(request)?);
        let child = command.stdin(Stdio::null()).process_group(0).spawn();
        let leader =
            child.with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let mut guard = Command::new("sh");
        guard.args(["-c", "read -r _; kill -s TERM -- -$0", &leader.id().to_string()]);
        let guard = guard
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { leader, guard })
    }

    pub fn exit_status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.leader.try_wait()?)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let (group, deadline) = (Pid::from_child(&self.leader), Instant::now() + GRACE);
        _ = kill_process_group(group, Signal::TERM);
        while self.leader.try_wait().is_ok() && test_kill_process_group(group).is_ok() {
            if Instant::now() > deadline {
                _ = kill_process_group(group, Signal::KILL);
                break;
            }
            sleep(POLL);
        }
        _ = self.leader.wait();
        _ = self.guard.kill().and_then(|()| self.guard.wait());
    }
}
