//! Mutation and crossover of whole steps, for engines that accept a custom mutator.

use std::borrow::Cow;
use std::ops::Range;

use fastrand::Rng;

use super::records;
use super::swarm::{Shape, Swarm, boundary_byte};

/// The engine's own mutator, which knows the values that the subject compared. It changes a
/// buffer whose first so many bytes are in use, and returns the new length.
pub type ByteMutator<'a> = &'a mut dyn FnMut(&mut [u8], usize) -> usize;

/// Escaped records; the first is the setup.
type Records<'a> = Vec<Cow<'a, [u8]>>;

/// A changed copy of `input`, of at most `limit` bytes.
pub fn mutate(input: &[u8], limit: usize, seed: u64, shape: Shape, engine: ByteMutator) -> Vec<u8> {
    let rng = &mut Rng::with_seed(seed);
    let mut case: Records = records::split(input).map(Cow::Borrowed).collect();
    // A minimiser asks for less than it gave.
    let mut excess = input.len().saturating_sub(limit);
    while excess > 0 && case.len() > 1 {
        let run = some_steps(rng, &case);
        excess = excess.saturating_sub(case.drain(run).map(|record| record.len() + 1).sum());
    }
    if input.len() <= limit {
        mutate_once(rng, &mut case, shape, engine);
    }
    finish(case, limit, shape)
}

/// Steps of both inputs, in at most `limit` bytes.
pub fn cross_over(first: &[u8], second: &[u8], limit: usize, seed: u64, shape: Shape) -> Vec<u8> {
    let rng = &mut Rng::with_seed(seed);
    let mut case: Records = records::split(first).map(Cow::Borrowed).collect();
    let donor: Records = records::split(second).map(Cow::Borrowed).collect();
    let at = rng.usize(1..=case.len());
    match rng.u8(..4) {
        0 => case[0] = donor[0].clone(),
        1 => drop(case.splice(at.., donor[rng.usize(1..=donor.len())..].iter().cloned())),
        _ => drop(case.splice(at..at, donor[some_steps(rng, &donor)].iter().cloned())),
    }
    finish(case, limit, shape)
}

fn finish(mut case: Records, limit: usize, shape: Shape) -> Vec<u8> {
    case.truncate(shape.max_steps + 1);
    records::join(&case, limit)
}

/// A run of steps, usually short; empty only if the case is.
fn some_steps(rng: &mut Rng, case: &Records) -> Range<usize> {
    if case.len() == 1 {
        return 1..1;
    }
    let start = rng.usize(1..case.len());
    let longest = [1, 1, 1, 2, 4, 8, 16, usize::MAX][rng.usize(..8)].min(case.len() - start);
    start..start + rng.usize(1..=longest)
}

fn fresh(rng: &mut Rng, shape: Shape, steps: Option<usize>) -> Records<'static> {
    let mut swarm = Swarm::warm();
    swarm.draw(rng, shape, steps);
    swarm.records().map(|content| Cow::Owned(records::escape(content))).collect()
}

fn mutate_once(rng: &mut Rng, case: &mut Records, shape: Shape, engine: ByteMutator) {
    let run = some_steps(rng, case);
    let at = rng.usize(1..=case.len());
    match rng.u8(..32) {
        choice if choice < 3 || run.is_empty() => *case = fresh(rng, shape, None),
        3 => case[0] = fresh(rng, shape, Some(0)).remove(0),
        4 | 5 => change_bytes(rng, &mut case[0], engine),
        6..=10 => {
            let steps = [1, 1, 2, 6][rng.usize(..4)];
            case.splice(at..at, fresh(rng, shape, Some(steps)).into_iter().skip(1));
        }
        11 | 12 => case[run.start] = fresh(rng, shape, Some(1)).remove(1),
        13..=17 => drop(case.drain(run)),
        18 | 19 => {
            let moved: Records = case.drain(run).collect();
            let at = at.min(case.len());
            case.splice(at..at, moved);
        }
        20..=22 => {
            let mut copy = case[run].to_vec();
            change_bytes(rng, &mut copy[0], engine);
            case.splice(at..at, copy);
        }
        23 => {
            // Many faults need the same thing many times: a full page, a fifth overlap.
            let times = [2, 2, 3, 4, 5, 8, 17, 65][rng.usize(..8)];
            let len = (run.len() * times).min(shape.max_steps);
            let copies: Records = case[run.clone()].iter().cycle().take(len).cloned().collect();
            case.splice(run.end..run.end, copies);
        }
        _ => change_bytes(rng, &mut case[run.start], engine),
    }
}

fn change_bytes(rng: &mut Rng, record: &mut Cow<[u8]>, engine: ByteMutator) {
    let mut content = records::unescape(record).into_owned();
    let len = content.len();
    if len == 0 || rng.u8(..3) == 0 {
        content.resize(len + 16, 0);
        let len = engine(&mut content, len);
        content.truncate(len);
    } else {
        // Early bytes are read by every variant; late ones often by none.
        let reach = rng.usize(1..=len).max(len.min(16));
        let at = rng.usize(..reach);
        let wide = at..len.min(at + [2, 2, 4, 8][rng.usize(..4)]);
        match rng.u8(..8) {
            0 => content[at] = content[at].wrapping_add(1),
            1 => content[at] = content[at].wrapping_sub(1),
            2 | 3 => content[at] = boundary_byte(rng),
            4 => content[wide].fill(if rng.bool() { 0 } else { 0xff }),
            5 => {
                content[wide].fill(0);
                content[at] = rng.u8(..8);
            }
            _ => content[at] = rng.u8(..),
        }
    }
    *record = Cow::Owned(records::escape(&content));
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHAPE: Shape = Shape { setup_bytes: Some(2), step_bytes: None, max_steps: 50 };

    #[test]
    fn results_keep_to_the_limits_and_usually_differ() {
        let (mut input, mut changed) = (Vec::new(), 0);
        for seed in 0..3000 {
            let limit = [0, 1, 40, 4096, 4096, 4096, 4096, 4096][seed as usize / 7 % 8];
            let mut output = mutate(&input, limit, seed, SHAPE, &mut |_, len| len);
            if seed % 5 == 0 {
                output = cross_over(&output, &input, limit, seed, SHAPE);
            }
            assert!(output.len() <= limit);
            assert!(records::split(&output).count() <= SHAPE.max_steps + 1);
            changed += usize::from(output != input);
            input = output;
        }
        assert!(changed > 1500, "{changed}");
    }

    #[test]
    fn a_lower_limit_removes_whole_steps_from_anywhere() {
        let input = records::join(&[b"s", b"1", b"2", b"3"], usize::MAX);
        let shorter = |seed| mutate(&input, input.len() - 1, seed, SHAPE, &mut |_, len| len);
        let outputs: Vec<_> = (0..50).map(shorter).collect();
        for kept in [[b"s", b"2", b"3"], [b"s", b"1", b"3"], [b"s", b"1", b"2"]] {
            assert!(outputs.contains(&records::join(&kept, usize::MAX)));
        }
    }
}
