//! The intervals that an operation deletes or moves.
//!
//! A list of marks is sorted, and any two of its intervals are the same or disjoint. The marks on
//! one interval form a group: its moves in order of rank, and then its delete.

use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::runs::{self, Place, Run};

/// The rank that makes a mark a delete.
pub const DELETE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    /// Where the characters are.
    pub at: Place,
    /// The move's place in each character's list of moves. Only rank 0 takes effect.
    pub rank: u32,
    pub len: u32,
    /// A move's first new slot; 0 for a delete.
    pub to: Place,
}

pub type Marks = SmallVec<Mark, 4>;

impl Mark {
    pub fn end(&self) -> Place {
        self.at + u64::from(self.len)
    }

    pub fn is_move(&self) -> bool {
        self.rank != DELETE
    }

    /// Keeps the part before `place` and returns the rest.
    fn split_off(&mut self, place: Place) -> Mark {
        let kept = place - self.at;
        let to = if self.is_move() { self.to + kept } else { 0 };
        let rest = Mark { at: place, len: self.len - kept as u32, to, ..*self };
        self.len = kept as u32;
        rest
    }

    fn continues(&self, previous: &Mark) -> bool {
        let same_way = !self.is_move() || self.to == previous.to + u64::from(previous.len);
        self.at == previous.end() && self.rank == previous.rank && same_way
    }
}

pub fn groups(marks: &[Mark]) -> impl Iterator<Item = &[Mark]> {
    marks.chunk_by(|a, b| a.at == b.at)
}

/// Makes room for `runs`, splitting the marks that they land in. None may land in a destination.
#[inline]
pub fn shift(marks: &mut Marks, runs: &[Run]) {
    if runs.is_empty() {
        return;
    }
    let (whole, mut index) = (marks.len(), 0);
    while let Some(mark) = marks.get_mut(index) {
        let passed = runs::count_while(runs, |run| run.gap <= mark.at);
        let rest =
            runs.get(passed).filter(|run| run.gap < mark.end()).map(|run| mark.split_off(run.gap));
        mark.at += runs::added(runs, passed, mark.at);
        mark.to = select_unpredictable(mark.is_move(), runs::shifted(runs, mark.to), 0);
        if let Some(rest) = rest {
            marks.push(rest);
        }
        index += 1;
    }
    if marks.len() > whole {
        marks.sort_unstable();
    }
}

/// Takes out `runs`, which no mark covers.
#[inline]
pub fn unshift(marks: &mut Marks, runs: &[Run]) {
    for mark in marks.iter_mut() {
        mark.at = runs::unshifted(runs, mark.at);
        // A delete's 0 has nothing before it, and stays.
        mark.to = runs::unshifted(runs, mark.to);
    }
    coalesce(marks);
}

/// Whether some character is marked in both lists.
#[inline]
pub fn overlap(mut a: &[Mark], mut b: &[Mark]) -> bool {
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b) {
        if x.end() <= y.at {
            a = a_rest;
        } else if y.end() <= x.at {
            b = b_rest;
        } else {
            return true;
        }
    }
    false
}

#[inline]
pub fn cover_any(marks: &[Mark], runs: &[Run]) -> bool {
    marks.iter().any(|mark| runs::cover_any(runs, mark.at, mark.end()))
}

/// Splits a list's marks at both ends of each interval of the list `others`.
pub fn cut(marks: &mut Marks, others: &[Mark]) {
    cut_at(marks, |at| {
        let next = others.get(others.partition_point(|other| other.end() <= at))?;
        Some(if next.at > at { next.at } else { next.end() })
    });
}

/// Splits moves wherever one of `runs` will land in their destination.
pub fn cut_destinations(marks: &mut Marks, runs: &[Run]) {
    let cuts = marks.iter().filter(|mark| mark.is_move()).flat_map(|mark| {
        let later = runs[runs.partition_point(|run| run.gap <= mark.to)..].iter();
        let offsets = later.map(|run| run.gap - mark.to);
        offsets.take_while(|&offset| offset < mark.len.into()).map(|offset| mark.at + offset)
    });
    let cuts = cuts.collect();
    cut_at_each(marks, cuts);
}

fn cut_at_each(marks: &mut Marks, mut cuts: Vec<Place>) {
    cuts.sort_unstable();
    cut_at(marks, |at| cuts.get(cuts.partition_point(|&cut| cut <= at)).copied());
}

fn cut_at(marks: &mut Marks, next_cut: impl Fn(Place) -> Option<Place>) {
    let (whole, mut index) = (marks.len(), 0);
    while let Some(mark) = marks.get_mut(index) {
        if let Some(cut) = next_cut(mark.at).filter(|&cut| cut < mark.end()) {
            let rest = mark.split_off(cut);
            marks.push(rest);
        }
        index += 1;
    }
    if marks.len() > whole {
        marks.sort_unstable();
    }
}

/// Joins each group to the one before where it does the same to the next characters.
#[inline]
pub fn coalesce(marks: &mut Marks) {
    if !marks.windows(2).any(|pair| pair[0].end() == pair[1].at) {
        return;
    }
    let (mut joined, mut last) = (Marks::new(), 0);
    for group in groups(marks) {
        let previous = &mut joined[last..];
        if previous.len() == group.len()
            && group.iter().zip(&*previous).all(|(m, p)| m.continues(p))
        {
            previous.iter_mut().for_each(|mark| mark.len += group[0].len);
        } else {
            last = joined.len();
            joined.extend_from_slice_copy(group);
        }
    }
    *marks = joined;
}

/// Makes any marks into a list.
pub fn normalise(marks: &mut Marks) {
    marks.sort_unstable();
    if marks.windows(2).any(|pair| pair[0].end() > pair[1].at) {
        let ends = marks.iter().flat_map(|mark| [mark.at, mark.end()]).collect();
        cut_at_each(marks, ends);
    }
    marks.dedup_by(|a, b| a == b && !a.is_move());
    coalesce(marks);
}

/// The moves that take effect.
pub fn winners(marks: &[Mark]) -> Marks {
    let mut winners = Marks::new();
    marks.iter().filter(|mark| mark.rank == 0).for_each(|mark| winners.push(*mark));
    winners
}

/// The same moves, from destination to source.
pub fn reversed(mut moves: Marks) -> Marks {
    moves.iter_mut().for_each(|mark| std::mem::swap(&mut mark.at, &mut mark.to));
    moves.sort_unstable();
    moves
}

/// Points marks at where `moves` take their characters, where there must be no marks yet.
pub fn follow(marks: &mut Marks, moves: &[Mark]) {
    cut(marks, moves);
    for mark in marks.iter_mut() {
        let next = moves.get(moves.partition_point(|other| other.end() <= mark.at));
        if let Some(other) = next.filter(|other| other.at <= mark.at) {
            mark.at = other.to + (mark.at - other.at);
        }
    }
    marks.sort_unstable();
    coalesce(marks);
}

/// Gives each move a new rank, from its old one, the number of its own group's moves ahead of it,
/// and the moves that `others` make of the same characters.
pub fn rerank(marks: &mut Marks, others: &[Mark], new_rank: impl Fn(u32, u32, &[Mark]) -> u32) {
    cut(marks, others);
    for group in marks.chunk_by_mut(|a, b| a.at == b.at).filter(|group| group[0].is_move()) {
        let at = group[0].at;
        let rest = &others[others.partition_point(|other| other.end() <= at)..];
        let rivals = rest.iter().take_while(|other| other.at <= at && other.is_move()).count();
        for (mark, ahead) in group.iter_mut().filter(|mark| mark.is_move()).zip(0..) {
            mark.rank = new_rank(mark.rank, ahead, &rest[..rivals]);
        }
    }
}
