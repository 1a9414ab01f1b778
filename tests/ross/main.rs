//! `opfuzz ross`, as a user runs it. It needs a C compiler, and takes `CC` if that is set.
#![cfg(all(feature = "cli", target_os = "linux", target_env = "gnu"))]

mod bad_input;
mod command;
mod zoo;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

fn zoo(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("zoo/ross").join(name)
}

/// A folder to run in, with a space in its name.
struct Desk(TempDir);

struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("a desk ").tempdir().unwrap())
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// Runs a line of `opfuzz` that is quoted as for a shell.
    fn opfuzz(&self, line: &str) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_opfuzz"));
        command.args(shlex::split(line).unwrap()).current_dir(&self.0).env("TMPDIR", self.0.path());
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|b| String::from_utf8_lossy(&b).into());
        Ran { status: output.status.code(), out, err }
    }

    fn ross(&self, file: &Path, rest: &str) -> Ran {
        self.opfuzz(&format!("ross {} {rest}", shlex::try_quote(file.to_str().unwrap()).unwrap()))
    }
}

impl Ran {
    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        assert!(self.out.contains(words), "no {words:?} in:\n{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn complains(self, words: &str) -> Self {
        assert!(self.err.contains(words), "no {words:?} in:\n{}", self.err);
        self.exits(2)
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    fn violations(&self) -> usize {
        self.out.lines().filter(|line| line.starts_with("violated: ")).count()
    }

    /// The arguments of each `replay` line.
    fn replays(&self) -> impl Iterator<Item = &str> {
        self.out.lines().filter_map(|line| line.strip_prefix("replay  opfuzz "))
    }
}
