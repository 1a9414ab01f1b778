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
pub type Runs = SmallVec<[Run; 4]>;

impl Run {
    /// The first slot, counted after the operation.
    pub fn start(&self) -> Place {
        self.gap + u64::from(self.earlier)
    }

    pub fn end(&self) -> Place {
        self.start() + u64::from(self.len)
    }
}

/// The slots that the first `count` runs add to the document of `place`.
#[inline]
pub fn added(runs: &[Run], count: usize, place: Place) -> u64 {
    match runs.get(count.wrapping_sub(1)) {
        Some(last) if doc_of(last.gap) == doc_of(place) => u64::from(last.earlier + last.len),
        _ => 0,
    }
}

/// Where the slot at `place` is after `runs` are inserted.
#[inline]
pub fn shifted(runs: &[Run], place: Place) -> Place {
    place + added(runs, runs.partition_point(|run| run.gap <= place), place)
}

/// Where the slot at `place`, which is not one of theirs, was before `runs` were inserted.
#[inline]
pub fn unshifted(runs: &[Run], place: Place) -> Place {
    place - added(runs, runs.partition_point(|run| run.start() < place), place)
}

/// Whether any of the slots from `start` to `end` is one of theirs.
#[inline]
pub fn cover_any(runs: &[Run], start: Place, end: Place) -> bool {
    runs.get(runs.partition_point(|run| run.end() <= start)).is_some_and(|run| run.start() < end)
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
    let (mut l, mut r) = (0, 0);
    while l < left.len() || r < right.len() {
        if right.get(r).is_none_or(|right| left.get(l).is_some_and(|left| left.gap <= right.gap)) {
            left[l].gap += added(right, r, left[l].gap);
            l += 1;
        } else {
            right[r].gap += added(left, l, right[r].gap);
            r += 1;
        }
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
    let (mut f, mut s) = (0, 0);
    while f < first.len() || s < second.len() {
        if second
            .get(s)
            .is_none_or(|second| first.get(f).is_some_and(|run| run.start() < second.gap))
        {
            first[f].gap += added(second, s, first[f].gap);
            f += 1;
        } else {
            second[s].gap -= added(first, f, second[s].gap);
            s += 1;
        }
    }
}
