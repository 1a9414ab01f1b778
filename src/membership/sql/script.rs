//! Reads scripts and loads them, a statement at a time, so that an error has a file and a line.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::connection::Connection;
use super::dialect::Dialect;
use super::guard::{Guard, Ruling};
use super::statement::Statements;
use super::trouble::message;
use crate::{Error, MAX_FILE_BYTES};

pub struct Script {
    path: PathBuf,
    text: String,
}

impl Script {
    pub fn own(dialect: Dialect) -> Self {
        let (name, text) = dialect.own_script();
        Self { path: name.into(), text: text.into() }
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::file(path, error))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Error::file(path, format!("larger than the limit of {limit} MiB")));
        }
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        let script = Self { path: path.into(), text };
        // A database would take it for the end of the statement.
        match script.text.find('\0') {
            Some(at) => Err(script.error(at, "a NUL character: save the file as UTF-8")),
            None => Ok(script),
        }
    }

    fn error(&self, at: usize, cause: &str) -> Error {
        let line = 1 + self.text[..at].matches('\n').count();
        Error::file(&self.path, format!("line {line}: {cause}"))
    }

    /// An error in the catalogue's query `key`, at the last place where the scripts name it.
    pub fn blame(scripts: &[Self], key: &str, cause: &str) -> Error {
        let cause = format!("in {key}: {cause}");
        let named = |script: &Self| Some(script.error(script.text.rfind(key)?, &cause));
        scripts.iter().rev().find_map(named).unwrap_or(Error::Usage(cause.clone()))
    }

    /// Returns a note on what was left out, if anything was.
    pub async fn load(
        &self,
        connection: &mut Connection,
        guard: &Guard,
    ) -> Result<Option<String>, Error> {
        let mut left_out = BTreeSet::new();
        for statement in Statements::new(guard.dialect, &self.text) {
            let statement = statement.map_err(|error| self.error(error.at, &error.cause))?;
            let failed = |cause: String| self.error(statement.start(), &cause);
            let ran = match (guard.rule(&statement).map_err(failed)?, &statement.copy_data) {
                (Ruling::Run(sql), None) => connection.execute(&sql).await,
                (Ruling::Run(sql), Some(data)) => connection.copy_in(&sql, data).await,
                (Ruling::LeaveOut(words), _) => {
                    left_out.insert(words);
                    continue;
                }
            };
            ran.map_err(|error| failed(message(&error)))?;
        }
        let (path, left_out) = (self.path.display(), Vec::from_iter(left_out).join(", "));
        Ok((!left_out.is_empty())
            .then(|| format!("{path}: left out, as outside the scratch database: {left_out}")))
    }
}
