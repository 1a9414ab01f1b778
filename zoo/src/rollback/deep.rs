//! Faults that need a deep rollback, a full queue, a long run or a rare draw, each beside its
//! repair. They share one state type, since each type compiles the engines again.

use std::collections::BTreeSet;

use super::toy::{OWN, Toy};

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub level: u32,
    pub events: u32,
    pub dropped: u32,
    /// Bookkeeping, which is not compared.
    pub saves: Vec<u32>,
    pub times: BTreeSet<u64>,
    pub committed: u32,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        (self.level, self.events, self.dropped) == (other.level, other.events, other.dropped)
    }
}

type Deep = Toy<Node, u32>;

/// Old values are saved in a ring, which a deeper rollback has overwritten.
pub fn ring(faulty: bool, size: usize) -> Deep {
    Toy::new(
        move |state: &mut Node, event, _| {
            state.saves.resize(size, 0);
            (state.saves[state.events as usize % size], event.undo) = (state.level, state.level);
            state.level += 1 + event.message.size;
            state.events += 1;
        },
        move |state, event, _| {
            state.events -= 1;
            state.level =
                if faulty { state.saves[state.events as usize % size] } else { event.undo };
        },
    )
}

/// An event counts its rollbacks, and one of them takes a path that restores nothing.
fn nth_rollback(faulty: bool, nth: u32) -> Deep {
    Toy::new(
        |state: &mut Node, _, _| state.level += 1,
        move |state, event, _| {
            event.message.spare += u32::from(faulty);
            state.level -= u32::from(event.message.spare != nth);
        },
    )
}

pub fn fifth_rollback(faulty: bool) -> Deep {
    nth_rollback(faulty, 5)
}

pub fn twelfth_rollback(faulty: bool) -> Deep {
    nth_rollback(faulty, 12)
}

/// A queue that fills slowly drops a job at 64, and the drop is not undone.
pub fn full_queue(faulty: bool) -> Deep {
    Toy::new(
        |state: &mut Node, event, _| {
            event.undo = state.level;
            match event.message.size {
                0 => state.level = state.level.saturating_sub(1),
                _ if event.bits.set(0, state.level == 64) => state.dropped += 1,
                _ => state.level += 1,
            }
        },
        move |state, event, _| {
            state.level = event.undo;
            state.dropped -= u32::from(!faulty && event.bits.get(0));
        },
    )
}

/// A count is saved in one byte.
pub fn count_in_a_byte(faulty: bool) -> Deep {
    Toy::new(
        |state: &mut Node, event, _| {
            event.undo = state.events;
            state.events += 1;
        },
        move |state, event, _| state.events = if faulty { event.undo % 256 } else { event.undo },
    )
}

/// Statistics start late in the run, and are not undone.
pub fn after_warm_up(faulty: bool) -> Deep {
    Toy::new(
        |state: &mut Node, _, lp| state.events += u32::from(lp.now() > 450.0),
        move |state, _, lp| state.events -= u32::from(!faulty && lp.now() > 450.0),
    )
}

/// `fails` draws, and says whether the event is dropped. A drop is not undone.
fn dropping(faulty: bool, fails: fn(&mut Node, &mut dyn FnMut() -> f64) -> bool) -> Deep {
    Toy::new(
        move |state: &mut Node, event, lp| {
            let mut draws = 0;
            event.undo = state.level;
            let dropped = fails(state, &mut || {
                draws += 1;
                lp.stream(OWN).uniform()
            });
            state.dropped += u32::from(event.bits.set(0, dropped));
            event.message.saved = draws;
        },
        move |state, event, lp| {
            lp.stream(OWN).reverse(std::mem::take(&mut event.message.saved).into());
            state.level = event.undo;
            state.dropped -= u32::from(!faulty && event.bits.get(0));
        },
    )
}

/// One of a million destinations, in the middle of the range, is special.
pub fn narrow_band(faulty: bool) -> Deep {
    dropping(faulty, |_, draw| (draw() * 1e6) as u32 == 314_159)
}

/// A send fails once in a thousand, and is dropped after three tries.
pub fn third_retry(faulty: bool) -> Deep {
    dropping(faulty, |_, draw| (0..3).all(|_| draw() < 1e-3))
}

/// A link fails once in a million events, and its spare as rarely.
pub fn rare_then_rare(faulty: bool) -> Deep {
    dropping(faulty, |state, draw| {
        let fails = draw() > 1.0 - 1e-6;
        state.level += u32::from(fails);
        fails && state.level == 2
    })
}

/// Saves are kept in pages of 32. The commit that ends a page frees all that there are.
pub fn page_of_commits(faulty: bool) -> Deep {
    Toy::new(
        |state: &mut Node, event, _| {
            state.saves.push(state.level);
            state.level += 1 + event.message.size;
        },
        |state, _, _| state.level = state.saves.pop().unwrap_or_default(),
    )
    .commit(move |state, _, _| {
        state.committed += 1;
        if state.committed.is_multiple_of(32) {
            state.saves.drain(..if faulty { state.saves.len() } else { 32 });
        }
    })
}

/// Cancelled events stay in an index, which matters once an LP has eight of them behind it.
pub fn eighth_cancellation(faulty: bool) -> Deep {
    Toy::new(
        |state: &mut Node, event, lp| {
            event.undo = state.dropped;
            let earlier = state.times.range(..lp.now().to_bits()).count() as u32;
            state.dropped = earlier.saturating_sub(state.events) / 8;
            state.times.insert(lp.now().to_bits());
            state.events += 1;
        },
        move |state, event, lp| {
            (state.dropped, state.events) = (event.undo, state.events - 1);
            if !faulty {
                state.times.remove(&lp.now().to_bits());
            }
        },
    )
}
