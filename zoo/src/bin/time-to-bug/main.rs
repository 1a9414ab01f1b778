//! Measures the CPU time from an empty corpus to each fault of the zoo, by four methods.

mod methods;
mod plot;
mod results;
mod shelves;
mod tables;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use opfuzz_zoo::{is_held_out, saved_steps};
use rayon::prelude::*;

use methods::Method;
use results::{Fault, Log, Trial};
use shelves::{Subject, Tools};

#[derive(Parser)]
struct Options {
    /// Only the subjects whose names start with this
    #[arg(default_value = "")]
    prefix: String,
    /// Only opfuzz, with one seed and five minutes a fault; fails unless every fault is found
    #[arg(long, conflicts_with_all = ["methods", "seeds", "cap"])]
    smoke: bool,
    #[arg(long, value_delimiter = ',', default_value = "opfuzz,classic,uniform,derived")]
    methods: Vec<Method>,
    /// Try seeds 1 to N. A baseline stops once it has missed on most of them
    #[arg(long, default_value_t = 5, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// The most CPU time for one search
    #[arg(long, default_value_t = 10, value_name = "SECONDS")]
    cap: u64,
    /// Leave out the held-out subjects
    #[arg(long)]
    tuning: bool,
    /// Leave out the published crates, which are slow to build
    #[arg(long)]
    own: bool,
    /// Searches to run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<usize>,
    /// Add each search to this file of JSON lines, and repeat none that it holds
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Draw faults found against time, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

fn main() -> ExitCode {
    let mut options = Options::parse();
    if options.smoke {
        (options.methods, options.seeds, options.cap) = (vec![Method::Opfuzz], 1, 300);
    }
    run(&options).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn run(options: &Options) -> Result<ExitCode> {
    let log = Log::open(options.log.as_deref())?;
    let guided = options.methods.iter().any(|method| method.is_guided());
    let tools = Tools::build()?;
    let mut subjects = tools.subjects(!options.own, guided && !options.smoke)?;
    subjects.retain(|Subject { name, .. }| {
        name.starts_with(&options.prefix) && !(options.tuning && is_held_out(name))
    });
    ensure!(!subjects.is_empty(), "no subject's name starts with {:?}", options.prefix);

    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.jobs.unwrap_or(0)).build()?;
    let measure = |subject| measure(subject, options, &tools, &log);
    let faults: Vec<_> =
        pool.install(|| subjects.par_iter().with_max_len(1).map(measure).collect::<Result<_>>())?;

    if let Some(path) = &options.plot {
        plot::draw(&faults, &options.methods, options.cap as f64, path)?;
    }
    tables::print(&faults, &options.methods);
    if !options.methods.contains(&Method::Opfuzz) {
        return Ok(ExitCode::SUCCESS);
    }
    let found = faults.iter().filter(|fault| fault.seconds(Method::Opfuzz).is_some()).count();
    println!("opfuzz found {found} of {} faults", faults.len());
    Ok(u8::from(found < faults.len()).into())
}

fn measure(subject: &Subject, options: &Options, tools: &Tools, log: &Log) -> Result<Fault> {
    let (cap, mut trials) = (Duration::from_secs(options.cap), Vec::new());
    for &method in options.methods.iter().filter(|method| method.applies_to(subject)) {
        let mut misses = 0;
        for seed in 1..=options.seeds {
            // More seeds could not bring the median under the cap.
            if misses * 2 > options.seeds && method != Method::Opfuzz {
                break;
            }
            let trial = log.remembered(&subject.name, method, seed, || {
                let find = method.search(subject, seed, cap, tools)?;
                Ok(Trial { subject: subject.name.clone(), method, seed, find })
            })?;
            misses += u64::from(trial.find.is_none());
            trials.push(trial);
        }
    }
    eprintln!("measured {}", subject.name);
    Ok(Fault { name: subject.name.clone(), saved_steps: saved_steps(&subject.name)?, trials })
}
