//! The one way from bytes to a case, for every engine and for files.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::case_file::CaseFile;
use super::printable::grouped;
use super::subject::{JsonCase, Runnable, Subject};
use super::{Case, Error, records};

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// The most steps in a case that is read from a file.
pub const MAX_STEPS: usize = 100_000;

/// Decodes any bytes, as a case file of this subject if they are one and as records otherwise.
pub fn decode<R>(
    subject: &dyn Subject,
    bytes: &[u8],
    then: impl FnOnce(&dyn Runnable) -> R,
) -> Option<R> {
    let contents: Vec<_> =
        records::split(bytes).take(MAX_STEPS + 1).map(records::unescape).collect();
    if contents.len() == 1
        && let Ok(file) = parse_case_file(bytes)
        && let Ok(case) = subject.parse(&Case { setup: file.setup, steps: file.steps })
    {
        return Some(then(&*case));
    }
    let contents: Vec<&[u8]> = contents.iter().map(Cow::as_ref).collect();
    subject.decode(&contents).map(|case| then(&*case))
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

fn parse_case_file(bytes: &[u8]) -> Result<CaseFile, String> {
    CaseFile::parse(&text(bytes))
}

/// A case from a file.
pub struct Loaded {
    pub case: JsonCase,
    /// The rest of the case file, unless this was an engine's raw artifact.
    pub file: Option<CaseFile>,
}

/// Reads a case file or a raw artifact. Unlike [`decode`], it refuses a broken case file.
pub fn load(subject: &dyn Subject, path: &Path) -> Result<Loaded, Error> {
    read(path).and_then(|bytes| interpret(subject, path, &bytes)).map_err(|e| Error::file(path, e))
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    Ok(bytes)
}

fn interpret(subject: &dyn Subject, path: &Path, bytes: &[u8]) -> Result<Loaded, String> {
    let within_limit = |steps: usize| match steps {
        0..=MAX_STEPS => Ok(()),
        _ => Err(format!("more steps than the limit of {}", grouped(MAX_STEPS as u64))),
    };
    let raw_steps = records::split(bytes).take(MAX_STEPS + 2).count() - 1;
    let named_json = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
    let has_a_field =
        || ["\"format\"", "\"steps\""].iter().any(|field| text(bytes).contains(field));
    if !named_json && (raw_steps > 0 || !has_a_field()) {
        within_limit(raw_steps)?;
        let case = decode(subject, bytes, |case| case.to_json());
        return Ok(Loaded { case: case.ok_or("the setup type decodes no input")?, file: None });
    }
    let mut file = parse_case_file(bytes)?;
    within_limit(file.steps.len())?;
    let case = Case { setup: file.setup.take(), steps: std::mem::take(&mut file.steps) };
    subject.parse(&case).map_err(|cause| match file.target.as_str() {
        "" => cause,
        target => format!("{cause} (the case is for target `{target}`)"),
    })?;
    Ok(Loaded { case, file: Some(file) })
}
