//! Builds a target for libFuzzer with cargo-fuzz, installing that if need be.

use std::path::PathBuf;
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result, ensure};

use crate::project::{Project, cargo, quiet_unless_watched};

const PINNED_VERSION: &str = "0.13.2";

/// Returns the path of the binary.
pub fn build(project: &Project, target: &str) -> Result<PathBuf> {
    project.require(target)?;
    let host = host()?;
    let mut build = Command::new(locate_or_install(project)?);
    // AddressSanitizer needs nightly, finds nothing in safe Rust and costs two thirds of the speed.
    build.args(["build", "--sanitizer=none", "-O", "--debug-assertions", "--target", &host]);
    build.arg("--target-dir").arg(&project.build_folder).arg("--fuzz-dir").arg(&project.folder);
    // cargo-fuzz looks for a project around the current folder even when it is told where one is.
    build.arg(target).current_dir(&project.folder).stdout(io::stderr());
    quiet_unless_watched(&mut build);
    eprintln!("building {target} for libFuzzer");
    let built = build.status().context("cannot start cargo-fuzz")?.success();
    ensure!(built, "`{target}` did not build; libFuzzer needs a C++ compiler");
    Ok(project.build_folder.join(host).join("release").join(target))
}

fn host() -> Result<String> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = Command::new(rustc).args(["--print", "host-tuple"]).output();
    Ok(String::from_utf8(output.context("cannot start rustc")?.stdout)?.trim().into())
}

fn locate_or_install(project: &Project) -> Result<PathBuf> {
    let root = project.build_folder.join("opfuzz");
    let own = root.join("bin").join("cargo-fuzz");
    let runs =
        |path: &PathBuf| Command::new(path).arg("-V").output().is_ok_and(|o| o.status.success());
    if let Some(found) = ["cargo-fuzz".into(), own.clone()].into_iter().find(runs) {
        return Ok(found);
    }
    eprintln!("cargo-fuzz is missing: installing {PINNED_VERSION} under {}", root.display());
    let mut install = cargo();
    // It only starts other programs, so the quicker unoptimised build will do.
    install.args(["install", "cargo-fuzz", "--locked", "--debug", "--quiet"]);
    install.args(["--version", PINNED_VERSION, "--root"]).arg(&root).stdout(io::stderr());
    ensure!(install.status().context("cannot start cargo")?.success(), "cannot install cargo-fuzz");
    Ok(own)
}
