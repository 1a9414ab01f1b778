//! Just enough of SQL's lexical rules to tell code from strings and comments.

use super::dialect::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A name in quotes or brackets.
    Quoted,
    String,
    /// A word with its sigil, such as `@Port`.
    Variable,
    /// What `DELIMITER` has set.
    Delimiter,
    /// `/*!50003`, after which MySQL reads on as code.
    Conditional,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is one of these keywords or symbols, which are separated by spaces.
    pub fn is(&self, words: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol)
            && words.split(' ').any(|word| word.eq_ignore_ascii_case(self.text))
    }

    /// What is between its tags, if it is a string in PostgreSQL's dollar quotes.
    pub fn dollar_quoted(&self) -> Option<&'a str> {
        let is_quoted = self.kind == Kind::String && self.text.starts_with('$');
        let tag = is_quoted.then(|| dollar_tag(self.text))??;
        self.text.strip_prefix(tag)?.strip_suffix(tag)
    }

    /// The name that it spells, if it can be one.
    pub fn name(&self) -> Option<&'a str> {
        match self.kind {
            Kind::Word => Some(self.text),
            Kind::Quoted => Some(&self.text[1..self.text.len() - 1]),
            _ => None,
        }
    }
}

/// What is wrong with a text, and at which byte.
#[derive(Debug)]
pub struct Malformed {
    pub at: usize,
    pub cause: String,
}

pub struct Lexer<'a> {
    dialect: Dialect,
    source: &'a str,
    at: usize,
    pub delimiter: Option<&'a str>,
}

impl<'a> Lexer<'a> {
    pub fn new(dialect: Dialect, source: &'a str) -> Self {
        Self { dialect, source, at: 0, delimiter: None }
    }

    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    /// Takes the rest of the line, or `None` at the end of the text.
    pub fn line(&mut self) -> Option<&'a str> {
        let line = self.rest().split_inclusive('\n').next()?;
        self.at += line.len();
        Some(line)
    }

    pub fn next(&mut self) -> Result<Option<Token<'a>>, Malformed> {
        loop {
            // Files that were joined have a byte-order mark in the middle.
            let rest =
                self.rest().trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            self.at = self.source.len() - rest.len();
            let Some(first) = rest.chars().next() else { return Ok(None) };
            let (kind, len) = self.scan(first).map_err(|what| Malformed {
                at: self.at,
                cause: format!("{what} starts here and never ends"),
            })?;
            let start = self.at;
            self.at += len;
            if let Some(kind) = kind {
                return Ok(Some(Token { kind, text: &rest[..len], start }));
            }
        }
    }

    /// The next token's kind, which is `None` for a comment, and its length.
    fn scan(&self, first: char) -> Result<(Option<Kind>, usize), &'static str> {
        use Dialect::*;
        let (rest, dialect) = (self.rest(), self.dialect);
        let string = |len: Option<usize>| Ok((Some(Kind::String), len.ok_or("a string")?));
        let name = |len: Option<usize>| Ok((Some(Kind::Quoted), len.ok_or("a quoted name")?));
        let after = &rest[first.len_utf8()..];
        if let Some(delimiter) = self.delimiter.filter(|delimiter| rest.starts_with(delimiter)) {
            return Ok((Some(Kind::Delimiter), delimiter.len()));
        }
        match (first, dialect) {
            _ if self.starts_line_comment() => Ok((None, rest.find('\n').unwrap_or(rest.len()))),
            ('/', _) if after.starts_with('*') => self.block_comment().ok_or("a comment"),
            ('\'', _) | ('"', MySql) => string(quoted(rest, dialect == MySql)),
            ('e' | 'E', Postgres) if after.starts_with('\'') => {
                string(quoted(after, true).map(|len| len + 1))
            }
            ('"', _) | ('`', MySql | Sqlite) => name(quoted(rest, false)),
            ('[', Sqlite) => name(rest.find(']').map(|at| at + 1)),
            ('$', Postgres) => match dollar_tag(rest) {
                Some(tag) => string(rest[tag.len()..].find(tag).map(|at| at + 2 * tag.len())),
                None => Ok((Some(Kind::Symbol), 1)),
            },
            // `@@version` and `::date` are no variables.
            ('@' | ':', _) if after.starts_with(first) => Ok((Some(Kind::Symbol), 2)),
            ('@', _) | (':', Postgres | Sqlite) | ('$', Sqlite) if self.word(after) > 0 => {
                Ok((Some(Kind::Variable), 1 + self.word(after)))
            }
            _ => Ok(match self.word(rest) {
                0 => (Some(Kind::Symbol), first.len_utf8()),
                len => (Some(Kind::Word), len),
            }),
        }
    }

    fn word(&self, text: &str) -> usize {
        let ends = |&(at, c): &(usize, char)| {
            !(c.is_alphanumeric() || c == '_' || c == '$')
                || self.delimiter.is_some_and(|delimiter| text[at..].starts_with(delimiter))
        };
        text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
    }

    fn starts_line_comment(&self) -> bool {
        let mysql = self.dialect == Dialect::MySql;
        match self.rest().strip_prefix("--") {
            Some(after) => !mysql || after.chars().next().is_none_or(char::is_whitespace),
            None => mysql && self.rest().starts_with('#'),
        }
    }

    fn block_comment(&self) -> Option<(Option<Kind>, usize)> {
        let rest = self.rest();
        // mariadb-dump addresses its client with a version that no server has.
        if self.dialect == Dialect::MySql
            && let Some(code) = rest.strip_prefix("/*!").or(rest.strip_prefix("/*M!"))
            && !code.starts_with("999999")
        {
            let code = code.trim_start_matches(|c: char| c.is_ascii_digit());
            return Some((Some(Kind::Conditional), rest.len() - code.len()));
        }
        let (mut depth, mut at) = (1, 2);
        while depth > 0 {
            match rest.as_bytes().get(at..at + 2)? {
                b"*/" => (depth, at) = (depth - 1, at + 2),
                b"/*" if self.dialect == Dialect::Postgres => (depth, at) = (depth + 1, at + 2),
                _ => at += 1,
            }
        }
        Some((None, at))
    }
}

/// The length of the quoted text that `text` starts with.
fn quoted(text: &str, backslashes: bool) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    loop {
        at += match *bytes.get(at)? {
            b'\\' if backslashes => 2,
            byte if byte != bytes[0] => 1,
            _ if bytes.get(at + 1) == Some(&bytes[0]) => 2,
            _ => return Some(at + 1),
        };
    }
}

/// The `$tag$` that `text` starts with.
fn dollar_tag(text: &str) -> Option<&str> {
    let after = text[1..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let is_tag = after.starts_with('$') && !text[1..].starts_with(|c: char| c.is_ascii_digit());
    is_tag.then(|| &text[..=text.len() - after.len()])
}
