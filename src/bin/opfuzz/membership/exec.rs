//! A provider in another process, which answers JSON lines in any order.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::channel::oneshot;
use opfuzz::membership::{Provider, StoreError, StoreResult};
use opfuzz::printable::clipped;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use super::secrets::without_passwords;
use super::wire::{Remote, Reply};
use crate::process::POLL;

const LONGEST_LINE: u64 = 64 << 20;
/// How long the provider may take to end, once its input has.
const GRACE: Duration = Duration::from_secs(2);

/// The provider's process. Dropping it ends that, and all that it has started.
pub struct Host {
    child: Child,
    link: Arc<Link>,
}

/// The requests that wait for a reply.
pub struct Link(Mutex<Waiting>);

struct Waiting {
    /// To a thread of its own, so that a provider that does not read blocks nobody.
    input: Option<Sender<String>>,
    last_id: u64,
    callers: HashMap<u64, oneshot::Sender<Reply>>,
    latest_call: String,
    fault: Option<String>,
}

impl Host {
    pub fn start(command: &str) -> Result<Self> {
        let mut shell = Command::new("sh");
        // In a group of its own it outlives Ctrl-C, and can still delete its clusters.
        shell.args(["-c", command]).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
        let mut child = shell.spawn().context("cannot start sh")?;
        let (mut stdin, stdout) =
            child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        let (input, lines) = channel::<String>();
        thread::spawn(move || lines.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        let (last_id, callers, latest_call, fault) = Default::default();
        let waiting = Waiting { input: Some(input), last_id, callers, latest_call, fault };
        let link = Arc::new(Link(Mutex::new(waiting)));
        let reader = link.clone();
        thread::spawn(move || reader.read_replies(stdout));
        Ok(Self { child, link })
    }

    pub fn link(&self) -> Arc<Link> {
        self.link.clone()
    }

    pub fn provider(&self) -> Provider {
        let link = self.link();
        Provider::external(move || Remote::new(link.clone())).never_blocks()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.link.waiting().input = None;
        let deadline = Instant::now() + GRACE;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(POLL);
        }
        _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        _ = self.child.wait();
    }
}

impl Link {
    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How the provider has ended or broken the protocol, if it has.
    pub fn fault(&self) -> Option<String> {
        self.waiting().fault.clone()
    }

    /// Ends every wait, and refuses later requests.
    pub fn fail(&self, fault: String) -> StoreError {
        let mut waiting = self.waiting();
        waiting.callers.clear();
        StoreError::Infrastructure(waiting.fault.get_or_insert(fault).clone())
    }

    /// Gives `request` an id, and sends it at once.
    pub fn send(&self, mut request: Value) -> StoreResult<(u64, oneshot::Receiver<Reply>)> {
        let waiting = &mut *self.waiting();
        if let Some(fault) = &waiting.fault {
            return Err(StoreError::Infrastructure(fault.clone()));
        }
        waiting.last_id += 1;
        waiting.latest_call = request["call"].as_str().unwrap_or_default().into();
        request["id"] = waiting.last_id.into();
        let (caller, reply) = oneshot::channel();
        waiting.callers.insert(waiting.last_id, caller);
        // If it has gone, the end of its output says so.
        _ = waiting.input.as_ref().map(|input| input.send(format!("{request}\n")));
        Ok((waiting.last_id, reply))
    }

    fn read_replies(&self, stdout: ChildStdout) {
        let (mut output, mut line) = (BufReader::new(stdout), Vec::new());
        while let Ok(1..) = output.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line) {
            let text = encoding_rs::UTF_8.decode(&line).0;
            if let Err(cause) = self.deliver(text.trim()) {
                // Once the line is cut, a part of a password would not be known for one.
                let start: String = without_passwords(text.trim()).chars().take(200).collect();
                self.fail(format!("the provider wrote `{}`: {cause}", clipped(&start, 120)));
                return;
            }
            line.clear();
        }
        let call = self.waiting().latest_call.clone();
        self.fail(match call.as_str() {
            "" => "the provider ended before its first call".into(),
            call => format!("the provider ended; the last call was {call}"),
        });
    }

    fn deliver(&self, line: &str) -> Result<(), String> {
        if line.is_empty() {
            return Ok(());
        }
        let reply: Reply = serde_json::from_str(line)
            .map_err(|error| format!("{error}; standard output is only for replies"))?;
        let caller = self.waiting().callers.remove(&reply.id);
        // A caller that has gone has dropped its call.
        _ = caller.ok_or("no request with that id is waiting")?.send(reply);
        Ok(())
    }
}
