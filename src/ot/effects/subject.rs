//! Effects documents as an [`OtType`], with a generator.

use super::documents::push_present;
use super::marks::{self, Marks};
use super::runs::{self, Place, doc_of, slot_of};
use super::slots::Slot;
use super::{Documents, Op};
use crate::ot::{OtResult, OtType, Side};
use crate::{Choices, Run, Situation};

/// Effects documents as an [`OtType`], on a set of three documents.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effects;

/// Starts each document in [`OtType::text`], so that intention covers which one a character is in.
const HEADINGS: [char; 3] = ['⓪', '①', '②'];

const SAME_GAP: Situation = Situation::new("two concurrent inserts in one gap");
const SPLIT: Situation = Situation::new("an insert inside a concurrently deleted or moved range");
const BOTH_DELETE: Situation = Situation::new("two concurrent deletes of one character");
const DELETE_MOVED: Situation = Situation::new("a delete of a concurrently moved character");
const BOTH_MOVE: Situation = Situation::new("two concurrent moves of one character");
const LOSER_MOVES: Situation = Situation::new("a move that has already lost meets another");
const TORN_APART: Situation = Situation::new("concurrent moves of one character to two documents");

/// Most edits go to the first document, where they meet each other.
fn choose_doc(docs: &Documents, choices: &mut Choices) -> usize {
    choices.below(docs.0.len() + 2).saturating_sub(2)
}

/// Any gap, those between absent characters included.
fn choose_gap(docs: &Documents, choices: &mut Choices) -> Place {
    let doc = choose_doc(docs, choices);
    runs::place(doc as u32, choices.position(docs.0[doc].len()) as u32)
}

/// Makes the selected characters absent, and returns them as they were.
fn lift(docs: &mut Documents, selection: &Marks) -> Vec<Slot> {
    let mut lifted = Vec::new();
    for mark in selection {
        docs.0[doc_of(mark.at)].update(slot_of(mark.at)..slot_of(mark.end()), &mut |slot| {
            lifted.push(slot);
            slot.cleared()
        });
    }
    lifted
}

impl OtType for Effects {
    type Doc = Documents;
    type Op = Op;

    fn create(&self) -> Documents {
        Documents::new(HEADINGS.map(|_| ""))
    }

    fn generate(&self, docs: &Documents, choices: &mut Choices) -> (Op, Documents) {
        const VALID: &str = "the choices are within the documents";
        let mut expected = docs.clone();
        let kind = choices.below(3);
        let source =
            (kind > 0).then(|| choose_doc(docs, choices)).filter(|&doc| docs.0[doc].present() > 0);
        let Some(doc) = source else {
            let (gap, len) = (choose_gap(docs, choices), choices.length(80));
            let text = choices.unique(len);
            let slots: Vec<_> = text.chars().map(|character| Slot::new(character, true)).collect();
            expected.0[doc_of(gap)].insert(slot_of(gap), &slots);
            return (Documents::create_at(gap, &text).expect(VALID), expected);
        };
        let start = choices.below(docs.0[doc].present());
        let end = start + choices.length((docs.0[doc].present() - start).min(80));
        let selection = docs.select(doc, start..end).expect(VALID);
        let lifted = lift(&mut expected, &selection);
        if kind == 1 {
            return (Op::assemble(Vec::new(), selection).expect(VALID), expected);
        }
        let gap = choose_gap(docs, choices);
        expected.0[doc_of(gap)].insert(slot_of(gap), &lifted);
        (Documents::move_to(gap, selection).expect(VALID), expected)
    }

    fn apply(&self, docs: &mut Documents, op: &Op) -> OtResult {
        Ok(docs.apply(op)?)
    }

    #[inline]
    fn transform(&self, op: &Op, other: &Op, side: Side) -> OtResult<Op> {
        Ok(op.transform(other, side))
    }

    #[inline]
    fn transform_pair(&self, left: &mut Op, right: &mut Op) -> OtResult {
        Op::transform_pair(left, right);
        Ok(())
    }

    fn tp2(&self) -> bool {
        true
    }

    fn compose(&self, first: &Op, second: &Op) -> OtResult<Op> {
        Ok(first.merge(second)?)
    }

    #[inline]
    fn transpose(&self, first: &mut Op, second: &mut Op) -> OtResult {
        Ok(Op::transpose(first, second)?)
    }

    fn validate(&self, op: &Op) -> OtResult {
        Ok(op.validate()?)
    }

    fn text(&self, docs: &Documents) -> Option<String> {
        let mut text = String::with_capacity(docs.0.iter().map(|doc| 3 * doc.present() + 3).sum());
        for (slots, heading) in docs.0.iter().zip(HEADINGS) {
            text.push(heading);
            push_present(&mut text, slots, 0..slots.len());
        }
        Some(text)
    }

    fn moved(&self, docs: &Documents, op: &Op) -> String {
        let mut text = String::new();
        for mark in marks::winners(&op.layout.marks) {
            let start = slot_of(runs::unshifted(&op.layout.runs, mark.at));
            push_present(&mut text, &docs.0[doc_of(mark.at)], start..start + mark.len as usize);
        }
        text
    }

    fn show_op(&self, op: &Op) -> String {
        op.to_string()
    }

    fn situations(&self) -> Vec<Situation> {
        vec![SAME_GAP, SPLIT, BOTH_DELETE, DELETE_MOVED, BOTH_MOVE, LOSER_MOVES, TORN_APART]
    }

    fn notice(&self, left: &Op, right: &Op, run: &mut Run) {
        let (mut left, mut right) = (left.layout.clone(), right.layout.clone());
        if left.runs.iter().any(|a| right.runs.iter().any(|b| a.gap == b.gap)) {
            run.reach(SAME_GAP);
        }
        let whole = left.marks.len() + right.marks.len();
        runs::weave(&mut left.runs, &mut right.runs);
        marks::shift(&mut left.marks, &right.runs);
        marks::shift(&mut right.marks, &left.runs);
        if left.marks.len() + right.marks.len() > whole {
            run.reach(SPLIT);
        }
        if !marks::overlap(&left.marks, &right.marks) {
            return;
        }
        for a in &left.marks {
            for b in right.marks.iter().filter(|b| a.at < b.end() && b.at < a.end()) {
                let moves = usize::from(a.is_move()) + usize::from(b.is_move());
                run.reach([BOTH_DELETE, DELETE_MOVED, BOTH_MOVE][moves]);
                if moves == 2 {
                    run.reach_times(LOSER_MOVES, u64::from(a.rank + b.rank > 0));
                    run.reach_times(TORN_APART, u64::from(doc_of(a.to) != doc_of(b.to)));
                    run.state((
                        a.rank.min(4),
                        b.rank.min(4),
                        a.at.cmp(&b.at),
                        a.end().cmp(&b.end()),
                    ));
                }
            }
        }
    }
}
