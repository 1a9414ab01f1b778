//! What the model's own instrumentation tells the search.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicUsize};

use super::guard::{leave_if_overdue, uninterrupted};
use super::program::program;

const SLOTS: usize = 1 << 14;
/// A draw with fewer values than this hits each of them by chance.
const WIDE_DRAW: i64 = 256;
const MOST_HINTS: usize = 256;

// Atomics, since a jump may leave `edge` at any point.
static HITS: [AtomicU16; SLOTS] = [const { AtomicU16::new(0) }; SLOTS];
/// A bit for each power of two that a slot's hits have reached in some case.
static SEEN: [AtomicU8; SLOTS] = [const { AtomicU8::new(0) }; SLOTS];
static PREVIOUS: AtomicUsize = AtomicUsize::new(0);
static CONTEXT: AtomicUsize = AtomicUsize::new(0);
static NEWS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The value and the range of the latest wide draw of a whole number.
    static DRAWN: Cell<(i64, i64, i64)> = const { Cell::new((i64::MIN, 0, 0)) };
    static HINTS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

/// Starts a handler. The same edge in another `context`, such as a deeper rollback, counts as new.
#[inline(always)]
pub fn enter(context: usize) {
    PREVIOUS.store(0, Relaxed);
    CONTEXT.store(context * 0x9e5, Relaxed);
}

pub extern "C" fn edge(caller: usize) {
    leave_if_overdue();
    let place = (caller.wrapping_sub(program().debug.code.start) as u32).wrapping_mul(0x9e37_79b1);
    let place = (place >> 16) as usize;
    let slot = (place ^ PREVIOUS.load(Relaxed) ^ CONTEXT.load(Relaxed)) % SLOTS;
    PREVIOUS.store(place >> 1, Relaxed);
    let hits = HITS[slot].load(Relaxed).saturating_add(1);
    HITS[slot].store(hits, Relaxed);
    if hits.is_power_of_two() && hits as u8 & !SEEN[slot].load(Relaxed) != 0 {
        SEEN[slot].fetch_or(hits as u8, Relaxed);
        NEWS.store(1, Relaxed);
    }
}

pub fn begin_case() {
    HITS.iter().for_each(|hits| hits.store(0, Relaxed));
}

/// Whether something new has been reached since the last call.
#[inline]
pub fn take_news() -> bool {
    let news = NEWS.load(Relaxed) > 0;
    NEWS.store(0, Relaxed);
    news
}

/// Counts everything as new again.
pub fn forget() {
    SEEN.iter().for_each(|seen| seen.store(0, Relaxed));
}

#[inline(always)]
pub fn drew(value: i64, low: i64, high: i64) {
    if high.saturating_sub(low) >= WIDE_DRAW {
        DRAWN.set((value, low, high));
    }
}

/// Where the model compares a draw with a number, learns the draws that would be about equal.
pub extern "C" fn compare(a: i64, b: i64) {
    let (value, low, high) = DRAWN.get();
    let other = if a == value { b } else { a };
    // A small value may well equal some other variable.
    if (a == value) != (b == value) && value.abs_diff(0) > 64 && (low..=high).contains(&other) {
        let fraction =
            |number: i64| (number.abs_diff(low) as f64 + 0.5) / (high.abs_diff(low) as f64 + 1.0);
        uninterrupted(|| {
            let near = [other, other.saturating_add(1).min(high), other.saturating_sub(1).max(low)];
            near.into_iter().for_each(|number| suggest(fraction(number)));
        });
    }
}

/// Offers `uniform` as a value to dictate.
pub fn suggest(uniform: f64) {
    let parts = (uniform * 4294967296.0) as u32;
    HINTS.with_borrow_mut(|hints| {
        if hints.len() < MOST_HINTS && !hints.contains(&parts) {
            hints.push(parts);
        }
    });
}

/// One of the suggested values, as a [`Draw::Fraction`](crate::rollback::Draw::Fraction).
pub fn hint(choice: usize) -> Option<u32> {
    HINTS.with_borrow(|hints| hints.get(choice % hints.len().max(1)).copied())
}
