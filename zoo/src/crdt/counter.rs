//! A counter that sends its increments, and so needs each to arrive exactly once.

use opfuzz::Choices;
use opfuzz::crdt::{Change, CrdtResult, Delivery, Replica};

#[derive(Default)]
pub struct Counter(i64);

impl Replica for Counter {
    type View = i64;
    type Edit = i64;
    type Update = i64;

    const DELIVERY: Delivery = Delivery::ANY_ORDER.exactly_once();

    fn generate(&self, _: &i64, choices: &mut Choices) -> i64 {
        *choices.one_of(&[1, -1, 10, 0])
    }

    fn edit(&mut self, amount: &i64) -> CrdtResult<i64> {
        self.import(amount).map(|()| *amount)
    }

    fn import(&mut self, amount: &i64) -> CrdtResult {
        self.0 += amount;
        Ok(())
    }

    fn observe(&self) -> i64 {
        self.0
    }

    fn specify(&self, changes: &[Change<i64>]) -> CrdtResult<i64> {
        Ok(changes.iter().map(|change| change.edit).sum())
    }

    fn save(&mut self) -> CrdtResult<Vec<u8>> {
        Ok(self.0.to_le_bytes().into())
    }

    fn load(&mut self, saved: &[u8]) -> CrdtResult {
        self.0 = i64::from_le_bytes(saved.try_into()?);
        Ok(())
    }
}
