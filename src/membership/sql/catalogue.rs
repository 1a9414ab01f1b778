//! The queries that a script has put in `OrleansQuery`, ready to be bound and run.

use super::connection::Connection;
use super::dialect::Dialect;
use super::guard::{Guard, Ruling};
use super::lexer::{Kind, Token};
use super::script::Script;
use super::statement::{Statement, Statements};
use super::trouble::{classified, is_syntax_error, message};
use super::value::{Argument, Cell, Record};
use crate::Error;
use crate::membership::{StoreError, StoreResult};

/// A query's name in the catalogue, and the parameters that Orleans gives it.
#[derive(Clone, Copy, PartialEq)]
pub struct Key {
    pub name: &'static str,
    parameters: &'static str,
}

macro_rules! keys {
    ($($constant:ident $name:literal $($parameters:literal)*;)*) => {
        $(pub const $constant: Key =
            Key { name: $name, parameters: concat!("DeploymentId" $(, " ", $parameters)*) };)*
        const KEYS: &[Key] = &[$($constant),*];
    };
}

keys! {
    INSERT_VERSION "InsertMembershipVersionKey";
    READ_ALL "MembershipReadAllKey";
    READ_ROW "MembershipReadRowKey" "Address Port Generation";
    INSERT "InsertMembershipKey" "Address Port Generation Status SuspectTimes IAmAliveTime Version"
        "SiloName HostName ProxyPort StartTime";
    UPDATE "UpdateMembershipKey" "Address Port Generation Status SuspectTimes IAmAliveTime Version";
    HEARTBEAT "UpdateIAmAlivetimeKey" "Address Port Generation IAmAliveTime";
    CLEANUP "CleanupDefunctSiloEntriesKey" "IAmAliveTime";
    CLEANUP_ROW "CleanupDefunctSiloEntryKey" "Address Port Generation"
        "IAmAliveTime StartTime SuspectTimes";
    DELETE "DeleteMembershipTableEntriesKey";
}

const OPTIONAL: [Key; 3] = [READ_ROW, CLEANUP, CLEANUP_ROW];

/// MySQL 8 works out a prepared statement's `ROW_COUNT()` once, and keeps that value. ADO.NET
/// prepares nothing, so to give the same results, the count is bound like a parameter.
const ROW_COUNT: &str = "ROW_COUNT";

impl Key {
    fn parameter(&self, name: &str) -> Option<&'static str> {
        self.parameters.split(' ').find(|known| known.eq_ignore_ascii_case(name))
    }
}

pub type Arguments = Vec<(&'static str, Argument)>;

pub struct Catalogue {
    queries: Vec<Query>,
}

pub struct Query {
    key: Key,
    /// Each statement with placeholders, and the parameter of each placeholder.
    statements: Vec<(String, Vec<&'static str>)>,
}

impl Catalogue {
    /// An error in a query is blamed on the last of `scripts` to name it.
    pub async fn read(
        connection: &mut Connection,
        guard: &Guard,
        scripts: &[Script],
    ) -> Result<Self, Error> {
        let listed = connection.fetch("SELECT QueryKey, QueryText FROM OrleansQuery", &[]).await;
        let listed = listed.map_err(|error| {
            Error::Usage(format!("cannot read the catalogue OrleansQuery: {}", message(&error)))
        })?;
        let mut queries = Vec::new();
        for &key in KEYS {
            let named = |r: &&Record| r.cells[0].text().is_some_and(|name| name == key.name);
            let Some(text) = listed.iter().find(named).and_then(|r| Cell::text(&r.cells[1])) else {
                continue;
            };
            let blame = |cause: String| Script::blame(scripts, key.name, &cause);
            let query = Query::parse(key, &text, guard).map_err(blame)?;
            for (sql, _) in &query.statements {
                // Any other error may depend on what has run before, and shows when it is called.
                if let Some(error) = connection.prepare(sql).await.err().filter(is_syntax_error) {
                    return Err(blame(message(&error)));
                }
            }
            queries.push(query);
        }
        let catalogue = Self { queries };
        let missing = KEYS.iter().filter(|&key| !OPTIONAL.contains(key) && !catalogue.has(*key));
        match missing.map(|key| key.name).collect::<Vec<_>>().join(", ").as_str() {
            "" => Ok(catalogue),
            names => Err(Error::Usage(format!("the catalogue OrleansQuery lacks {names}"))),
        }
    }

    pub fn query(&self, key: Key) -> StoreResult<&Query> {
        let query = self.queries.iter().find(|query| query.key.name == key.name);
        query.ok_or_else(|| StoreError::Unsupported(key.name.into()))
    }

    pub fn has(&self, key: Key) -> bool {
        self.query(key).is_ok()
    }
}

impl Query {
    fn parse(key: Key, text: &str, guard: &Guard) -> Result<Self, String> {
        let parsed = Statements::new(guard.dialect, text).collect::<Result<Vec<_>, _>>();
        let parsed = parsed.map_err(|error| error.cause.replace(" starts here and", ""))?;
        let mut statements = Vec::new();
        for statement in &parsed {
            match guard.rule(statement)? {
                Ruling::Run(sql) if sql == statement.text() => {}
                _ => return Err("a statement is outside the scratch database".into()),
            }
            statements.push(with_placeholders(key, statement, guard.dialect)?);
        }
        let (before, after) = brackets(&parsed, guard.dialect);
        let plain = |sql: &str| (sql.to_owned(), Vec::new());
        let statements = before.map(plain).into_iter().chain(statements).chain(after.map(plain));
        Ok(Self { key, statements: statements.collect() })
    }

    /// Runs each statement, and returns all their rows. After an infrastructure error the
    /// connection is of no more use.
    pub async fn run(
        &self,
        connection: &mut Connection,
        arguments: &Arguments,
    ) -> StoreResult<Vec<Record>> {
        let mut records = Vec::new();
        for (sql, parameters) in &self.statements {
            let row_count = (ROW_COUNT, Argument::Integer(connection.row_count()));
            let argument = |name| arguments.iter().chain([&row_count]).find(|(of, _)| of == name);
            let bound: Vec<_> = parameters.iter().filter_map(argument).map(|(_, a)| a).collect();
            match connection.fetch(sql, &bound).await {
                Ok(mut more) => records.append(&mut more),
                Err(error) => return Err(recover(connection, &error).await),
            }
        }
        Ok(records)
    }
}

/// Ends the transaction that an error may have left open, as a connection pool would. If that
/// fails too, the error was the server's and not the query's.
async fn recover(connection: &mut Connection, error: &sqlx::Error) -> StoreError {
    let error = classified(error);
    if matches!(error, StoreError::Infrastructure(_)) {
        return error;
    }
    match connection.execute("ROLLBACK").await.map_err(|error| classified(&error)) {
        Err(lost @ StoreError::Infrastructure(_)) => lost,
        // SQLite complains if there was no transaction.
        _ => error,
    }
}

/// The statements to run before and after a query's own, to give it the transaction that it has
/// under ADO.NET.
fn brackets(
    statements: &[Statement],
    dialect: Dialect,
) -> (Option<&'static str>, Option<&'static str>) {
    let begins = |s: &Statement| s.starts_with(&["BEGIN START"]);
    let ends = |s: &Statement| s.starts_with(&["COMMIT END ROLLBACK"]) && !s.contains(&["TO"]);
    // A procedure can leave a transaction open too.
    let opens = |s: &Statement| begins(s) || dialect == Dialect::MySql && s.starts_with(&["CALL"]);
    match statements.iter().rfind(|s| opens(s) || ends(s)) {
        // The pool rolls back what is left open.
        Some(last) => (None, opens(last).then_some("ROLLBACK")),
        // Npgsql sends the statements as one batch, which PostgreSQL makes one transaction.
        None if dialect == Dialect::Postgres && statements.len() > 1 => {
            (Some("BEGIN"), Some("COMMIT"))
        }
        None => (None, None),
    }
}

fn variable<'a>(token: &Token<'a>) -> Option<&'a str> {
    (token.kind == Kind::Variable).then(|| &token.text[1..])
}

/// Other variables, such as MySQL's `@rows`, are the script's own.
fn with_placeholders(
    key: Key,
    statement: &Statement,
    dialect: Dialect,
) -> Result<(String, Vec<&'static str>), String> {
    let (mut parameters, mut foreign) = (Vec::new(), None);
    let is_parameter = |token: &Token| variable(token).and_then(|n| key.parameter(n)).is_some();
    let binds_count = dialect == Dialect::MySql && statement.tokens.iter().any(is_parameter);
    let mut parentheses = 0..0;
    let sql = statement.rewritten(|token| {
        if parentheses.next().is_some() {
            return Some(String::new());
        }
        if binds_count && token.is(ROW_COUNT) && statement.follows(token, &["(", ")"]) {
            parentheses = 0..2;
            parameters.push(ROW_COUNT);
            return Some("?".into());
        }
        let name = variable(token)?;
        let Some(name) = key.parameter(name) else {
            // Only MySQL has variables. In PostgreSQL, `:name` may end an array's slice.
            let is_own = dialect == Dialect::MySql || token.text.starts_with(':');
            if dialect == Dialect::Sqlite || !is_own || INSERT.parameter(name).is_some() {
                foreign = Some(format!("{} is not among its parameters", token.text));
            }
            return None;
        };
        if dialect == Dialect::MySql || !parameters.contains(&name) {
            parameters.push(name);
        }
        let number = 1 + parameters.iter().position(|&known| known == name)?;
        Some(if dialect == Dialect::MySql { "?".into() } else { format!("${number}") })
    });
    foreign.map_or(Ok((sql, parameters)), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(dialect: Dialect, text: &str) -> Result<Vec<String>, String> {
        let guard = Guard { dialect, scratch: String::new(), neighbours: Vec::new() };
        let statements = Query::parse(READ_ROW, text, &guard)?.statements;
        Ok(statements.iter().map(|(sql, names)| format!("{sql} {}", names.join(","))).collect())
    }

    #[test]
    fn only_parameters_in_code_become_placeholders() {
        let text = "SELECT '@Port;', @port, a::Port, @Address /* @Generation */, @Port";
        let postgres = "SELECT '@Port;', $1, a::Port, $2 /* @Generation */, $1 Port,Address";
        assert_eq!(parse(Dialect::Postgres, text).unwrap(), [postgres]);
        let mysql = parse(Dialect::MySql, "SET @ports = @Port + @@port + @Port").unwrap();
        assert_eq!(mysql, ["SET @ports = ? + @@port + ? Port,Port"]);
        let counted = "SELECT row_count, ROW_COUNT() FROM t WHERE @Port; SELECT ROW_COUNT()";
        let bound = ["SELECT row_count, ? FROM t WHERE ? ROW_COUNT,Port", "SELECT ROW_COUNT() "];
        assert_eq!(parse(Dialect::MySql, counted).unwrap(), bound);
        let error = parse(Dialect::MySql, "SELECT @Status").unwrap_err();
        assert_eq!(error, "@Status is not among its parameters");
    }

    #[test]
    fn a_query_gets_the_transaction_that_it_has_under_ado_net() {
        for (dialect, text, run) in [
            (Dialect::Postgres, "a; b", "BEGIN a b COMMIT "),
            (Dialect::Postgres, "BEGIN; a; COMMIT;", "BEGIN a COMMIT "),
            (Dialect::MySql, "a; b", "a b "),
            (Dialect::MySql, "CALL a", "CALL a ROLLBACK "),
            (Dialect::Sqlite, "BEGIN; ROLLBACK TO s", "BEGIN ROLLBACK TO s ROLLBACK "),
        ] {
            assert_eq!(parse(dialect, text).unwrap().concat(), run);
        }
    }
}
