//! The requests and replies of `--exec`, as a store.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot::Receiver;
use futures::future::{Shared, join_all, select};
use futures_timer::Delay;
use opfuzz::membership::{
    Address, Call, Entry, Store, StoreError, StoreResult, Table, Time, Version, View,
};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::exec::Link;
use super::secrets::without_passwords;

/// How long the end of a history waits for the replies to its dropped calls.
const STRAGGLER_LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone, Deserialize)]
#[serde(expecting = "a reply: an object with an `id`")]
pub struct Reply {
    pub id: u64,
    #[serde(default)]
    result: Value,
    error: Option<ErrorKind>,
    message: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ErrorKind {
    Failed,
    Infrastructure,
    Contention,
    ForeignCluster,
    Unsupported,
}

/// The provider, as one history sees it.
#[derive(Clone)]
pub struct Remote {
    link: Arc<Link>,
    unanswered: Rc<RefCell<Vec<Shared<Receiver<Reply>>>>>,
}

pub struct RemoteTable {
    remote: Remote,
    handle: u64,
}

impl Remote {
    pub fn new(link: Arc<Link>) -> Self {
        Self { link, unanswered: Rc::default() }
    }

    /// Returns the request's id, and its result.
    async fn ask<T: DeserializeOwned>(&self, request: Value) -> StoreResult<(u64, T)> {
        let call = request["call"].as_str().unwrap_or_default().to_owned();
        let (id, reply) = self.link.send(request)?;
        let reply = reply.shared();
        self.unanswered.borrow_mut().push(reply.clone());
        let reply = reply.await.map_err(|_| self.link.fail(String::new()))?;
        self.unanswered.borrow_mut().retain(|reply| reply.peek().is_none());
        // A driver's error may quote its connection string, and this goes into case files.
        let message =
            reply.message.as_deref().map_or_else(|| "no message".into(), without_passwords);
        match reply.error {
            None => T::deserialize(reply.result).map(|result| (id, result)).map_err(|error| {
                self.link.fail(format!("the provider's result for {call} is malformed: {error}"))
            }),
            Some(ErrorKind::Failed) => Err(StoreError::Failed(message)),
            Some(ErrorKind::Infrastructure) => Err(StoreError::Infrastructure(message)),
            Some(ErrorKind::Contention) => Err(StoreError::Contention(message)),
            Some(ErrorKind::ForeignCluster) => Err(StoreError::ForeignCluster),
            Some(ErrorKind::Unsupported) => Err(StoreError::Unsupported(call)),
        }
    }

    /// A provider cannot be told to drop a call, so it must be given time to end those.
    async fn settle(&self) {
        let stragglers = self.unanswered.take();
        if !stragglers.is_empty() {
            select(join_all(stragglers), Delay::new(STRAGGLER_LIMIT)).await;
        }
    }
}

impl Store for Remote {
    type Table = RemoteTable;

    async fn connect(&self, cluster: &str) -> StoreResult<RemoteTable> {
        let request = json!({ "call": "connect", "cluster": cluster });
        let (handle, IgnoredAny) = self.ask(request).await?;
        Ok(RemoteTable { remote: self.clone(), handle })
    }

    async fn is_deleted(&self, cluster: &str) -> StoreResult<bool> {
        Ok(self.ask(json!({ "call": "is_deleted", "cluster": cluster })).await?.1)
    }
}

impl RemoteTable {
    async fn ask<T: DeserializeOwned>(&self, call: impl serde::Serialize) -> StoreResult<T> {
        let mut request = json!(call);
        request["handle"] = self.handle.into();
        Ok(self.remote.ask(request).await?.1)
    }

    async fn tell(&self, call: impl serde::Serialize) -> StoreResult<()> {
        self.ask(call).await.map(|IgnoredAny| ())
    }
}

impl Table for RemoteTable {
    async fn initialize(&self, create_version: bool) -> StoreResult<()> {
        self.tell(Call::Initialize { create_version }).await
    }

    async fn read_all(&self) -> StoreResult<View> {
        self.ask(Call::ReadAll).await
    }

    async fn read_row(&self, address: Address) -> StoreResult<View> {
        self.ask(Call::ReadRow { address }).await
    }

    async fn insert_row(&self, entry: &Entry, version: &Version) -> StoreResult<bool> {
        self.ask(Call::InsertRow { entry: entry.clone(), version: version.clone() }).await
    }

    async fn update_row(&self, entry: &Entry, tag: &str, version: &Version) -> StoreResult<bool> {
        let (entry, row_tag, version) = (entry.clone(), tag.into(), version.clone());
        self.ask(Call::UpdateRow { entry, row_tag, version }).await
    }

    async fn heartbeat(&self, address: Address, time: Time) -> StoreResult<()> {
        self.tell(Call::Heartbeat { address, time }).await
    }

    async fn cleanup(&self, cutoff: Time) -> StoreResult<()> {
        self.tell(Call::Cleanup { cutoff }).await
    }

    async fn delete_cluster(&self, cluster: &str) -> StoreResult<()> {
        self.remote.settle().await;
        self.tell(Call::DeleteCluster { cluster: cluster.into() }).await
    }

    async fn close(&self) -> StoreResult<()> {
        self.tell(json!({ "call": "close" })).await
    }
}
