//! The network keeps each guarantee, and goes as far as it allows.

use std::collections::BTreeSet;

use opfuzz::crdt::{Convergence, CrdtError, CrdtResult, Delivery, Replica, Step};
use opfuzz::{Choices, Harness, Summary};
use serde::{Deserialize, Serialize};

/// An author and a serial number.
type Id = (u64, usize);

#[derive(Clone, Serialize, Deserialize)]
struct Operation {
    id: Id,
    seen: BTreeSet<Id>,
}

#[derive(Clone, Copy, PartialEq)]
enum Complaint {
    Duplicate,
    AuthorsOrder,
    CausalOrder,
}

/// Keeps every operation, and objects to one kind of delivery.
#[derive(Clone)]
struct Auditor {
    id: u64,
    log: Vec<Operation>,
    objects_to: Complaint,
    objection: fn(String) -> CrdtError,
}

impl Replica for Auditor {
    type View = BTreeSet<Id>;
    type Edit = ();
    type Update = Vec<Operation>;

    fn generate(&self, _: &Self::View, _: &mut Choices) {}

    fn edit(&mut self, (): &()) -> CrdtResult<Self::Update> {
        let seen = self.observe();
        let id = (self.id, seen.iter().filter(|id| id.0 == self.id).count());
        self.log.push(Operation { id, seen });
        Ok(self.log[self.log.len() - 1..].to_vec())
    }

    fn import(&mut self, update: &Self::Update) -> CrdtResult {
        let (mut held, mut news) = (self.observe(), Vec::new());
        for operation @ Operation { id, seen } in update {
            let offends = match self.objects_to {
                Complaint::Duplicate => held.contains(id),
                Complaint::AuthorsOrder => id.1 > 0 && !held.contains(&(id.0, id.1 - 1)),
                Complaint::CausalOrder => !seen.is_subset(&held),
            };
            if offends {
                return Err((self.objection)(format!("cannot take {id:?}")));
            }
            news.extend(held.insert(*id).then(|| operation.clone()));
        }
        self.log.extend(news);
        Ok(())
    }

    fn import_batch(&mut self, updates: &[&Self::Update]) -> CrdtResult {
        self.import(&updates.iter().copied().flatten().cloned().collect())
    }

    fn observe(&self) -> Self::View {
        self.log.iter().map(|operation| operation.id).collect()
    }

    fn diff(&mut self, peer: &mut Self) -> CrdtResult<Self::Update> {
        let held = peer.observe();
        Ok(self.log.iter().filter(|operation| !held.contains(&operation.id)).cloned().collect())
    }

    fn save(&mut self) -> CrdtResult<Vec<u8>> {
        Ok(serde_json::to_vec(&self.log)?)
    }

    fn load(&mut self, saved: &[u8]) -> CrdtResult {
        self.log = serde_json::from_slice(saved)?;
        Ok(())
    }

    fn fork(&mut self, id: u64) -> CrdtResult<Self> {
        Ok(Self { id, ..self.clone() })
    }
}

fn auditors(objects_to: Complaint, objection: fn(String) -> CrdtError) -> Convergence<Auditor> {
    Convergence::new(move |id| Auditor { id, log: Vec::new(), objects_to, objection }).max_steps(40)
}

fn search(target: Convergence<Auditor>) -> Summary {
    Harness::new("audit", target).without_case_files().seed(1).cases(2000).check().unwrap()
}

#[test]
fn a_complaint_comes_exactly_where_the_guarantee_allows_it() {
    use Complaint::*;
    let orders: [(_, &[_]); 3] = [
        (Delivery::ANY_ORDER, &[AuthorsOrder, CausalOrder]),
        (Delivery::FIFO, &[CausalOrder]),
        (Delivery::CAUSAL, &[]),
    ];
    for (order, allowed) in orders {
        for delivery in [order, order.exactly_once()] {
            for complaint in [Duplicate, AuthorsOrder, CausalOrder] {
                let summary = search(auditors(complaint, CrdtError::Failed).delivery(delivery));
                let laws: Vec<_> = summary.violations.iter().map(|f| &f.violation.law).collect();
                let due =
                    allowed.contains(&complaint) || complaint == Duplicate && delivery == order;
                assert_eq!(laws, vec!["crdt.error"; usize::from(due)], "{delivery}\n{summary}");
            }
        }
    }
}

#[test]
fn an_early_update_that_is_refused_is_counted_and_delivered_again() {
    for delivery in [Delivery::ANY_ORDER, Delivery::FIFO.exactly_once()] {
        let summary =
            search(auditors(Complaint::CausalOrder, CrdtError::Refused).delivery(delivery));
        summary.assert_passed();
        assert!(summary.to_string().contains("an update is refused"), "{summary}");
    }
}

#[test]
fn skipped_steps_are_not_taken() {
    let target = auditors(Complaint::Duplicate, CrdtError::Failed).delivery(Delivery::CAUSAL);
    let repeats = |step: &Step| matches!(step, Step::Redeliver { .. } | Step::Diff { .. });
    search(target.skip(repeats)).assert_passed();
}
