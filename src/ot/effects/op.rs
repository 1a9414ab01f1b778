//! An operation on a set of documents: how it is stored, built and validated.

use std::fmt::{self, Debug, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::marks::{self, DELETE, Mark, Marks};
use super::runs::{self, MAX_SLOTS, Place, Runs, slot_of};
use super::{Error, Interval, Position};

/// An operation on a set of [`Documents`](super::Documents).
///
/// It acts in three phases: it inserts its new slots, then deletes, then moves. It serialises as
/// its [`intervals`](Op::intervals).
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Interval>", into = "Vec<Interval>")]
pub struct Op {
    pub(super) layout: Layout,
    /// The characters of the new slots that are not destinations, in order.
    text: Arc<[char]>,
}

/// All that transformation can change. A move is one mark, whose destination lies in a run.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Layout {
    pub runs: Runs,
    pub marks: Marks,
}

const TOO_FAR: Error = Error::Malformed("a position or a rank is 2^31 or more");
const EMPTY: Error = Error::Malformed("an interval is empty");

impl Op {
    /// An operation made of `intervals`, in any order.
    pub fn new(intervals: impl IntoIterator<Item = Interval>) -> Result<Self, Error> {
        let checked = |at: Position, len: usize| match len as u64 {
            0 => Err(EMPTY),
            len if u64::from(at.slot) + len >= MAX_SLOTS => Err(TOO_FAR),
            _ => Ok(runs::place(at.doc, at.slot)),
        };
        let (mut created, mut marks) = (Vec::<(Place, Vec<char>)>::new(), Marks::new());
        for interval in intervals {
            match interval {
                Interval::Create { at, text } => {
                    let text: Vec<char> = text.chars().collect();
                    created.push((checked(at, text.len())?, text));
                }
                Interval::Delete { at, len } => {
                    marks.push(Mark { at: checked(at, len as usize)?, rank: DELETE, len, to: 0 });
                }
                Interval::Move { rank: DELETE, .. } => return Err(TOO_FAR),
                Interval::Move { from, to, len, rank } => {
                    let (at, to) = (checked(from, len as usize)?, checked(to, len as usize)?);
                    marks.push(Mark { at, rank, len, to });
                }
            }
        }
        Self::assemble(created.iter().map(|(at, text)| (*at, &text[..])).collect(), marks)
    }

    /// From created text and marks in any order, all counted after the operation.
    pub(super) fn assemble(
        mut created: Vec<(Place, &[char])>,
        mut marks: Marks,
    ) -> Result<Self, Error> {
        created.sort_unstable_by_key(|&(at, _)| at);
        let spans = created.iter().map(|&(at, text)| (at, text.len() as u32));
        let runs = runs::from_spans(spans.chain(destinations(&marks)).collect())?;
        marks::normalise(&mut marks);
        let text = match created[..] {
            [] => Arc::default(),
            [(_, text)] => text.into(),
            _ => created.iter().flat_map(|(_, text)| text.iter().copied()).collect(),
        };
        let op = Self { layout: Layout { runs, marks }, text };
        op.validate().map(|()| op)
    }

    /// What it creates, then what it deletes and moves, each in order of position.
    pub fn intervals(&self) -> Vec<Interval> {
        let created = self.created().into_iter();
        let created = created.map(|(at, text)| Interval::Create {
            at: Position::of(at),
            text: text.iter().collect(),
        });
        let marked = self.layout.marks.iter().map(|&Mark { at, rank, len, to }| match rank {
            DELETE => Interval::Delete { at: Position::of(at), len },
            _ => Interval::Move { from: Position::of(at), to: Position::of(to), len, rank },
        });
        created.chain(marked).collect()
    }

    /// Each piece of created text, and its first slot.
    pub(super) fn created(&self) -> SmallVec<(Place, &[char]), 4> {
        let (mut pieces, mut text) = (SmallVec::new(), &self.text[..]);
        let mut destinations = destinations(&self.layout.marks).into_iter().peekable();
        for run in &self.layout.runs {
            let mut at = run.start();
            while at < run.end() {
                let (to, len) =
                    destinations.next_if(|&(to, _)| to < run.end()).unwrap_or((run.end(), 0));
                if to > at {
                    let piece;
                    (piece, text) = text.split_at((to - at) as usize);
                    pieces.push((at, piece));
                }
                at = to + u64::from(len);
            }
        }
        pieces
    }

    /// Checks the structure. Every way to make an operation keeps it valid, so this is for
    /// testing those ways.
    pub fn validate(&self) -> Result<(), Error> {
        let Layout { runs, marks } = &self.layout;
        let require = |holds, fault| if holds { Ok(()) } else { Err(Error::Malformed(fault)) };
        let within_limit = |place: Place| (slot_of(place) as u64) < MAX_SLOTS;
        let mut unexplained = -(self.text.len() as i64);
        for (index, run) in runs.iter().enumerate() {
            require(run.len > 0 && within_limit(run.end()), "new slots are empty or too far on")?;
            let in_order = index == 0 || runs[index - 1].gap < run.gap;
            let counted = u64::from(run.earlier) == runs::added(runs, index, run.gap);
            require(in_order && counted, "new slots are out of order")?;
            unexplained += i64::from(run.len);
        }
        for (index, mark) in marks.iter().enumerate() {
            require(
                mark.len > 0 && within_limit(mark.end()),
                "an interval is empty or too far on",
            )?;
            if let Some(last) = marks[..index].last().filter(|last| last.end() > mark.at) {
                require((last.at, last.len) == (mark.at, mark.len), "intervals are out of order")?;
                require(last.rank < mark.rank, "two moves of one character have the same rank")?;
            }
            if mark.is_move() {
                require(u64::from(mark.rank) < MAX_SLOTS, "a rank is 2^31 or more")?;
                let run =
                    runs.get(runs.partition_point(|run| run.end() < mark.to + u64::from(mark.len)));
                require(run.is_some_and(|run| run.start() <= mark.to), "a move has no new slots")?;
                unexplained -= i64::from(mark.len);
            }
        }
        require(unexplained == 0, "the new slots do not match the text and the moves")?;
        let mut free = 0;
        for (to, len) in destinations(marks) {
            require(to >= free, "new slots overlap")?;
            free = to + u64::from(len);
            let next = marks.get(marks.partition_point(|mark| mark.end() <= to));
            let apart = next.is_none_or(|mark| mark.at >= free);
            require(apart, "it deletes or moves the destination of its own move")?;
        }
        Ok(())
    }
}

/// The new slots of each move, in order.
#[inline]
fn destinations(marks: &[Mark]) -> SmallVec<(Place, u32), 8> {
    let mut spans = SmallVec::new();
    marks.iter().filter(|mark| mark.is_move()).for_each(|mark| spans.push((mark.to, mark.len)));
    spans.sort_unstable_by_key(|&(to, _)| to);
    spans
}

impl TryFrom<Vec<Interval>> for Op {
    type Error = Error;

    fn try_from(intervals: Vec<Interval>) -> Result<Self, Error> {
        Self::new(intervals)
    }
}

impl From<Op> for Vec<Interval> {
    fn from(op: Op) -> Self {
        op.intervals()
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // A report must be able to show the operation that failed validation.
        if self.validate().is_err() {
            return write!(f, "{:?} {:?}", self.layout.runs, self.layout.marks);
        }
        let intervals: Vec<_> = self.intervals().iter().map(Interval::to_string).collect();
        f.write_str(&if intervals.is_empty() { "nothing".into() } else { intervals.join(", ") })
    }
}

impl Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[{self}]")
    }
}
