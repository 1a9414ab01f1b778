//! The call rate of an audit, beside that of a bare loop over the same queries.
//!
//!     cargo bench --bench membership_sql -- [URL]...
//!
//! The loop has one connection, prepares everything, and neither decodes nor checks an answer. The
//! two take turns, so that a busy machine slows both.

use std::error::Error;
use std::time::{Duration, Instant};

use chrono::Utc;
use opfuzz::membership::{Audit, Database};
use sqlx::{Connection, Executor, MySqlConnection, PgConnection, SqliteConnection};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TURNS: u64 = 2;
const AUDIT_TIME: Duration = Duration::from_secs(10);
const LOOP_TIME: Duration = Duration::from_secs(3);

const READ: &str = "MembershipReadAllKey";
/// A silo's life, with the read that follows each write of a history.
const LIFE: [&str; 9] = [
    "InsertMembershipKey",
    READ,
    "MembershipReadRowKey",
    "UpdateIAmAlivetimeKey",
    READ,
    "UpdateMembershipKey",
    READ,
    "CleanupDefunctSiloEntriesKey",
    READ,
];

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

/// Calls a second, in clusters of four silos.
macro_rules! bare_loop {
    ($connection:expr, $numbered:expr, $time:expr) => {{
        let mut connection = $connection;
        let listed = sqlx::query_as("SELECT QueryKey, QueryText FROM OrleansQuery");
        let listed: Vec<(String, String)> = listed.fetch_all(&mut connection).await?;
        let catalogue: std::collections::HashMap<_, _> =
            listed.iter().map(|(key, text)| (key.as_str(), statements(text, $numbered))).collect();
        let (started, mut calls) = (Instant::now(), 0);
        while started.elapsed() < LOOP_TIME {
            let (cluster, mut version) = (format!("bare-{calls}"), 0);
            let lives = (0..4).flat_map(|silo| LIFE.map(|key| (silo, key)));
            let start = [(0, "InsertMembershipVersionKey")].into_iter();
            for (silo, key) in start.chain(lives).chain([(0, "DeleteMembershipTableEntriesKey")]) {
                for (sql, names) in &catalogue[key] {
                    let query = names.iter().fold(sqlx::query(sql), |query, name| match &**name {
                        "DeploymentId" => query.bind(cluster.as_str()),
                        "Address" | "SiloName" | "HostName" => query.bind("10.0.0.1"),
                        "SuspectTimes" => query.bind(""),
                        "StartTime" | "IAmAliveTime" => query.bind($time),
                        "Version" => query.bind(version),
                        "Status" => query.bind(3),
                        _ => query.bind(silo),
                    });
                    connection.fetch_all(query).await?;
                }
                version += i32::from(key.ends_with("MembershipKey"));
                calls += 1;
            }
        }
        eprintln!("bare loop: {calls} calls");
        Ok(f64::from(calls) / started.elapsed().as_secs_f64())
    }};
}

async fn bare_rate(url: &str, database: &str) -> Result<f64> {
    let now = Utc::now();
    if url.starts_with("sqlite") {
        let mut connection = SqliteConnection::connect(database).await?;
        connection.execute("PRAGMA synchronous = OFF").await?;
        return bare_loop!(connection, true, now.naive_utc());
    }
    let mut url = url::Url::parse(url)?;
    url.set_path(database);
    if url.scheme().starts_with("postgres") {
        bare_loop!(PgConnection::connect(url.as_str()).await?, true, now)
    } else {
        bare_loop!(MySqlConnection::connect(url.as_str()).await?, false, now.naive_utc())
    }
}

fn main() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let urls = std::env::args().skip(1).filter(|word| !word.starts_with('-'));
    for url in ["sqlite:".into()].into_iter().chain(urls) {
        let (database, mut rates) = (Database::create(&url, &[], || false)?, [0.0; 2]);
        for seed in 0..TURNS {
            rates[0] += runtime.block_on(bare_rate(&url, database.name()))?;
            let report = Audit::new("", database.provider()).seed(seed).time(AUDIT_TIME).run()?;
            assert!(report.status() == 0, "{report}");
            eprintln!("audit: {} calls", report.calls);
            rates[1] += report.calls as f64 / report.summary.seconds;
        }
        let ([bare, audit], product) = (rates.map(|sum| sum / TURNS as f64), database.product());
        println!("{product}: bare {bare:.0}/s, audit {audit:.0}/s, {:.0}%", 100.0 * audit / bare);
    }
    Ok(())
}
