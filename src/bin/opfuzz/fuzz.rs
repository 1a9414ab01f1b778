//! `opfuzz fuzz`

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use opfuzz::Summary;
use opfuzz::entry::runner::{Reply, Request};
use opfuzz::printable::one_line;

use crate::cargo_fuzz;
use crate::project::Project;
use crate::worker::{self, Worker};

#[derive(clap::Args)]
pub struct Options {
    /// A target of the fuzz crate
    target: String,
    /// Stop after this long [default: run until something is found]
    #[arg(long, value_name = "SECONDS", value_parser = crate::seconds)]
    time: Option<Duration>,
    /// The number of processes
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    jobs: u32,
    /// The engine's seed [default: fresh]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    seed: Option<u32>,
}

pub fn run(project: &Project, options: &Options) -> Result<Summary> {
    let target = &options.target;
    let binary = cargo_fuzz::build(project, target)?;
    let [corpus, artifacts] =
        ["corpus", "artifacts"].map(|kind| project.folder.join(kind).join(target));
    for folder in [&corpus, &artifacts] {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let seed = options.seed.unwrap_or_else(|| fastrand::u32(1..1 << 31));
    let logs = tempfile::tempdir()?;
    let log = |job: u32| logs.path().join(job.to_string());
    let start = |job| {
        let mut engine = Command::new(&binary);
        engine.arg(&corpus).arg(format!("-artifact_prefix={}/", artifacts.display()));
        engine
            .arg(format!("-seed={}", seed.wrapping_add(job)))
            .args(["-max_len=16384", "-timeout=60"]);
        let log = File::create(log(job))?;
        engine.stdout(log.try_clone()?).stderr(log);
        let replay_command = project.replay_command(target);
        Worker::start(
            &mut engine,
            Request { time: options.time, replay_command, ..Request::default() },
        )
    };
    let mut workers = (0..options.jobs).map(start).collect::<Result<Vec<_>>>()?;
    worker::watch(&mut workers, options.time)?;
    let mut summary = worker::total(&workers);
    summary.seed = Some(seed.into());
    for (job, worker) in (0..).zip(&mut workers) {
        match (worker.exit_status()?, worker.reply()) {
            (_, Some(Reply::Failed(cause))) => bail!(cause),
            (None, _) | (_, Some(Reply::Done(_))) => {}
            (Some(status), _) => {
                show_end(&log(job));
                bail!("the engine stopped ({status}); its last lines are above");
            }
        }
    }
    Ok(summary)
}

fn show_end(log: &Path) {
    let log = fs::read(log).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let lines: Vec<_> = log.lines().collect();
    lines[lines.len().saturating_sub(20)..].iter().for_each(|line| eprintln!("{}", one_line(line)));
}
