//! A conforming store in memory.

mod data;
mod variation;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::wait::locked;
use super::{
    Address, Entry, Provider, Requests, Store, StoreError, StoreResult, Table, Time, Version, View,
    interleave,
};
use data::{Data, Write};
pub use variation::{CleanupStyle, ForeignDelete, RowTags, UpdateHeartbeat, Variation};

/// A conforming store in memory. Its clones share their data.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore {
    variation: Variation,
    clusters: Arc<Mutex<BTreeMap<String, Data>>>,
}

/// A handle on a [`MemoryStore`]. It has an await point before and after each request.
#[derive(Debug)]
pub struct MemoryTable {
    store: MemoryStore,
    cluster: String,
    requests: Mutex<Requests>,
}

impl MemoryStore {
    /// An empty store that behaves in this way.
    pub fn new(variation: Variation) -> Self {
        Self { variation, clusters: Arc::default() }
    }

    /// A provider whose variants are [all the variations](Variation::numbered).
    pub fn all_variations() -> Provider {
        let make = |number| Self::new(Variation::numbered(number));
        Provider::in_process_variants(Variation::COUNT, make).never_blocks()
    }
}

impl Store for MemoryStore {
    type Table = MemoryTable;

    async fn connect(&self, cluster: &str) -> StoreResult<MemoryTable> {
        Ok(MemoryTable { store: self.clone(), cluster: cluster.into(), requests: Mutex::default() })
    }

    async fn is_deleted(&self, cluster: &str) -> StoreResult<bool> {
        Ok(!locked(&self.clusters).contains_key(cluster))
    }
}

type Counter = fn(&mut Requests) -> &mut u64;
const READ: Counter = |requests| &mut requests.reads;
const CONDITIONAL: Counter = |requests| &mut requests.conditional_writes;
const BLIND: Counter = |requests| &mut requests.blind_writes;

/// Leaves a write with the backend if it is dropped before the write is sent.
struct InTransit<'a>(&'a MemoryTable, Option<Write>);

impl Drop for InTransit<'_> {
    fn drop(&mut self) {
        if let Some(write) = self.1.take() {
            // A cluster that is gone takes no writes.
            _ = self.0.with_data(|data| data.late.push(write));
        }
    }
}

impl MemoryTable {
    fn with_data<T>(&self, action: impl FnOnce(&mut Data) -> T) -> StoreResult<T> {
        let missing = || StoreError::Failed(format!("cluster {} has no table", self.cluster));
        locked(&self.store.clusters).get_mut(&self.cluster).map(action).ok_or_else(missing)
    }

    async fn request<T>(
        &self,
        counter: Counter,
        action: impl FnOnce(&mut Data) -> T,
    ) -> StoreResult<T> {
        *counter(&mut locked(&self.requests)) += 1;
        interleave().await;
        let result = self.with_data(action);
        interleave().await;
        result
    }

    async fn write(
        &self,
        entry: &Entry,
        tag: Option<&str>,
        version: &Version,
    ) -> StoreResult<bool> {
        let copy = || Write {
            entry: entry.clone(),
            row_tag: tag.map(Into::into),
            version: version.clone(),
        };
        let mut in_transit = InTransit(self, self.store.variation.disorderly.then(copy));
        let arrive = |data: &mut Data| {
            in_transit.1 = None;
            data.write(entry, tag, version)
        };
        self.request(CONDITIONAL, arrive).await
    }

    async fn remove_row_by_row(&self, cutoff: Time, versioned: bool) -> StoreResult<()> {
        let list = |data: &mut Data| (data.defunct(cutoff), data.version.number);
        let (defunct, mut expected) = self.request(READ, list).await?;
        for address in defunct {
            let remove = |data: &mut Data| {
                if versioned && data.version.number != expected {
                    return Err(StoreError::Contention("the table changed during cleanup".into()));
                }
                if data.remove(address, cutoff) && versioned {
                    data.commit();
                    expected += 1;
                }
                Ok(())
            };
            self.request(CONDITIONAL, remove).await??;
        }
        Ok(())
    }
}

impl Table for MemoryTable {
    async fn initialize(&self, create_version: bool) -> StoreResult<()> {
        interleave().await;
        if create_version {
            let mut clusters = locked(&self.store.clusters);
            clusters.entry(self.cluster.clone()).or_insert_with(|| Data::new(self.store.variation));
        }
        Ok(())
    }

    async fn read_all(&self) -> StoreResult<View> {
        self.request(READ, |data| data.read(None)).await
    }

    async fn read_row(&self, address: Address) -> StoreResult<View> {
        if self.store.variation.without_read_row {
            return Err(StoreError::Unsupported("read_row".into()));
        }
        self.request(READ, |data| data.read(Some(address))).await
    }

    async fn insert_row(&self, entry: &Entry, version: &Version) -> StoreResult<bool> {
        self.write(entry, None, version).await
    }

    async fn update_row(&self, entry: &Entry, tag: &str, version: &Version) -> StoreResult<bool> {
        self.write(entry, Some(tag), version).await
    }

    async fn heartbeat(&self, address: Address, time: Time) -> StoreResult<()> {
        match self.request(BLIND, |data| data.heartbeat(address, time)).await? {
            true => Ok(()),
            false => Err(StoreError::Failed(format!("{address} has no row"))),
        }
    }

    async fn cleanup(&self, cutoff: Time) -> StoreResult<()> {
        let in_one_commit = |data: &mut Data| {
            let defunct = data.defunct(cutoff).into_iter();
            if defunct.filter(|&address| data.remove(address, cutoff)).count() > 0 {
                data.commit();
            }
        };
        match self.store.variation.cleanup {
            CleanupStyle::Unversioned => self.remove_row_by_row(cutoff, false).await,
            CleanupStyle::RowByRow => self.remove_row_by_row(cutoff, true).await,
            CleanupStyle::Batch => self.request(CONDITIONAL, in_one_commit).await,
        }
    }

    async fn delete_cluster(&self, cluster: &str) -> StoreResult<()> {
        match self.store.variation.foreign_delete {
            ForeignDelete::Refuse if cluster != self.cluster => {
                return Err(StoreError::ForeignCluster);
            }
            ForeignDelete::Ignore if cluster != self.cluster => {}
            _ => _ = locked(&self.store.clusters).remove(cluster),
        }
        Ok(())
    }

    fn requests(&self) -> Option<Requests> {
        Some(*locked(&self.requests))
    }
}
