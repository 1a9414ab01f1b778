//! Searches for the zoo's faults, each from nothing, and says how long each took.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use opfuzz::{Finding, Harness, Summary};
use opfuzz_zoo::{Specimen, family, is_held_out, saved_cases, saved_steps, specimens};

#[derive(Parser)]
struct Options {
    /// Only the subjects whose names start with this
    #[arg(default_value = "")]
    prefix: String,
    /// Search with `opfuzz fuzz` and this engine, from an empty corpus, not at random
    #[arg(long)]
    engine: Option<String>,
    /// Try seeds 1 to N
    #[arg(long, default_value_t = 1, value_name = "N")]
    seeds: u64,
    /// Give up on a search after this long
    #[arg(long, default_value_t = 60, value_name = "SECONDS")]
    time: u64,
    /// Leave out the held-out subjects
    #[arg(long)]
    tuning: bool,
    /// Print each report
    #[arg(long)]
    reports: bool,
    /// Replace the saved cases in artifacts/zoo, where a shorter one is found
    #[arg(long)]
    save: bool,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let (mut passed, mut failed) = (0, 0);
    for Specimen { mut harness, expected, .. } in specimens() {
        let name = harness.name().to_owned();
        if !name.starts_with(&options.prefix) || options.tuning && is_held_out(&name) {
            continue;
        }
        let scratch = tempfile::tempdir()?;
        let mut cells = Vec::new();
        for seed in 1..=options.seeds {
            harness = harness.artifacts(scratch.path()).seed(seed);
            harness = harness.time(Duration::from_secs(options.time));
            let summary = search(&options, &harness, seed)?;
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
                    keep(finding, &name)?;
                }
            }
        }
        println!("{name:40}{}", cells.join(" |"));
    }
    println!("{passed} passed, {failed} failed");
    Ok(u8::from(failed > 0 || passed == 0).into())
}

fn search(options: &Options, harness: &Harness, seed: u64) -> Result<Summary> {
    let Some(engine) = &options.engine else { return Ok(harness.check()?) };
    let fuzz_dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz");
    let corpus = tempfile::tempdir()?;
    let opfuzz = std::env::current_exe()?.with_file_name("opfuzz");
    let output = Command::new(&opfuzz)
        .env("OPFUZZ_SUBJECT", harness.name())
        .args([
            "fuzz",
            family(harness.name()),
            "--json",
            "--engine",
            engine,
            "--seed",
            &seed.to_string(),
        ])
        .args(["--time", &options.time.to_string(), "--fuzz-dir"])
        .arg(fuzz_dir)
        .arg("--corpus")
        .arg(corpus.path())
        .output()
        .with_context(|| format!("cannot start {}; build it first", opfuzz.display()))?;
    serde_json::from_slice(&output.stdout)
        .with_context(|| format!("{}: {}", harness.name(), String::from_utf8_lossy(&output.stderr)))
}

fn keep(finding: &Finding, name: &str) -> Result<()> {
    if saved_steps(name)?.iter().any(|(_, saved)| *saved <= finding.steps.len()) {
        return Ok(());
    }
    let case_file = finding.case_file.as_deref().context("no case file was written")?;
    let folder = saved_cases(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    fs::copy(case_file, folder.join(case_file.file_name().context("a case file has a name")?))?;
    Ok(())
}
