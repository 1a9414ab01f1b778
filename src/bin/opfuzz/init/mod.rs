//! `opfuzz init`

mod changes;
mod dependency;
mod kinds;
mod manifests;
mod services;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{MetadataCommand, Package};

use changes::Changes;
use kinds::Kind;

#[derive(clap::Args)]
pub struct Options {
    /// What your code is
    #[arg(value_enum)]
    kind: Kind,
    /// Also write the files for ClusterFuzzLite on GitHub
    #[arg(long)]
    clusterfuzzlite: bool,
    /// Also write the files to submit to OSS-Fuzz
    #[arg(long)]
    oss_fuzz: bool,
}

/// The user's crate.
struct Host {
    package: Package,
    folder: PathBuf,
    workspace: PathBuf,
    fuzz: PathBuf,
}

pub fn run(options: &Options, fuzz_dir: Option<&Path>, json: bool) -> Result<String> {
    let (host, mut changes) = (Host::find(fuzz_dir)?, Changes::default());
    manifests::plan(&host, options.kind, &mut changes)?;
    options.kind.plan(&host, &mut changes);
    services::plan(&host, options, &mut changes)?;
    let done = changes.apply()?;
    if json {
        return Ok(serde_json::json!({ "files": done }).to_string());
    }
    let lines: Vec<_> =
        done.iter().map(|(path, what)| format!("{what:10}{}", path.display())).collect();
    let subject = opfuzz::entry::shortest_name(&options.kind.subject_path(&host));
    let option = fuzz_dir.map(|dir| format!(" --fuzz-dir {}", dir.display())).unwrap_or_default();
    Ok(format!(
        "{}\n\nPut your code at the CHANGE marks in {}, then:\n    cargo test\n    opfuzz fuzz{option} {} --time 60",
        lines.join("\n"),
        subject.display(),
        options.kind.targets()[0].0,
    ))
}

impl Host {
    fn find(fuzz_dir: Option<&Path>) -> Result<Self> {
        let here = Path::new(".").canonicalize()?;
        let in_a_crate = here.ancestors().any(|folder| folder.join("Cargo.toml").is_file());
        ensure!(in_a_crate, "no Cargo.toml here or above; run this in a crate");
        let metadata = MetadataCommand::new().no_deps().exec()?;
        let folder_of = |package: &Package| package.manifest_path.parent()?.canonicalize().ok();
        let (folder, package) = (metadata.packages.iter())
            .filter_map(|package| Some((folder_of(package)?, package)))
            .filter(|(folder, _)| here.starts_with(folder))
            .max_by_key(|(folder, _)| folder.as_os_str().len())
            .context("this is a workspace's root; run this in the crate to be tested")?;
        let is_fuzz_crate = package.metadata.get("cargo-fuzz").is_some();
        ensure!(!is_fuzz_crate, "this is the fuzz crate; run this in the crate to be tested");
        let workspace = metadata.workspace_root.canonicalize()?;
        let existing = [&folder, &workspace].map(|parent| parent.join("fuzz"));
        let existing = existing.into_iter().find(|fuzz| fuzz.join("Cargo.toml").is_file());
        let chosen = fuzz_dir.map(|dir| here.join(dir).components().collect());
        let fuzz = chosen.or(existing).unwrap_or_else(|| folder.join("fuzz"));
        Ok(Self { package: package.clone(), folder, workspace, fuzz })
    }
}

/// The way from one folder to a path, as manifests and `#[path]` write it.
fn relative(from: &Path, to: &Path) -> String {
    let path = pathdiff::diff_paths(to, from).unwrap_or_else(|| to.into());
    if path.as_os_str().is_empty() { ".".into() } else { path.to_string_lossy().into() }
}
