//! Effects documents with one thing wrong, made by tampering with the intervals of their results.

use opfuzz::Choices;
use opfuzz::ot::effects::{Documents, Effects, Interval, Op, Position};
use opfuzz::ot::{OtError, OtResult, OtType, Side};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Transformation leaves ranks alone, so each of two moves wins where it arrives last.
    BothMovesWin,
    /// A move remembers only that it lost, not to how many.
    RankIsAFlag,
    /// A delete does not follow a concurrently moved character.
    DeleteStaysBehind,
    /// Merge forgets a delete of text that the first part created.
    MergeDropsDeleteOfNewText,
    /// The operation that transposition moves forward keeps its old ranks.
    TransposeKeepsRanks,
    /// A delete swallows what was concurrently inserted inside it.
    DeleteNotSplit,
    /// Texts created in one gap are both deleted. Sites agree, and only intention notices.
    TieLosesBothTexts,
    /// Applying a delete of more than 64 characters spares the last.
    LongDeleteFallsShort,
    /// The type's own validation rejects the ranks that its transformation makes.
    RefusesOwnRanks,
    /// A rank is kept in two bits, so the fifth concurrent move of a character wins again.
    RankInTwoBits,
    /// A delete can be cut into three more pieces by one operation, and no more.
    DeleteInManyPieces,
    /// An operation keeps 24 intervals, and transformation drops the deletes past those.
    IntervalsFull,
    /// Transposition swaps two creations of 64 characters or more without shifting either.
    TransposeSkipsLongTexts,
    /// Merge loses a delete that starts at slot 255, which its packed form takes for "none".
    MergeLosesSlot255,
}

#[derive(Clone, Copy)]
pub struct Broken(pub Fault);

fn rewritten(op: &Op, change: impl FnMut(Interval) -> Option<Interval>) -> OtResult<Op> {
    Ok(Op::new(op.intervals().into_iter().filter_map(change))?)
}

fn reranked(op: &Op, mut new_rank: impl FnMut(u32) -> u32) -> OtResult<Op> {
    rewritten(op, |mut interval| {
        if let Interval::Move { rank, .. } = &mut interval {
            *rank = new_rank(*rank);
        }
        Some(interval)
    })
}

fn ranks(op: &Op) -> Vec<u32> {
    let rank =
        |interval| if let Interval::Move { rank, .. } = interval { Some(rank) } else { None };
    op.intervals().into_iter().filter_map(rank).collect()
}

fn deletes(op: &Op) -> Vec<(Position, u32)> {
    let span =
        |interval| if let Interval::Delete { at, len } = interval { Some((at, len)) } else { None };
    op.intervals().into_iter().filter_map(span).collect()
}

fn created(op: &Op) -> Vec<(Position, u32)> {
    let span = |interval| match interval {
        Interval::Create { at, text } => Some((at, text.chars().count() as u32)),
        _ => None,
    };
    op.intervals().into_iter().filter_map(span).collect()
}

fn with_deletes(op: &Op, spans: Vec<(Position, u32)>) -> OtResult<Op> {
    let others =
        op.intervals().into_iter().filter(|interval| !matches!(interval, Interval::Delete { .. }));
    Ok(Op::new(others.chain(spans.into_iter().map(|(at, len)| Interval::Delete { at, len })))?)
}

fn end((at, len): (Position, u32)) -> Position {
    Position { slot: at.slot + len, ..at }
}

/// The same new slots, with nothing moved into them.
fn without_moves(op: &Op) -> OtResult<Op> {
    rewritten(op, |interval| match interval {
        Interval::Move { to, len, .. } => {
            Some(Interval::Create { at: to, text: "-".repeat(len as usize) })
        }
        other => Some(other),
    })
}

impl OtType for Broken {
    type Doc = Documents;
    type Op = Op;

    fn create(&self) -> Documents {
        Effects.create()
    }

    fn generate(&self, docs: &Documents, choices: &mut Choices) -> (Op, Documents) {
        Effects.generate(docs, choices)
    }

    fn apply(&self, docs: &mut Documents, op: &Op) -> OtResult {
        if self.0 != Fault::LongDeleteFallsShort {
            return Effects.apply(docs, op);
        }
        let short = deletes(op).into_iter().map(|(at, len)| (at, len - u32::from(len > 64)));
        Effects.apply(docs, &with_deletes(op, short.collect())?)
    }

    fn transform(&self, op: &Op, other: &Op, side: Side) -> OtResult<Op> {
        let right = op.transform(other, side);
        let their_side = if side == Side::Left { Side::Right } else { Side::Left };
        match self.0 {
            Fault::BothMovesWin if ranks(op).iter().all(|&rank| rank == 0) => {
                reranked(&right, |_| 0)
            }
            // Where that would give two moves of one character the same rank, it is left alone.
            Fault::RankIsAFlag => reranked(&right, |rank| rank.min(1)).or(Ok(right)),
            Fault::RankInTwoBits => reranked(&right, |rank| rank % 4).or(Ok(right)),
            Fault::DeleteInManyPieces => {
                let most = deletes(op).len() + 3;
                with_deletes(&right, deletes(&right).into_iter().take(most).collect())
            }
            Fault::IntervalsFull => {
                let (mut spans, all) = (deletes(&right), right.intervals().len());
                spans.truncate(spans.len().saturating_sub(all.saturating_sub(24)));
                with_deletes(&right, spans)
            }
            Fault::DeleteStaysBehind => {
                with_deletes(&right, deletes(&op.transform(&without_moves(other)?, side)))
            }
            Fault::DeleteNotSplit => {
                let (mut spans, theirs) =
                    (deletes(&right), created(&other.transform(op, their_side)));
                let inside = |&span: &(Position, u32)| {
                    spans.iter().any(|&own| end(own) == span.0)
                        && spans.iter().any(|own| own.0 == end(span))
                };
                let swallowed: Vec<_> = theirs.into_iter().filter(inside).collect();
                spans.extend(swallowed);
                with_deletes(&right, spans)
            }
            Fault::TieLosesBothTexts => {
                let (mut spans, theirs) =
                    (deletes(&right), created(&other.transform(op, their_side)));
                for own in created(&right) {
                    let tied =
                        theirs.iter().filter(|&&span| end(span) == own.0 || end(own) == span.0);
                    spans.extend(tied.flat_map(|&span| [own, span]));
                }
                with_deletes(&right, spans)
            }
            _ => Ok(right),
        }
    }

    fn compose(&self, first: &Op, second: &Op) -> OtResult<Op> {
        let merged = first.merge(second)?;
        if self.0 == Fault::MergeLosesSlot255 {
            let kept = deletes(&merged).into_iter().filter(|(at, _)| at.slot != 255);
            return with_deletes(&merged, kept.collect());
        }
        if self.0 != Fault::MergeDropsDeleteOfNewText {
            return Ok(merged);
        }
        let (mut spans, new_text) = (deletes(&merged), created(&merged));
        spans.retain(|&span| {
            !new_text.iter().any(|&text| text.0 <= span.0 && end(span) <= end(text))
        });
        with_deletes(&merged, spans)
    }

    fn transpose(&self, first: &mut Op, second: &mut Op) -> OtResult {
        if self.0 == Fault::TieLosesBothTexts {
            // Its extra deletes depend on the other operation.
            return Err(OtError::Unsupported);
        }
        let is_long = |op: &Op| created(op).iter().any(|&(_, len)| len >= 64);
        if self.0 == Fault::TransposeSkipsLongTexts && is_long(first) && is_long(second) {
            return Ok(());
        }
        let old_ranks = ranks(second);
        Op::transpose(first, second)?;
        if self.0 == Fault::TransposeKeepsRanks && old_ranks.len() == 1 && ranks(second).len() == 1
        {
            *second = reranked(second, |_| old_ranks[0])?;
        }
        Ok(())
    }

    fn validate(&self, op: &Op) -> OtResult {
        if self.0 == Fault::RefusesOwnRanks && ranks(op).iter().any(|&rank| rank > 2) {
            return Err(OtError::failed("a rank is above 2"));
        }
        Effects.validate(op)
    }

    fn text(&self, docs: &Documents) -> Option<String> {
        Effects.text(docs)
    }

    fn moved(&self, docs: &Documents, op: &Op) -> String {
        Effects.moved(docs, op)
    }

    fn show_op(&self, op: &Op) -> String {
        Effects.show_op(op)
    }
}
