//! Searches for the zoo's faults, each from nothing, and says how long each took.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Parser;
use opfuzz::entry::runner::{REQUEST_VARIABLE, Reply, Request};
use opfuzz::{Harness, Summary};
use opfuzz_zoo::{Specimen, specimens};

#[derive(Parser)]
struct Options {
    /// Only the subjects whose names start with this
    #[arg(default_value = "")]
    prefix: String,
    /// Search with this libFuzzer build of zoo/fuzz, from an empty corpus, not at random
    #[arg(long, value_name = "BINARY")]
    libfuzzer: Option<PathBuf>,
    /// Try seeds 1 to N
    #[arg(long, default_value_t = 1, value_name = "N")]
    seeds: u64,
    /// Give up on a search after this long
    #[arg(long, default_value_t = 60, value_name = "SECONDS")]
    time: u64,
    /// Print each report
    #[arg(long)]
    reports: bool,
    /// Replace the saved cases in artifacts/zoo
    #[arg(long, conflicts_with = "seeds")]
    save: bool,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let (mut passed, mut failed) = (0, 0);
    for Specimen { mut harness, expected } in specimens() {
        let name = harness.name().to_owned();
        if !name.starts_with(&options.prefix) {
            continue;
        }
        let scratch = tempfile::tempdir()?;
        let mut cells = Vec::new();
        for seed in 1..=options.seeds {
            harness = harness.artifacts(scratch.path()).seed(seed);
            harness = harness.time(Duration::from_secs(options.time));
            let summary = search(&options, &harness, seed, scratch.path())?;
            match expected.judge(&summary) {
                Ok(()) => passed += 1,
                Err(complaint) => {
                    failed += 1;
                    println!("{name}, seed {seed}: {complaint}");
                }
            }
            if let Some(finding) = summary.violations.first() {
                let (seconds, steps) = (summary.seconds, finding.steps.len());
                cells.push(format!("{seconds:6.2} s {:>7} cases {steps:>3} steps", summary.cases));
                if options.reports {
                    println!("{finding}");
                }
                if options.save {
                    keep(finding.case_file.as_deref().context("no case file was written")?, &name)?;
                }
            }
        }
        println!("{name:40}{}", cells.join(" |"));
    }
    println!("{passed} passed, {failed} failed");
    Ok(u8::from(failed > 0 || passed == 0).into())
}

fn search(options: &Options, harness: &Harness, seed: u64, scratch: &Path) -> Result<Summary> {
    let Some(binary) = &options.libfuzzer else { return Ok(harness.check()?) };
    let request = Request { reply: scratch.join(format!("reply-{seed}")), ..Request::default() };
    Command::new(binary)
        .env("OPFUZZ_SUBJECT", harness.name())
        .env(REQUEST_VARIABLE, serde_json::to_string(&request)?)
        .args([format!("-seed={seed}"), format!("-max_total_time={}", options.time)])
        .args([format!("-artifact_prefix={}/", scratch.display()), "-max_len=16384".into()])
        .stderr(Stdio::null())
        .status()
        .with_context(|| format!("cannot start {}", binary.display()))?;
    match request.read_reply() {
        Some(Reply::Done(summary)) => Ok(summary),
        other => bail!("{} ended without a result: {other:?}", harness.name()),
    }
}

fn keep(case_file: &Path, name: &str) -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../artifacts/zoo").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    fs::copy(case_file, folder.join(case_file.file_name().context("a case file has a name")?))?;
    Ok(())
}
