//! PHOLD, with ROSS's options: `cargo run --release --example phold -- --synch=6 --mean=2`.

use std::process::ExitCode;

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use opfuzz::Failure;
use opfuzz::rollback::models::Phold;
use opfuzz::rollback::{Mode, Simulation};

/// Runs the PHOLD benchmark, and prints how many events it had.
#[derive(Parser)]
#[command(name = "phold", allow_negative_numbers = true)]
struct Options {
    /// 1: sequential. 4: run everything, then undo it. 6: check the undo of each event
    #[arg(long, default_value = "1", value_parser = mode)]
    synch: Mode,
    /// The number of LPs
    #[arg(long, default_value_t = Phold::default().lps)]
    nlp: usize,
    /// The chance that an event draws its destination among all LPs
    #[arg(long, default_value_t = Phold::default().remote, value_parser = chance)]
    remote: f64,
    /// The mean delay, the lookahead included
    #[arg(long, default_value_t = Phold::default().mean)]
    mean: f64,
    /// The least delay
    #[arg(long, default_value_t = Phold::default().lookahead)]
    lookahead: f64,
    /// How many events each LP starts with
    #[arg(long, default_value_t = Phold::default().start_events)]
    start_events: usize,
    /// The end time
    #[arg(long, default_value_t = Phold::default().end)]
    end: f64,
}

fn mode(text: &str) -> Result<Mode, &'static str> {
    text.parse().ok().and_then(Mode::from_synch).ok_or("the modes are 1, 4 and 6")
}

fn chance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|p| (0.0..=1.0).contains(p)).ok_or("a chance is from 0 to 1")
}

fn main() -> ExitCode {
    let Options { synch, nlp, remote, mean, lookahead, start_events, end } = Options::parse();
    let model = Phold { lps: nlp, remote, mean, lookahead, start_events, end };

    const TICKS: u64 = 1000;
    let style =
        ProgressStyle::with_template("{wide_bar} {percent}%").expect("the template is valid");
    let bar = ProgressBar::new(TICKS).with_style(style);
    let simulation = Simulation::new(&model).progress(|progress| {
        bar.set_position((progress.time / end * TICKS as f64) as u64);
        true
    });
    let outcome = simulation.run(synch);
    bar.finish_and_clear();

    match outcome {
        Ok(finished) => {
            println!("net events: {}", finished.events);
            ExitCode::SUCCESS
        }
        Err(violation @ Failure::Violation(_)) => {
            println!("{violation}");
            ExitCode::from(1)
        }
        Err(Failure::Infrastructure(cause)) => {
            eprintln!("error: {cause}");
            ExitCode::from(2)
        }
    }
}
