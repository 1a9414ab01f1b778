//! A store with text keys, written apart from the library's. With no fault, it conforms.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

use opfuzz::membership::{
    Address, Entry, Requests, Row, Store, StoreError, StoreResult, Table, Time, Version, View,
    interleave,
};

use super::Fault;

#[derive(Clone)]
pub struct Keyed {
    fault: Fault,
    partitions: Rc<RefCell<BTreeMap<String, Partition>>>,
}

#[derive(Clone, Default)]
pub struct Partition {
    pub rows: BTreeMap<String, Row>,
    pub number: i64,
    pub stamp: u64,
    /// Inserts and updates so far.
    pub writes: u64,
    /// Cleanups that had rows to remove.
    pub cleanups: u64,
}

pub struct Handle {
    pub fault: Fault,
    pub partitions: Rc<RefCell<BTreeMap<String, Partition>>>,
    pub cluster: String,
    pub requests: RefCell<Requests>,
    /// The version that this handle last read or wrote.
    pub known: Cell<i64>,
}

impl Keyed {
    pub fn new(fault: Fault) -> Self {
        Self { fault, partitions: Rc::default() }
    }
}

impl Store for Keyed {
    type Table = Handle;

    async fn connect(&self, cluster: &str) -> StoreResult<Handle> {
        let mut partitions = self.partitions.clone();
        if self.fault == Fault::HandlesShareNothing && partitions.borrow().contains_key(cluster) {
            partitions = Rc::default();
        }
        let (requests, known) = Default::default();
        Ok(Handle { fault: self.fault, partitions, cluster: cluster.into(), requests, known })
    }

    async fn is_deleted(&self, cluster: &str) -> StoreResult<bool> {
        Ok(!self.partitions.borrow().contains_key(cluster))
    }
}

impl Partition {
    pub fn version(&self) -> Version {
        Version { number: self.number, tag: self.stamp.to_string() }
    }
}

impl Handle {
    pub fn has(&self, fault: Fault) -> bool {
        self.fault == fault
    }

    /// The partition, as of a request that has just arrived. A missing one reads as empty.
    pub async fn arrive(&self) -> RefMut<'_, Partition> {
        interleave().await;
        self.partition()
    }

    pub fn partition(&self) -> RefMut<'_, Partition> {
        let partitions = self.partitions.borrow_mut();
        RefMut::map(partitions, |all| all.entry(self.cluster.clone()).or_default())
    }
}

impl Table for Handle {
    async fn initialize(&self, _create_version: bool) -> StoreResult<()> {
        let mut partition = self.arrive().await;
        if self.has(Fault::InitializeWipes) {
            partition.rows.clear();
        }
        Ok(())
    }

    async fn read_all(&self) -> StoreResult<View> {
        Ok(self.scan().await)
    }

    async fn read_row(&self, address: Address) -> StoreResult<View> {
        Ok(self.get(address).await)
    }

    async fn insert_row(&self, entry: &Entry, version: &Version) -> StoreResult<bool> {
        Ok(self.write(entry, None, version).await)
    }

    async fn update_row(&self, entry: &Entry, tag: &str, version: &Version) -> StoreResult<bool> {
        Ok(self.write(entry, Some(tag), version).await)
    }

    async fn heartbeat(&self, address: Address, time: Time) -> StoreResult<()> {
        self.beat(address, time).await
    }

    async fn cleanup(&self, cutoff: Time) -> StoreResult<()> {
        self.compact(cutoff).await;
        Ok(())
    }

    async fn delete_cluster(&self, cluster: &str) -> StoreResult<()> {
        let (mut all, foreign) = (self.partitions.borrow_mut(), cluster != self.cluster);
        let failed = || Err(StoreError::Failed("the backend said no".into()));
        match self.fault {
            Fault::DeleteDoesNothing => {}
            Fault::DeleteFails => return failed(),
            Fault::DeletePartial => all.get_mut(cluster).into_iter().for_each(|p| p.rows.clear()),
            Fault::DeleteOneBatch if all.get(cluster).is_some_and(|p| p.rows.len() > 100) => {}
            Fault::DeleteByPrefix if !foreign => all.retain(|id, _| !id.starts_with(cluster)),
            Fault::ForeignDeletesOwn => _ = all.remove(&self.cluster),
            _ => _ = all.remove(cluster),
        }
        match self.fault {
            Fault::DeleteCommitsThenFails => failed(),
            Fault::DeletesThenRefuses if foreign => Err(StoreError::ForeignCluster),
            _ => Ok(()),
        }
    }

    fn requests(&self) -> Option<Requests> {
        Some(*self.requests.borrow())
    }
}
