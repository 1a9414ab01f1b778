//! A long campaign of multi-site simulations on effects documents, with the classic mix of
//! events: 50% edits, 40% sends, 10% synchronisations.
//!
//!     cargo run --release --example campaign

use std::io::{IsTerminal, stderr};
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use indicatif::{ProgressBar, ProgressIterator};
use opfuzz::Harness;
use opfuzz::ot::Convergence;
use opfuzz::ot::convergence::{Algorithm, classic_case};
use opfuzz::ot::effects::Effects;

#[derive(Parser)]
struct Options {
    /// The control algorithms, each of which gets a whole campaign
    #[arg(long, value_delimiter = ',', default_value = "factorise,streams")]
    control: Vec<Control>,
    /// Simulations in a campaign
    #[arg(long, default_value_t = 3000)]
    runs: usize,
    /// Events in a simulation
    #[arg(long, default_value_t = 300)]
    events: usize,
    /// Repeat an earlier campaign [default: fresh]
    #[arg(long)]
    seed: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Control {
    Factorise,
    Streams,
    Peers,
}

fn main() -> ExitCode {
    let Options { control, runs, events, seed } = Options::parse();
    let seed = u64::from(seed.unwrap_or_else(|| fastrand::u32(..)));
    for control in control {
        let algorithm = match control {
            Control::Factorise => Algorithm::Factorise,
            Control::Streams => Algorithm::Streams,
            Control::Peers => Algorithm::Peers,
        };
        let target = Convergence::new(Effects).only(algorithm);
        println!("{algorithm:?}");
        let harness = Harness::new("ot_convergence", target)
            .seed(seed)
            .replay_command("cargo run --release -- replay ot_convergence");
        let cases = (0..runs).progress_with(ProgressBar::new(runs as u64)).map(|run| {
            if !stderr().is_terminal() && run > 0 && run % 500 == 0 {
                eprintln!("{run} of {runs}");
            }
            classic_case(seed << 32 | run as u64, events, algorithm)
        });
        let status = opfuzz::conclude(harness.check_cases(cases));
        if status != ExitCode::SUCCESS {
            return status;
        }
    }
    ExitCode::SUCCESS
}
