//! A membership store of your own, on tokio, with a fault that only a race shows.
//!
//!     cargo run --example membership_store
//!
//! Each guarantee's scenario passes. The concurrent search then finds that a heartbeat, which
//! writes back the whole row, can undo an update.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use opfuzz::Harness;
use opfuzz::membership::*;
use tokio::runtime::Runtime;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

#[derive(Clone, Default)]
struct Database(Arc<Mutex<BTreeMap<String, Document>>>);

#[derive(Default)]
struct Document {
    version: i64,
    entries: BTreeMap<Address, Entry>,
}

struct Client {
    database: Database,
    cluster: String,
}

impl Store for Database {
    type Table = Client;

    async fn connect(&self, cluster: &str) -> StoreResult<Client> {
        Ok(Client { database: self.clone(), cluster: cluster.into() })
    }

    async fn is_deleted(&self, cluster: &str) -> StoreResult<bool> {
        Ok(!self.0.lock().await.contains_key(cluster))
    }

    fn block_on(&self, history: impl Future<Output = ()>) {
        static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("tokio starts"));
        RUNTIME.block_on(history);
    }
}

impl Client {
    /// One request to the database. Other clients can get in before it.
    async fn document(&self) -> MappedMutexGuard<'_, Document> {
        interleave().await;
        let all = self.database.0.lock().await;
        MutexGuard::map(all, |all| all.entry(self.cluster.clone()).or_default())
    }

    async fn write(&self, entry: &Entry, exists: bool, version: &Version) -> StoreResult<bool> {
        let mut document = self.document().await;
        let accepted = document.version.to_string() == version.tag
            && document.entries.contains_key(&entry.address) == exists;
        if accepted {
            document.version = version.number;
            document.entries.insert(entry.address, entry.clone());
        }
        Ok(accepted)
    }
}

impl Table for Client {
    async fn initialize(&self, _create_version: bool) -> StoreResult<()> {
        drop(self.document().await);
        Ok(())
    }

    async fn read_all(&self) -> StoreResult<View> {
        let document = self.document().await;
        let row = |entry: &Entry| Row { entry: entry.clone(), tag: String::new() };
        let version = Version { number: document.version, tag: document.version.to_string() };
        Ok(View { rows: document.entries.values().map(row).collect(), version })
    }

    async fn insert_row(&self, entry: &Entry, version: &Version) -> StoreResult<bool> {
        self.write(entry, false, version).await
    }

    async fn update_row(&self, entry: &Entry, _: &str, version: &Version) -> StoreResult<bool> {
        self.write(entry, true, version).await
    }

    async fn heartbeat(&self, address: Address, time: Time) -> StoreResult<()> {
        let entry = self.document().await.entries.get(&address).cloned();
        let entry = entry.ok_or_else(|| StoreError::Failed(format!("no row for {address}")))?;
        // The fault: an update that came since the read is lost.
        self.document().await.entries.insert(address, Entry { heartbeat: time, ..entry });
        Ok(())
    }

    async fn cleanup(&self, cutoff: Time) -> StoreResult<()> {
        self.document().await.entries.retain(|_, entry| !entry.is_defunct(cutoff));
        Ok(())
    }

    async fn delete_cluster(&self, cluster: &str) -> StoreResult<()> {
        self.database.0.lock().await.remove(cluster);
        Ok(())
    }
}

fn main() -> Result<ExitCode, opfuzz::Error> {
    let provider = Provider::in_process(Database::default);
    // In a test file, this loop is one line: `opfuzz::membership_tests!(provider());`
    for guarantee in Guarantee::ALL {
        guarantee.test(&provider, Guarantee::DEFAULT_ROWS);
    }
    let search = Harness::new("my_store", Concurrent::new(provider)).without_case_files();
    let summary = search.seed(1).cases(20_000).check()?;
    print!("{summary}");
    Ok(summary.exit_code())
}
