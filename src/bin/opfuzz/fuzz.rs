//! `opfuzz fuzz`: keeps an engine running while [`Triage`] explains what it finds.

use std::fs::{self, File};
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use opfuzz::Summary;
use opfuzz::entry::{Job, Request, short_hash, write_whole};
use opfuzz::printable::one_line;

use crate::engine::{Kind, Plan};
use crate::process::{Group, POLL, interrupts};
use crate::progress::Progress;
use crate::project::Project;
use crate::runner::{Binary, Mailbox};
use crate::triage::Triage;
use crate::{TargetOptions, seconds};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub common: TargetOptions,
    /// The engine
    #[arg(long, value_enum, default_value_t)]
    engine: Kind,
    /// Stop after this long [default: at the first violation, or Ctrl-C]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// How many inputs to run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1024))]
    jobs: u32,
    /// The engine's seed [default: fresh]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    seed: Option<u32>,
    /// Go on after a violation, and report each distinct one
    #[arg(long)]
    keep_going: bool,
}

pub fn run(project: &Project, options: &Options) -> Result<Summary> {
    let (target, request) = (&options.common.target, options.common.request(project)?);
    let engine = options.engine.engine();
    let binary = &engine.build(project, target)?;
    let [corpus, artifacts] =
        &["corpus", "artifacts"].map(|kind| project.folder.join(kind).join(target));
    let mailbox = Mailbox::new(Request { job: Job::Fuzz, ..request.clone() })?;
    let (scratch, log) =
        (&mailbox.request.folder.join("engine"), mailbox.request.folder.join("log"));
    for folder in [corpus, scratch] {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let plan = Plan { binary, corpus, scratch, limits: request.limits, jobs: options.jobs };
    let first_seed = options.seed.unwrap_or_else(|| fastrand::u32(1..1 << 31));
    let mut seeds = (0..).map(|offset| first_seed.wrapping_add(offset));
    let mut start = |process| {
        let log = File::options().create(true).append(true).open(&log)?;
        let mut command = engine.command(&plan, process, seeds.next().unwrap_or_default());
        Group::start(command.stdout(log.try_clone()?).stderr(log), &mailbox.request)
    };
    let mut processes = (0..engine.prepare(&plan)?).map(&mut start).collect::<Result<Vec<_>>>()?;

    let mut progress = Progress::new(options.time);
    let mut triage = Triage::new(Binary::ForEngine(binary), request, artifacts);
    let in_time = |progress: &Progress| {
        interrupts() == 0 && options.time.is_none_or(|time| progress.elapsed() < time)
    };
    while in_time(&progress) {
        let statuses = processes.iter_mut().map(Group::exit_status).collect::<Result<Vec<_>>>()?;
        let (finds, crashes) = (mailbox.request.finds(), engine.crashes(&plan));
        if !options.keep_going && !finds.is_empty() {
            break;
        }
        let crashed = !crashes.is_empty();
        triage.take(finds, crashes, options.keep_going, &progress)?;
        if !options.keep_going && !triage.findings.is_empty() {
            break;
        }
        // libFuzzer ends at each crash.
        for (process, status) in (0..).zip(statuses) {
            let Some(status) = status else { continue };
            mailbox.total().map(drop)?;
            if !crashed {
                show_end(&log);
                bail!("the engine stopped ({status}); its last lines are above");
            }
            processes[process as usize] = start(process)?;
        }
        progress.update(|| triage.added_to(mailbox.total().unwrap_or_default()));
        sleep(4 * POLL);
    }
    drop(processes);

    for input in engine.new_inputs(&plan) {
        let content = fs::read(input)?;
        write_whole(&corpus.join(short_hash(&content)), &content)?;
    }
    if options.keep_going || triage.findings.is_empty() {
        triage.take(
            mailbox.request.finds(),
            engine.crashes(&plan),
            options.keep_going,
            &progress,
        )?;
    }
    let mut summary = triage.conclude(mailbox.total()?)?;
    (summary.seed, summary.seconds) = (Some(first_seed.into()), progress.elapsed().as_secs_f64());
    if summary.target.is_empty() {
        summary.target.clone_from(target);
    }
    Ok(summary)
}

fn show_end(log: &Path) {
    let log = fs::read(log).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let lines: Vec<_> = log.lines().collect();
    lines[lines.len().saturating_sub(20)..].iter().for_each(|line| eprintln!("{}", one_line(line)));
}
