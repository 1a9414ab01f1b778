//! The three kinds of database, and what each is taken to hold.

use crate::membership::{Profile, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
    /// MariaDB too.
    MySql,
}

impl Dialect {
    /// What the tables of Orleans's own scripts hold. It is never probed: a store that rounds too
    /// much would then pass.
    pub fn profile(self) -> Profile {
        const MICROSECOND: i64 = Time::MILLISECOND / 1000;
        Profile {
            time_precision: if self == Self::MySql { Time::SECOND } else { Time::MILLISECOND },
            // The servers' protocols carry nothing finer.
            cutoff_precision: if self == Self::Sqlite { 1 } else { MICROSECOND },
            role_name: false,
            zones: false,
            // NVARCHAR has no room for characters of four bytes.
            unicode_names: self != Self::MySql,
            max_name_chars: 150,
            ..Profile::default()
        }
    }

    /// The name and text of the conforming script.
    pub fn own_script(self) -> (&'static str, &'static str) {
        match self {
            Self::Sqlite => ("sqlite.sql", include_str!("scripts/sqlite.sql")),
            Self::Postgres => ("postgresql.sql", include_str!("scripts/postgresql.sql")),
            Self::MySql => ("mysql.sql", include_str!("scripts/mysql.sql")),
        }
    }
}
