//! `opfuzz replay` and `opfuzz shrink`

use std::path::PathBuf;

use anyhow::{Context, Result};
use opfuzz::Summary;
use opfuzz::entry::{Job, Request};

use crate::project::Project;
use crate::{TargetOptions, runner};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub common: TargetOptions,
    /// A case file, an engine's raw artifact, or a folder of either
    file: PathBuf,
}

pub fn run(project: &Project, options: &Options, job: fn(PathBuf) -> Job) -> Result<Summary> {
    let Options { common, file } = options;
    let request = Request { job: job(file.clone()), ..common.request(project)? };
    file.metadata().with_context(|| file.display().to_string())?;
    runner::serve(runner::Binary::Plain(&project.build_runner(&common.target)?), request)
}
