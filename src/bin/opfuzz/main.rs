//! The command line. It holds no targets: it builds and starts those of a fuzz crate.

mod check;
mod engine;
mod fuzz;
mod html;
mod init;
mod list;
mod membership;
mod process;
mod progress;
mod project;
mod replay;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod ross;
mod runner;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, Subcommand};
use opfuzz::entry::{Job, Limits, Request};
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
    /// Add a fuzz target, a subject to edit and a test to the current crate
    Init(init::Options),
    /// List the targets
    List,
    /// Search with random cases and a coverage-guided engine
    Fuzz(fuzz::Options),
    /// Search with random cases, or with every small one
    Check(check::Options),
    /// Run a saved case as it is
    Replay(replay::Options),
    /// Shrink a failing case and save the result
    Shrink(replay::Options),
    /// Check a ROSS model in C, as it is
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    Ross(ross::Options),
    /// Test a membership store: SQL scripts in a scratch database, or a provider in any language
    Membership(membership::Options),
}

/// What every command that runs a target takes.
#[derive(clap::Args)]
struct TargetOptions {
    /// A target of the fuzz crate
    target: String,
    /// Draw the case as a self-contained page
    #[arg(long, value_name = "OUT", display_order = 50)]
    html: Option<PathBuf>,
    /// A case that runs longer is a hang [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, display_order = 50)]
    timeout: Option<Duration>,
    /// A case that needs more is a violation
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().mebibytes, display_order = 50)]
    memory: u64,
}

impl TargetOptions {
    fn request(&self, project: &Project) -> Result<Request> {
        project.require(&self.target)?;
        let limits =
            Limits { time: self.timeout.unwrap_or(Limits::default().time), mebibytes: self.memory };
        Ok(Request {
            limits,
            replay_command: project.replay_command(&self.target),
            ..Request::default()
        })
    }
}

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    opfuzz::rollback::ross::serve_if_asked();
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
    process::catch_interrupts()?;
    let project = || Project::find(cli.fuzz_dir.as_deref());
    let show = |text: String| {
        print(&text);
        Ok(ExitCode::SUCCESS)
    };
    let (summary, common) = match &cli.command {
        Command::Init(options) => {
            return show(init::run(options, cli.fuzz_dir.as_deref(), cli.json)?);
        }
        Command::List => return show(list::run(&project()?, cli.json)),
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        Command::Ross(options) => return ross::run(options, cli.json),
        Command::Membership(options) => return membership::run(options, cli.json),
        Command::Fuzz(options) => (fuzz::run(&project()?, options)?, &options.common),
        Command::Check(options) => (check::run(&project()?, options)?, &options.common),
        Command::Replay(options) => {
            (replay::run(&project()?, options, Job::Replay)?, &options.common)
        }
        Command::Shrink(options) => {
            (replay::run(&project()?, options, Job::Shrink)?, &options.common)
        }
    };
    print(&if cli.json { serde_json::to_string(&summary)? } else { summary.to_string() });
    if let Some(Err(error)) = common.html.as_ref().map(|path| html::write(&summary, path)) {
        eprintln!("error: {}", one_line(&format!("{error:#}")));
        return Ok(ExitCode::from(2));
    }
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
