//! Builds the fuzz targets that hold the subjects, and lists them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use opfuzz_zoo::baselines::program::Listing;
use serde_json::Value;

const ZOO: &str = env!("CARGO_MANIFEST_DIR");

/// A fuzz crate, and its targets. Each has a twin, `TARGET_baselines`.
type Shelf = (&'static str, &'static [&'static str]);

const OWN: Shelf = ("fuzz", &["ot", "crdt", "rollback", "membership"]);
const PUBLISHED: Shelf = ("published/fuzz", &["published_ot", "published_crdt"]);

pub struct Subject {
    pub name: String,
    pub has_classic: bool,
    pub fuzz_dir: PathBuf,
    pub target: &'static str,
}

pub struct Tools {
    /// Where cargo builds.
    folder: PathBuf,
    host: String,
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.current_dir(ZOO).stderr(std::io::stderr()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}

fn cargo(words: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(words.split(' '));
    cargo
}

impl Tools {
    pub fn build() -> Result<Self> {
        output(&mut cargo("build --release --package opfuzz --bin opfuzz"))?;
        let metadata = output(&mut cargo("metadata --no-deps --format-version 1"))?;
        let metadata: Value = serde_json::from_slice(&metadata)?;
        let folder = metadata["target_directory"].as_str().context("cargo names its folder")?;
        let host = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
        Ok(Self { folder: folder.into(), host: String::from_utf8(host)?.trim().into() })
    }

    pub fn fuzz(&self, subject: &Subject, corpus: &Path) -> Command {
        let mut command = Command::new(self.folder.join("release/opfuzz"));
        command.args(["fuzz", subject.target, "--json", "--fuzz-dir"]).arg(&subject.fuzz_dir);
        command.arg("--corpus").arg(corpus).env("OPFUZZ_SUBJECT", &subject.name).current_dir(ZOO);
        command
    }

    pub fn baselines(&self, target: &str, instrumented: bool) -> Command {
        let folder = self.folder.join(if instrumented { &self.host } else { "" });
        Command::new(folder.join(format!("release/{target}_baselines")))
    }

    pub fn subjects(&self, published: bool, instrumented: bool) -> Result<Vec<Subject>> {
        let mut subjects = Vec::new();
        for (folder, targets) in [OWN].into_iter().chain(published.then_some(PUBLISHED)) {
            let fuzz_dir = Path::new(ZOO).join(folder);
            output(cargo("build --release --manifest-path").arg(fuzz_dir.join("Cargo.toml")))?;
            for &target in targets {
                let list: Vec<Listing> =
                    serde_json::from_slice(&output(&mut self.baselines(target, false))?)?;
                subjects.extend(list.into_iter().map(|Listing { name, has_classic }| Subject {
                    name,
                    has_classic,
                    fuzz_dir: fuzz_dir.clone(),
                    target,
                }));
            }
            if instrumented {
                self.instrument(subjects.last().context("a target has no subjects")?)?;
            }
        }
        Ok(subjects)
    }

    /// Builds the whole of the subject's crate, as `opfuzz fuzz` builds one target for libFuzzer.
    fn instrument(&self, subject: &Subject) -> Result<()> {
        // It installs cargo-fuzz if need be.
        let corpus = tempfile::tempdir()?;
        let mut first = self.fuzz(subject, corpus.path());
        first
            .args(["--engine", "libfuzzer", "--time", "0.01"])
            .stderr(std::io::stderr())
            .output()?;
        let own = self.folder.join("opfuzz/bin/cargo-fuzz");
        let mut build = if own.is_file() { Command::new(own) } else { cargo("fuzz") };
        build.args([
            "build",
            "--sanitizer=none",
            "-O",
            "--debug-assertions",
            "--target",
            &self.host,
        ]);
        build.arg("--target-dir").arg(&self.folder).arg("--fuzz-dir").arg(&subject.fuzz_dir);
        output(&mut build).map(drop)
    }
}
