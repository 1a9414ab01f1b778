//! `opfuzz check`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use opfuzz::Summary;
use opfuzz::entry::{Job, Request};

use crate::project::Project;
use crate::{TargetOptions, runner};

const DEFAULT_TIME: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub common: TargetOptions,
    /// Stop after this many cases
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// Stop after this long [default: 5, without --cases or --exhaustive]
    #[arg(long, value_name = "SECONDS", value_parser = crate::seconds)]
    time: Option<Duration>,
    /// Run every small case, shortest first
    #[arg(long, conflicts_with = "seed")]
    exhaustive: bool,
    /// Repeat an earlier search [default: fresh]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Go on after a violation, and report each distinct one
    #[arg(long)]
    keep_going: bool,
    /// Write what was tested, with the results, as JSON lines
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
}

pub fn run(project: &Project, options: &Options) -> Result<Summary> {
    let bounded = options.cases.is_some() || options.exhaustive;
    let request = Request {
        job: if options.exhaustive { Job::Exhaust } else { Job::Search },
        seed: options.seed,
        cases: options.cases,
        time: options.time.or((!bounded).then_some(DEFAULT_TIME)),
        keep_going: options.keep_going,
        export: options.export.clone(),
        ..options.common.request(project)?
    };
    runner::serve(runner::Binary::Plain(&project.build_runner(&options.common.target)?), request)
}
