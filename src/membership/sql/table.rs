//! A membership table over a catalogue: what Orleans's ADO.NET provider does around its queries.

use std::cell::Cell as Slot;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use tokio::runtime::{Handle, Runtime};
use tokio::sync::RwLock;

use super::catalogue::{self, Arguments, Key};
use super::connection::Connection;
use super::pool::Pool;
use super::value::{Argument, Cell, Record};
use crate::membership::{
    Address, Entry, Row, Store, StoreError, StoreResult, Table, Time, Version, View, Vote,
};

/// After this long, the connection of a dropped call is cut.
const STRAGGLER_LIMIT: Duration = Duration::from_secs(2);

/// The store of one history.
pub struct SqlStore {
    runtime: Arc<Runtime>,
    pool: Arc<Pool>,
    /// Each dropped call holds a share until it ends.
    stragglers: Arc<RwLock<()>>,
}

pub struct SqlTable {
    runtime: Handle,
    pool: Arc<Pool>,
    stragglers: Arc<RwLock<()>>,
    cluster: String,
    connection: Slot<Option<Connection>>,
}

impl SqlStore {
    pub fn new(runtime: Arc<Runtime>, pool: Arc<Pool>) -> Self {
        Self { runtime, pool, stragglers: Arc::default() }
    }
}

impl Store for SqlStore {
    type Table = SqlTable;

    async fn connect(&self, cluster: &str) -> StoreResult<SqlTable> {
        Ok(SqlTable {
            connection: Slot::new(Some(self.pool.take().await?)),
            runtime: self.runtime.handle().clone(),
            pool: self.pool.clone(),
            stragglers: self.stragglers.clone(),
            cluster: cluster.into(),
        })
    }

    async fn is_deleted(&self, cluster: &str) -> StoreResult<bool> {
        let table = self.connect(cluster).await?;
        let deleted = table.is_gone().await;
        table.close().await.and(deleted)
    }

    fn block_on(&self, history: impl Future<Output = ()>) {
        self.runtime.block_on(async {
            _ = tokio::time::timeout(STRAGGLER_LIMIT, self.pool.renew_if_due()).await;
            history.await;
        });
    }
}

/// A query under way. ADO.NET sends all its statements at once, so if its caller goes, it still
/// runs to its end.
struct Flight<'a> {
    table: &'a SqlTable,
    work: Option<BoxFuture<'static, Landing>>,
}

type Landing = (Option<Connection>, StoreResult<Vec<Record>>);

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        let Some(work) = self.work.take() else { return };
        let (pool, share) =
            (self.table.pool.clone(), self.table.stragglers.clone().try_read_owned());
        self.table.runtime.spawn(async move {
            match tokio::time::timeout(STRAGGLER_LIMIT, work).await {
                Ok((connection, _)) => pool.give(connection),
                Err(_) => pool.distrust(),
            }
            drop(share);
        });
    }
}

impl SqlTable {
    async fn run(&self, key: Key, arguments: Arguments) -> StoreResult<Vec<Record>> {
        self.run_on(&self.cluster, key, arguments).await
    }

    async fn run_on(
        &self,
        cluster: &str,
        key: Key,
        mut arguments: Arguments,
    ) -> StoreResult<Vec<Record>> {
        arguments.push(("DeploymentId", text(cluster)));
        let (pool, mut connection) = (self.pool.clone(), self.connection.take());
        let mut flight = Flight { table: self, work: None };
        let work = flight.work.insert(Box::pin(async move {
            let records = pool.run(&mut connection, key, &arguments).await;
            (connection, records)
        }));
        let (connection, records) = work.await;
        flight.work = None;
        self.connection.set(connection);
        records
    }

    async fn write(&self, key: Key, arguments: Arguments) -> StoreResult<bool> {
        match self.run(key, arguments).await?.first().map(|record| &record.cells[..]) {
            Some([cell]) if cell.integer().is_some() => Ok(cell.integer() != Some(0)),
            _ => Err(StoreError::Failed(format!("{} must return one integer", key.name))),
        }
    }

    async fn is_gone(&self) -> StoreResult<bool> {
        if !self.run(catalogue::READ_ALL, Vec::new()).await?.is_empty() {
            return Ok(false);
        }
        // The catalogue shows rows only beside a version, so those that outlive it need another.
        self.initialize(true).await?;
        let left = self.read_all().await?.rows;
        self.delete_cluster(&self.cluster).await.map(|()| left.is_empty())
    }
}

impl Table for SqlTable {
    async fn initialize(&self, create_version: bool) -> StoreResult<()> {
        if create_version {
            self.write(catalogue::INSERT_VERSION, Vec::new()).await?;
        }
        Ok(())
    }

    async fn read_all(&self) -> StoreResult<View> {
        view(&self.run(catalogue::READ_ALL, Vec::new()).await?)
    }

    async fn read_row(&self, address: Address) -> StoreResult<View> {
        view(&self.run(catalogue::READ_ROW, key_of(address, [])).await?)
    }

    async fn insert_row(&self, entry: &Entry, version: &Version) -> StoreResult<bool> {
        let mut arguments = changeable(entry, version, None)?;
        arguments.extend([
            ("SiloName", text(&entry.silo_name)),
            ("HostName", text(&entry.host_name)),
            ("ProxyPort", Argument::Integer(entry.proxy_port.into())),
            ("StartTime", Argument::Time(entry.start_time)),
        ]);
        self.write(catalogue::INSERT, arguments).await
    }

    async fn update_row(&self, entry: &Entry, _: &str, version: &Version) -> StoreResult<bool> {
        // Orleans writes no votes as null or as empty text, so both are tried.
        let null = entry.votes.is_empty() && version.number % 2 == 1;
        let votes = (!null).then(|| Vote::format_list(&entry.votes));
        self.write(catalogue::UPDATE, changeable(entry, version, votes)?).await
    }

    async fn heartbeat(&self, address: Address, time: Time) -> StoreResult<()> {
        let arguments = key_of(address, [("IAmAliveTime", Argument::Time(time))]);
        self.run(catalogue::HEARTBEAT, arguments).await.map(drop)
    }

    async fn cleanup(&self, cutoff: Time) -> StoreResult<()> {
        if !self.pool.catalogue.has(catalogue::CLEANUP_ROW) {
            let arguments = vec![("IAmAliveTime", Argument::Time(cutoff))];
            return self.run(catalogue::CLEANUP, arguments).await.map(drop);
        }
        for record in self.run(catalogue::READ_ALL, Vec::new()).await? {
            if let Some(entry) = entry(&record)?.filter(|entry| entry.is_defunct(cutoff)) {
                let as_read = [
                    ("IAmAliveTime", Argument::Time(entry.heartbeat)),
                    ("StartTime", Argument::Time(entry.start_time)),
                    ("SuspectTimes", Argument::Text(record.optional("SuspectTimes", Cell::text)?)),
                ];
                self.run(catalogue::CLEANUP_ROW, key_of(entry.address, as_read)).await?;
            }
        }
        Ok(())
    }

    async fn delete_cluster(&self, cluster: &str) -> StoreResult<()> {
        // Deletion ends a history, so no call may overlap it.
        drop(self.stragglers.write().await);
        self.run_on(cluster, catalogue::DELETE, Vec::new()).await.map(drop)
    }

    async fn close(&self) -> StoreResult<()> {
        self.pool.give(self.connection.take());
        Ok(())
    }
}

fn text(text: &str) -> Argument {
    Argument::Text(Some(text.into()))
}

fn key_of(address: Address, more: impl IntoIterator<Item = (&'static str, Argument)>) -> Arguments {
    let key = [
        ("Address", Argument::Text(Some(address.ip.to_string()))),
        ("Port", Argument::Integer(address.port.into())),
        ("Generation", Argument::Integer(address.generation)),
    ];
    key.into_iter().chain(more).collect()
}

/// What both an insert and an update take.
fn changeable(entry: &Entry, version: &Version, votes: Option<String>) -> StoreResult<Arguments> {
    let malformed = |_| StoreError::Failed(format!("the version {} is not an INT", version.tag));
    let fields = [
        ("Status", Argument::Integer(entry.status as i32)),
        ("SuspectTimes", Argument::Text(votes)),
        ("IAmAliveTime", Argument::Time(entry.heartbeat)),
        ("Version", Argument::Integer(version.tag.parse().map_err(malformed)?)),
    ];
    Ok(key_of(entry.address, fields))
}

fn view(records: &[Record]) -> StoreResult<View> {
    let no_version = || StoreError::Failed("no rows: the cluster's version is missing".into());
    let number: i64 = records.first().ok_or_else(no_version)?.number("Version")?;
    let mut rows = Vec::with_capacity(records.len());
    for record in records {
        rows.extend(entry(record)?.map(|entry| Row { entry, tag: String::new() }));
    }
    Ok(View { rows, version: Version { number, tag: number.to_string() } })
}

/// `None` for the row that stands for an empty table.
fn entry(record: &Record) -> StoreResult<Option<Entry>> {
    let Some(start_time) = record.optional("StartTime", Cell::time)? else { return Ok(None) };
    let votes = record.optional("SuspectTimes", Cell::text)?.unwrap_or_default();
    Ok(Some(Entry {
        address: Address {
            ip: record.get("Address", |cell| cell.text()?.parse().ok())?,
            port: record.number("Port")?,
            generation: record.number("Generation")?,
        },
        status: record.number("Status")?,
        votes: Vote::parse_list(votes.trim())?,
        proxy_port: record.number("ProxyPort")?,
        host_name: record.get("HostName", Cell::text)?,
        silo_name: record.get("SiloName", Cell::text)?,
        role_name: String::new(),
        update_zone: 0,
        fault_zone: 0,
        start_time,
        heartbeat: record.get("IAmAliveTime", Cell::time)?,
    }))
}
