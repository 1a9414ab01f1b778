//! Whose fault a database's error is.

use sqlx::Error;
use sqlx::error::DatabaseError;
use sqlx::mysql::MySqlDatabaseError;
use sqlx::postgres::PgDatabaseError;

use crate::membership::StoreError;

/// The server's own words, where it has any.
pub fn message(error: &Error) -> String {
    match error {
        Error::Database(error) => error.message().into(),
        Error::Io(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            "the connection was closed".into()
        }
        Error::Io(error) => error.to_string(),
        error => error.to_string(),
    }
}

enum Code<'a> {
    Postgres(&'a str),
    MySql(u16),
    /// The primary result code.
    Sqlite(u8),
}

fn code(error: &dyn DatabaseError) -> Code<'_> {
    if let Some(error) = error.try_downcast_ref::<PgDatabaseError>() {
        Code::Postgres(error.code())
    } else if let Some(error) = error.try_downcast_ref::<MySqlDatabaseError>() {
        Code::MySql(error.number())
    } else {
        Code::Sqlite(error.code().and_then(|code| code.parse::<u32>().ok()).unwrap_or(1) as u8)
    }
}

pub fn is_syntax_error(error: &Error) -> bool {
    error.as_database_error().is_some_and(|error| match code(error) {
        Code::Postgres(state) => state == "42601",
        Code::MySql(number) => number == 1064,
        Code::Sqlite(_) => {
            let words = ["syntax error", "unrecognized token", "incomplete input"];
            words.iter().any(|words| error.message().contains(words))
        }
    })
}

pub fn classified(error: &Error) -> StoreError {
    let text = message(error);
    let Some(error) = error.as_database_error() else { return StoreError::Infrastructure(text) };
    match code(error) {
        // Serialization, a deadlock, a lock that is taken.
        Code::Postgres("40001" | "40P01" | "55P03")
        | Code::MySql(1020 | 1205 | 1213 | 3572)
        | Code::Sqlite(5 | 6) => StoreError::Contention(text),
        // Orleans lets the loser of a race fail, and this is how a racing insert does.
        _ if error.is_unique_violation() => StoreError::Contention(text),
        // The connection, resources, an operator, the system; a standby; a dropped database.
        Code::Postgres(state)
            if ["08", "53", "57", "58", "25006", "3D000"].iter().any(|s| state.starts_with(s)) =>
        {
            StoreError::Infrastructure(text)
        }
        // The disk or memory; limits on connections; a dropped database, a shutdown, a kill.
        Code::MySql(1021 | 1030 | 1037 | 1038 | 1041 | 1114 | 1180 | 1181)
        | Code::MySql(1040 | 1203 | 1226 | 1461)
        | Code::MySql(1049 | 1053 | 1152..=1161 | 1317 | 1836 | 1927 | 3169 | 4031)
        // Memory, an interrupt, I/O, a full disk, a file that does not open, a lost lock race.
        | Code::Sqlite(7 | 9 | 10 | 13 | 14 | 15) => StoreError::Infrastructure(text),
        _ => StoreError::Failed(text),
    }
}
