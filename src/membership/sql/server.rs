//! From a URL to connections.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io};

use sqlx::ConnectOptions;
use sqlx::mysql::MySqlConnectOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};
use url::Url;

use super::connection::Connection;
use super::dialect::Dialect;
use crate::Error;

const CONNECT_LIMIT: Duration = Duration::from_secs(8);

/// A database to connect to. It has no `Debug`, for it may hold a password.
#[derive(Clone)]
pub enum Endpoint {
    Sqlite(PathBuf),
    /// With the time zone of its sessions, if that is known.
    Postgres(Box<PgConnectOptions>, Option<String>),
    MySql(Box<MySqlConnectOptions>),
}

impl Endpoint {
    /// No error quotes the URL. For SQLite, the path is the folder to work in.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let bad = |cause: &str| Error::Usage(format!("bad URL: {cause}"));
        let (scheme, rest) = text.trim().split_once(':').unwrap_or_default();
        let dialect = match scheme.to_ascii_lowercase().as_str() {
            "sqlite" => return Ok(Self::Sqlite(sqlite_folder(rest))),
            "postgres" | "postgresql" if rest.starts_with("//") => Dialect::Postgres,
            "mysql" | "mariadb" if rest.starts_with("//") => Dialect::MySql,
            _ => {
                return Err(bad("it must start with postgres://, mysql://, mariadb:// or sqlite:"));
            }
        };
        let encode = "percent-encode any of @ / ? # in the password";
        let url = Url::parse(text).map_err(|error| bad(&format!("{error}; {encode}")))?;
        // Otherwise a part of the password would be taken for the host, and be shown.
        let stray = url.query_pairs().any(|(key, value)| {
            key.contains('@') || value.contains('@') && key != "password" && key != "user"
        });
        if stray || url.path().contains('@') || url.fragment().is_some() {
            return Err(bad(encode));
        }
        let unusable = |error: sqlx::Error| bad(&error.to_string());
        if dialect == Dialect::Postgres {
            let options = PgConnectOptions::from_url(&url).map_err(unusable)?;
            let database = options.get_database().unwrap_or("postgres").to_owned();
            let options = options.database(&database).disable_statement_logging();
            return Ok(Self::Postgres(options.into(), None));
        }
        let mut options = MySqlConnectOptions::from_url(&url).map_err(unusable)?;
        let given = url.query_pairs().find(|(key, _)| key == "password").map(|(_, v)| v.into());
        if let (None, Some(password)) = (url.password(), given.or(env::var("MYSQL_PWD").ok())) {
            options = options.password(&password);
        }
        // The session keeps the server's own settings, as it does under ADO.NET.
        let options = options.pipes_as_concat(false).no_engine_substitution(false);
        Ok(Self::MySql(options.timezone(None).set_names(false).disable_statement_logging().into()))
    }

    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Sqlite(_) => Dialect::Sqlite,
            Self::Postgres(..) => Dialect::Postgres,
            Self::MySql(_) => Dialect::MySql,
        }
    }

    /// Where it is, for messages.
    pub fn place(&self) -> String {
        let (host, port, socket) = match self {
            Self::Sqlite(path) => return path.display().to_string(),
            Self::Postgres(to, _) => (to.get_host(), to.get_port(), to.get_socket()),
            Self::MySql(to) => (to.get_host(), to.get_port(), to.get_socket()),
        };
        socket.map_or_else(|| format!("{host}:{port}"), |socket| socket.display().to_string())
    }

    /// Another database on the same server.
    pub fn beside(&self, name: &str) -> Self {
        match self {
            Self::Sqlite(_) => Self::Sqlite(name.into()),
            Self::Postgres(to, _) => Self::Postgres(to.clone().database(name).into(), None),
            Self::MySql(to) => Self::MySql(to.clone().database(name).into()),
        }
    }

    pub async fn connect(&self) -> sqlx::Result<Connection> {
        let silent = || io::Error::new(io::ErrorKind::TimedOut, "no answer within 8 seconds");
        tokio::time::timeout(CONNECT_LIMIT, self.open()).await.map_err(|_| silent())?
    }

    async fn open(&self) -> sqlx::Result<Connection> {
        match self {
            Self::Sqlite(path) => {
                let options = SqliteConnectOptions::new().filename(path).create_if_missing(true);
                // A scratch file need not survive a power cut.
                let options = options.synchronous(SqliteSynchronous::Off);
                Connection::on_sqlite(options.disable_statement_logging().connect().await?).await
            }
            Self::Postgres(options, zone) => {
                let mut connection = options.connect().await?;
                if let Some(zone) = zone {
                    let set = sqlx::query("SELECT set_config('TimeZone', $1, false)").bind(zone);
                    set.execute(&mut connection).await?;
                }
                Ok(Connection::Postgres(connection))
            }
            Self::MySql(options) => {
                let mut connection = Connection::MySql(options.connect().await?, 0);
                connection.execute("SET NAMES utf8mb4").await.map(|()| connection)
            }
        }
    }

    /// sqlx puts every PostgreSQL session in UTC, which would hide a script's faults with time
    /// zones. This finds the zone that another client would get, as far as the user may see it.
    pub async fn learn_time_zone(&mut self, connection: &mut Connection) {
        const OF_ROLE_OR_DATABASE: &str = "
            SELECT substr(setting, 10) FROM pg_db_role_setting, unnest(setconfig) AS setting
            WHERE setting ILIKE 'timezone=%'
              AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
              AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))
            ORDER BY setrole DESC, setdatabase DESC";
        const OF_SERVER: &str =
            "SELECT setting FROM pg_file_settings WHERE name ILIKE 'timezone' AND applied";
        let Self::Postgres(options, zone) = self else { return };
        let words = options.get_options().unwrap_or_default().split_whitespace();
        let asked = (words.filter_map(|word| word.split_once('=')))
            .rfind(|(name, _)| name.to_ascii_lowercase().ends_with("timezone"));
        *zone = asked.map(|(_, zone)| zone.into());
        for query in [OF_ROLE_OR_DATABASE, OF_SERVER] {
            if zone.is_none() {
                *zone = connection.texts(query).await.unwrap_or_default().into_iter().next();
            }
        }
    }
}

/// A URL that [`Endpoint::parse`] has accepted, fit to be shown.
pub fn without_password(text: &str) -> String {
    let is_sqlite = |url: &Url| url.scheme() == "sqlite";
    let Some(mut url) = Url::parse(text).ok().filter(|url| !is_sqlite(url)) else {
        return text.split('?').next().unwrap_or_default().into();
    };
    let mut pairs: Vec<_> = url.query_pairs().into_owned().collect();
    pairs.retain(|(key, _)| !["password", "pwd"].iter().any(|s| key.to_lowercase().contains(s)));
    _ = url.set_password(None);
    url.set_query(None);
    if !pairs.is_empty() {
        url.query_pairs_mut().extend_pairs(pairs);
    }
    url.into()
}

/// The folder that a SQLite URL names, or that holds the file that it names.
fn sqlite_folder(rest: &str) -> PathBuf {
    let path = rest.strip_prefix("//").unwrap_or(rest).split('?').next().unwrap_or_default();
    match Path::new(path) {
        _ if matches!(path, "" | ":memory:") => env::temp_dir(),
        folder if folder.is_dir() => folder.into(),
        file => Path::new(".").join(file.parent().unwrap_or(file)),
    }
}

#[test]
fn a_url_is_shown_without_its_password() {
    assert_eq!(without_password("mysql://user:se cr:et@db/x"), "mysql://user@db/x");
    assert_eq!(without_password("postgres://db:1?pass%77ord=s@t&user=a"), "postgres://db:1?user=a");
}
