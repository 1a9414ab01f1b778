//! Faults that ROSS's rollback check does not see, each beside its repair.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use opfuzz::rollback::Stream;

use super::histories::{Counters, Score, Sizes};
use super::toy::{Job, OWN, Toy};

/// The forward handler changes the message, so its second run is not its first.
pub fn changed_message(faulty: bool) -> Toy<Score, u32> {
    Toy::new(
        |state: &mut Score, event, _| {
            event.undo = state.points;
            event.message.size += 1;
            state.points += event.message.size;
        },
        move |state, event, _| {
            state.points = event.undo;
            if !faulty {
                event.message.size -= 1;
            }
        },
    )
}

/// A count of hops is not restored. It leaves the state alone, and changes only what is sent.
pub fn sent_event(faulty: bool) -> Toy<()> {
    Toy::new(
        |(), event, lp| {
            event.message.saved += 1;
            lp.send(lp.id(), 1e3, Job { size: event.message.saved, ..Job::default() });
        },
        move |(), event, _| event.message.saved -= u32::from(!faulty),
    )
}

#[derive(Clone, Debug, Default)]
pub struct WithScratch {
    pub level: u32,
    /// Not part of the model's meaning, and so not compared.
    pub scratch: u32,
}

impl PartialEq for WithScratch {
    fn eq(&self, other: &Self) -> bool {
        self.level == other.level
    }
}

/// The old value is saved in the LP, where the next event overwrites it.
pub fn one_deep(faulty: bool) -> Toy<WithScratch, u32> {
    Toy::new(
        |state: &mut WithScratch, event, _| {
            (state.scratch, event.undo) = (state.level, state.level);
            state.level = event.message.size;
        },
        move |state, event, _| state.level = if faulty { state.scratch } else { event.undo },
    )
}

/// The state is behind a pointer that even `Clone` does not follow.
pub fn shared_pointer(faulty: bool) -> Toy<Rc<RefCell<Counters>>> {
    Toy::new(
        |state: &mut Rc<RefCell<Counters>>, _, _| state.borrow_mut().served += 1,
        move |state, _, _| state.borrow_mut().served -= u32::from(!faulty),
    )
}

/// A price is worked out once and kept in the message, though a straggler may change it.
pub fn stale_after_straggler(faulty: bool) -> Toy<Sizes, Sizes> {
    Toy::new(
        move |state: &mut Sizes, event, _| {
            event.undo = state.clone();
            if !faulty || event.message.saved == 0 {
                event.message.saved = 1 + state.last;
            }
            state.largest = state.largest.max(event.message.saved * event.message.size);
            state.last = event.message.size;
        },
        |state, event, _| *state = event.undo.clone(),
    )
}

#[derive(Clone, Debug, Default)]
pub struct WithIndex {
    pub earlier_jobs: usize,
    /// The bits of each job's time. It is "only an index", and so not compared.
    pub times: BTreeSet<u64>,
}

impl PartialEq for WithIndex {
    fn eq(&self, other: &Self) -> bool {
        self.earlier_jobs == other.earlier_jobs
    }
}

/// An entry is left in an index, because the event will only make it again. A cancelled one won't.
pub fn cancelled_event(faulty: bool) -> Toy<WithIndex, usize> {
    Toy::new(
        |state: &mut WithIndex, event, lp| {
            event.undo = state.earlier_jobs;
            state.earlier_jobs = state.times.range(..lp.now().to_bits()).count();
            state.times.insert(lp.now().to_bits());
        },
        move |state, event, lp| {
            state.earlier_jobs = event.undo;
            if !faulty {
                state.times.remove(&lp.now().to_bits());
            }
        },
    )
}

/// The commit handler reports the LP's total, which later events may have raised by then.
pub fn late_commit_reads(faulty: bool) -> Toy<Score, u32> {
    Toy::new(
        |state: &mut Score, event, _| {
            state.points += 1;
            event.undo = state.points;
        },
        |state, _, _| state.points -= 1,
    )
    .commit(move |state, event, lp| {
        lp.output(format_args!("{} points", if faulty { state.points } else { event.undo }));
    })
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub seen: u32,
    pub committed: u32,
}

/// Undo puts back a copy of the whole state, and with it wipes out a commit made since.
pub fn late_commit_erased(faulty: bool) -> Toy<Ledger, Ledger> {
    Toy::new(
        |state: &mut Ledger, event, _| {
            event.undo = state.clone();
            state.seen += 1;
        },
        move |state, event, _| match faulty {
            true => *state = event.undo.clone(),
            false => state.seen = event.undo.seen,
        },
    )
    .commit(|state, _, _| state.committed += 1)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Failures {
    pub failures: u32,
}

fn rare(faulty: bool, fails: fn(&mut Stream) -> bool) -> Toy<Failures> {
    Toy::new(
        move |state: &mut Failures, event, lp| {
            state.failures += u32::from(event.bits.set(0, fails(lp.stream(OWN))));
        },
        move |state, event, lp| {
            lp.stream(OWN).reverse(1);
            state.failures -= u32::from(!faulty && event.bits.get(0));
        },
    )
}

/// A branch with probability 1e-9 is not undone.
pub fn rare_branch(faulty: bool) -> Toy<Failures> {
    rare(faulty, |stream| stream.uniform() < 1e-9)
}

/// The same at the other end of the range, and short of the extreme.
pub fn rare_band(faulty: bool) -> Toy<Failures> {
    rare(faulty, |stream| stream.integer(1, 1_000_000_000) == 999_999_998)
}

/// ROSS's normal distribution is undone by stepping back as many draws as it made.
pub fn cached_normal(faulty: bool) -> Toy<(), Option<Stream>> {
    Toy::new(
        |(), event, lp| {
            event.undo = Some(lp.stream(OWN).clone());
            lp.stream(OWN).normal(0.0, 1.0);
        },
        move |(), event, lp| {
            let (stream, Some(before)) = (lp.stream(OWN), event.undo.take()) else { return };
            match faulty {
                true => stream.reverse(stream.position().abs_diff(before.position())),
                false => *stream = before,
            }
        },
    )
}
