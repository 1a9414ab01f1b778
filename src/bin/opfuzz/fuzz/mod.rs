//! `opfuzz fuzz`: random cases and a coverage-guided engine, by turns.

mod campaign;
mod cpu;
mod triage;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use opfuzz::Summary;

use crate::engine::{Kind, Random};
use crate::project::Project;
use crate::{TargetOptions, seconds};
use campaign::Campaign;

/// Random cases find most faults in less, and then the engine need not even be built.
const FIRST_TURN: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub common: TargetOptions,
    /// Use this engine alone [default: random cases and libFuzzer, by turns]
    #[arg(long, value_enum)]
    engine: Option<Kind>,
    /// The engine's corpus [default: corpus/TARGET in the fuzz crate]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Stop after this long [default: at the first violation, or Ctrl-C]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// How many inputs to run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1024))]
    jobs: u32,
    /// The engine's seed [default: fresh]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    seed: Option<u32>,
    /// Go on after a violation, and report each distinct one
    #[arg(long)]
    keep_going: bool,
}

pub fn run(project: &Project, options: &Options) -> Result<Summary> {
    let mut campaign = Campaign::new(project, options)?;
    match options.engine.map(Kind::engine) {
        Some(engine) => {
            let binary = campaign.build(engine)?;
            campaign.turn(engine, &binary, Duration::MAX)?;
        }
        None => alternate(&mut campaign, options.time)?,
    }
    campaign.conclude()
}

/// The engine's share grows, since only it gains from what it has already run.
fn alternate(campaign: &mut Campaign, time: Option<Duration>) -> Result<()> {
    let (engine, plain) = (Kind::Libfuzzer.engine(), campaign.build(&Random)?);
    campaign.shrink_with(&plain);
    let mut random_turn = time.map_or(FIRST_TURN, |time| FIRST_TURN.min(time / 3));
    let (mut engine_turn, mut instrumented) = (random_turn, None);
    while !campaign.is_over() {
        campaign.turn(&Random, &plain, random_turn)?;
        if campaign.is_over() {
            break;
        }
        let binary = match instrumented.map_or_else(|| campaign.build(engine), Ok) {
            // Ctrl-C ends the build too, and what was found must still be reported.
            Err(_) if campaign.is_over() => break,
            built => built?,
        };
        campaign.turn(engine, &binary, engine_turn)?;
        (random_turn, engine_turn, instrumented) = (random_turn * 2, engine_turn * 3, Some(binary));
    }
    Ok(())
}
