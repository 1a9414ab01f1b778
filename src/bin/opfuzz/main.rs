//! The command line. It holds no targets: it builds and starts those of a fuzz crate.

mod cargo_fuzz;
mod check;
mod fuzz;
mod list;
mod project;
mod replay;
mod worker;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, Subcommand};
use opfuzz::entry::runner::Job;
use opfuzz::printable::one_line;

use project::Project;

/// Finds, shrinks and explains bugs in OT, CRDT, rollback and membership code.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 nothing found, 1 a violation, 2 the run could not be made."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The fuzz crate [default: the nearest fuzz/ here or above]
    #[arg(long, global = true, value_name = "DIR")]
    fuzz_dir: Option<PathBuf>,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the targets
    List,
    /// Search with a coverage-guided engine
    Fuzz(fuzz::Options),
    /// Search with random cases, or with every small one
    Check(check::Options),
    /// Run a saved case as it is
    Replay(replay::Options),
    /// Shrink a failing case and save the result
    Shrink(replay::Options),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    run(&cli).unwrap_or_else(|error| {
        let cause = one_line(&format!("{error:#}"));
        eprintln!("error: {cause}");
        if cli.json {
            print(&serde_json::json!({ "cases": 0, "violations": [], "error": cause }).to_string());
        }
        ExitCode::from(2)
    })
}

fn run(cli: &Cli) -> Result<ExitCode> {
    let project = Project::find(cli.fuzz_dir.as_deref())?;
    let summary = match &cli.command {
        Command::List => {
            print(&list::run(&project, cli.json));
            return Ok(ExitCode::SUCCESS);
        }
        Command::Fuzz(options) => fuzz::run(&project, options)?,
        Command::Check(options) => check::run(&project, options)?,
        Command::Replay(options) => replay::run(&project, options, Job::Replay)?,
        Command::Shrink(options) => replay::run(&project, options, Job::Shrink)?,
    };
    print(&if cli.json { serde_json::to_string(&summary)? } else { summary.to_string() });
    Ok(summary.exit_code())
}

/// A reader that has gone, such as `head`, must not change the exit status.
fn print(text: &str) {
    _ = writeln!(io::stdout(), "{}", text.trim_end());
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}
