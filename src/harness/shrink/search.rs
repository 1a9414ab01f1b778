//! Escapes a local minimum, where no step can go unless others change with it.
//!
//! It wanders among failing cases of the same length, and from each tries to drop a step while
//! changing a few numbers. If the fault is easy to find, it also finds and shrinks it afresh.

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;

use super::{Shrinker, tree};
use crate::harness::subject::JsonCase;
use crate::harness::swarm::Swarm;

/// The search ends after this many fruitless tries, for each step of the case beyond the first.
const PATIENCE: usize = 1000;
/// Longer cases are long for a reason, such as filling a page.
const LONGEST: usize = 24;
const FRESH_CASES: usize = 1500;
const FRESH_FINDS: usize = 6;
const TIME_LIMIT: Duration = Duration::from_millis(600);

impl Shrinker<'_> {
    pub(super) fn search(&mut self) {
        let rng = &mut Rng::with_seed(0);
        let deadline = self.deadline.min(Instant::now() + TIME_LIMIT);
        if self.best.size.steps > LONGEST || !self.subject.is_repeatable() {
            return;
        }
        self.start_afresh(rng, deadline - TIME_LIMIT / 2);
        while self.find_shorter(rng, deadline) {
            self.descend();
        }
    }

    fn start_afresh(&mut self, rng: &mut Rng, deadline: Instant) {
        let (mut swarm, mut finds) = (Swarm::default(), 0);
        for _ in 0..FRESH_CASES {
            let steps = self.best.size.steps;
            if steps < 3 || finds == FRESH_FINDS || Instant::now() > deadline {
                return;
            }
            let length = rng.usize(steps..=3 * steps);
            swarm.draw(rng, self.subject.shape(), length);
            let records: Vec<_> = swarm.records().collect();
            let Some(case) = self.subject.decode(&records) else { return };
            let failed = case.run(&mut self.scratch).is_err();
            let Some(found) = failed.then(|| self.witness(case.to_json())).flatten() else {
                continue;
            };
            finds += 1;
            let best = std::mem::replace(&mut self.best, found);
            self.descend();
            // Between equals, the case that the user brought is the one that they know.
            if (best.size.weight, best.size.steps) <= (self.best.size.weight, self.best.size.steps)
            {
                self.best = best;
            }
        }
    }

    fn find_shorter(&mut self, rng: &mut Rng, deadline: Instant) -> bool {
        let (weight, steps) = (self.best.size.weight, self.best.size.steps);
        let mut base = self.best.case.clone();
        let mut numbers = tree::paths(&base, Value::is_u64);
        let mut hints = self.hints();
        hints.retain(|hint| !hint.steps.is_empty());
        for _ in 0..PATIENCE * steps.saturating_sub(1) {
            if Instant::now() > deadline {
                break;
            }
            // A target's hint may fail only with some such change, too.
            let hint = rng.choice(&hints).filter(|_| rng.u8(..3) == 0);
            let mut case = hint.unwrap_or(&base).clone();
            let hinted = hint.map(|hint| tree::paths(hint, Value::is_u64));
            let shorten = rng.bool();
            let most = if rng.u8(..4) == 0 { 12 } else { 4 };
            for _ in 0..rng.usize(usize::from(!shorten)..most) {
                disturb(rng, &mut case, hinted.as_ref().unwrap_or(&numbers));
            }
            if shorten {
                case.steps.remove(rng.usize(..case.steps.len()));
            }
            if !self.fails(&case) {
                continue;
            }
            let size = (self.scratch.weight, case.steps.len());
            if size == (weight, steps) {
                numbers = tree::paths(&case, Value::is_u64);
                base = case;
            } else if size < (weight, steps) && self.attempt(case) {
                return true;
            }
        }
        false
    }
}

fn disturb(rng: &mut Rng, case: &mut JsonCase, numbers: &[Vec<usize>]) {
    let steps = case.steps.len();
    match rng.u8(..10) {
        0 => {
            let step = case.steps.remove(rng.usize(..steps));
            case.steps.insert(rng.usize(..steps), step);
        }
        1 => case.steps[rng.usize(..steps)] = case.steps[rng.usize(..steps)].clone(),
        2 | 3 => rename(rng, case, numbers),
        _ => {
            let Some(place) = rng.choice(numbers).and_then(|path| tree::get_mut(case, path)) else {
                return;
            };
            if let Some(number) = place.as_u64() {
                let nearby = [number.saturating_sub(1), number.saturating_add(1)];
                *place = if rng.bool() { nearby[rng.usize(..2)] } else { rng.u64(..4) }.into();
            }
        }
    }
}

/// Exchanges two small numbers in the same field of every step, as if two sites changed names.
fn rename(rng: &mut Rng, case: &mut JsonCase, numbers: &[Vec<usize>]) {
    let Some(field) = rng.choice(numbers).map(|path| &path[1..]) else { return };
    let (a, b) = (rng.u64(..3), rng.u64(..4));
    for path in numbers.iter().filter(|path| path[0] > 0 && path[1..] == *field) {
        if let Some(place) = tree::get_mut(case, path).filter(|place| **place == a || **place == b)
        {
            *place = if *place == a { b } else { a }.into();
        }
    }
}
