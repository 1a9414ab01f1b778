//! Membership stores in SQLite, PostgreSQL and MySQL, given as scripts in Orleans's form.
//!
//! Such a script fills the table `OrleansQuery(QueryKey, QueryText)`. All calls go through those
//! queries, with their values bound, so its other tables are its own business.

mod catalogue;
mod connection;
mod dialect;
mod guard;
mod lexer;
mod pool;
mod scratch;
mod script;
mod server;
mod statement;
mod table;
mod trouble;
mod value;

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::{self, Runtime};
use tokio::time::timeout;

use super::{Profile, Provider};
use crate::Error;
use catalogue::{CLEANUP, CLEANUP_ROW, Catalogue, READ_ROW};
use guard::Guard;
use pool::Pool;
use scratch::Scratch;
use script::Script;
use server::{Endpoint, without_password};
use table::SqlStore;

/// A scratch database with scripts loaded into it. Dropping this drops the database.
///
/// It has a runtime of its own, so it must not be used from within another.
///
/// ```
/// use opfuzz::membership::{Database, Guarantee, laws};
///
/// let database = Database::create("sqlite:", &[], || false)?;
/// Guarantee::of(laws::G25).unwrap().test(&database.provider(), 3);
/// database.remove()?;
/// # Ok::<(), opfuzz::Error>(())
/// ```
pub struct Database {
    owner: Owner,
    pool: Arc<Pool>,
    url: String,
    product: String,
    notes: Vec<String>,
}

/// Drops the scratch database however the work in it ends.
struct Owner {
    runtime: Arc<Runtime>,
    scratch: Scratch,
}

impl Drop for Owner {
    fn drop(&mut self) {
        _ = self.runtime.block_on(self.scratch.remove());
    }
}

impl Database {
    /// Creates a database on the server at `url`, and loads `scripts` in order, or opfuzz's own if
    /// there are none. It gives up on the scripts when `stop` returns true.
    ///
    /// The URL starts with `postgres://`, `mysql://` or `mariadb://`, or is `sqlite:` and perhaps
    /// a folder. The database that it names is only connected to. No error shows its password.
    pub fn create(url: &str, scripts: &[PathBuf], stop: impl Fn() -> bool) -> Result<Self, Error> {
        let server = Endpoint::parse(url)?;
        let scripts = match scripts {
            [] => vec![Script::own(server.dialect())],
            paths => paths.iter().map(|path| Script::read(path)).collect::<Result<_, _>>()?,
        };
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let runtime = Arc::new(runtime.map_err(|error| Error::Usage(error.to_string()))?);
        let mut owner = Owner { runtime: runtime.clone(), scratch: Scratch::new(server) };
        let made = runtime.block_on(async {
            let (product, guard) = owner.scratch.create().await?;
            let mut loading = pin!(load(owner.scratch.endpoint(), &scripts, &guard));
            while !stop() {
                if let Ok(loaded) = timeout(Duration::from_millis(50), &mut loading).await {
                    return Ok((product, loaded?));
                }
            }
            Err(Error::Usage("stopped while the scripts were loading".into()))
        });
        let (product, (pool, notes)) =
            made.map_err(|error| match runtime.block_on(owner.scratch.remove()) {
                Ok(()) => error,
                Err(left) => Error::Usage(format!("{error}; {left}")),
            })?;
        Ok(Self { owner, pool: pool.into(), url: without_password(url), product, notes })
    }

    /// The store, with the [`profile`](Database::profile) of its dialect. Each handle has a
    /// connection of its own.
    pub fn provider(&self) -> Provider {
        let (runtime, pool) = (self.owner.runtime.clone(), self.pool.clone());
        let provider = Provider::external(move || SqlStore::new(runtime.clone(), pool.clone()));
        let (provider, pool) = (provider.never_blocks(), self.pool.clone());
        Provider { renew: Some(Arc::new(move || pool.renew())), ..provider.profile(self.profile()) }
    }

    /// What the dialect's tables are taken to hold. It has no cleanup if the catalogue has none.
    pub fn profile(&self) -> Profile {
        let cleanup = self.pool.catalogue.has(CLEANUP) || self.pool.catalogue.has(CLEANUP_ROW);
        Profile { cleanup, ..self.owner.scratch.endpoint().dialect().profile() }
    }

    /// The URL that it was made from, without the password.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The scratch database's name, or for SQLite its file.
    pub fn name(&self) -> &str {
        &self.owner.scratch.name
    }

    /// The server's product and version.
    pub fn product(&self) -> &str {
        &self.product
    }

    /// The statements that were left out, and the queries that the catalogue lacks.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Drops the database. Unlike dropping this value, it says if that failed.
    pub fn remove(mut self) -> Result<(), Error> {
        self.owner.runtime.block_on(async {
            _ = timeout(Duration::from_secs(1), self.pool.close_idle()).await;
            self.owner.scratch.remove().await
        })
    }
}

async fn load(
    mut endpoint: Endpoint,
    scripts: &[Script],
    guard: &Guard,
) -> Result<(Pool, Vec<String>), Error> {
    let connect = async |endpoint: &Endpoint| {
        let refused = |error| Error::Infrastructure(trouble::message(&error));
        endpoint.connect().await.map_err(refused)
    };
    let (mut loader, mut notes) = (connect(&endpoint).await?, Vec::new());
    for script in scripts {
        notes.extend(script.load(&mut loader, guard).await?);
    }
    loader.close().await;
    // What a script has set for its own session must not help the catalogue.
    let mut reader = connect(&endpoint).await?;
    let catalogue = Catalogue::read(&mut reader, guard, scripts).await?;
    endpoint.learn_time_zone(&mut reader).await;
    reader.close().await;
    let lacking = [READ_ROW, CLEANUP].into_iter().filter(|&key| !catalogue.has(key));
    notes.extend(
        lacking.map(|key| format!("the catalogue lacks {}, which Orleans asks for", key.name)),
    );
    Ok((Pool::new(endpoint, catalogue), notes))
}

#[test]
fn a_failed_start_names_a_database_that_cannot_be_removed() {
    let desk = tempfile::tempdir().unwrap();
    let folder = desk.path().join("folder");
    std::fs::create_dir(&folder).unwrap();
    let move_and_stop = || std::fs::rename(&folder, desk.path().join("moved")).is_ok();
    let failed = Database::create(&format!("sqlite:{}", folder.display()), &[], move_and_stop);
    let error = failed.err().unwrap().to_string();
    assert!(error.starts_with("stopped") && error.contains("is left for you to drop"), "{error}");
}
