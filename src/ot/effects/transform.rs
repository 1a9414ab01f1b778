//! IT, DualIT, transposition and Merge.
//!
//! Each first counts both operations in the document that has the new slots of both. Most pairs
//! need no more. Where they touch the same character, think of it as owning a list of its moves,
//! whose head is where it lives: a rank is a position in that list, and transforms as a gap does.

use super::marks::{self, Mark, Marks};
use super::op::Layout;
use super::{Error, Op, runs};
use crate::ot::Side;

impl Op {
    /// IT: this operation, rewritten to follow the concurrent `other`.
    #[inline]
    pub fn transform(&self, other: &Op, side: Side) -> Op {
        let (mut op, mut other) = (self.clone(), other.layout.clone());
        match side {
            Side::Left => transform_pair(&mut op.layout, &mut other),
            Side::Right => transform_pair(&mut other, &mut op.layout),
        }
        op
    }

    /// DualIT: rewrites each of two concurrent operations to follow the other. `left` goes first
    /// in a shared gap, and wins if both move a character.
    #[inline]
    pub fn transform_pair(left: &mut Op, right: &mut Op) {
        transform_pair(&mut left.layout, &mut right.layout);
    }

    /// Rewrites `first` and then `second` so that `second` and then `first` has the same effect.
    /// It fails if `second` builds on the slots that `first` made.
    #[inline]
    pub fn transpose(first: &mut Op, second: &mut Op) -> Result<(), Error> {
        const DEPENDENT: Error = Error::Incompatible("depends on slots that the first one makes");
        let (first, second) = (&mut first.layout, &mut second.layout);
        if !runs::are_independent(&first.runs, &second.runs) {
            return Err(DEPENDENT);
        }
        marks::shift(&mut first.marks, &second.runs);
        runs::exchange(&mut first.runs, &mut second.runs);
        if marks::cover_any(&second.marks, &first.runs)
            || marks::overlap(&first.marks, &second.marks)
        {
            let traced = traced_back(&second.marks, &first.marks).ok();
            let Some(traced) = traced.filter(|traced| !marks::cover_any(traced, &first.runs))
            else {
                runs::exchange(&mut second.runs, &mut first.runs);
                marks::unshift(&mut first.marks, &second.runs);
                return Err(DEPENDENT);
            };
            second.marks = traced;
            make_room_for_ranks(&mut first.marks, &second.marks);
            marks::rerank(&mut second.marks, &first.marks, |rank, _, theirs| {
                rank - theirs.iter().filter(|other| other.rank < rank).count() as u32
            });
            marks::follow(&mut first.marks, &marks::winners(&second.marks));
        }
        marks::unshift(&mut second.marks, &first.runs);
        Ok(())
    }

    /// Merge: one operation with the effect of this one and then `next`.
    pub fn merge(&self, next: &Op) -> Result<Op, Error> {
        let Layout { runs: new_runs, marks: new_marks } = &next.layout;
        let mut all = self.layout.marks.clone();
        marks::cut_destinations(&mut all, new_runs);
        marks::shift(&mut all, new_runs);
        let traced = traced_back(new_marks, &all)?;
        make_room_for_ranks(&mut all, &traced);
        all.extend_from_slice_copy(&traced);

        let mut created = next.created().into_vec();
        for (mut at, mut text) in self.created() {
            let inside = &new_runs[new_runs.partition_point(|run| run.gap <= at)..];
            let end = at + text.len() as u64;
            for cut in inside.iter().map(|run| run.gap).take_while(|&gap| gap < end).chain([end]) {
                let piece;
                (piece, text) = text.split_at((cut - at) as usize);
                created.push((runs::shifted(new_runs, at), piece));
                at = cut;
            }
        }
        Op::assemble(created, all)
    }
}

#[inline]
fn transform_pair(left: &mut Layout, right: &mut Layout) {
    runs::weave(&mut left.runs, &mut right.runs);
    marks::shift(&mut left.marks, &right.runs);
    marks::shift(&mut right.marks, &left.runs);
    if marks::overlap(&left.marks, &right.marks) {
        contend(&mut left.marks, &mut right.marks);
    }
}

/// Weaves the ranks of concurrent moves, and sends each side's marks after the other's moves.
#[cold]
fn contend(left: &mut Marks, right: &mut Marks) {
    let gaps_below = |moves: &[Mark], limit: u32| {
        moves.iter().zip(0..).filter(|&(mark, ahead)| mark.rank - ahead < limit).count() as u32
    };
    let (old_left, old_right) = (left.clone(), right.clone());
    marks::rerank(left, &old_right, |rank, ahead, theirs| rank + gaps_below(theirs, rank - ahead));
    marks::rerank(right, &old_left, |rank, ahead, theirs| {
        rank + gaps_below(theirs, rank - ahead + 1)
    });
    marks::follow(left, &marks::winners(&old_right));
    marks::follow(right, &marks::winners(&old_left));
}

/// `later`, pointed at where its characters were before the moves of `earlier`.
fn traced_back(later: &[Mark], earlier: &[Mark]) -> Result<Marks, Error> {
    let (mut traced, moves) = (Marks::from(later), marks::winners(earlier));
    if marks::overlap(&moves, later) {
        return Err(Error::Incompatible("names a slot that the first one's move vacated"));
    }
    marks::follow(&mut traced, &marks::reversed(moves));
    Ok(traced)
}

/// Counts the ranks of `earlier` in the lists that also hold the moves of `later`.
fn make_room_for_ranks(earlier: &mut Marks, later: &[Mark]) {
    marks::rerank(earlier, later, |rank, _, theirs| {
        theirs.iter().fold(rank, |rank, other| rank + u32::from(other.rank <= rank))
    });
}
