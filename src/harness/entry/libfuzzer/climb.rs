//! Passes a chain of comparisons one link at a time, such as a keyword that a generator must spell.
//!
//! An engine patches the values that a subject compares into its input, but a generator's decisions
//! are not those values. So this keeps the tiny inputs that reach a new edge, and tries each of
//! their decisions with every answer. It has its own record of edges: in the engine's, they are
//! soon claimed by large inputs whose decisions come from a seed and cannot be changed.

use fastrand::Rng;

use super::counters::Edges;
use super::decisions::{self, Decision};
use crate::harness::records;
use crate::harness::swarm::{Shape, Swarm};

const MOST_STEPS: usize = 2;
/// After this many inputs in a row without a new edge, it is the engine's turn for good.
const PATIENCE: usize = 30_000;
/// The engine mutates an input several times over, so turns of one input would cut that short.
const TURN: usize = 256;

/// The contents of its records.
type Input = Vec<Vec<u8>>;

/// The answers that are still to be tried for one decision.
struct Sweep {
    input: Input,
    /// The record, and the offset in it, of the draw.
    place: (usize, usize),
    draws: std::ops::RangeInclusive<u16>,
}

#[derive(Default)]
pub struct Climb {
    edges: Edges,
    swarm: Swarm,
    /// The latest comes first: an edge that was reached late is a rare one.
    sweeps: Vec<Sweep>,
    /// The input that the engine is about to run.
    offered: Option<Input>,
    turns: usize,
    fruitless: usize,
}

impl Climb {
    pub fn end(&mut self) {
        self.fruitless = PATIENCE;
    }

    /// The input to run in place of a mutation, if it is the climb's turn.
    pub fn offer(&mut self, seed: u64, shape: Shape, limit: usize) -> Option<Vec<u8>> {
        let rng = &mut Rng::with_seed(seed);
        self.turns += 1;
        if self.fruitless >= PATIENCE || self.turns / TURN % 8 == 1 {
            return None;
        }
        self.fruitless += 1;
        let swept = if rng.bool() { self.next_of_sweep() } else { None };
        let input = swept.unwrap_or_else(|| self.tiny(rng, shape));
        Some(records::encode(self.offered.insert(input), limit))
    }

    fn tiny(&mut self, rng: &mut Rng, shape: Shape) -> Input {
        let steps = rng.usize(1..=MOST_STEPS).min(shape.max_steps);
        self.swarm.draw_uniform(rng, shape, steps);
        let mut input: Input = self.swarm.records().map(Vec::from).collect();
        // A setup often makes a start from a seed, and the plainest does not.
        if rng.bool() {
            input[0].clear();
        }
        input
    }

    fn next_of_sweep(&mut self) -> Option<Input> {
        while let Some(Sweep { input, place: (record, at), draws }) = self.sweeps.last_mut() {
            if let Some(draw) = draws.next() {
                input[*record][*at..*at + 2].copy_from_slice(&draw.to_le_bytes());
                return Some(input.clone());
            }
            self.sweeps.pop();
        }
        None
    }

    /// Calls `run`, which says whether the engine may keep its input, and learns from it if that is
    /// the one offered. Of those the engine is shown only the new, since it is slow to judge them.
    pub fn watch(&mut self, run: impl FnOnce() -> bool) -> bool {
        let Some(input) = self.offered.take() else { return run() };
        let (passed, decisions) = decisions::noted(run);
        let located = |decision| Some((decision, place(&input, decision)?));
        let places =
            decisions.into_iter().map(located).collect::<Option<Vec<_>>>().unwrap_or_default();
        let is_new = !places.is_empty() && self.edges.take_news();
        if is_new {
            self.fruitless = 0;
            self.sweeps.extend(places.into_iter().map(|(Decision { draw, count }, place)| {
                // Neighbours give every answer, and can still be told from the other draws.
                let first = draw.min(u16::MAX - 16 - count);
                Sweep { input: input.clone(), place, draws: first..=first + count }
            }));
        }
        passed && is_new
    }
}

/// Where the draw stands, unless it came from a seed.
fn place(input: &Input, Decision { draw, .. }: Decision) -> Option<(usize, usize)> {
    let within = |content: &[u8]| content.windows(2).rposition(|pair| pair == draw.to_le_bytes());
    input.iter().enumerate().find_map(|(record, content)| Some((record, within(content)?)))
}
