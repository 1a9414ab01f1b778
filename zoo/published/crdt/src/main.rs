//! Searches one published CRDT at random, or replays a case on it.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use cpu_time::ProcessTime;
use opfuzz_published_crdt::{NAMES, subject};

#[derive(Parser)]
struct Options {
    /// Those that end in -steady avoid the faults known in their crate
    #[arg(value_parser = NAMES)]
    subject: String,
    /// Stop after this much CPU time
    #[arg(long, default_value_t = 60, value_name = "SECONDS")]
    time: u64,
    /// Stop after this many cases
    #[arg(long, default_value_t = u64::MAX, hide_default_value = true)]
    cases: u64,
    /// The seed, otherwise fresh
    #[arg(long)]
    seed: Option<u64>,
    /// Report each distinct violation
    #[arg(long)]
    keep_going: bool,
    /// Replay this case file, or folder of them
    #[arg(long, value_name = "PATH")]
    replay: Option<PathBuf>,
    /// Shrink this case file
    #[arg(long, value_name = "FILE", conflicts_with = "replay")]
    shrink: Option<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let mut harness = subject(&options.subject).context("no such subject")?;
    let (started, limit) = (ProcessTime::now(), Duration::from_secs(options.time));
    harness = harness.cases(options.cases).progress(move |_| started.elapsed() < limit);
    if let Some(seed) = options.seed {
        harness = harness.seed(seed);
    }
    if options.keep_going {
        harness = harness.keep_going();
    }
    let summary = match (options.replay, options.shrink) {
        (Some(path), _) => harness.replay(path)?,
        (_, Some(file)) => harness.shrink(file)?,
        _ => harness.check()?,
    };
    print!("{summary}");
    Ok(summary.exit_code())
}
