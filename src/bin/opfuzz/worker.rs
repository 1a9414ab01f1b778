//! A running target, and the progress that it reports.

use std::io::{self, IsTerminal};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use opfuzz::Summary;
use opfuzz::entry::runner::{REQUEST_VARIABLE, Reply, Request};
use opfuzz::printable::{counted, grouped};
use tempfile::TempDir;

/// A target's process. Dropping it ends the process.
pub struct Worker {
    child: Child,
    request: Request,
    _reply_folder: TempDir,
}

impl Worker {
    pub fn start(command: &mut Command, request: Request) -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let request = Request { reply: folder.path().join("reply.json"), ..request };
        command.env(REQUEST_VARIABLE, serde_json::to_string(&request)?).stdin(Stdio::null());
        let program = command.get_program().display().to_string();
        let child = command.spawn().with_context(|| format!("cannot start {program}"))?;
        Ok(Self { child, request, _reply_folder: folder })
    }

    pub fn exit_status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.child.try_wait()?)
    }

    pub fn reply(&self) -> Option<Reply> {
        self.request.read_reply()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// What the workers have done so far, added up.
pub fn total(workers: &[Worker]) -> Summary {
    let mut summaries = workers.iter().filter_map(|worker| match worker.reply()? {
        Reply::Running(summary) | Reply::Done(summary) => Some(summary),
        Reply::Failed(_) => None,
    });
    let mut total = summaries.next().unwrap_or_default();
    summaries.for_each(|summary| total.merge(summary));
    total
}

/// Shows progress until every worker has ended or one has failed.
pub fn watch(workers: &mut [Worker], time: Option<Duration>) -> Result<()> {
    let mut progress = Progress::new(time);
    loop {
        let statuses = workers.iter_mut().map(Worker::exit_status).collect::<Result<Vec<_>>>()?;
        if statuses.iter().all(Option::is_some) || statuses.iter().flatten().any(|s| !s.success()) {
            return Ok(());
        }
        progress.update(|| total(workers));
        thread::sleep(Duration::from_millis(5));
    }
}

/// Runs a target that was built without an engine.
pub fn serve(binary: &std::path::Path, request: Request) -> Result<Summary> {
    let time = request.time;
    let mut workers = [Worker::start(Command::new(binary).stdout(io::stderr()), request)?];
    watch(&mut workers, time)?;
    let status = workers[0].child.wait()?;
    match workers[0].reply() {
        Some(Reply::Done(summary)) => Ok(summary),
        Some(Reply::Failed(cause)) => bail!(cause),
        _ => bail!("the target ended without a result ({status}); is it an opfuzz::fuzz_target!?"),
    }
}

/// A bar on a terminal, and an occasional line elsewhere.
struct Progress {
    bar: Option<ProgressBar>,
    started: Instant,
    due: Duration,
}

impl Progress {
    const BAR_INTERVAL: Duration = Duration::from_millis(250);
    const LINE_INTERVAL: Duration = Duration::from_secs(10);

    fn new(time: Option<Duration>) -> Self {
        let bar = io::stderr().is_terminal().then(|| {
            let (bar, template) = match time {
                Some(time) => {
                    (ProgressBar::new(time.as_millis() as u64), "{bar:24} {elapsed} {wide_msg}")
                }
                None => (ProgressBar::no_length(), "{spinner} {elapsed} {wide_msg}"),
            };
            bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        });
        let due = if bar.is_some() { Self::BAR_INTERVAL } else { Self::LINE_INTERVAL };
        Self { bar, started: Instant::now(), due }
    }

    fn update(&mut self, summary: impl FnOnce() -> Summary) {
        let elapsed = self.started.elapsed();
        if elapsed < self.due {
            return;
        }
        let summary = summary();
        let message = format!(
            "{}, {}/s, {} of {} situations, {}",
            counted(summary.cases, "case"),
            grouped((summary.cases as f64 / summary.seconds.max(0.001)) as u64),
            summary.situations.len() - summary.missed().len(),
            summary.situations.len(),
            counted(summary.violations.len() as u64, "violation"),
        );
        if let Some(bar) = &self.bar {
            bar.set_position(elapsed.as_millis() as u64);
            bar.set_message(message);
            self.due = elapsed + Self::BAR_INTERVAL;
        } else {
            eprintln!("{:>5} s  {message}", elapsed.as_secs());
            self.due = elapsed + Self::LINE_INTERVAL.max(elapsed / 4);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
