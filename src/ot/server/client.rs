//! One client: its document, and the edits that the server has yet to acknowledge.

use std::collections::VecDeque;
use std::slice;

use crate::ot::intention::EditId;
use crate::ot::laws::judge::{Judge, Tried};
use crate::ot::laws::rules::Rule;
use crate::ot::{OtType, Side};
use crate::{EventId, Outcome};

/// An operation that is not known to be committed.
pub struct Pending<T: OtType> {
    pub op: T::Op,
    /// Counts the client's operations from 1, so that the server knows one that comes again.
    pub number: usize,
    /// The edits that it stands for, in the model of intention.
    pub edits: Vec<EditId>,
}

/// A message to the server.
pub struct Submission<T: OtType> {
    pub pending: Pending<T>,
    /// How many commits the operation follows.
    pub revision: usize,
    pub sent_by: EventId,
}

pub struct Client<T: OtType> {
    pub doc: T::Doc,
    /// How many commits it has received.
    pub revision: usize,
    /// The operation in flight, and then the buffer, which is one operation if the type composes.
    pub pending: VecDeque<Pending<T>>,
    /// The document before the last pending operation, while no commit has changed it.
    before_last: Option<T::Doc>,
    numbered: usize,
    pub connected: bool,
    /// Its messages that are on their way.
    pub uplink: VecDeque<Submission<T>>,
}

impl<T: OtType> Client<T> {
    pub fn new(doc: T::Doc) -> Self {
        let (pending, uplink) = Default::default();
        Self { doc, revision: 0, pending, before_last: None, numbered: 0, connected: true, uplink }
    }

    /// Takes an edit that leads to `after`. Returns whether it is the next to be sent.
    pub fn edit(
        &mut self,
        judge: &mut Judge<T>,
        op: T::Op,
        after: T::Doc,
        id: Option<EditId>,
    ) -> Outcome<bool> {
        let before = std::mem::replace(&mut self.doc, after);
        if self.pending.len() > 1
            && let Some(buffer) = self.pending.back_mut()
            && let Some(composed) = judge.check(Rule::Compose, |judge| {
                let composed = judge.compose(&buffer.op, &op)?;
                if let Some(start) = &self.before_last {
                    judge.leads(
                        Rule::Compose,
                        (start, &self.doc),
                        slice::from_ref(&composed),
                        |ot| {
                            format!(
                                "the buffer {}, composed with the edit,",
                                ot.show_op(&buffer.op)
                            )
                        },
                    )?;
                }
                Ok(composed)
            })?
        {
            buffer.op = composed;
            buffer.edits.extend(id);
            return Ok(false);
        }
        self.numbered += 1;
        self.before_last = Some(before);
        self.pending.push_back(Pending {
            op,
            number: self.numbered,
            edits: id.into_iter().collect(),
        });
        Ok(self.pending.len() == 1)
    }

    /// Sends the operation in flight, as it now is, if there is one and a connection.
    pub fn send(&mut self, sent_by: EventId) {
        if let Some(Pending { op, number, edits }) = self.pending.front().filter(|_| self.connected)
        {
            let pending = Pending { op: op.clone(), number: *number, edits: edits.clone() };
            self.uplink.push_back(Submission { pending, revision: self.revision, sent_by });
        }
    }

    /// Rewrites another client's committed operation and the pending ones to follow each other.
    pub fn transform(&mut self, judge: &mut Judge<T>, op: &mut T::Op, own: Side) -> Tried {
        if self.pending.is_empty() {
            return Ok(());
        }
        self.before_last = None;
        judge.reconcile(|judge| {
            self.pending.iter_mut().try_for_each(|p| judge.transform_both(&mut p.op, op, own))
        })
    }

    /// Gives up its pending edits, and takes the server's document.
    pub fn reload(&mut self, doc: T::Doc, revision: usize) {
        *self = Self { revision, numbered: self.numbered, ..Self::new(doc) };
    }
}
