//! Checks that overlapping calls have the effect of some order of them.
//!
//! It walks the history once, and keeps each model that some order can have led to. A call is put
//! in order only when one returns, so the work grows with the length of the history, and
//! exponentially only with the number of calls in flight.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Breach, Model, law_of, laws};
use crate::Failure;
use crate::membership::{Answer, Call};

/// Calls on one cluster, with the order in which they started and ended.
#[derive(Default)]
pub struct History {
    operations: Vec<Operation>,
    /// Each operation's index, once when it starts and once if it ends.
    timeline: Vec<usize>,
    open: Vec<usize>,
}

struct Operation {
    lane: &'static str,
    call: Rc<Call>,
    /// `None` if the outcome is unknown: the call may take effect at any later time, or never.
    end: Option<End>,
    /// Whether a call that can change the table was in flight beside it.
    raced: bool,
}

/// How a call ended.
pub enum End {
    Answered(Rc<Answer>),
    /// It failed, and may have taken effect before it did.
    GaveUp,
}

/// A model, and the calls in flight that it has already taken.
#[derive(Clone)]
struct Candidate {
    model: Model,
    taken: SmallVec<usize, 8>,
}

impl History {
    /// Notes the start of a call, and returns its index.
    pub fn start(&mut self, lane: &'static str, call: Rc<Call>) -> usize {
        let (index, mut raced) = (self.operations.len(), false);
        for &other in &self.open {
            raced |= !self.operations[other].call.is_read();
            self.operations[other].raced |= !call.is_read();
        }
        self.operations.push(Operation { lane, call, end: None, raced });
        self.timeline.push(index);
        self.open.push(index);
        index
    }

    /// How many calls have started.
    pub fn calls(&self) -> usize {
        self.operations.len()
    }

    /// Notes the end of a call.
    pub fn end(&mut self, index: usize, end: End) {
        self.operations[index].end = Some(end);
        self.timeline.push(index);
        self.open.retain(|&open| open != index);
    }

    /// Checks the history from `model`, up to the first answer that no order explains. The error
    /// also says how many calls had started by then.
    pub fn check(&self, model: Model) -> Result<(), (Failure, usize)> {
        let mut candidates = vec![Candidate { model, taken: SmallVec::new() }];
        let (mut started, mut in_flight, mut last_read) = (0, Vec::new(), None);
        for &index in &self.timeline {
            let operation = &self.operations[index];
            if index == started {
                started += 1;
                // The earlier a cleanup begins and the later it ends, the more it allows.
                if let Call::Cleanup { cutoff } = *operation.call {
                    candidates.iter_mut().for_each(|c| c.model.begin_cleanup(index, cutoff));
                } else if operation.end.is_some() || !operation.call.is_read() {
                    in_flight.push(index);
                }
            } else {
                in_flight.retain(|&other| other != index);
                candidates = (self.settle(index, &in_flight, candidates))
                    .map_err(|breach| (operation.explain(last_read, breach), started))?;
                last_read = Some(operation).filter(|op| op.call.is_read()).or(last_read);
            }
        }
        Ok(())
    }

    /// Every way to take some of `others` and then the call that `returns`. If there is none, the
    /// breach of the way that came closest.
    fn settle(
        &self,
        returns: usize,
        others: &[usize],
        mut stack: Vec<Candidate>,
    ) -> Result<Vec<Candidate>, Breach> {
        let (mut settled, mut closest) = (Vec::new(), None::<Breach>);
        let mut tried = FxHashSet::default();
        while let Some(mut candidate) = stack.pop() {
            if let Some(at) = candidate.taken.iter().position(|&taken| taken == returns) {
                candidate.taken.remove(at);
                settled.push(candidate);
                continue;
            }
            for &other in others.iter().filter(|other| !candidate.taken.contains(other)) {
                let mut next = candidate.clone();
                next.taken.insert(next.taken.partition_point(|&taken| taken < other), other);
                if self.take(other, &mut next.model).is_ok() && tried.insert(next.key()) {
                    stack.push(next);
                }
            }
            if self.operations[returns].may_have_done_nothing() {
                settled.push(candidate.clone());
            }
            match self.take(returns, &mut candidate.model) {
                Ok(()) => settled.push(candidate),
                Err(breach) => {
                    let distance = |breach: &Breach| breach.differences.len();
                    closest = closest.into_iter().chain([breach]).min_by_key(distance);
                }
            }
        }
        if settled.len() > 1 {
            tried.clear();
            settled.retain(|candidate| tried.insert(candidate.key()));
        }
        closest.filter(|_| settled.is_empty()).map_or(Ok(settled), Err)
    }

    fn take(&self, index: usize, model: &mut Model) -> Result<(), Breach> {
        let Operation { call, end, raced, .. } = &self.operations[index];
        match (&**call, end) {
            (Call::Cleanup { .. }, _) => {
                model.end_cleanup(index, matches!(end, Some(End::Answered(_))));
            }
            (&Call::Heartbeat { address, time }, _) => {
                model.heartbeat(address, time, matches!(end, Some(End::Answered(_))) && !raced);
            }
            (_, Some(End::Answered(answer))) => model.apply(call, answer)?,
            // Never taking the call stands for its refusal.
            (Call::InsertRow { .. } | Call::UpdateRow { .. }, _) => {
                model.apply(call, &Answer::Written(true))?;
            }
            _ => {}
        }
        Ok(())
    }
}

impl Operation {
    fn explain(&self, last_read: Option<&Operation>, breach: Breach) -> Failure {
        // A read torn by a cleanup passes for a removal without a commit, until the next read.
        let torn = last_read.filter(|read| read.raced && breach.is_late_rise());
        let Operation { call, raced, .. } = torn.unwrap_or(self);
        let law = match (&**call, raced) {
            (Call::ReadAll, true) => &laws::G21,
            (Call::ReadRow { .. }, true) => &laws::G22,
            (_, true) => &laws::G20,
            (_, false) => breach.law.unwrap_or(law_of(call)),
        };
        let (lane, name) = (self.lane, self.call.name());
        let preface = match *raced || *law == laws::LINEARIZABLE {
            true => format!("no order of the calls explains {lane}'s {name}; in the closest:"),
            false => format!("{lane}'s {name}:"),
        };
        breach.violation(law, &preface)
    }

    fn may_have_done_nothing(&self) -> bool {
        let writes = matches!(*self.call, Call::InsertRow { .. } | Call::UpdateRow { .. });
        writes && matches!(self.end, Some(End::GaveUp))
    }
}

impl Candidate {
    fn key(&self) -> (SmallVec<usize, 8>, u64) {
        (self.taken.clone(), self.model.fingerprint())
    }
}
