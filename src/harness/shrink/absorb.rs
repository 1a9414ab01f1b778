//! Removes steps from a case whose fault needs an exact total or position, by making up for each in
//! a number of another.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{Piece, Shrinker, tree};

/// How many earlier steps are looked at for a partner.
const REACH: usize = 16;
const PARTNERS: usize = 3;
const LARGE: u64 = 16;

impl Shrinker<'_> {
    pub(super) fn absorb_steps(&mut self) {
        self.merge_like_steps();
        self.shift_largest_number();
    }

    /// Two inserts become a longer one.
    fn merge_like_steps(&mut self) {
        let mut refused = FxHashSet::default();
        for late in (2..=self.best.draft.steps()).rev() {
            let pieces = self.best.draft.0.clone();
            let Some(gone) = pieces.get(late).filter(|_| !self.out_of_time()) else { continue };
            let sums = (1..late).rev().take(REACH).flat_map(|early| {
                sums(&pieces[early], gone).into_iter().map(move |(path, sum)| (early, path, sum))
            });
            for (early, path, sum) in sums.take(PARTNERS) {
                // Copies of a pair that would not merge are not worth the time.
                let pair = (pieces[early].hash(), gone.hash(), path);
                // A draw of 0 often stands for a length of 1.
                let totals = [sum.saturating_add(1), sum];
                if !refused.contains(&pair) && self.absorb(late, (early, &pair.2), totals) {
                    break;
                }
                refused.insert(pair);
            }
        }
    }

    /// A position moves by one for a step that goes.
    fn shift_largest_number(&mut self) {
        let mut refused = FxHashSet::default();
        for gone in (1..=self.best.draft.steps()).rev() {
            let draft = &self.best.draft;
            let hash = draft.0.get(gone).map(|piece| piece.hash());
            if hash.is_none() || refused.contains(&hash) || self.out_of_time() {
                continue;
            }
            let numbers = draft.places(|_| true).into_iter().filter_map(|(index, path)| {
                Some((draft.get(index, &path)?.as_u64().filter(|_| index != gone)?, index, path))
            });
            let largest = numbers.max().filter(|&(number, ..)| number >= LARGE);
            let is_gone = largest.is_some_and(|(number, index, path)| {
                self.absorb(gone, (index, &path), [number.saturating_add(1), number - 1])
            });
            if !is_gone {
                refused.insert(hash);
            }
        }
    }

    /// Tries the case without step `gone`, and with each number in turn at `place`.
    fn absorb(&mut self, gone: usize, place: (usize, &[usize]), numbers: [u64; 2]) -> bool {
        numbers.into_iter().any(|number| {
            let mut draft = self.best.draft.clone();
            let set = draft.set(self.subject, place, number.into());
            draft.0.remove(gone);
            set.is_some() && self.attempt(draft)
        })
    }
}

/// The place and the sum of the one number in which two steps differ or, if they are equal, of
/// each that is not zero.
fn sums(early: &Piece, late: &Piece) -> Vec<(Vec<usize>, u64)> {
    if early.leaves() != late.leaves() {
        return Vec::new();
    }
    let values = |path: &[usize]| [early, late].map(|piece| tree::get(&piece.json, path));
    let paths = || early.leaves().iter().map(|leaf| &leaf.path);
    let differing: Vec<_> = paths().filter(|path| values(path)[0] != values(path)[1]).collect();
    let sum = |path: &Vec<usize>| {
        let [a, b] = values(path).map(|value| value.and_then(Value::as_u64));
        Some((path.clone(), a?.checked_add(b?).filter(|&sum| sum > 0)?))
    };
    match differing[..] {
        [] => paths().filter_map(sum).collect(),
        [path] => sum(path).into_iter().collect(),
        _ => Vec::new(),
    }
}
