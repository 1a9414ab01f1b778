//! The coverage-guided engines: how each builds a target, starts, and leaves its crashes.

mod afl;
mod honggfuzz;
mod libfuzzer;
mod random;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};
use opfuzz::entry::Limits;

use crate::project::{Project, quiet_unless_watched};
pub use random::Random;

/// The longest input, in bytes: some hundreds of steps.
const MAX_INPUT: usize = 16384;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Kind {
    Libfuzzer,
    Afl,
    Honggfuzz,
}

impl Kind {
    pub fn engine(self) -> &'static dyn Engine {
        match self {
            Self::Libfuzzer => &libfuzzer::LibFuzzer,
            Self::Afl => &afl::Afl,
            Self::Honggfuzz => &honggfuzz::Honggfuzz,
        }
    }
}

/// One run of an engine.
pub struct Plan<'a> {
    pub binary: &'a Path,
    pub corpus: &'a Path,
    /// The engine's own, for this run.
    pub scratch: &'a Path,
    pub limits: Limits,
    pub jobs: u32,
}

pub trait Engine {
    /// Returns the path of the binary.
    fn build(&self, project: &Project, target: &str) -> Result<PathBuf>;

    /// Makes what the engine needs in the scratch folder, and says how many processes to start.
    fn prepare(&self, plan: &Plan) -> Result<u32>;

    fn command(&self, plan: &Plan, process: u32, seed: u32) -> Command;

    /// Whether it saves the input that hangs or ends the target.
    fn saves_crashes(&self) -> bool {
        true
    }

    /// The inputs that hung or ended the target, each with whether the engine took it for a hang.
    fn crashes(&self, plan: &Plan) -> Vec<(PathBuf, bool)>;

    /// Inputs for the corpus that the engine does not put there itself.
    fn new_inputs(&self, _plan: &Plan) -> Vec<PathBuf> {
        Vec::new()
    }
}

fn host() -> Result<String> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = Command::new(rustc).args(["--print", "host-tuple"]).output();
    Ok(String::from_utf8(output.context("cannot start rustc")?.stdout)?.trim().into())
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

/// Prints the commands that install a missing engine, and fails.
fn missing<T>(name: &str, commands: &[&str]) -> Result<T> {
    eprintln!("To install {name}:");
    commands.iter().for_each(|command| eprintln!("    {command}"));
    bail!("{name} is not installed")
}

/// `needs` ends the message if the build fails.
fn run_build(mut build: Command, project: &Project, target: &str, needs: &str) -> Result<()> {
    // The engines' tools look for a project around the current folder.
    build.current_dir(&project.folder).stdout(io::stderr());
    quiet_unless_watched(&mut build);
    eprintln!("building {target}");
    let built = build.status().context("cannot start the engine's build")?.success();
    ensure!(built, "`{target}` did not build; if the errors are not in Rust, {needs}");
    Ok(())
}

/// The files in `folder` whose names are `wanted`.
fn files(folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| wanted(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect()
}

fn name_has(path: &Path, part: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains(part))
}
