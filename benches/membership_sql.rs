//! The call rate of the checks, beside that of a bare loop over the same queries.
//!
//!     cargo bench --bench membership_sql -- [URL]...
//!
//! The histories are first run on a store in memory, which logs their calls. The bare loop sends
//! those on one connection, and neither decodes nor checks an answer. It and the checks take turns,
//! so that a busy machine slows both.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Mutex;
use std::time::Instant;

use opfuzz::Harness;
use opfuzz::membership::*;
use sqlx::{AssertSqlSafe, Connection, Executor, MySqlConnection, PgConnection, SqliteConnection};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TURNS: u32 = 2;
const RANDOM_CASES: u64 = 250;

/// A query's key, and all that its parameters may need.
struct Logged {
    key: &'static str,
    cluster: String,
    address: Option<Address>,
    entry: Option<Entry>,
    version: i32,
    time: Time,
}

static LOG: Mutex<Vec<Logged>> = Mutex::new(Vec::new());

struct Logger(MemoryStore);
struct LoggingTable(MemoryTable, String);

impl Store for Logger {
    type Table = LoggingTable;

    async fn connect(&self, cluster: &str) -> StoreResult<LoggingTable> {
        Ok(LoggingTable(self.0.connect(cluster).await?, cluster.into()))
    }

    async fn is_deleted(&self, cluster: &str) -> StoreResult<bool> {
        self.0.is_deleted(cluster).await
    }
}

impl LoggingTable {
    fn log(&self, key: &'static str, fill: impl FnOnce(&mut Logged)) -> &MemoryTable {
        let (address, entry, version, time) = Default::default();
        let mut logged = Logged { key, cluster: self.1.clone(), address, entry, version, time };
        fill(&mut logged);
        LOG.lock().unwrap().push(logged);
        &self.0
    }

    fn log_write(&self, key: &'static str, entry: &Entry, version: &Version) -> &MemoryTable {
        self.log(key, |call| {
            (call.address, call.entry) = (Some(entry.address), Some(entry.clone()));
            (call.version, call.time) = (version.number as i32 - 1, entry.heartbeat);
        })
    }
}

impl Table for LoggingTable {
    async fn initialize(&self, create_version: bool) -> StoreResult<()> {
        self.log("InsertMembershipVersionKey", |_| {}).initialize(create_version).await
    }

    async fn read_all(&self) -> StoreResult<View> {
        self.log("MembershipReadAllKey", |_| {}).read_all().await
    }

    async fn read_row(&self, address: Address) -> StoreResult<View> {
        self.log("MembershipReadRowKey", |c| c.address = Some(address)).read_row(address).await
    }

    async fn insert_row(&self, entry: &Entry, version: &Version) -> StoreResult<bool> {
        self.log_write("InsertMembershipKey", entry, version).insert_row(entry, version).await
    }

    async fn update_row(&self, entry: &Entry, tag: &str, version: &Version) -> StoreResult<bool> {
        self.log_write("UpdateMembershipKey", entry, version).update_row(entry, tag, version).await
    }

    async fn heartbeat(&self, address: Address, time: Time) -> StoreResult<()> {
        let fill = |call: &mut Logged| (call.address, call.time) = (Some(address), time);
        self.log("UpdateIAmAlivetimeKey", fill).heartbeat(address, time).await
    }

    async fn cleanup(&self, cutoff: Time) -> StoreResult<()> {
        self.log("CleanupDefunctSiloEntriesKey", |call| call.time = cutoff).cleanup(cutoff).await
    }

    async fn delete_cluster(&self, cluster: &str) -> StoreResult<()> {
        let fill = |call: &mut Logged| call.cluster = cluster.into();
        self.log("DeleteMembershipTableEntriesKey", fill).delete_cluster(cluster).await
    }
}

/// The generated histories, and the same random ones each time. Returns the seconds.
fn check(provider: &Provider) -> Result<f64> {
    let started = Instant::now();
    Generated::default().run(provider, Harness::without_case_files)?.assert_passed();
    let sequential = Harness::new("sequential", Protocol::new(provider.clone()));
    for harness in [sequential, Harness::new("concurrent", Concurrent::new(provider.clone()))] {
        harness.without_case_files().seed(1).cases(RANDOM_CASES).check()?.assert_passed();
    }
    Ok(started.elapsed().as_secs_f64())
}

/// Each statement of a query, and its parameters. It is enough for opfuzz's own scripts.
fn statements(text: &str, numbered: bool) -> Vec<(String, Vec<String>)> {
    let statement = |text: &str| {
        let mut parts = text.split('@');
        let (mut sql, mut names) = (parts.next().unwrap_or_default().to_owned(), Vec::new());
        for part in parts {
            let (name, rest) = part.split_at(part.find(|c: char| !c.is_alphabetic()).unwrap_or(0));
            names.push(name.to_owned());
            sql += &if numbered { format!("${}{rest}", names.len()) } else { format!("?{rest}") };
        }
        (sql, names)
    };
    text.split(';').map(statement).collect()
}

macro_rules! bare_loop {
    ($connection:expr, $log:expr, $numbered:expr, $time:expr) => {{
        let mut connection = $connection;
        let listed = sqlx::query_as("SELECT QueryKey, QueryText FROM OrleansQuery");
        let listed: Vec<(String, String)> = listed.fetch_all(&mut connection).await?;
        let catalogue: HashMap<_, _> =
            listed.iter().map(|(key, text)| (key.as_str(), statements(text, $numbered))).collect();
        let started = Instant::now();
        for call in $log {
            let (address, entry) = (|| call.address.unwrap(), || call.entry.as_ref().unwrap());
            for (sql, names) in &catalogue[call.key] {
                let query =
                    names.iter().fold(sqlx::query(AssertSqlSafe(sql.as_str())), |query, name| {
                        match &**name {
                            "DeploymentId" => query.bind(&call.cluster),
                            "Address" => query.bind(address().ip.to_string()),
                            "Port" => query.bind(i32::from(address().port)),
                            "Generation" => query.bind(address().generation),
                            "SiloName" => query.bind(&entry().silo_name),
                            "HostName" => query.bind(&entry().host_name),
                            "Status" => query.bind(entry().status as i32),
                            "ProxyPort" => query.bind(i32::from(entry().proxy_port)),
                            "SuspectTimes" => query.bind(Vote::format_list(&entry().votes)),
                            "StartTime" => query.bind($time(entry().start_time)),
                            "IAmAliveTime" => query.bind($time(call.time)),
                            _ => query.bind(call.version),
                        }
                    });
                connection.fetch_all(query).await?;
            }
        }
        Ok(started.elapsed().as_secs_f64())
    }};
}

/// Returns the seconds.
async fn bare(url: &str, database: &str, log: &[Logged]) -> Result<f64> {
    let naive = |time: Time| time.to_utc().naive_utc();
    if url.starts_with("sqlite") {
        let mut connection = SqliteConnection::connect(database).await?;
        connection.execute("PRAGMA synchronous = OFF").await?;
        return bare_loop!(connection, log, true, naive);
    }
    let mut url = url::Url::parse(url)?;
    url.set_path(database);
    if url.scheme().starts_with("postgres") {
        bare_loop!(PgConnection::connect(url.as_str()).await?, log, true, Time::to_utc)
    } else {
        bare_loop!(MySqlConnection::connect(url.as_str()).await?, log, false, naive)
    }
}

fn main() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let urls = std::env::args().skip(1).filter(|word| !word.starts_with('-'));
    for url in ["sqlite:".into()].into_iter().chain(urls) {
        let database = Database::create(&url, &[], || false)?;
        let profile = Profile { max_rows: 4, ..database.profile() };
        check(&Provider::external(|| Logger(MemoryStore::default())).profile(profile))?;
        let (log, mut seconds) = (std::mem::take(&mut *LOG.lock().unwrap()), [0.0; 2]);
        for _ in 0..TURNS {
            seconds[0] += runtime.block_on(bare(&url, database.name(), &log))?;
            eprintln!("bare loop: {} calls", log.len());
            seconds[1] += check(&database.provider().profile(profile))?;
            eprintln!("checks: {} calls", log.len());
        }
        let [bare, checks] = seconds.map(|sum| log.len() as f64 * f64::from(TURNS) / sum);
        let (product, share) = (database.product(), 100.0 * checks / bare);
        println!("{product}: bare loop {bare:.0}/s, checks {checks:.0}/s, {share:.0}%");
    }
    Ok(())
}
