//! The memory store, with a hook before and after each call, and a log of its life.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, LazyLock, Mutex};

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::BoxFuture;
use opfuzz::membership::*;
use tokio::runtime::Runtime;

type Hook = Arc<dyn Fn(&str) -> BoxFuture<'static, StoreResult<()>> + Send + Sync>;

#[derive(Clone)]
pub struct Spy {
    pub inner: MemoryStore,
    pub hook: Hook,
    pub log: Arc<Mutex<Vec<String>>>,
    pub on_tokio: bool,
    /// Whether it stores entries as a narrow SQL table would.
    pub narrow: bool,
}

pub struct SpyTable(Spy, MemoryTable, &'static str);

fn letter(cluster: &str) -> &'static str {
    if cluster.ends_with("-b") { "B" } else { "A" }
}

impl Spy {
    pub fn new<F>(hook: impl Fn(&str) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = StoreResult<()>> + Send + 'static,
    {
        let hook: Hook = Arc::new(move |call| hook(call).boxed());
        Self {
            inner: MemoryStore::default(),
            hook,
            log: Arc::default(),
            on_tokio: false,
            narrow: false,
        }
    }

    pub fn quiet() -> Self {
        Self::new(|_| async { Ok(()) })
    }

    pub fn failing(at: &'static str, error: StoreError) -> Self {
        Self::new(move |call| {
            std::future::ready(if call == at { Err(error.clone()) } else { Ok(()) })
        })
    }

    /// The `nth` call named `at` says that it has begun, and then waits to be released.
    pub fn gated(at: &'static str, nth: usize) -> (Self, Receiver<()>, oneshot::Sender<()>) {
        let ((begin, begun), (release, released)) = (channel(), oneshot::channel());
        let state = Mutex::new((0, Some(released)));
        let spy = Self::new(move |call| {
            let mut state = state.lock().unwrap();
            state.0 += usize::from(call == at);
            let gate = if state.0 == nth { state.1.take() } else { None };
            let begin = begin.clone();
            async move {
                if let Some(gate) = gate {
                    _ = begin.send(());
                    _ = gate.await;
                }
                Ok(())
            }
        });
        (spy, begun, release)
    }

    pub fn provider(&self) -> Provider {
        let spy = self.clone();
        Provider::in_process(move || spy.clone())
    }

    /// The log, after the fixture's three connections.
    pub fn log(&self) -> Vec<String> {
        self.log.lock().unwrap()[3..].to_vec()
    }

    async fn around<T>(
        &self,
        call: &str,
        work: impl Future<Output = StoreResult<T>>,
    ) -> StoreResult<T> {
        (self.hook)(call).await?;
        let result = work.await;
        (self.hook)("answer").await?;
        result
    }

    async fn logged<T>(
        &self,
        call: &str,
        on: &str,
        work: impl Future<Output = StoreResult<T>>,
    ) -> StoreResult<T> {
        let result = self.around(call, work).await;
        self.log.lock().unwrap().push(format!("{call} {on}"));
        result
    }

    fn stored(&self, entry: &Entry) -> Entry {
        let mut entry = entry.clone();
        if self.narrow {
            entry.start_time =
                entry.start_time.plus(-(entry.start_time.ticks() % Time::MILLISECOND));
            entry.votes = Vote::parse_list(&Vote::format_list(&entry.votes)).unwrap();
            entry.votes.truncate(2);
            entry.host_name = entry.host_name.chars().filter(char::is_ascii).take(20).collect();
            (entry.role_name, entry.update_zone, entry.fault_zone) = Default::default();
        }
        entry
    }
}

impl Store for Spy {
    type Table = SpyTable;

    async fn connect(&self, cluster: &str) -> StoreResult<SpyTable> {
        let table = self.logged("connect", letter(cluster), self.inner.connect(cluster)).await?;
        Ok(SpyTable(self.clone(), table, letter(cluster)))
    }

    async fn is_deleted(&self, cluster: &str) -> StoreResult<bool> {
        self.around("is_deleted", self.inner.is_deleted(cluster)).await
    }

    fn block_on(&self, history: impl Future<Output = ()>) {
        static TOKIO: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
        if self.on_tokio { TOKIO.block_on(history) } else { self.inner.block_on(history) }
    }
}

impl Table for SpyTable {
    async fn initialize(&self, create_version: bool) -> StoreResult<()> {
        self.0.around("initialize", self.1.initialize(create_version)).await
    }
    async fn read_all(&self) -> StoreResult<View> {
        self.0.around("read_all", self.1.read_all()).await
    }
    async fn insert_row(&self, entry: &Entry, version: &Version) -> StoreResult<bool> {
        self.0.around("insert_row", self.1.insert_row(&self.0.stored(entry), version)).await
    }
    async fn update_row(&self, entry: &Entry, tag: &str, version: &Version) -> StoreResult<bool> {
        self.0.around("update_row", self.1.update_row(&self.0.stored(entry), tag, version)).await
    }
    async fn heartbeat(&self, address: Address, time: Time) -> StoreResult<()> {
        self.0.around("heartbeat", self.1.heartbeat(address, time)).await
    }
    async fn cleanup(&self, cutoff: Time) -> StoreResult<()> {
        self.0.around("cleanup", self.1.cleanup(cutoff)).await
    }
    async fn delete_cluster(&self, cluster: &str) -> StoreResult<()> {
        self.0.logged("delete", letter(cluster), self.1.delete_cluster(cluster)).await
    }
    async fn close(&self) -> StoreResult<()> {
        self.0.logged("close", self.2, self.1.close()).await
    }
}
