//! What goes into a query and what comes out, whichever the database.

use std::sync::Arc;

use chrono::DateTime;

use crate::membership::{StoreError, StoreResult, Time};

/// A parameter. Only text can be null.
#[derive(Clone)]
pub enum Argument {
    Integer(i32),
    Text(Option<String>),
    Time(Time),
}

#[derive(Debug)]
pub enum Cell {
    Null,
    Integer(i64),
    Text(String),
    Time(Time),
    /// Of this type, which Orleans could not read.
    Other(String),
}

/// A row of a result, whose columns are found by name.
pub struct Record {
    pub columns: Arc<[String]>,
    pub cells: Vec<Cell>,
}

/// A time as Microsoft.Data.Sqlite binds it. Such texts sort as their times do.
pub fn sqlite_time(time: Time) -> String {
    let text = time.to_utc().naive_utc().to_string();
    if text.contains('.') { text.trim_end_matches('0').into() } else { text }
}

impl Cell {
    pub fn integer(&self) -> Option<i64> {
        match self {
            Self::Integer(number) => Some(*number),
            Self::Text(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<String> {
        if let Self::Text(text) = self { Some(text.clone()) } else { None }
    }

    pub fn time(&self) -> Option<Time> {
        let parse = |text: &str| {
            // Without a zone, it is UTC.
            let utc = DateTime::parse_from_rfc3339(&[text, "Z"].concat());
            utc.or_else(|_| text.parse()).ok().map(|time| time.to_utc())
        };
        match self {
            Self::Time(time) => Some(*time),
            Self::Text(text) => parse(text).map(Time::from),
            _ => None,
        }
    }
}

impl Record {
    /// The value in a column, or `None` if it is null.
    pub fn optional<T>(
        &self,
        column: &str,
        read: impl FnOnce(&Cell) -> Option<T>,
    ) -> StoreResult<Option<T>> {
        let at = self.columns.iter().position(|name| name.eq_ignore_ascii_case(column));
        let cell = match at.map(|at| &self.cells[at]) {
            None => return Err(StoreError::Failed(format!("the result has no column {column}"))),
            Some(Cell::Null) => return Ok(None),
            Some(cell) => cell,
        };
        read(cell).map(Some).ok_or_else(|| {
            StoreError::Failed(match cell {
                Cell::Other(kind) => format!("the column {column} cannot be of type {kind}"),
                cell => format!("the column {column} cannot be {cell:?}"),
            })
        })
    }

    pub fn get<T>(&self, column: &str, read: impl FnOnce(&Cell) -> Option<T>) -> StoreResult<T> {
        let null = || StoreError::Failed(format!("the column {column} is null"));
        self.optional(column, read)?.ok_or_else(null)
    }

    pub fn number<T: TryFrom<i64>>(&self, column: &str) -> StoreResult<T> {
        self.get(column, |cell| cell.integer()?.try_into().ok())
    }
}
