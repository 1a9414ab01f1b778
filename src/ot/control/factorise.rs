//! The control algorithm that reorders the receiver's history for each operation.

use super::{Control, Delivery, Entry, History, OpId, Transformer};
use crate::Situation;
use crate::ot::{Checked, OtType};

/// Sends the first operation that the receiver lacks, as it stands in the sender's history. The
/// receiver transposes its own history until that operation's context comes first, and transforms
/// it past the rest. It needs [`OtType::transpose`].
pub struct Factorise<T: OtType> {
    histories: Vec<History<T::Op>>,
}

impl<T: OtType> Control<T> for Factorise<T> {
    fn new(sites: usize) -> Self {
        Self { histories: History::for_sites(sites) }
    }

    fn situations() -> Vec<Situation> {
        vec![Transformer::<T>::TRANSPOSES]
    }

    fn local(&mut self, id: OpId, op: T::Op) {
        self.histories[id.site as usize].push(Entry { id, op });
    }

    fn send(
        &mut self,
        from: usize,
        to: usize,
        with: &mut Transformer<T>,
    ) -> Checked<Delivery<T::Op>> {
        let (index, context) = self.histories[from].first_beyond(self.histories[to].time());
        let Some(mut arriving) = self.histories[from].entries.get(index).cloned() else {
            return Ok(Delivery::Nothing);
        };
        let history = &mut self.histories[to];
        let (tail, _) = history.first_beyond(&context);
        with.factorise(&mut history.entries[tail..], &context, index - tail)?;
        for concurrent in &history.entries[index..] {
            arriving = with.transform(&arriving, concurrent)?;
        }
        history.push(arriving.clone());
        Ok(Delivery::Apply(arriving))
    }

    fn history_len(&self, site: usize) -> usize {
        self.histories[site].entries.len()
    }
}
