//! libFuzzer, built by cargo-fuzz, which is installed if need be.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Engine, MAX_INPUT, Plan, files, host, name_has, run_build, succeeds};
use crate::project::{Project, cargo};

const CARGO_FUZZ_VERSION: &str = "0.13.2";

pub struct LibFuzzer;

impl Engine for LibFuzzer {
    fn build(&self, project: &Project, target: &str) -> Result<PathBuf> {
        let host = host()?;
        let mut build = Command::new(locate_or_install(project)?);
        // AddressSanitizer needs nightly, finds nothing in safe Rust and costs most of the speed.
        build.args(["build", "--sanitizer=none", "-O", "--debug-assertions", "--target", &host]);
        build.arg("--target-dir").arg(&project.build_folder).arg("--fuzz-dir").arg(&project.folder);
        build.arg(target);
        run_build(build, project, target, "libFuzzer needs a C++ compiler")?;
        Ok(project.build_folder.join(host).join("release").join(target))
    }

    fn prepare(&self, plan: &Plan) -> Result<u32> {
        Ok(plan.jobs)
    }

    fn command(&self, plan: &Plan, _process: u32, seed: u32) -> Command {
        let mut command = Command::new(plan.binary);
        command.arg(plan.corpus).args([
            format!("-artifact_prefix={}/", plan.scratch.display()),
            format!("-seed={seed}"),
            // Otherwise long cases take nearly all the time.
            "-entropic_scale_per_exec_time=1".into(),
            format!("-max_len={MAX_INPUT}"),
            format!("-timeout={}", plan.limits.time.as_secs_f64().ceil()),
            format!("-rss_limit_mb={}", plan.limits.mebibytes),
        ]);
        command
    }

    fn crashes(&self, plan: &Plan) -> Vec<(PathBuf, bool)> {
        saved_crashes(plan)
    }
}

pub fn saved_crashes(plan: &Plan) -> Vec<(PathBuf, bool)> {
    let is_crash =
        |name: &str| ["crash-", "oom-", "timeout-"].iter().any(|kind| name.starts_with(kind));
    let crashes = files(plan.scratch, is_crash).into_iter();
    crashes.map(|path| (path.clone(), name_has(&path, "timeout-"))).collect()
}

fn locate_or_install(project: &Project) -> Result<PathBuf> {
    let root = project.build_folder.join("opfuzz");
    let own = root.join("bin").join("cargo-fuzz");
    let mut known = ["cargo-fuzz".into(), own.clone()].into_iter();
    if let Some(found) = known.find(|path| succeeds(Command::new(path).arg("-V"))) {
        return Ok(found);
    }
    eprintln!("cargo-fuzz is missing: installing {CARGO_FUZZ_VERSION} under {}", root.display());
    let mut install = cargo();
    // It only starts other programs, so the quicker unoptimised build will do.
    install.args(["install", "cargo-fuzz", "--locked", "--debug", "--quiet"]);
    install.args(["--version", CARGO_FUZZ_VERSION, "--root"]).arg(&root).stdout(io::stderr());
    ensure!(install.status().context("cannot start cargo")?.success(), "cannot install cargo-fuzz");
    Ok(own)
}
