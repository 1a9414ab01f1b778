//! Splits a text into statements, as the databases' own clients do.

use std::ops::Range;

use super::dialect::Dialect;
use super::lexer::{Kind, Lexer, Malformed, Token};

pub struct Statement<'a> {
    source: &'a str,
    span: Range<usize>,
    pub tokens: Vec<Token<'a>>,
    /// The lines after `COPY ... FROM stdin`, in which `pg_dump` writes a table's rows.
    pub copy_data: Option<String>,
}

impl<'a> Statement<'a> {
    pub fn start(&self) -> usize {
        self.span.start
    }

    pub fn text(&self) -> &'a str {
        &self.source[self.span.clone()]
    }

    /// The text, with each token for which `replace` has another text replaced by that.
    pub fn rewritten(&self, mut replace: impl FnMut(&Token) -> Option<String>) -> String {
        let (mut text, mut copied) = (String::new(), self.span.start);
        for token in &self.tokens {
            if let Some(new) = replace(token) {
                text.extend([&self.source[copied..token.start], &new]);
                copied = token.end();
            }
        }
        text + &self.source[copied..self.span.end]
    }

    /// Whether its first tokens are among the words of each of `pattern`.
    pub fn starts_with(&self, pattern: &[&str]) -> bool {
        starts_with(&self.tokens, pattern)
    }

    /// Whether `pattern` comes next after one of its tokens.
    pub fn follows(&self, token: &Token, pattern: &[&str]) -> bool {
        starts_with(
            &self.tokens[self.tokens.partition_point(|t| t.start <= token.start)..],
            pattern,
        )
    }

    pub fn contains(&self, pattern: &[&str]) -> bool {
        (0..self.tokens.len()).any(|at| starts_with(&self.tokens[at..], pattern))
    }
}

pub fn starts_with(tokens: &[Token], pattern: &[&str]) -> bool {
    tokens.len() >= pattern.len()
        && tokens.iter().zip(pattern).all(|(token, words)| token.is(words))
}

pub struct Statements<'a> {
    dialect: Dialect,
    source: &'a str,
    lexer: Lexer<'a>,
}

impl<'a> Statements<'a> {
    pub fn new(dialect: Dialect, source: &'a str) -> Self {
        Self { dialect, source, lexer: Lexer::new(dialect, source) }
    }

    fn statement(&mut self) -> Result<Option<Statement<'a>>, Malformed> {
        let (mut tokens, mut span, mut nesting) = (Vec::new(), None, Nesting::default());
        while let Some(token) = self.lexer.next()? {
            if span.is_none() && self.client_command(&token)? {
                continue;
            }
            // Orleans ends statements with such lines, which `mysql` would not take.
            if self.is_delimiter_line(&token) && self.client_command(&token)? {
                break;
            }
            let in_body = nesting.is_open() || nesting.routine && self.lexer.delimiter.is_some();
            if token.kind == Kind::Delimiter || token.is(";") && !in_body {
                if span.is_some() {
                    break;
                }
                continue;
            }
            span.get_or_insert(token.start..0).end = token.end();
            if token.kind != Kind::Conditional {
                nesting.follow(&tokens, &token, self.dialect);
                tokens.push(token);
            }
        }
        let Some(span) = span else { return Ok(None) };
        let mut statement = Statement { source: self.source, span, tokens, copy_data: None };
        if statement.starts_with(&["COPY"]) && statement.contains(&["FROM", "STDIN"]) {
            let lines = std::iter::from_fn(|| self.lexer.line()).skip(1);
            statement.copy_data = Some(lines.take_while(|line| line.trim_end() != "\\.").collect());
        }
        Ok(Some(statement))
    }

    fn is_delimiter_line(&self, first: &Token) -> bool {
        let is_mark = |text: &str| !text.is_empty() && text.chars().all(|c| "$/|;".contains(c));
        first.is("DELIMITER")
            && self.source[..first.start].trim_end_matches([' ', '\t']).ends_with('\n')
            && self.source[first.end()..].lines().next().is_some_and(|rest| is_mark(rest.trim()))
    }

    /// Takes a line that is meant for `mysql` or `psql`, if `first` begins one.
    fn client_command(&mut self, first: &Token) -> Result<bool, Malformed> {
        let malformed = |cause: &str| Malformed { at: first.start, cause: cause.into() };
        let command = match self.dialect {
            Dialect::MySql => "DELIMITER",
            Dialect::Postgres => "\\",
            Dialect::Sqlite => return Ok(false),
        };
        if !first.is(command) {
            return Ok(false);
        }
        let word = self.lexer.line().and_then(|line| line.split_whitespace().next());
        match (self.dialect, word) {
            (Dialect::MySql, None) => return Err(malformed("DELIMITER names no delimiter")),
            (Dialect::MySql, word) => self.lexer.delimiter = word.filter(|&word| word != ";"),
            (
                _,
                Some("c" | "connect" | "echo" | "encoding" | "set" | "restrict" | "unrestrict"),
            ) => {}
            (_, word) => {
                return Err(malformed(&format!(
                    "only psql can run \\{}",
                    word.unwrap_or_default()
                )));
            }
        }
        Ok(true)
    }
}

impl<'a> Iterator for Statements<'a> {
    type Item = Result<Statement<'a>, Malformed>;

    fn next(&mut self) -> Option<Self::Item> {
        self.statement().transpose()
    }
}

/// Within parentheses, or a routine's `BEGIN ... END`, a semicolon ends nothing.
#[derive(Default)]
struct Nesting {
    routine: bool,
    parentheses: usize,
    blocks: usize,
}

impl Nesting {
    fn is_open(&self) -> bool {
        self.parentheses + self.blocks > 0
    }

    fn follow(&mut self, before: &[Token], token: &Token, dialect: Dialect) {
        let follows = |words| before.last().is_some_and(|last| last.is(words));
        if token.is("(") {
            self.parentheses += 1;
        } else if token.is(")") {
            self.parentheses = self.parentheses.saturating_sub(1);
        } else if self.parentheses > 0 || follows(".") {
            // Here `begin` and `end` may be the names of columns.
        } else if token.is("FUNCTION PROCEDURE TRIGGER EVENT") && starts_with(before, &["CREATE"]) {
            self.routine = true;
        } else if token.is("ATOMIC") && before.len() == 2 && starts_with(before, &["BEGIN", "NOT"])
        {
            (self.routine, self.blocks) = (true, 1);
        } else if !self.routine {
            // This BEGIN starts a transaction.
        } else if token.is("BEGIN") || token.is("CASE") && !follows("END") {
            self.blocks += 1;
        } else if token.is("END") {
            self.blocks = self.blocks.saturating_sub(1);
        } else if dialect == Dialect::MySql
            && follows("END")
            && token.is("IF LOOP WHILE REPEAT FOR")
        {
            // Their starts were not counted, for IF and REPEAT are also functions.
            self.blocks += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn splits(dialect: Dialect, between: &str, statements: &[&str]) {
        let text = statements.join(between);
        let split: Vec<_> = Statements::new(dialect, &text).map(|s| s.unwrap().text()).collect();
        assert_eq!(split, statements);
    }

    #[test]
    fn postgresql_splits_outside_strings_comments_and_bodies() {
        splits(
            Dialect::Postgres,
            "; -- it's;\n/* a /* nested; */ ' */ \\connect x\n;",
            &[
                r"SELECT ';', 'a\', E'\';', $1, a$b$, '{1}'::int[]",
                "CREATE FUNCTION f() RETURNS int AS $f$ BEGIN RETURN $$;$$; END $f$",
                "CREATE FUNCTION g() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END",
                "CREATE RULE \"r;\" AS ON DELETE TO t DO (SELECT 1; SELECT 2)",
                "BEGIN",
                "END",
            ],
        );
    }

    #[test]
    fn mysql_splits_with_and_without_a_delimiter() {
        let statements = [
            r#"SELECT 'a\';', "b;", `c;`, 1--1"#,
            "CREATE PROCEDURE p() BEGIN IF IF(1, 2, 3) THEN CASE WHEN 1 THEN DO 1; END CASE; END IF; END",
            "/*!40101 SET @a = 1 */",
            "BEGIN NOT ATOMIC DO 1; END",
        ];
        splits(Dialect::MySql, "; # it's;\n", &statements);
        splits(Dialect::MySql, "\nDELIMITER $$\n", &statements);
        let text = "delimiter $$\nCREATE TRIGGER t BEFORE UPDATE ON x FOR EACH ROW IF 1 THEN DO 1; END IF$$
            DO 2; DO '$$'$$\nDELIMITER ;\nDO 3; DO 4";
        let ends = Statements::new(Dialect::MySql, text).map(|s| s.unwrap().tokens.pop().unwrap());
        assert_eq!(ends.map(|token| token.text).collect::<Vec<_>>(), ["IF", "2", "'$$'", "3", "4"]);
    }

    #[test]
    fn sqlite_keeps_a_trigger_whole() {
        let trigger = "CREATE TRIGGER t AFTER INSERT ON [a;] BEGIN SELECT NEW.end; SELECT 1; END";
        splits(Dialect::Sqlite, ";\u{feff}", &[trigger, "BEGIN", r"SELECT '\'"]);
    }

    #[test]
    fn what_never_ends_is_an_error_at_its_start() {
        for text in ["SELECT 'a''", "SELECT $a$ $b$", "SELECT /* /* */", "SELECT \"é"] {
            let error = Statements::new(Dialect::Postgres, text).find_map(Result::err);
            assert_eq!(error.map(|error| error.at), Some(7), "{text}");
        }
    }
}
