//! The fuzz crate whose targets the commands work on.

use std::env;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Message, MetadataCommand};

pub struct Project {
    pub folder: PathBuf,
    /// Where cargo builds it.
    pub build_folder: PathBuf,
    pub targets: Vec<String>,
    default_features: Vec<String>,
    /// `--fuzz-dir` as it was given, to repeat in the commands that reports suggest.
    fuzz_dir: Option<PathBuf>,
}

/// `cargo`, in whichever toolchain started this program.
pub fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

impl Project {
    pub fn find(fuzz_dir: Option<&Path>) -> Result<Self> {
        let folder = match fuzz_dir {
            Some(folder) => folder.to_owned(),
            None => (env::current_dir()?.ancestors().map(|parent| parent.join("fuzz")))
                .find(|folder| folder.join("Cargo.toml").is_file())
                .context("no fuzz/Cargo.toml here or above; name the fuzz crate with --fuzz-dir")?,
        };
        let manifest = folder.join("Cargo.toml");
        let manifest = (manifest.canonicalize())
            .with_context(|| format!("cannot open {}", manifest.display()))?;
        let metadata = MetadataCommand::new().manifest_path(&manifest).no_deps().exec()?;
        let package = (metadata.packages.iter())
            .find(|package| package.manifest_path.canonicalize().is_ok_and(|path| path == manifest))
            .with_context(|| format!("{} is not a package", manifest.display()))?;
        let binaries = package.targets.iter().filter(|target| target.is_bin());
        Ok(Self {
            folder: manifest.with_file_name(""),
            build_folder: metadata.target_directory.clone().into(),
            targets: binaries.map(|target| target.name.clone()).collect(),
            default_features: package.features.get("default").cloned().unwrap_or_default(),
            fuzz_dir: fuzz_dir.map(Into::into),
        })
    }

    pub fn require(&self, target: &str) -> Result<()> {
        let known = self.targets.iter().any(|name| name == target);
        ensure!(known, "unknown target `{target}`; the targets are {}", self.targets.join(", "));
        Ok(())
    }

    /// Cargo's options for the crate's default features, with `engine` in libFuzzer's place.
    pub fn features_for(&self, engine: &str) -> [String; 2] {
        let others = self.default_features.iter().filter(|feature| *feature != "libfuzzer");
        let features: Vec<_> = others.cloned().chain([format!("opfuzz/{engine}")]).collect();
        ["--no-default-features".into(), format!("--features={}", features.join(","))]
    }

    /// Builds the target without an engine, and returns its path.
    pub fn build_runner(&self, target: &str) -> Result<PathBuf> {
        let mut build = cargo();
        build.args(["build", "--release", "--message-format=json-render-diagnostics"]);
        // As in an engine's build, so that a case ends the same way in both.
        build.args(["--config", "profile.release.debug-assertions=true"]);
        build.args(["--config", "profile.release.overflow-checks=true"]);
        build.args(["--bin", target, "--manifest-path"]).arg(self.folder.join("Cargo.toml"));
        quiet_unless_watched(&mut build);
        let mut child = build.stdout(Stdio::piped()).spawn().context("cannot start cargo")?;
        let messages = Message::parse_stream(BufReader::new(child.stdout.take().expect("piped")));
        let binary = messages.filter_map(|message| match message {
            Ok(Message::CompilerArtifact(artifact)) => artifact.executable,
            _ => None,
        });
        match (binary.last(), child.wait()?.success()) {
            (Some(binary), true) => Ok(binary.into()),
            _ => bail!("`{target}` did not build"),
        }
    }

    /// The command that replays a file of `target`, without the file.
    pub fn replay_command(&self, target: &str) -> String {
        // `cargo run` sets this; whoever uses it has no `opfuzz` on their path.
        let through_cargo = env::var("CARGO_PKG_NAME").is_ok_and(|package| package == "opfuzz");
        let program = if through_cargo { "cargo run --release --" } else { "opfuzz" };
        let quoted =
            |dir: &PathBuf| shlex::try_quote(&dir.to_string_lossy()).ok().map(String::from);
        let option =
            self.fuzz_dir.as_ref().and_then(quoted).map(|dir| format!(" --fuzz-dir {dir}"));
        format!("{program} replay{} {target}", option.unwrap_or_default())
    }
}

/// In a log or a pipe, cargo prints only what went wrong.
pub fn quiet_unless_watched(cargo: &mut Command) {
    if !std::io::IsTerminal::is_terminal(&std::io::stderr()) {
        cargo.env("CARGO_TERM_QUIET", "true");
    }
}
