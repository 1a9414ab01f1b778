//! The membership store under test. It starts as a map in memory.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

use opfuzz::membership::*;

// CHANGE: your backend. Override `Store::block_on` to run on your own runtime, such as tokio.
#[derive(Clone, Default)]
pub struct Backend(Rc<RefCell<BTreeMap<String, Cluster>>>);

#[derive(Default)]
struct Cluster {
    version: i64,
    members: BTreeMap<Address, Entry>,
}

// CHANGE: how to get a backend for one case.
pub fn provider() -> Provider {
    Provider::in_process(Backend::default)
}

// CHANGE: your client.
pub struct Handle {
    backend: Backend,
    cluster: String,
}

impl Store for Backend {
    type Table = Handle;

    // CHANGE: a new, independent client for this cluster.
    async fn connect(&self, cluster: &str) -> StoreResult<Handle> {
        let (backend, cluster) = (self.clone(), cluster.to_owned());
        Ok(Handle { backend, cluster })
    }

    // CHANGE: look at the storage itself, and change nothing.
    async fn is_deleted(&self, cluster: &str) -> StoreResult<bool> {
        Ok(!self.0.borrow().contains_key(cluster))
    }
}

impl Handle {
    fn cluster(&self) -> RefMut<'_, Cluster> {
        RefMut::map(self.backend.0.borrow_mut(), |all| {
            all.entry(self.cluster.clone()).or_default()
        })
    }

    fn commit(&self, entry: &Entry, version: &Version, replaces: bool) -> bool {
        let mut cluster = self.cluster();
        let is_current = version.tag == cluster.version.to_string();
        if !is_current || cluster.members.contains_key(&entry.address) != replaces {
            return false;
        }
        cluster.members.insert(entry.address, entry.clone());
        cluster.version += 1;
        true
    }
}

// CHANGE: call your code in each of these. In a store that runs in this process, put
// `interleave().await` wherever another client could get in.
impl Table for Handle {
    async fn initialize(&self, _create_version: bool) -> StoreResult<()> {
        self.cluster();
        Ok(())
    }

    async fn read_all(&self) -> StoreResult<View> {
        let Cluster { version, members } = &*self.cluster();
        let rows = members.values().cloned().map(|entry| Row {
            entry,
            tag: String::new(),
        });
        Ok(View {
            rows: rows.collect(),
            version: Version {
                number: *version,
                tag: version.to_string(),
            },
        })
    }

    async fn insert_row(&self, entry: &Entry, version: &Version) -> StoreResult<bool> {
        Ok(self.commit(entry, version, false))
    }

    async fn update_row(&self, entry: &Entry, _tag: &str, version: &Version) -> StoreResult<bool> {
        Ok(self.commit(entry, version, true))
    }

    async fn heartbeat(&self, address: Address, time: Time) -> StoreResult<()> {
        if let Some(entry) = self.cluster().members.get_mut(&address) {
            entry.heartbeat = time;
        }
        Ok(())
    }

    async fn cleanup(&self, cutoff: Time) -> StoreResult<()> {
        self.cluster()
            .members
            .retain(|_, entry| !entry.is_defunct(cutoff));
        Ok(())
    }

    async fn delete_cluster(&self, cluster: &str) -> StoreResult<()> {
        self.backend.0.borrow_mut().remove(cluster);
        Ok(())
    }
}
