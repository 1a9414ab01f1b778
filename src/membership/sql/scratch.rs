//! Creates and drops the database that all the work is done in.

use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::connection::Connection;
use super::dialect::Dialect;
use super::guard::Guard;
use super::server::Endpoint;
use super::trouble::message;
use crate::Error;

/// How long a server may take to create or drop a database.
const STATEMENT_LIMIT: Duration = Duration::from_secs(60);
/// How long to go on trying to drop one, for the server may be restarting.
const DROP_PATIENCE: Duration = Duration::from_secs(10);

pub struct Scratch {
    server: Endpoint,
    /// The database's name, or its file.
    pub name: String,
    /// Whether the server may have it.
    created: bool,
    folder: Option<TempDir>,
}

impl Scratch {
    pub fn new(server: Endpoint) -> Self {
        let name = format!("opfuzz_{:016x}", fastrand::u64(..));
        Self { server, name, created: false, folder: None }
    }

    pub fn endpoint(&self) -> Endpoint {
        self.server.beside(&self.name)
    }

    /// Returns the server's product and version, and the guard for scripts.
    pub async fn create(&mut self) -> Result<(String, Guard), Error> {
        let (dialect, place) = (self.server.dialect(), self.server.place());
        let failed = |doing: &str, error: sqlx::Error| {
            Error::Usage(format!("cannot {doing} {place}: {}", message(&error)))
        };
        let mut endpoint = self.server.clone();
        if let Endpoint::Sqlite(parent) = &self.server {
            let folder = TempDir::with_prefix_in("opfuzz_", parent);
            let folder = folder.map_err(|error| failed("make a folder in", error.into()))?;
            self.name = folder.path().join("membership.db").to_string_lossy().into();
            (self.folder, endpoint) = (Some(folder), self.endpoint());
        }
        let mut admin = endpoint.connect().await.map_err(|error| failed("connect to", error))?;
        let made = within_limit(self.make(&mut admin)).await;
        admin.close().await;
        let (product, neighbours) = made.map_err(|e| failed("create a scratch database on", e))?;
        Ok((product, Guard { dialect, scratch: self.name.clone(), neighbours }))
    }

    async fn make(&mut self, admin: &mut Connection) -> sqlx::Result<(String, Vec<String>)> {
        let (name, mut neighbours) = (&self.name, Vec::new());
        let (product, version, create) = match self.server.dialect() {
            Dialect::Sqlite => {
                ("SQLite", "SELECT sqlite_version()", "PRAGMA journal_mode = WAL".into())
            }
            // Without the encoding, a server may count a name's bytes as its characters.
            Dialect::Postgres => (
                "PostgreSQL",
                "SHOW server_version",
                format!("CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'"),
            ),
            Dialect::MySql => {
                neighbours = admin.texts("SHOW DATABASES").await?;
                neighbours.retain(|name| name != "information_schema");
                ("MySQL", "SELECT VERSION()", format!("CREATE DATABASE {name} CHARSET utf8mb4"))
            }
        };
        let version = admin.texts(version).await?.concat();
        self.created = self.folder.is_none();
        let mut made = admin.execute(&create).await;
        let code = |made: &sqlx::Result<()>| {
            Some(made.as_ref().err()?.as_database_error()?.code()?.into_owned())
        };
        // The server's locale needs another encoding.
        if code(&made).is_some_and(|code| code == "22023") {
            made = admin.execute(&format!("{create} LOCALE 'C'")).await;
        }
        self.created &= code(&made).is_none();
        let product = if version.contains("MariaDB") { "MariaDB" } else { product };
        let number = version.split([' ', '-']).next().unwrap_or_default();
        made.map(|()| (format!("{product} {number}"), neighbours))
    }

    /// Drops the database, and ends whatever still runs in it.
    pub async fn remove(&mut self) -> Result<(), Error> {
        let (deadline, mut dropped) = (Instant::now() + DROP_PATIENCE, Ok(()));
        while self.created {
            dropped = within_limit(self.drop_database()).await;
            self.created = dropped.is_err() && Instant::now() < deadline;
            tokio::time::sleep(Duration::from_millis(if self.created { 200 } else { 0 })).await;
        }
        if let Some(folder) = self.folder.take() {
            dropped = folder.close().map_err(Into::into);
        }
        dropped.map_err(|error| {
            let (name, cause) = (&self.name, message(&error));
            Error::Usage(format!("the scratch database {name} is left for you to drop: {cause}"))
        })
    }

    async fn drop_database(&self) -> sqlx::Result<()> {
        let (name, mut admin) = (&self.name, self.server.connect().await?);
        let mut drop = format!("DROP DATABASE IF EXISTS {name}");
        if self.server.dialect() == Dialect::Postgres {
            drop += " WITH (FORCE)";
        } else {
            let sessions =
                format!("SELECT id FROM information_schema.processlist WHERE db = '{name}'");
            for session in admin.texts(&sessions).await? {
                // It may have ended by itself.
                _ = admin.execute(&format!("KILL {session}")).await;
            }
        }
        admin.execute(&drop).await?;
        admin.close().await;
        Ok(())
    }
}

async fn within_limit<T>(work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    tokio::time::timeout(STATEMENT_LIMIT, work).await.map_err(std::io::Error::from)?
}
