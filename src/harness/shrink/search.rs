//! Escapes a local minimum, where no step can go unless others change with it.
//!
//! It wanders among failing cases of the same length, and from each tries to drop a step while
//! changing a few numbers.

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;

use super::{Shrinker, tree};
use crate::harness::subject::JsonCase;

/// The search ends after this many fruitless tries, for each step of the case beyond the first.
const PATIENCE: usize = 600;
/// Longer cases are long for a reason, such as filling a page.
const LONGEST: usize = 24;
const TIME_LIMIT: Duration = Duration::from_millis(600);

impl Shrinker<'_> {
    pub(super) fn search(&mut self) {
        let rng = &mut Rng::with_seed(0);
        let deadline = self.deadline.min(Instant::now() + TIME_LIMIT);
        while self.find_shorter(rng, deadline) {
            self.descend();
        }
    }

    fn find_shorter(&mut self, rng: &mut Rng, deadline: Instant) -> bool {
        let (weight, steps) = (self.best.size.weight, self.best.size.steps);
        if steps > LONGEST || !self.subject.is_repeatable() {
            return false;
        }
        let mut base = self.best.case.clone();
        let mut numbers = tree::paths(&base, Value::is_u64);
        for _ in 0..PATIENCE * steps.saturating_sub(1) {
            if Instant::now() > deadline {
                break;
            }
            let mut case = base.clone();
            let shorten = rng.bool();
            for _ in 0..rng.usize(usize::from(!shorten)..4) {
                disturb(rng, &mut case, &numbers);
            }
            if shorten {
                case.steps.remove(rng.usize(..steps));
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
    match rng.u8(..8) {
        0 => {
            let step = case.steps.remove(rng.usize(..steps));
            case.steps.insert(rng.usize(..steps), step);
        }
        1 => case.steps[rng.usize(..steps)] = case.steps[rng.usize(..steps)].clone(),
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
