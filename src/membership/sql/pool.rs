//! The connections that histories share.
//!
//! Some faults show only on a connection that has been used, and others only on a new one. So
//! connections are kept from one history to the next, and every so often all are renewed.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use super::catalogue::{Arguments, Catalogue, Key};
use super::connection::Connection;
use super::server::Endpoint;
use super::trouble::message;
use super::value::Record;
use crate::membership::wait::locked;
use crate::membership::{StoreError, StoreResult};

const QUERIES_BETWEEN_RENEWALS: u32 = 10_000;

pub struct Pool {
    pub catalogue: Catalogue,
    endpoint: Endpoint,
    idle: Mutex<Vec<Connection>>,
    queries: AtomicU32,
}

impl Pool {
    pub fn new(endpoint: Endpoint, catalogue: Catalogue) -> Self {
        Self { catalogue, endpoint, idle: Mutex::default(), queries: AtomicU32::new(0) }
    }

    pub async fn take(&self) -> StoreResult<Connection> {
        if self.queries.load(Ordering::Relaxed) > QUERIES_BETWEEN_RENEWALS {
            self.queries.store(0, Ordering::Relaxed);
            self.close_idle().await;
        }
        let idle = locked(&self.idle).pop();
        if let Some(connection) = idle {
            return Ok(connection);
        }
        let opened = self.endpoint.connect().await;
        let mut connection = opened.map_err(|e| StoreError::Infrastructure(message(&e)))?;
        if let Connection::MySql(_) = connection {
            self.catalogue.prepare(&mut connection).await;
        }
        Ok(connection)
    }

    pub fn give(&self, connection: Option<Connection>) {
        locked(&self.idle).extend(connection);
    }

    /// Whatever cut one connection has most likely cut the idle ones too.
    pub fn distrust(&self) {
        locked(&self.idle).clear();
    }

    pub async fn close_idle(&self) {
        let idle = std::mem::take(&mut *locked(&self.idle));
        for connection in idle {
            connection.close().await;
        }
    }

    /// Runs a query on `held`, which gets a connection if it has none and loses one that is cut.
    pub async fn run(
        &self,
        held: &mut Option<Connection>,
        key: Key,
        arguments: &Arguments,
    ) -> StoreResult<Vec<Record>> {
        let query = self.catalogue.query(key)?;
        let connection = match held {
            Some(connection) => connection,
            None => held.insert(self.take().await?),
        };
        self.queries.fetch_add(1, Ordering::Relaxed);
        let records = query.run(connection, arguments).await;
        if let Err(StoreError::Infrastructure(_)) = records {
            *held = None;
            self.distrust();
        }
        records
    }
}
