//! Keeps a script inside the scratch database.
//!
//! Dumps and set-up scripts choose, create and drop databases of their own. This catches what they
//! say openly. It is no sandbox: SQL that builds SQL can do whatever its user may.

use super::dialect::Dialect;
use super::lexer::{Lexer, Token};
use super::statement::{Statement, starts_with};

pub struct Guard {
    pub dialect: Dialect,
    pub scratch: String,
    /// The server's other databases, which MySQL reaches by name.
    pub neighbours: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Ruling {
    Run(String),
    /// It is about the server or its users. This holds its first words, and so no password.
    LeaveOut(String),
}

type Pattern = &'static [&'static str];

const CHANGE: &str = "CREATE DROP ALTER RENAME";

impl Guard {
    /// How statements start that act outside one database.
    fn outside(&self) -> &'static [Pattern] {
        match self.dialect {
            Dialect::Sqlite => &[&["ATTACH"], &["VACUUM"]],
            Dialect::Postgres => &[
                &[CHANGE, "DATABASE ROLE USER GROUP TABLESPACE SYSTEM SUBSCRIPTION OWNED"],
                &["GRANT REVOKE REASSIGN"],
                &["COMMENT", "ON", "DATABASE ROLE TABLESPACE"],
                &["ALTER", "DEFAULT", "PRIVILEGES"],
            ],
            Dialect::MySql => &[
                &[CHANGE, "DATABASE SCHEMA ROLE USER TABLESPACE SERVER INSTANCE"],
                &["CREATE", "OR", "REPLACE", "DATABASE SCHEMA ROLE USER SERVER"],
                &["USE GRANT REVOKE FLUSH RESET PURGE KILL SHUTDOWN RESTART INSTALL UNINSTALL"],
                &["SET", "GLOBAL PERSIST PERSIST_ONLY PASSWORD"],
                &["SET", "@@", "GLOBAL PERSIST PERSIST_ONLY"],
                &["CHANGE START STOP", "MASTER REPLICATION REPLICA SLAVE"],
            ],
        }
    }

    /// The error says why the script cannot be run at all.
    pub fn rule(&self, statement: &Statement) -> Result<Ruling, String> {
        let tokens = &statement.tokens;
        if let Some(retargeted) = self.retargeted(statement) {
            return Ok(Ruling::Run(retargeted));
        }
        if let Some(words) = self.starts_outside(tokens) {
            return Ok(Ruling::LeaveOut(words));
        }
        // pg_dump names the owners of the server that it was made on.
        if statement.starts_with(&["ALTER"]) && statement.contains(&["OWNER", "TO"]) {
            return Ok(Ruling::LeaveOut("OWNER TO".into()));
        }
        let qualifiers = tokens.windows(2).filter(|pair| pair[1].is("."));
        let neighbour = (qualifiers.filter_map(|pair| pair[0].name()))
            .find(|name| self.neighbours.iter().any(|other| other.eq_ignore_ascii_case(name)));
        let writes_file = statement.contains(&["INTO", "OUTFILE DUMPFILE"])
            || statement.starts_with(&["COPY"]) && statement.copy_data.is_none();
        let escape = (self.nested_outside(tokens))
            .or_else(|| self.body_outside(statement))
            .or(neighbour.map(|name| format!("the database `{name}`")))
            .or(writes_file.then(|| "a file of the server".into()));
        match escape {
            Some(what) => Err(format!("{what} is outside the scratch database")),
            None => Ok(Ruling::Run(statement.text().into())),
        }
    }

    /// The first words of `tokens`, if they start a statement that acts outside.
    fn starts_outside(&self, tokens: &[Token]) -> Option<String> {
        let pattern = self.outside().iter().find(|words| starts_with(tokens, words))?;
        let words: Vec<_> = tokens[..pattern.len()].iter().map(|token| token.text).collect();
        Some(words.join(" ").to_uppercase())
    }

    /// The same, for any statement within a block.
    fn nested_outside(&self, tokens: &[Token]) -> Option<String> {
        let starts =
            (1..tokens.len()).filter(|&at| tokens[at - 1].is("; BEGIN THEN ELSE DO LOOP )"));
        let is_label = |at: usize| {
            tokens.get(at + 1).is_some_and(|next| next.is(":"))
                || starts_with(&tokens[at.saturating_sub(2)..at], &["END", "LOOP"])
        };
        let starts = starts.filter(|&at| !is_label(at));
        // `USE INDEX` may follow a parenthesis.
        starts.filter_map(|at| self.starts_outside(&tokens[at..])).find(|words| words != "USE")
    }

    /// The same, for the body of a PostgreSQL routine or `DO` block, which is one string.
    fn body_outside(&self, statement: &Statement) -> Option<String> {
        let is_routine = statement.starts_with(&["DO"])
            || statement.starts_with(&["CREATE"]) && statement.contains(&["FUNCTION PROCEDURE"]);
        let mut bodies =
            statement.tokens.iter().filter(|_| is_routine).filter_map(Token::dollar_quoted);
        bodies.find_map(|body| {
            // It may be in another language, so what cannot be read is no error.
            let mut lexer = Lexer::new(self.dialect, body);
            let tokens: Vec<_> = std::iter::from_fn(|| lexer.next().ok()?).collect();
            self.starts_outside(&tokens).or_else(|| self.nested_outside(&tokens))
        })
    }

    /// A script that changes its database's settings means the one that it is loaded into.
    fn retargeted(&self, statement: &Statement) -> Option<String> {
        const SETTINGS: &str = "SET RESET DEFAULT CHARACTER CHARSET COLLATE";
        let [_, _, name, rest @ ..] = &statement.tokens[..] else { return None };
        let sets = statement.starts_with(&["ALTER", "DATABASE"])
            && !name.is(SETTINGS)
            && starts_with(rest, &[SETTINGS]);
        sets.then(|| statement.rewritten(|t| (t.start == name.start).then(|| self.scratch.clone())))
    }
}

#[cfg(test)]
mod tests {
    use super::super::statement::Statements;
    use super::*;

    fn rule(dialect: Dialect, text: &str) -> Result<Ruling, String> {
        let guard = Guard { dialect, scratch: "scratch".into(), neighbours: vec!["shop".into()] };
        guard.rule(&Statements::new(dialect, text).next().unwrap().unwrap())
    }

    #[test]
    fn statements_about_the_server_are_left_out() {
        for (dialect, text, words) in [
            (Dialect::MySql, "/*!40000 DROP DATABASE IF EXISTS `shop`*/", "DROP DATABASE"),
            (Dialect::MySql, "use shop", "USE"),
            (Dialect::MySql, "SET @@GLOBAL.gtid_purged = ''", "SET @@ GLOBAL"),
            (Dialect::Postgres, "CREATE USER u PASSWORD 'secret'", "CREATE USER"),
            (Dialect::Postgres, "ALTER DATABASE shop RENAME TO x", "ALTER DATABASE"),
            (Dialect::Sqlite, "ATTACH 'shop.db' AS shop", "ATTACH"),
        ] {
            assert_eq!(rule(dialect, text), Ok(Ruling::LeaveOut(words.into())));
        }
    }

    #[test]
    fn what_reaches_out_from_within_a_statement_is_refused() {
        for text in [
            "DELETE FROM `Shop` . orders",
            "CREATE PROCEDURE p() BEGIN DO 1; DROP SCHEMA x; END",
            "CREATE PROCEDURE p() DROP DATABASE x",
            "SELECT 1 INTO OUTFILE 'x'",
        ] {
            assert!(rule(Dialect::MySql, text).is_err(), "{text}");
        }
        for text in [
            "DO $$ BEGIN IF true THEN CREATE ROLE app; END IF; END $$",
            "CREATE OR REPLACE FUNCTION f() RETURNS void AS $f$ DROP USER app $f$ LANGUAGE sql",
        ] {
            assert!(rule(Dialect::Postgres, text).is_err(), "{text}");
        }
    }

    #[test]
    fn the_rest_runs_on_the_scratch_database() {
        let runs = |text: &str| Ok(Ruling::Run(text.into()));
        let text =
            "SELECT 'shop.orders' FROM (SELECT 1) USE INDEX (i) -- DROP DATABASE shop\nLIMIT 1";
        assert_eq!(rule(Dialect::MySql, text), runs(text));
        assert_eq!(rule(Dialect::Postgres, "DROP SCHEMA s"), runs("DROP SCHEMA s"));
        let text = "CREATE PROCEDURE p() BEGIN restart: LOOP DO 1; END LOOP restart; END";
        assert_eq!(rule(Dialect::MySql, text), runs(text));
        let text = "DO $$ BEGIN RAISE NOTICE '; DROP ROLE app'; END $$";
        assert_eq!(rule(Dialect::Postgres, text), runs(text));
        let setting = rule(Dialect::Postgres, "ALTER DATABASE \"shop\" SET search_path = s");
        assert_eq!(setting, runs("ALTER DATABASE scratch SET search_path = s"));
    }
}
