//! The operations that a site has applied, in a line.

use super::{OpId, VectorTime};

/// An operation in the form that follows whatever precedes it.
#[derive(Clone, Debug)]
pub struct Entry<Op> {
    /// Which operation it is.
    pub id: OpId,
    /// Its present form.
    pub op: Op,
}

/// The operations that a site has applied, in a causally valid order.
#[derive(Clone, Debug)]
pub struct History<Op> {
    /// The operations. Transposition may reorder them.
    pub entries: Vec<Entry<Op>>,
    time: VectorTime,
}

impl<Op: Clone> History<Op> {
    /// An empty history for each of this many sites.
    pub fn for_sites(sites: usize) -> Vec<Self> {
        vec![Self { entries: Vec::new(), time: VectorTime::new(sites) }; sites]
    }

    /// The set of the operations.
    pub fn time(&self) -> &VectorTime {
        &self.time
    }

    /// Appends an operation.
    pub fn push(&mut self, entry: Entry<Op>) {
        self.time.add(entry.id);
        self.entries.push(entry);
    }

    /// The index of the first operation that is not in `time`, or the length, and the set of
    /// those before it. It looks only at the tail.
    pub fn first_beyond(&self, time: &VectorTime) -> (usize, VectorTime) {
        let (mut index, mut before) = (self.entries.len(), self.time.clone());
        let mut missing = self.time.beyond(time);
        while missing > 0 {
            index -= 1;
            let id = self.entries[index].id;
            before.remove(id);
            missing -= usize::from(!time.contains(id));
        }
        (index, before)
    }
}
