//! Plays an editing trace through effects documents, with a site for each agent, and exits 0 only
//! if every site ends at the trace's `endContent`.
//!
//! The format is that of Joseph Gentle's editing-traces, as JSON or gzipped JSON.
//!
//!     cargo run --release --example trace -- FILE

use std::error::Error;
use std::fs::File;
use std::io::read_to_string;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use flate2::read::GzDecoder;
use opfuzz::Run;
use opfuzz::ot::control::{Control, Entry, Factorise, Transformer, VectorTime};
use opfuzz::ot::effects::{Documents, Effects, Op};
use serde::Deserialize;
use serde::de::IgnoredAny;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const MAX_AGENTS: usize = 1000;

#[derive(Parser)]
struct Options {
    /// A trace: .json or .json.gz
    file: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trace {
    #[serde(default)]
    start_content: String,
    end_content: String,
    num_agents: Option<usize>,
    txns: Vec<Transaction>,
}

#[derive(Deserialize)]
struct Transaction {
    #[serde(default)]
    agent: usize,
    /// Absent in a sequential trace.
    parents: Option<Vec<usize>>,
    patches: Vec<Patch>,
}

/// A position, how much to delete there, what to insert, and in some traces a timestamp.
#[derive(Deserialize)]
struct Patch(usize, usize, String, #[serde(default)] IgnoredAny);

struct Site {
    docs: Documents,
    time: VectorTime,
}

struct Player<'a> {
    sites: Vec<Site>,
    control: Factorise<Effects>,
    with: Transformer<'a, Effects>,
    /// Each transaction as one operation, with its context.
    made: Vec<(Entry<Op>, VectorTime)>,
    /// Indexes into `made`, for each agent.
    by_agent: Vec<Vec<usize>>,
}

impl Player<'_> {
    fn play(&mut self, transaction: &Transaction) -> Result<()> {
        let Transaction { agent, parents, patches } = transaction;
        let site = self.sites.get(*agent).ok_or("its agent is not below numAgents")?;
        let mut context = site.time.clone();
        if let Some(parents) = parents {
            context = VectorTime::new(self.sites.len());
            for &parent in parents {
                let (entry, earlier) = self.made.get(parent).ok_or("a parent comes after it")?;
                context.include(earlier);
                context.add(entry.id);
            }
            if site.time.beyond(&context) > 0 {
                return Err("it does not follow its agent's previous transaction".into());
            }
        }
        self.catch_up(*agent, &context)?;

        let Site { docs, time } = &mut self.sites[*agent];
        let mut op = Op::default();
        for Patch(at, deleted, inserted, _) in patches {
            let delete = docs.delete(0, *at..at.saturating_add(*deleted))?;
            docs.apply(&delete)?;
            let insert = docs.insert(0, *at, inserted)?;
            docs.apply(&insert)?;
            op = op.merge(&delete.merge(&insert)?)?;
        }
        let id = time.next(*agent);
        time.add(id);
        self.control.local(id, op.clone());
        self.by_agent[*agent].push(self.made.len());
        self.made.push((Entry { id, op }, context));
        Ok(())
    }

    /// Gives `agent` exactly what it lacks of `time`, in the order of the trace.
    fn catch_up(&mut self, agent: usize, time: &VectorTime) -> Result<()> {
        let site = &mut self.sites[agent];
        let ranges = site.time.counts().iter().zip(time.counts()).zip(&self.by_agent);
        let missing = ranges.flat_map(|((&has, &wants), made)| &made[has as usize..wants as usize]);
        let mut missing: Vec<usize> = missing.copied().collect();
        missing.sort_unstable();
        for (entry, context) in missing.into_iter().map(|index| &self.made[index]) {
            site.docs
                .apply(&self.control.receive(agent, entry.clone(), context, &mut self.with)?.op)?;
            site.time.add(entry.id);
        }
        Ok(())
    }
}

/// Returns whether every site ends at the expected text.
fn check(path: &Path) -> Result<bool> {
    let file = File::open(path)?;
    let is_gzipped = path.extension().is_some_and(|ending| ending == "gz");
    let json =
        if is_gzipped { read_to_string(GzDecoder::new(file)) } else { read_to_string(file) }?;
    let trace: Trace = serde_json::from_str(json.trim_start_matches('\u{feff}'))?;
    let agents = trace.num_agents.unwrap_or(1);
    if !(1..=MAX_AGENTS).contains(&agents) {
        return Err(format!("numAgents must be from 1 to {MAX_AGENTS}").into());
    }

    let (docs, mut run) = (Documents::new([&trace.start_content]), Run::default());
    let mut player = Player {
        sites: (0..agents)
            .map(|_| Site { docs: docs.clone(), time: VectorTime::new(agents) })
            .collect(),
        control: Factorise::new(agents),
        with: Transformer::new(&Effects, &mut run),
        made: Vec::new(),
        by_agent: vec![Vec::new(); agents],
    };
    for (index, transaction) in trace.txns.iter().enumerate() {
        player.play(transaction).map_err(|error| format!("transaction {index}: {error}"))?;
    }
    let mut everything = VectorTime::new(agents);
    player.made.iter().for_each(|(entry, _)| everything.add(entry.id));
    let mut all_right = true;
    for agent in 0..agents {
        player.catch_up(agent, &everything)?;
        let text = player.sites[agent].docs.texts().remove(0);
        if text != trace.end_content {
            let same =
                text.chars().zip(trace.end_content.chars()).take_while(|(a, b)| a == b).count();
            println!("site {agent} differs from endContent at character {same}");
            all_right = false;
        }
    }
    drop(player);
    let transforms = run.reached(Transformer::<Effects>::TRANSFORMS);
    let transposes = run.reached(Transformer::<Effects>::TRANSPOSES);
    println!(
        "transactions: {}, transforms: {transforms}, transpositions: {transposes}",
        trace.txns.len()
    );
    Ok(all_right)
}

fn main() -> ExitCode {
    let Options { file } = Options::parse();
    match check(&file) {
        Ok(true) => {
            println!("every site ends at endContent");
            ExitCode::SUCCESS
        }
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {}: {error}", file.display());
            ExitCode::from(2)
        }
    }
}
