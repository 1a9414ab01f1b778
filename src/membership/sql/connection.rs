//! One connection to any of the three databases.

use std::sync::Arc;

use chrono::NaiveDateTime;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use sqlx::query::Query;
use sqlx::{
    AssertSqlSafe, Column, ColumnIndex, Connection as _, Database, Decode, Encode, Executor,
    MySqlConnection, PgConnection, Result, Row, SqlSafeStr, SqlStr, SqliteConnection, Type,
    TypeInfo, ValueRef,
};

use super::value::{Argument, Cell, Record, sqlite_time};
use crate::membership::Time;

pub enum Connection {
    /// When the second field goes, a statement that is still running is interrupted.
    Sqlite(SqliteConnection, #[expect(dead_code)] Arc<()>),
    Postgres(PgConnection),
    /// With what `ROW_COUNT()` is.
    MySql(MySqlConnection, i32),
}

macro_rules! on_any {
    ($connection:expr, $name:ident => $work:expr) => {
        match $connection {
            Connection::Sqlite($name, _) => $work,
            Connection::Postgres($name) => $work,
            Connection::MySql($name, _) => $work,
        }
    };
}

impl Connection {
    pub async fn on_sqlite(mut connection: SqliteConnection) -> Result<Self> {
        let owner = Arc::new(());
        let watched = Arc::downgrade(&owner);
        let wanted = move || watched.strong_count() > 0;
        connection.lock_handle().await?.set_progress_handler(100_000, wanted);
        Ok(Self::Sqlite(connection, owner))
    }

    /// Runs a statement that has no parameters.
    pub async fn execute(&mut self, sql: &str) -> Result<()> {
        on_any!(self, connection => connection.execute(script(sql)).await.map(drop))
    }

    pub async fn copy_in(&mut self, sql: &str, data: &str) -> Result<()> {
        let Self::Postgres(connection) = self else { return self.execute(sql).await };
        let mut copy = connection.copy_in_raw(sql).await?;
        copy.send(data.as_bytes()).await?;
        copy.finish().await.map(drop)
    }

    /// Has the database parse a statement, and keep it.
    pub async fn prepare(&mut self, sql: &str) -> Result<()> {
        on_any!(self, connection => connection.prepare(script(sql)).await.map(drop))
    }

    /// Runs one statement, and returns the rows of all its results.
    pub async fn fetch(&mut self, sql: &str, arguments: &[&Argument]) -> Result<Vec<Record>> {
        match self {
            Self::Sqlite(connection, _) => {
                records(connection.fetch(bound(sql, arguments, sqlite_time))).await
            }
            Self::Postgres(connection) => {
                records(connection.fetch(bound(sql, arguments, Time::to_utc))).await
            }
            Self::MySql(connection, row_count) => {
                let results = match arguments {
                    // MySQL cannot prepare every kind of statement.
                    [] => connection.fetch_many(script(sql)),
                    _ => connection.fetch_many(bound(sql, arguments, |t| t.to_utc().naive_utc())),
                };
                let rows = results.try_filter_map(|result| {
                    result.as_ref().map_left(|done| *row_count = done.rows_affected() as i32);
                    std::future::ready(Ok(result.right()))
                });
                let records = records(rows.boxed()).await?;
                *row_count = if records.is_empty() { *row_count } else { -1 };
                Ok(records)
            }
        }
    }

    /// MySQL's `ROW_COUNT()`, after a [`fetch`](Connection::fetch).
    pub fn row_count(&self) -> i32 {
        if let Self::MySql(_, count) = self { *count } else { 0 }
    }

    /// The first column of a query without parameters.
    pub async fn texts(&mut self, sql: &str) -> Result<Vec<String>> {
        let records = self.fetch(sql, &[]).await?;
        let text = |cell: &Cell| cell.text().or(cell.integer().map(|number| number.to_string()));
        Ok(records.iter().filter_map(|record| text(record.cells.first()?)).collect())
    }

    pub async fn close(self) {
        _ = on_any!(self, connection => connection.close().await);
    }
}

/// Running the user's own statements is the job, and their values are bound.
fn script(sql: &str) -> SqlStr {
    AssertSqlSafe(sql).into_sql_str()
}

fn bound<'q, DB: Database, T: Encode<'q, DB> + Type<DB> + 'q>(
    sql: &'q str,
    arguments: &[&'q Argument],
    encode_time: impl Fn(Time) -> T,
) -> Query<'q, DB, DB::Arguments>
where
    i32: Encode<'q, DB> + Type<DB>,
    Option<&'q str>: Encode<'q, DB> + Type<DB>,
{
    arguments.iter().fold(sqlx::query(script(sql)), |query, argument| match argument {
        Argument::Integer(number) => query.bind(*number),
        Argument::Text(text) => query.bind(text.as_deref()),
        Argument::Time(time) => query.bind(encode_time(*time)),
    })
}

async fn records<R: Row>(mut rows: BoxStream<'_, Result<R>>) -> Result<Vec<Record>>
where
    usize: ColumnIndex<R>,
    for<'r> i64: Decode<'r, R::Database>,
    for<'r> String: Decode<'r, R::Database>,
    for<'r> NaiveDateTime: Decode<'r, R::Database>,
{
    let mut records: Vec<Record> = Vec::new();
    while let Some(row) = rows.try_next().await? {
        let names = || row.columns().iter().map(Column::name);
        let columns = match records.last() {
            Some(last) if names().eq(last.columns.iter()) => last.columns.clone(),
            _ => names().map(String::from).collect(),
        };
        let mut cells = Vec::with_capacity(row.len());
        for index in 0..row.len() {
            let value = row.try_get_raw(index)?;
            if value.is_null() {
                cells.push(Cell::Null);
                continue;
            }
            let kind = value.type_info().into_owned();
            let cell = match kind.name() {
                "TEXT" | "VARCHAR" => String::decode(value).map(Cell::Text),
                "TIMESTAMPTZ" | "TIMESTAMP" | "DATETIME" => {
                    NaiveDateTime::decode(value).map(|time| Cell::Time(time.and_utc().into()))
                }
                name if name.contains("INT") || name.starts_with("BOOL") => {
                    i64::decode(value).map(|number| Cell::Integer(widened(number, name)))
                }
                _ => String::decode(value).map(Cell::Text),
            };
            cells.push(cell.unwrap_or_else(|_| Cell::Other(kind.name().into())));
        }
        records.push(Record { columns, cells });
    }
    Ok(records)
}

/// Undoes the sign that a narrow `UNSIGNED` column, such as a port's, was read with.
fn widened(number: i64, kind: &str) -> i64 {
    match kind {
        "TINYINT UNSIGNED" => (number as u8).into(),
        "SMALLINT UNSIGNED" => (number as u16).into(),
        "INT UNSIGNED" => (number as u32).into(),
        _ => number,
    }
}
