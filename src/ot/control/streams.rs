//! The control algorithm of a deployed system: a suffix for each connection.

use std::collections::VecDeque;

use super::{Control, Delivery, Entry, History, OpId, Transformer, VectorTime};
use crate::ot::{Checked, OtType};
use crate::{Run, Situation};

const SECOND_COPY: Situation =
    Situation::new("streams: an operation arrives over a second connection");
const TRIMMED: Situation = Situation::new("streams: an acknowledgement trims a suffix");
const LOST: Situation = Situation::new("streams: a connection breaks with messages in flight");
const REORDERED: Situation =
    Situation::new("streams: a new connection factorises the history's tail");

/// Each end of a connection keeps the operations that its peer may not have seen, and keeps them
/// current with DualIT. Histories are only ever appended to. A connection opens when it is first
/// used. It needs [`OtType::transpose`].
pub struct Streams<T: OtType> {
    sites: Vec<Site<T::Op>>,
}

struct Site<Op> {
    history: History<Op>,
    /// By peer.
    connections: Vec<Option<Endpoint<Op>>>,
}

struct Endpoint<Op> {
    /// What the peer had applied, as of its last message.
    peer_time: VectorTime,
    /// Leads from `peer_time` to this site's state. The first `trimmed` entries are spent.
    suffix: Vec<Entry<Op>>,
    trimmed: usize,
    in_flight: VecDeque<Message<Op>>,
}

struct Message<Op> {
    context: VectorTime,
    entry: Entry<Op>,
}

impl<Op: Clone> Site<Op> {
    /// Appends to the history and to each connection but the one that it came over.
    fn append(&mut self, entry: Entry<Op>, source: Option<usize>) {
        for (peer, endpoint) in self.connections.iter_mut().enumerate() {
            if let Some(endpoint) = endpoint.as_mut().filter(|_| Some(peer) != source) {
                endpoint.suffix.push(entry.clone());
                let context = self.history.time().clone();
                endpoint.in_flight.push_back(Message { context, entry: entry.clone() });
            }
        }
        self.history.push(entry);
    }
}

impl<Op: Clone> Endpoint<Op> {
    fn open<T: OtType<Op = Op>>(
        history: &History<Op>,
        peer: &VectorTime,
        with: &mut Transformer<T>,
    ) -> Checked<Self> {
        let (tail, mut shared) = history.first_beyond(peer);
        let mut suffix = history.entries[tail..].to_vec();
        let trimmed = suffix.len() - history.time().beyond(peer);
        with.run.reach_times(REORDERED, u64::from(trimmed > 0));
        with.factorise(&mut suffix, peer, trimmed)?;
        suffix[..trimmed].iter().for_each(|entry| shared.add(entry.id));

        let mut next_context = shared.clone();
        let in_flight = suffix[trimmed..].iter().map(|entry| {
            let context = next_context.clone();
            next_context.add(entry.id);
            Message { context, entry: entry.clone() }
        });
        Ok(Self { in_flight: in_flight.collect(), peer_time: shared, suffix, trimmed })
    }

    /// Drops from the suffix what the peer has at `time`, and says whether there was any.
    fn catch_up<T: OtType<Op = Op>>(
        &mut self,
        time: &VectorTime,
        with: &mut Transformer<T>,
    ) -> Checked<bool> {
        let count = time.beyond(&self.peer_time);
        with.factorise(&mut self.suffix[self.trimmed..], time, count)?;
        self.peer_time.clone_from(time);
        self.trimmed += count;
        if self.trimmed * 2 >= self.suffix.len() {
            self.suffix.drain(..std::mem::take(&mut self.trimmed));
        }
        Ok(count > 0)
    }
}

impl<T: OtType> Control<T> for Streams<T> {
    fn new(sites: usize) -> Self {
        let site = |history| Site { history, connections: (0..sites).map(|_| None).collect() };
        Self { sites: History::for_sites(sites).into_iter().map(site).collect() }
    }

    fn situations() -> Vec<Situation> {
        vec![Transformer::<T>::TRANSPOSES, SECOND_COPY, TRIMMED, LOST, REORDERED]
    }

    fn local(&mut self, id: OpId, op: T::Op) {
        self.sites[id.site as usize].append(Entry { id, op }, None);
    }

    fn send(
        &mut self,
        from: usize,
        to: usize,
        with: &mut Transformer<T>,
    ) -> Checked<Delivery<T::Op>> {
        let [sender, receiver] =
            self.sites.get_disjoint_mut([from, to]).expect("two distinct sites");
        let (out, back) = match (&mut sender.connections[to], &mut receiver.connections[from]) {
            (Some(out), Some(back)) => (out, back),
            (out, back) => (
                out.insert(Endpoint::open(&sender.history, receiver.history.time(), with)?),
                back.insert(Endpoint::open(&receiver.history, sender.history.time(), with)?),
            ),
        };
        let Some(Message { mut context, mut entry }) = out.in_flight.pop_front() else {
            let trimmed = back.catch_up(sender.history.time(), with)?;
            with.run.reach_times(TRIMMED, trimmed.into());
            return Ok(if trimmed { Delivery::Acknowledgement } else { Delivery::Nothing });
        };
        if receiver.history.time().contains(entry.id) {
            with.run.reach(SECOND_COPY);
            context.add(entry.id);
            back.catch_up(&context, with)?;
            return Ok(Delivery::Duplicate(entry.id));
        }
        back.catch_up(&context, with)?;
        for concurrent in &mut back.suffix[back.trimmed..] {
            with.transform_pair(&mut entry, concurrent)?;
            with.validate("transform", concurrent)?;
        }
        back.peer_time.add(entry.id);
        receiver.append(entry.clone(), Some(from));
        Ok(Delivery::Apply(entry))
    }

    fn disconnect(&mut self, a: usize, b: usize, run: &mut Run) -> bool {
        let ends = [self.sites[a].connections[b].take(), self.sites[b].connections[a].take()];
        run.reach_times(LOST, ends.iter().flatten().any(|end| !end.in_flight.is_empty()).into());
        ends[0].is_some()
    }

    fn history_len(&self, site: usize) -> usize {
        self.sites[site].history.entries.len()
    }
}
