//! Sound models that a careless check would blame.

use std::collections::HashMap;

use super::blind_spots::Ledger;
use super::histories::Line;
use super::toy::{OWN, Toy};

/// The commit handler writes state, and draws from a stream of its own.
pub fn commit_writes_state() -> Toy<Ledger> {
    Toy::new(|state: &mut Ledger, _, _| state.seen += 1, |state, _, _| state.seen -= 1)
        .commit(|state, _, lp| state.committed += lp.stream(OWN).below(9) as u32)
}

/// The forward handler only ever sets flags and adds to undo data, so both must start clear.
pub fn relies_on_zeroed_bits() -> Toy<Ledger, u32> {
    Toy::new(
        |state: &mut Ledger, event, _| {
            assert_eq!((event.bits.0, event.undo), (0, 0), "left over from an earlier run");
            if state.seen.is_multiple_of(2) {
                event.bits.set(0, true);
                state.seen += 2;
            }
            event.undo += event.message.size;
            state.seen += event.undo;
        },
        |state, event, _| state.seen -= event.undo + 2 * u32::from(event.bits.get(0)),
    )
}

/// Each event moves the buffer to a new address, and undo leaves it there, with more capacity.
pub fn reallocates() -> Toy<Line> {
    Toy::new(
        |state: &mut Line, event, _| {
            state.waiting = state.waiting.iter().copied().chain([event.message.size]).collect();
        },
        |state, _, _| _ = state.waiting.pop_back(),
    )
}

/// A mean of nothing is NaN, which `==` finds different from itself. The map has no order.
pub fn holds_nan() -> Toy<HashMap<u32, f64>, Option<f64>> {
    Toy::new(
        |means: &mut HashMap<u32, f64>, event, _| {
            let size = f64::from(event.message.size);
            event.undo = means.insert(event.message.size, size.sqrt() / size);
        },
        |means, event, _| match event.undo {
            Some(mean) => _ = means.insert(event.message.size, mean),
            None => _ = means.remove(&event.message.size),
        },
    )
}

/// The commit handler checks that an LP's events commit in the order in which they ran.
pub fn counts_commits() -> Toy<Ledger, u32> {
    Toy::new(
        |state: &mut Ledger, event, _| {
            event.undo = state.seen;
            state.seen += 1;
        },
        |state, _, _| state.seen -= 1,
    )
    .commit(|state, event, _| {
        assert_eq!(event.undo, state.committed, "committed out of order");
        state.committed += 1;
    })
}
