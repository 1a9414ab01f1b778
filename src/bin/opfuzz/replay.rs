//! `opfuzz replay` and `opfuzz shrink`

use std::path::PathBuf;

use anyhow::{Context, Result};
use opfuzz::Summary;
use opfuzz::entry::runner::{Job, Request};

use crate::project::Project;
use crate::worker;

#[derive(clap::Args)]
pub struct Options {
    /// A target of the fuzz crate
    target: String,
    /// A case file, an engine's raw artifact, or a folder of either
    file: PathBuf,
}

pub fn run(project: &Project, options: &Options, job: fn(PathBuf) -> Job) -> Result<Summary> {
    let Options { target, file } = options;
    project.require(target)?;
    file.metadata().with_context(|| file.display().to_string())?;
    let replay_command = project.replay_command(target);
    let request = Request { job: job(file.clone()), replay_command, ..Request::default() };
    worker::serve(&project.build_runner(target)?, request)
}
