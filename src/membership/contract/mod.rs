//! The contract, as a model that says which answers are allowed and learns from each.
//!
//! A commit's version is known in advance, but a cleanup's is not, and neither are the rows that
//! it has taken so far. The model does not branch on that. It marks the rows that may have gone,
//! and lets later answers settle it.

mod breach;
mod cleanup;
pub mod laws;
mod linearize;
mod reads;
mod writes;

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::IpAddr;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Address, Answer, Call, Entry, StoreError, Time, Version};
use crate::{Failure, Law};
pub use breach::Breach;
use cleanup::Sweep;
pub use linearize::{End, History};
use reads::Tags;

/// What one cluster's table may be, given every answer so far.
#[derive(Clone)]
pub struct Model {
    rows: FxHashMap<Address, Tracked>,
    /// The least that the version can be.
    version: i64,
    /// Known removals that may have raised the version further. It is negative if the version has
    /// risen for removals that have not been seen yet.
    spare: i64,
    /// The removals that the last read saw without a rise of the version.
    unversioned: i64,
    sweeps: Vec<Sweep>,
    latest_cutoff: Option<Time>,
    /// The law of the call whose effect no full read has yet confirmed.
    suspect: Option<&'static Law>,
    shared: Rc<RefCell<Shared>>,
    reads: u64,
}

/// What does not depend on the order of calls, so that every copy of a model can share it.
#[derive(Default)]
struct Shared {
    tags: Tags,
    /// The endpoints at which a silo has died.
    graves: FxHashSet<(IpAddr, u16)>,
}

#[derive(Clone)]
struct Tracked {
    entry: Rc<Entry>,
    /// An update may keep the stored heartbeat or overwrite it, so only its bounds are known.
    heartbeat: (Time, Time),
    /// The version that its last write committed.
    written: i64,
    /// The version at its last heartbeat.
    beaten: Option<i64>,
    /// Whether a cleanup may have taken it.
    doubtful: bool,
    /// The last read that returned it.
    seen: u64,
}

impl Model {
    /// An empty table, at whichever version the store starts from.
    pub fn new(start: &Version) -> Self {
        let (rows, sweeps, shared) = Default::default();
        let version = start.number;
        Self {
            rows,
            version,
            spare: 0,
            unversioned: 0,
            sweeps,
            latest_cutoff: None,
            suspect: None,
            shared,
            reads: 0,
        }
    }

    /// Takes a call that overlapped no other, and its answer.
    pub fn apply(&mut self, call: &Call, answer: &Answer) -> Result<(), Breach> {
        match (call, answer) {
            (Call::ReadAll, Answer::Read(view)) => return self.read(None, view),
            (Call::ReadRow { address }, Answer::Read(view)) => {
                return self.read(Some(*address), view);
            }
            (Call::InsertRow { entry, version }, &Answer::Written(accepted))
            | (Call::UpdateRow { entry, version, .. }, &Answer::Written(accepted)) => {
                return self.write(call, entry, version, accepted);
            }
            (&Call::Heartbeat { address, time }, _) => self.heartbeat(address, time, true),
            (&Call::Cleanup { cutoff }, _) => {
                self.begin_cleanup(0, cutoff);
                self.end_cleanup(0, true);
            }
            _ => self.suspect(self.law_of(call)),
        }
        Ok(())
    }

    /// The guarantee that governs `call`, were it made now.
    pub fn law_of(&self, call: &Call) -> &'static Law {
        match call {
            Call::InsertRow { entry, version } | Call::UpdateRow { entry, version, .. } => {
                self.expect(call, entry, version).law
            }
            _ => law_of(call),
        }
    }

    /// The entry at `address`, as it was last written.
    pub fn entry(&self, address: Address) -> Option<&Rc<Entry>> {
        self.rows.get(&address).map(|row| &row.entry)
    }

    /// Every entry as it was last written, in no order.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &Entry> {
        self.rows.values().map(|row| &*row.entry)
    }

    fn suspect(&mut self, law: &'static Law) {
        let alone = self.suspect.is_none_or(|earlier| earlier.name == law.name);
        self.suspect = Some(if alone { law } else { &laws::LINEARIZABLE });
    }

    /// A heartbeat that overlaps other calls is not `certain` to be the value that stays.
    fn heartbeat(&mut self, address: Address, time: Time, certain: bool) {
        self.suspect(&laws::G06);
        if let Some(row) = self.rows.get_mut(&address) {
            let (earliest, latest) = row.heartbeat;
            row.heartbeat = (if certain { time } else { earliest.min(time) }, latest.max(time));
            row.beaten = Some(self.version);
        }
    }

    /// Equal for models that allow the same answers from here on.
    fn fingerprint(&self) -> u64 {
        fn hash(value: impl Hash) -> u64 {
            let mut hasher = DefaultHasher::new();
            value.hash(&mut hasher);
            hasher.finish()
        }
        let rows = self.rows.values().map(|row| {
            let Entry { address, status, votes, start_time, .. } = &*row.entry;
            let names = (&row.entry.host_name, &row.entry.silo_name, &row.entry.role_name);
            let numbers = (row.entry.proxy_port, row.entry.update_zone, row.entry.fault_zone);
            hash((address, status, votes, start_time, names, numbers, row.heartbeat, row.doubtful))
        });
        hash((rows.fold(0, u64::wrapping_add), self.version, self.spare, &self.sweeps))
    }
}

/// The guarantee that governs `call`, whatever the table holds.
pub fn law_of(call: &Call) -> &'static Law {
    match call {
        Call::Initialize { .. } => &laws::G23,
        Call::ReadAll => &laws::G03,
        Call::ReadRow { .. } => &laws::G15,
        Call::InsertRow { .. } => &laws::G01,
        Call::UpdateRow { .. } => &laws::G02,
        Call::Heartbeat { .. } => &laws::G06,
        Call::Cleanup { .. } => &laws::G25,
        Call::DeleteCluster { .. } => &laws::G26,
    }
}

/// What an error means from a legal call that overlapped no other.
pub fn failure(law: &Law, call: &str, error: StoreError) -> Failure {
    match error {
        StoreError::Infrastructure(cause) => Failure::Infrastructure(format!("{call}: {cause}")),
        error => law.broken_at(format!("{call} fails"), format!("{call} failed: {error}")),
    }
}
