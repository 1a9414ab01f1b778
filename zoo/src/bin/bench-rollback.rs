//! Times the checked PHOLD beside ROSS's, as whole processes.

use std::env;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use opfuzz::rollback::models::Phold;
use opfuzz::rollback::{Mode, Simulation};
use wait4::Wait4;

#[derive(Parser)]
struct Options {
    /// A Release build of ROSS's phold. Without it, only ours is timed
    ross: Option<PathBuf>,
    /// Take the median of this many runs
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// The mean delay. With 1, all events tie
    #[arg(long, default_value_t = 2.0)]
    mean: f64,
    /// With these three, this process is one run of our PHOLD
    #[arg(long, hide = true, requires_all = ["nlp", "end"])]
    synch: Option<u32>,
    #[arg(long, hide = true)]
    nlp: Option<usize>,
    #[arg(long, hide = true)]
    end: Option<f64>,
}

/// LPs and end times that give about four million events at mean 2.
const SIZES: [(usize, f64); 3] = [(8, 1e6), (1024, 8000.0), (65536, 128.0)];
const NET_EVENTS: &str = "Net Events Processed";

#[derive(Clone, Copy)]
struct Sample {
    events: u64,
    /// Millions of events for each CPU second.
    rate: f64,
    megabytes: f64,
}

fn sample(program: &PathBuf, synch: u32, (lps, end): (usize, f64), mean: f64) -> Result<Sample> {
    // ROSS writes its statistics where it runs.
    let folder = tempfile::tempdir()?;
    let mut child = Command::new(program)
        .args([format!("--synch={synch}"), format!("--nlp={lps}")])
        .args([format!("--end={end}"), format!("--mean={mean}")])
        .current_dir(&folder)
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;
    let mut output = String::new();
    child.stdout.take().context("the output is piped")?.read_to_string(&mut output)?;
    let wait4::ResUse { status, rusage } = child.wait4()?;
    let count = output.lines().find_map(|line| line.trim().strip_prefix(NET_EVENTS));
    let Some(Ok(events)) = count.filter(|_| status.success()).map(|n| n.trim().parse::<u64>())
    else {
        bail!("{} gave no count of events ({status}):\n{output}", program.display());
    };
    let rate = events as f64 / (rusage.utime + rusage.stime).as_secs_f64() / 1e6;
    Ok(Sample { events, rate, megabytes: rusage.maxrss as f64 / 1e6 })
}

fn main() -> Result<()> {
    let Options { ross, runs, mean, synch, nlp, end } = Options::parse();
    if let (Some(synch), Some(lps), Some(end)) = (synch, nlp, end) {
        let model = Phold { lps, end, mean, ..Phold::default() };
        let finished =
            Simulation::new(&model).run(Mode::from_synch(synch).context("no such mode")?)?;
        println!("{NET_EVENTS} {}", finished.events);
        return Ok(());
    }

    let ours = env::current_exe()?;
    let ross = ross.map(std::path::absolute).transpose()?;
    let mut contenders = vec![("opfuzz", &ours, 6), ("opfuzz", &ours, 1)];
    contenders.extend(ross.iter().flat_map(|ross| [("ROSS", ross, 6), ("ROSS", ross, 1)]));
    println!("   LPs     events  program  synch  M events/CPU s  peak MB  opfuzz 6 is");
    for size in SIZES {
        // In turn, so that a change in the machine's load falls on all alike.
        let mut samples = vec![Vec::new(); contenders.len()];
        for _ in 0..runs {
            for ((_, program, synch), samples) in contenders.iter().zip(&mut samples) {
                samples.push(sample(program, *synch, size, mean)?);
            }
        }
        samples.iter_mut().for_each(|samples| samples.sort_by(|a, b| a.rate.total_cmp(&b.rate)));
        let medians: Vec<_> = samples.iter().map(|samples| samples[samples.len() / 2]).collect();
        for ((name, _, synch), &Sample { events, rate, megabytes }) in
            contenders.iter().zip(&medians)
        {
            ensure!(
                events == medians[0].events,
                "{name} ran {events} events, not {}",
                medians[0].events
            );
            let (lps, ratio) = (size.0, medians[0].rate / rate);
            println!(
                "{lps:>6} {events:>10}  {name:8} {synch:>5} {rate:>15.2} {megabytes:>8.1} {ratio:>11.2}x"
            );
        }
    }

    println!("\nchecked, 1,024 LPs:");
    for end in [800.0, 8000.0, 80000.0] {
        let Sample { events, megabytes, .. } = sample(&ours, 6, (1024, end), mean)?;
        println!("{events:>17} events {megabytes:>6.1} MB");
    }
    Ok(())
}
