//! Has a target's binary do a job, even if a case hangs or ends the process.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use opfuzz::Summary;
use opfuzz::entry::{Job, Reply, Request};
use tempfile::TempDir;

use crate::process::{Group, POLL, interrupts};
use crate::progress::Progress;

/// A target's program.
#[derive(Clone, Copy)]
pub enum Binary<'a> {
    /// What its subject prints goes to standard error.
    Plain(&'a Path),
    /// What it prints has been seen, or is an engine's chatter.
    Quiet(&'a Path),
}

impl Binary<'_> {
    fn command(self) -> Command {
        let (Self::Plain(path) | Self::Quiet(path)) = self;
        let mut command = Command::new(path);
        match self {
            Self::Plain(_) => command.stdout(io::stderr()),
            Self::Quiet(_) => command.stdout(Stdio::null()).stderr(Stdio::null()),
        };
        command
    }
}

/// A request with a folder for its replies.
pub struct Mailbox {
    pub request: Request,
    _folder: TempDir,
}

impl Mailbox {
    pub fn new(request: Request) -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let request = Request { folder: folder.path().into(), ..request };
        Ok(Self { request, _folder: folder })
    }

    /// What all the processes have done so far, added up.
    pub fn total(&self) -> Result<Summary> {
        let mut total = None::<Summary>;
        for reply in self.request.replies() {
            match (reply, &mut total) {
                (Reply::Failed(cause), _) => bail!(cause),
                (Reply::Running(summary) | Reply::Done(summary), Some(total)) => {
                    total.merge(summary)
                }
                (Reply::Running(summary) | Reply::Done(summary), None) => total = Some(summary),
            }
        }
        Ok(total.unwrap_or_default())
    }

    /// What the process with this seed has done so far.
    pub fn of_seed(&self, seed: u64) -> Option<Summary> {
        self.request.replies().into_iter().find_map(|reply| match reply {
            Reply::Running(summary) if summary.seed == Some(seed) => Some(summary),
            _ => None,
        })
    }

    /// The summary so far, and how the process ended if it did not finish the job.
    fn attempt(&self, binary: Binary) -> Result<(Summary, Option<ExitStatus>)> {
        let searches = matches!(self.request.job, Job::Search | Job::Exhaust);
        let (mut progress, interrupted) = (Progress::new(self.request.time), interrupts());
        let mut process = Group::start(&mut binary.command(), &self.request)?;
        loop {
            if let Some(status) = process.exit_status()? {
                let done =
                    self.request.replies().iter().any(|reply| matches!(reply, Reply::Done(_)));
                return Ok((self.total()?, (!done).then_some(status)));
            }
            match (interrupts() > interrupted, searches) {
                (true, true) => return Ok((self.total()?, None)),
                (true, false) => bail!("interrupted"),
                (false, true) => progress.update(|| self.total().unwrap_or_default()),
                (false, false) => {}
            }
            sleep(POLL);
        }
    }
}

pub fn serve(binary: Binary, request: Request) -> Result<Summary> {
    let (mut summary, death) = Mailbox::new(request.clone())?.attempt(binary)?;
    let Some(status) = death else { return Ok(summary) };
    let searches = matches!(request.job, Job::Search | Job::Exhaust);
    if request.isolate || searches && summary.target.is_empty() {
        bail!("the target ended outside any case ({status}); is it an opfuzz::fuzz_target!?");
    }
    if !searches {
        return serve(binary, Request { isolate: true, ..request });
    }

    let isolated = fatal_case(binary, request.clone(), &summary)?.map(|repeat| {
        let job = Job::Shrink(repeat.request.last_case());
        serve(binary, Request { job, isolate: true, export: None, ..request })
    });
    match isolated.transpose()? {
        Some(found) if !found.violations.is_empty() => summary.merge(found),
        _ => bail!(
            "the search ended with {status}, but no single case does that; is state kept between cases?"
        ),
    }
    Ok(summary)
}

/// Repeats a search that ended its process. If it does so again, its last case is the cause.
pub fn fatal_case(binary: Binary, search: Request, so_far: &Summary) -> Result<Option<Mailbox>> {
    eprintln!("a case hung or ended the process; repeating the search to isolate it");
    let repeat = Mailbox::new(Request {
        seed: so_far.seed,
        write_cases_from: Some(so_far.cases),
        time: Some(Duration::from_secs_f64(so_far.seconds * 2.0 + 60.0)),
        export: None,
        dry: true,
        ..search
    })?;
    Ok(repeat.attempt(binary)?.1.map(|_| repeat))
}
