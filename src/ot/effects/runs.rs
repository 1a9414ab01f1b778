//! The slots that an operation inserts, and how they displace positions.

use smallvec::SmallVec;

use super::Error;

/// A document in the high half and a slot in the low half, so that places sort and add as numbers.
pub type Place = u64;

/// Positions stay below this, so that adding two never reaches the document's half.
pub const MAX_SLOTS: u64 = 1 << 31;

pub fn place(doc: u32, slot: u32) -> Place {
    u64::from(doc) << 32 | u64::from(slot)
}

pub fn doc_of(place: Place) -> usize {
    (place >> 32) as usize
}

pub fn slot_of(place: Place) -> usize {
    place as u32 as usize
}

/// All the new slots that an operation puts in one gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The gap, counted before the operation.
    pub gap: Place,
    pub len: u32,
    /// The operation's new slots earlier in the same document.
    pub earlier: u32,
}

/// In order of gap.
pub type Runs = SmallVec<Run, 4>;

impl Run {
    /// The first slot, counted after the operation.
    pub fn start(&self) -> Place {
        self.gap + u64::from(self.earlier)
    }

    pub fn end(&self) -> Place {
        self.start() + u64::from(self.len)
    }
}

/// How many runs, from the first, are `passed`. A short list is counted without branches, which
/// would be mispredicted about as often as not.
#[inline(always)]
pub fn count_while(runs: &[Run], passed: impl Fn(&Run) -> bool) -> usize {
    match runs.len() {
        len @ 1..=4 => (0..4)
            .map(|index| usize::from(passed(&runs[index.min(len - 1)])))
            .sum::<usize>()
            .min(len),
        _ => runs.partition_point(passed),
    }
}

/// The slots that the first `count` runs add to the document of `place`.
#[inline]
pub fn added(runs: &[Run], count: usize, place: Place) -> u64 {
    let Some(last) = runs.get(count.saturating_sub(1)) else { return 0 };
    let applies = (count > 0) & (doc_of(last.gap) == doc_of(place));
    std::hint::select_unpredictable(applies, u64::from(last.earlier + last.len), 0)
}

/// Where the slot at `place` is after `runs` are inserted.
#[inline]
pub fn shifted(runs: &[Run], place: Place) -> Place {
    place + added(runs, count_while(runs, |run| run.gap <= place), place)
}

/// Where the slot at `place`, which is not one of theirs, was before `runs` were inserted.
#[inline]
pub fn unshifted(runs: &[Run], place: Place) -> Place {
    place - added(runs, count_while(runs, |run| run.start() < place), place)
}

/// Whether any of the slots from `start` to `end` is one of theirs.
#[inline]
pub fn cover_any(runs: &[Run], start: Place, end: Place) -> bool {
    runs.get(count_while(runs, |run| run.end() <= start)).is_some_and(|run| run.start() < end)
}

/// Runs from the spans of new slots, counted after the operation.
pub fn from_spans(mut spans: Vec<(Place, u32)>) -> Result<Runs, Error> {
    spans.sort_unstable();
    let mut runs = Runs::new();
    for (start, len) in spans {
        let earlier = added(&runs, runs.len(), start);
        match runs.last_mut() {
            Some(last) if start < last.end() => return Err(Error::Malformed("new slots overlap")),
            Some(last) if start == last.end() => last.len += len,
            _ => runs.push(Run { gap: start - earlier, len, earlier: earlier as u32 }),
        }
    }
    Ok(runs)
}

/// Puts each of two concurrent sets of runs after the other. In a shared gap, `left` goes first.
#[inline]
pub fn weave(left: &mut [Run], right: &mut [Run]) {
    for run in left.iter_mut() {
        run.gap += added(right, count_while(right, |other| other.gap < run.gap), run.gap);
    }
    // `left` now counts in the document with the slots of `right`, as `start` does.
    for run in right.iter_mut() {
        run.gap += added(left, count_while(left, |other| other.gap <= run.start()), run.gap);
    }
}

/// Whether `second`, which follows `first`, could have been made without seeing it.
#[inline]
pub fn are_independent(first: &[Run], second: &[Run]) -> bool {
    let mut previous = None;
    second.iter().all(|run| {
        let inside_theirs = cover_any(first, run.gap, run.gap);
        !inside_theirs && {
            let gap = unshifted(first, run.gap);
            previous.replace(gap) != Some(gap)
        }
    })
}

/// Exchanges the order of independent runs.
#[inline]
pub fn exchange(first: &mut [Run], second: &mut [Run]) {
    for run in first.iter_mut() {
        run.gap += added(second, count_while(second, |other| other.gap <= run.start()), run.gap);
    }
    // `first` now counts in the document with the slots of both.
    for run in second.iter_mut() {
        run.gap -= added(first, count_while(first, |other| other.start() < run.start()), run.gap);
    }
}
