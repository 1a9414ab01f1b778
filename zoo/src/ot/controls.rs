//! Control algorithms that are wrong, whatever the type.

use opfuzz::Run;
use opfuzz::ot::control::{
    Control, Delivery, Entry, History, OpId, Streams, Transformer, VectorTime,
};
use opfuzz::ot::{Checked, OtType};

/// Ellis and Gibbs's dOPT: an operation, as it was made, is transformed against each concurrent one
/// in the log. The second of two from one site then meets a form that lacks the first.
pub struct Dopt<T: OtType> {
    logs: Vec<History<T::Op>>,
    originals: Vec<Vec<(Entry<T::Op>, VectorTime)>>,
}

impl<T: OtType> Control<T> for Dopt<T> {
    fn new(sites: usize) -> Self {
        Self { logs: History::for_sites(sites), originals: vec![Vec::new(); sites] }
    }

    fn local(&mut self, id: OpId, op: T::Op) {
        let (log, entry) = (&mut self.logs[id.site as usize], Entry { id, op });
        self.originals[id.site as usize].push((entry.clone(), log.time().clone()));
        log.push(entry);
    }

    fn send(
        &mut self,
        from: usize,
        to: usize,
        with: &mut Transformer<T>,
    ) -> Checked<Delivery<T::Op>> {
        let (index, _) = self.logs[from].first_beyond(self.logs[to].time());
        let Some(&Entry { id, .. }) = self.logs[from].entries.get(index) else {
            return Ok(Delivery::Nothing);
        };
        let (mut entry, context) = self.originals[id.site as usize][id.seq as usize].clone();
        for logged in self.logs[to].entries.iter().filter(|logged| !context.contains(logged.id)) {
            entry = with.transform(&entry, logged)?;
        }
        self.logs[to].push(entry.clone());
        Ok(Delivery::Apply(entry))
    }

    fn history_len(&self, site: usize) -> usize {
        self.logs[site].entries.len()
    }
}

/// Keeps the suffix of each connection from one message to the next, but with IT where DualIT is
/// needed, so that it falls behind. A suffix starts afresh once anything else has happened.
pub struct StaleSuffix<T: OtType> {
    histories: Vec<History<T::Op>>,
    kept: Option<Kept<T::Op>>,
}

struct Kept<Op> {
    link: (usize, usize),
    /// The context of the next message, if it directly follows the last.
    expected: VectorTime,
    suffix: Vec<Entry<Op>>,
}

impl<T: OtType> Control<T> for StaleSuffix<T> {
    fn new(sites: usize) -> Self {
        Self { histories: History::for_sites(sites), kept: None }
    }

    fn local(&mut self, id: OpId, op: T::Op) {
        self.kept = None;
        self.histories[id.site as usize].push(Entry { id, op });
    }

    fn send(
        &mut self,
        from: usize,
        to: usize,
        with: &mut Transformer<T>,
    ) -> Checked<Delivery<T::Op>> {
        let (index, mut context) = self.histories[from].first_beyond(self.histories[to].time());
        let Some(mut entry) = self.histories[from].entries.get(index).cloned() else {
            return Ok(Delivery::Nothing);
        };
        let suffix = match self.kept.take() {
            Some(kept) if kept.link == (from, to) && kept.expected == context => kept.suffix,
            _ => {
                let mut copy = self.histories[to].entries.clone();
                with.factorise(&mut copy, &context, index)?;
                copy.split_off(index)
            }
        };
        for concurrent in &suffix {
            entry = with.transform(&entry, concurrent)?;
        }
        context.add(entry.id);
        self.kept = Some(Kept { link: (from, to), expected: context, suffix });
        self.histories[to].push(entry.clone());
        Ok(Delivery::Apply(entry))
    }

    fn history_len(&self, site: usize) -> usize {
        self.histories[site].entries.len()
    }
}

/// A connection that has broken never opens again.
pub const NO_RECONNECT: u8 = 0;
/// An operation that arrives over a second connection is applied again.
pub const APPLIES_TWICE: u8 = 1;
/// Such an operation is stored again.
pub const KEEPS_COPIES: u8 = 2;

/// Streams, with one of the faults above.
pub struct Faulty<T: OtType, const FAULT: u8> {
    streams: Streams<T>,
    made: Vec<Entry<T::Op>>,
    broken: Vec<(usize, usize)>,
    copies: Vec<usize>,
}

impl<T: OtType, const FAULT: u8> Control<T> for Faulty<T, FAULT> {
    fn new(sites: usize) -> Self {
        Self {
            streams: Streams::new(sites),
            made: Vec::new(),
            broken: Vec::new(),
            copies: vec![0; sites],
        }
    }

    fn local(&mut self, id: OpId, op: T::Op) {
        self.made.push(Entry { id, op: op.clone() });
        self.streams.local(id, op);
    }

    fn send(
        &mut self,
        from: usize,
        to: usize,
        with: &mut Transformer<T>,
    ) -> Checked<Delivery<T::Op>> {
        if FAULT == NO_RECONNECT && self.broken.contains(&(from, to)) {
            return Ok(Delivery::Nothing);
        }
        let delivery = self.streams.send(from, to, with)?;
        let Delivery::Duplicate(id) = delivery else { return Ok(delivery) };
        self.copies[to] += usize::from(FAULT == KEEPS_COPIES);
        let again = self.made.iter().find(|entry| FAULT == APPLIES_TWICE && entry.id == id);
        Ok(again.cloned().map_or(delivery, Delivery::Apply))
    }

    fn disconnect(&mut self, a: usize, b: usize, run: &mut Run) -> bool {
        let broke = self.streams.disconnect(a, b, run);
        self.broken.extend([(a, b), (b, a)].into_iter().filter(|_| broke));
        broke
    }

    fn history_len(&self, site: usize) -> usize {
        self.streams.history_len(site) + self.copies[site]
    }
}
