use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const ENGINES: [&str; 3] = ["libfuzzer", "afl", "honggfuzz"];
/// A faulty subject of each family.
pub const FAULTS: [&str; 4] = [
    "ot-ressel",
    "crdt-map-no-tombstone",
    "rollback-cancelled-event",
    "membership-write-checks-then-writes",
];

pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.out, self.err);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// The one violation of a run with `--json`.
    #[track_caller]
    pub fn violation(self) -> Value {
        let summary = self.exits(1).json();
        assert_eq!(summary["violations"].as_array().unwrap().len(), 1, "{summary}");
        summary["violations"][0].clone()
    }
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [out, err] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
    Ran { status: output.status.code(), out, err }
}

/// A program with these words as arguments, in the repository.
pub fn command(program: impl AsRef<Path>, words: &str) -> Command {
    let mut command = Command::new(program.as_ref());
    command
        .args(words.split_whitespace())
        .current_dir(ROOT)
        .env_remove("CARGO_PKG_NAME")
        .env_remove("RUST_BACKTRACE");
    command
}

pub fn opfuzz(words: &str) -> Command {
    command(env!("CARGO_BIN_EXE_opfuzz"), words)
}

/// Which is also the target that holds the subject.
pub fn family(subject: &str) -> &str {
    subject.split('-').next().unwrap()
}

/// A command on one of the faults or hazards of the zoo, whose corpus is emptied.
pub fn on_zoo(subject: &str, verb: &str, words: &str) -> Command {
    let (target, folder) = match family(subject) {
        family @ ("ot" | "crdt" | "rollback" | "membership") => (family, "zoo/fuzz"),
        _ => ("hazard", "zoo/hazards"),
    };
    _ = fs::remove_dir_all(Path::new(ROOT).join(folder).join("corpus"));
    let mut command = opfuzz(&format!("{verb} {target} --fuzz-dir {folder} {words}"));
    command.env("OPFUZZ_SUBJECT", subject);
    command
}

pub fn path(value: &Value) -> PathBuf {
    Path::new(ROOT).join(value.as_str().unwrap())
}

pub fn steps(violation: &Value) -> usize {
    violation["steps"].as_array().unwrap().len()
}

pub fn host() -> String {
    run(&mut command("rustc", "--print host-tuple")).out.trim().into()
}
