//! Escapes a local minimum, where no step can go unless others change with it.
//!
//! It wanders among failing cases of the same length, and from each tries to drop a step while
//! changing a few values.

use std::rc::Rc;

use serde_json::Value;

use super::{Draft, Failing, Piece, Shrinker, tree};

/// It starts again from the best case after this many moves for each step, before it drifts to
/// cases that are slow to run.
const MOVES: usize = 100;

pub struct Walk {
    /// A failing case as long as the best.
    base: Draft,
    hints: Vec<Draft>,
    moves: usize,
}

impl Walk {
    pub(super) fn at_best(shrinker: &Shrinker) -> Self {
        Self { base: shrinker.best.draft.clone(), hints: shrinker.hints(), moves: 0 }
    }
}

impl Shrinker<'_> {
    /// Tries one move. `others` show the same fault, and lend their steps and values.
    pub(super) fn wander(&mut self, walk: &mut Walk, others: &[Failing]) {
        walk.moves += 1;
        if walk.moves.is_multiple_of(MOVES * self.best.size.steps) {
            walk.base = self.best.draft.clone();
        }
        // A target's hint may fail only with some such change, too.
        let hint = self.rng.choice(&walk.hints).filter(|_| self.rng.u8(..4) == 0);
        let donor = self.rng.choice(others).map_or(&walk.base, |other| &other.draft);
        match self.vary(hint.unwrap_or(&walk.base).clone(), donor) {
            Some(case) if case.size.length() < self.best.size.length() => self.best = case,
            Some(case) if case.size.length() == self.best.size.length() => walk.base = case.draft,
            _ => {}
        }
    }

    /// Changes a few values, and usually drops a step.
    fn vary(&mut self, mut draft: Draft, donor: &Draft) -> Option<Failing> {
        let dropped = (draft.steps() > 0 && self.rng.u8(..8) < 5)
            .then(|| draft.0.remove(self.rng.usize(1..=draft.steps())));
        let most = if self.rng.u8(..4) == 0 { 8 } else { 3 };
        for _ in 0..self.rng.usize(1..=most) {
            self.disturb(&mut draft, dropped.as_ref(), donor);
        }
        self.failing(draft, false)
    }

    fn disturb(&mut self, draft: &mut Draft, dropped: Option<&Rc<Piece>>, donor: &Draft) {
        let (rng, steps) = (&mut self.rng, draft.steps());
        let index = rng.usize(..=steps);
        match rng.u8(..16) {
            0 if index > 0 => {
                let step = draft.0.remove(index);
                draft.0.insert(rng.usize(1..=steps), step);
            }
            1 if index > 0 => draft.0[index] = draft.0[rng.usize(1..=steps)].clone(),
            2 if index == 0 => draft.0[0] = donor.0[0].clone(),
            2 if donor.steps() > 0 => {
                draft.0[index] = donor.0[rng.usize(1..=donor.steps())].clone()
            }
            3 | 4 => self.rename(draft, index),
            5..=7 => {
                let other = &donor.0[rng.usize(..=donor.steps())];
                let giver = dropped.filter(|_| rng.u8(..3) > 0).unwrap_or(other);
                self.transplant(draft, giver);
            }
            _ => self.nudge(draft, index),
        }
    }

    fn nudge(&mut self, draft: &mut Draft, index: usize) {
        let (rng, piece) = (&mut self.rng, draft.0[index].clone());
        let Some(leaf) = rng.choice(piece.leaves()) else { return };
        let value = match draft.get(index, &leaf.path) {
            Some(Value::Bool(flag)) => Value::Bool(!flag),
            Some(value) if value.is_u64() => {
                let number = value.as_u64().unwrap_or_default();
                match rng.u8(..8) {
                    0 | 1 => number.saturating_sub(1),
                    2 | 3 => number.saturating_add(1),
                    4 => number.saturating_add(rng.u64(..=number.max(8))),
                    _ => rng.u64(..4),
                }
                .into()
            }
            _ => return,
        };
        draft.set(self.subject, (index, &leaf.path), value);
    }

    /// Gives a value of `donor` to a field of the same name, so that one step can do the work of two.
    fn transplant(&mut self, draft: &mut Draft, donor: &Piece) {
        let Some(given) = self.rng.choice(donor.leaves()) else { return };
        let places = draft.places(|leaf| leaf.field == given.field);
        let Some((index, path)) = self.rng.choice(&places) else { return };
        let value = tree::get(&donor.json, &given.path).cloned().unwrap_or_default();
        let sum = value.as_u64().zip(draft.get(*index, path).and_then(Value::as_u64));
        let sum = sum
            .filter(|_| self.rng.bool())
            .map(|(a, b)| a.saturating_add(b).saturating_add(self.rng.u64(..2)));
        draft.set(self.subject, (*index, path), sum.map_or(value, Value::from));
    }

    /// Exchanges two small numbers in one field of every step, as if two sites changed names.
    fn rename(&mut self, draft: &mut Draft, index: usize) {
        let Some(leaf) = self.rng.choice(draft.0[index].leaves()) else { return };
        let (a, b) = (self.rng.u64(..3), self.rng.u64(..4));
        for (index, path) in draft.places(|other| other.field == leaf.field) {
            let number = draft.get(index, &path).and_then(Value::as_u64);
            if let Some(number) = number.filter(|&number| a != b && (number == a || number == b)) {
                draft.set(self.subject, (index, &path), (a + b - number).into());
            }
        }
    }
}
