//! The files to write, all worked out before the first is touched.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use opfuzz::entry::{shortest_name, write_whole};
use toml_edit::DocumentMut;

#[derive(Default)]
pub struct Changes {
    new_files: Vec<(PathBuf, String)>,
    manifests: BTreeMap<PathBuf, DocumentMut>,
}

impl Changes {
    /// Writes a file, unless it exists.
    pub fn create(&mut self, path: PathBuf, content: impl Into<String>) {
        self.new_files.push((path, content.into()));
    }

    /// The manifest in `folder`, to add to. If there is none, it starts as `default`.
    pub fn manifest(&mut self, folder: &Path, default: &str) -> Result<&mut DocumentMut> {
        let path = folder.join("Cargo.toml");
        if !self.manifests.contains_key(&path) {
            let text = if path.exists() { fs::read_to_string(&path)? } else { default.into() };
            let manifest = text.parse().with_context(|| path.display().to_string())?;
            self.manifests.insert(path.clone(), manifest);
        }
        Ok(self.manifests.entry(path).or_default())
    }

    /// Returns what happened to each file.
    pub fn apply(self) -> Result<BTreeMap<PathBuf, &'static str>> {
        let new_files = self.new_files.into_iter().map(|(path, text)| (path, text, false));
        let manifests =
            self.manifests.into_iter().map(|(path, toml)| (path, toml.to_string(), true));
        let apply = |(path, text, extends): (PathBuf, String, bool)| {
            let what = match fs::read_to_string(&path) {
                Err(_) if path.symlink_metadata().is_err() => "created",
                Ok(old) if extends && old.lines().ne(text.lines()) => "added to",
                _ => "kept",
            };
            if what != "kept" {
                write(&path, &text).with_context(|| format!("cannot write {}", path.display()))?;
            }
            Ok((shortest_name(&path), what))
        };
        new_files.chain(manifests).map(apply).collect()
    }
}

fn write(path: &Path, text: &str) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    // Through a link, not over it.
    write_whole(&path.canonicalize().unwrap_or_else(|_| path.into()), text.as_bytes())?;
    if text.starts_with("#!/") {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}
