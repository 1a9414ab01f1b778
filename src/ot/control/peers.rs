//! The control algorithm for types that have only `transform`.

use rustc_hash::FxHashMap;

use super::{Control, Delivery, Entry, History, OpId, Transformer, VectorTime};
use crate::ot::{Checked, OtType};
use crate::{Failure, Situation};

const DETOUR: Situation = Situation::new("peers: a form is needed that its site never applied");

/// A site's limit, which keeps a case within a gigabyte or so.
const MAX_FORMS: usize = 400_000;

/// Operations travel as they were made. A site derives each form that it needs from the originals
/// and their contexts, following its own order of arrival, and remembers it.
///
/// The number of forms grows much faster than the number of concurrent operations. If a site
/// needs more than 400,000, the case's outcome is unknown.
pub struct Peers<T: OtType> {
    /// Each operation's context, by site and then in order.
    contexts: Vec<Vec<VectorTime>>,
    sites: Vec<Site<T::Op>>,
}

struct Site<Op> {
    /// The operations as they were made, in order of arrival.
    history: History<Op>,
    /// Each operation's index in the history, by site and then in order.
    arrival: Vec<Vec<usize>>,
    derived: Vec<Entry<Op>>,
    /// Indexes `derived` by an operation and the set that it has been transformed to follow.
    forms: FxHashMap<(OpId, VectorTime), usize>,
}

impl<Op: Clone> Site<Op> {
    fn append(&mut self, original: Entry<Op>) {
        self.arrival[original.id.site as usize].push(self.history.entries.len());
        self.history.push(original);
    }

    fn original(&self, id: OpId) -> &Entry<Op> {
        &self.history.entries[self.arrival[id.site as usize][id.seq as usize]]
    }

    /// The operation of `time` beyond `context` that arrived last. Nothing in `time` follows it.
    fn latest(&self, time: &VectorTime, context: &VectorTime) -> Option<OpId> {
        let sites = time.counts().iter().zip(context.counts()).zip(&self.arrival);
        let last = sites.filter(|((all, seen), _)| all > seen);
        let index = last.map(|((&all, _), arrival)| arrival[all as usize - 1]).max()?;
        Some(self.history.entries[index].id)
    }

    /// The form of `id` that follows `time`.
    fn derive<T: OtType<Op = Op>>(
        &mut self,
        wanted: (OpId, VectorTime),
        contexts: &[Vec<VectorTime>],
        with: &mut Transformer<T>,
    ) -> Checked<Entry<Op>> {
        let context = |id: OpId| &contexts[id.site as usize][id.seq as usize];
        // Not recursive: the chain is as long as the history.
        let mut pending = vec![wanted];
        loop {
            let (id, time) = pending.last().expect("the wanted form is the last to be made");
            let Some(other) = self.latest(time, context(*id)) else {
                return Ok(self.original(*id).clone());
            };
            if self.derived.len() >= MAX_FORMS {
                let cause = "the peer algorithm needs too many forms; use fewer sites or edits";
                return Err(Failure::Infrastructure(cause.into()).into());
            }
            let mut earlier = time.clone();
            earlier.remove(other);
            let known = |id: OpId| {
                if *context(id) == earlier {
                    return Ok(self.original(id));
                }
                let key = (id, earlier.clone());
                self.forms.get(&key).map(|&index| &self.derived[index]).ok_or(key)
            };
            match (known(*id), known(other)) {
                (Ok(entry), Ok(other)) => {
                    let form = with.transform(entry, other)?;
                    with.validate("transform", &form)?;
                    self.forms.extend(pending.pop().map(|key| (key, self.derived.len())));
                    self.derived.push(form);
                    if pending.is_empty() {
                        return Ok(self.derived[self.derived.len() - 1].clone());
                    }
                }
                (Err(missing), _) => pending.push(missing),
                (_, Err(missing)) => {
                    with.run.reach(DETOUR);
                    pending.push(missing);
                }
            }
        }
    }
}

impl<T: OtType> Control<T> for Peers<T> {
    fn new(sites: usize) -> Self {
        let site = |history| Site {
            history,
            arrival: vec![Vec::new(); sites],
            derived: Vec::new(),
            forms: FxHashMap::default(),
        };
        let histories = History::for_sites(sites).into_iter();
        Self { contexts: vec![Vec::new(); sites], sites: histories.map(site).collect() }
    }

    fn situations() -> Vec<Situation> {
        vec![DETOUR]
    }

    fn local(&mut self, id: OpId, op: T::Op) {
        let site = &mut self.sites[id.site as usize];
        self.contexts[id.site as usize].push(site.history.time().clone());
        site.append(Entry { id, op });
    }

    fn send(
        &mut self,
        from: usize,
        to: usize,
        with: &mut Transformer<T>,
    ) -> Checked<Delivery<T::Op>> {
        let [sender, receiver] =
            self.sites.get_disjoint_mut([from, to]).expect("two distinct sites");
        let (index, _) = sender.history.first_beyond(receiver.history.time());
        let Some(original) = sender.history.entries.get(index) else {
            return Ok(Delivery::Nothing);
        };
        let wanted = (original.id, receiver.history.time().clone());
        receiver.append(original.clone());
        receiver.derive(wanted, &self.contexts, with).map(Delivery::Apply)
    }

    fn history_len(&self, site: usize) -> usize {
        self.sites[site].history.entries.len()
    }
}
