//! The connections that histories share.
//!
//! Some faults show only on a connection that has been used, and others only on a new one. So
//! connections are kept from one history to the next, and every so often all are renewed.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::catalogue::{Arguments, Catalogue, Key};
use super::connection::Connection;
use super::server::Endpoint;
use super::trouble::message;
use super::value::Record;
use crate::membership::wait::locked;
use crate::membership::{StoreError, StoreResult};

/// Connections are kept for this many times as long as they took to open.
const LIFE_PER_COST: u32 = 50;
const SHORTEST_LIFE: Duration = Duration::from_millis(500);

pub struct Pool {
    pub catalogue: Catalogue,
    endpoint: Endpoint,
    idle: Mutex<Vec<Connection>>,
    renewal: Mutex<Instant>,
}

impl Pool {
    pub fn new(endpoint: Endpoint, catalogue: Catalogue) -> Self {
        Self { catalogue, endpoint, idle: Mutex::default(), renewal: Mutex::new(Instant::now()) }
    }

    /// Has the next history start on new connections.
    pub fn renew(&self) {
        *locked(&self.renewal) = Instant::now();
    }

    /// Between histories, when all connections are idle.
    pub async fn renew_if_due(&self) {
        if Instant::now() >= *locked(&self.renewal) {
            self.close_idle().await;
            *locked(&self.renewal) = Instant::now() + SHORTEST_LIFE;
        }
    }

    pub async fn take(&self) -> StoreResult<Connection> {
        let idle = locked(&self.idle).pop();
        if let Some(connection) = idle {
            return Ok(connection);
        }
        let started = Instant::now();
        let opened = self.endpoint.connect().await;
        let connection = opened.map_err(|error| StoreError::Infrastructure(message(&error)))?;
        *locked(&self.renewal) += started.elapsed() * LIFE_PER_COST;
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
        let records = query.run(connection, arguments).await;
        if let Err(StoreError::Infrastructure(_)) = records {
            *held = None;
            self.distrust();
        }
        records
    }
}
