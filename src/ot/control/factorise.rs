//! The control algorithm that reorders the receiver's history for each operation.

use super::{Control, Delivery, Entry, History, OpId, Transformer, VectorTime};
use crate::Situation;
use crate::ot::{Checked, OtType};

/// Sends the first operation that the receiver lacks, as it stands in the sender's history. The
/// receiver transposes its own history until that operation's context comes first, and transforms
/// it past the rest. It needs [`OtType::transpose`].
pub struct Factorise<T: OtType> {
    histories: Vec<History<T::Op>>,
}

impl<T: OtType> Factorise<T> {
    /// Takes in an operation in the form that follows `context`, all of which `site` has, and
    /// returns the form for `site` to apply.
    pub fn receive(
        &mut self,
        site: usize,
        mut entry: Entry<T::Op>,
        context: &VectorTime,
        with: &mut Transformer<T>,
    ) -> Checked<Entry<T::Op>> {
        let history = &mut self.histories[site];
        let ((tail, _), prefix) = (history.first_beyond(context), context.total());
        with.factorise(&mut history.entries[tail..], context, prefix - tail)?;
        for concurrent in &history.entries[prefix..] {
            entry = with.transform(&entry, concurrent)?;
        }
        history.push(entry.clone());
        Ok(entry)
    }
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
        match self.histories[from].entries.get(index).cloned() {
            Some(entry) => self.receive(to, entry, &context, with).map(Delivery::Apply),
            None => Ok(Delivery::Nothing),
        }
    }

    fn history_len(&self, site: usize) -> usize {
        self.histories[site].entries.len()
    }
}
