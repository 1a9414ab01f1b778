//! The durable form of a case: versioned JSON that people can read and edit.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Event;
use super::printable::clipped;
use super::situation::stable_hash;

/// The version of the format that this release writes.
const FORMAT: u64 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(expecting = "a case file: an object with `format`, `setup` and `steps`")]
pub struct CaseFile {
    #[serde(default)]
    pub target: String,
    #[serde(default)]
    pub law: String,
    pub setup: Value,
    pub steps: Vec<Value>,
    #[serde(default)]
    pub resolved: Vec<Event>,
}

impl CaseFile {
    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(expecting = "a case file: an object with `format`, `setup` and `steps`")]
        struct Header {
            format: u64,
        }
        let broken = |error: serde_json::Error| {
            let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            format!("not a valid JSON case file: {error}: `{}`", clipped(line.trim(), 60))
        };
        match serde_json::from_str::<Header>(text).map_err(broken)?.format {
            FORMAT => serde_json::from_str(text).map_err(broken),
            0 => Err("there is no case file format 0".into()),
            newer => Err(format!(
                "case file format {newer} is newer than this opfuzz, which reads format {FORMAT}: \
                 upgrade opfuzz"
            )),
        }
    }

    /// One step to a line.
    pub fn render(&self) -> String {
        fn compact(value: &impl Serialize) -> String {
            serde_json::to_string(value).expect("JSON values and events always serialise")
        }
        fn list(items: &[impl Serialize]) -> String {
            let lines: Vec<_> =
                items.iter().map(|item| format!("\n    {}", compact(item))).collect();
            format!("[{}\n  ]", lines.join(","))
        }
        let fields = [
            ("format", FORMAT.to_string()),
            ("target", compact(&self.target)),
            ("law", compact(&self.law)),
            ("setup", compact(&self.setup)),
            ("steps", list(&self.steps)),
            ("resolved", list(&self.resolved)),
        ];
        let lines = fields.map(|(name, value)| format!("  \"{name}\": {value}"));
        format!("{{\n{}\n}}\n", lines.join(",\n"))
    }

    /// Writes the file into `folder`, under a name made from its law and `label`, or by default
    /// from its content.
    pub fn save(&self, folder: &Path, label: Option<&str>) -> io::Result<PathBuf> {
        let text = self.render();
        let law = self.law.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
        let label = label.map_or_else(|| short_hash(text.as_bytes()), String::from);
        let path = folder.join(format!("{law}-{label}.json"));
        fs::create_dir_all(folder)?;
        write_whole(&path, text.as_bytes())?;
        Ok(path)
    }
}

/// A name for a file with this content.
pub fn short_hash(content: &[u8]) -> String {
    format!("{:08x}", stable_hash(content) >> 32)
}

/// Writes a file in one step, so that a kill never leaves half of it.
pub fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    draft.write_all(content)?;
    draft.persist(path)?;
    Ok(())
}
