//! Overhears a generator's decisions, so that a search can try their other answers.

use std::cell::RefCell;
use std::ops::RangeInclusive;

/// Chance gives every answer to a narrower decision, and a wider one has too many to try.
const WORTH_TRYING: RangeInclusive<usize> = 9..=256;

/// A draw, and the number of answers that it chose among.
#[derive(Clone, Copy)]
pub struct Decision {
    pub draw: u16,
    pub count: u16,
}

thread_local! {
    static NOTED: RefCell<Option<Vec<Decision>>> = const { RefCell::new(None) };
}

pub fn note(draw: u16, count: usize) {
    if WORTH_TRYING.contains(&count) {
        let decision = Decision { draw, count: count as u16 };
        NOTED.with_borrow_mut(|noted| noted.iter_mut().for_each(|noted| noted.push(decision)));
    }
}

/// The result of `run`, and the decisions that it made.
pub fn noted<R>(run: impl FnOnce() -> R) -> (R, Vec<Decision>) {
    NOTED.set(Some(Vec::new()));
    (run(), NOTED.take().unwrap_or_default())
}
