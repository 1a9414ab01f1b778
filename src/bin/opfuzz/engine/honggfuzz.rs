//! honggfuzz, built by cargo-hfuzz.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::{Engine, MAX_INPUT, Plan, files, host, missing, name_has, run_build, succeeds};
use crate::project::{Project, cargo};

pub struct Honggfuzz;

const PACKAGES: &str = "apt-get install binutils-dev libunwind-dev liblzma-dev";

impl Engine for Honggfuzz {
    fn build(&self, project: &Project, target: &str) -> Result<PathBuf> {
        if !succeeds(cargo().args(["hfuzz", "version"]).current_dir(&project.folder)) {
            return missing("honggfuzz", &[PACKAGES, "cargo install honggfuzz"]);
        }
        let folder = project.build_folder.join("honggfuzz");
        let mut build = cargo();
        build.args(["hfuzz", "build", "--bin", target]).args(project.features_for("honggfuzz"));
        build.env("CARGO_TARGET_DIR", &folder);
        run_build(build, project, target, &format!("honggfuzz needs `{PACKAGES}`"))?;
        Ok(folder.join(host()?).join("release").join(target))
    }

    /// One process runs all the jobs.
    fn prepare(&self, _plan: &Plan) -> Result<u32> {
        Ok(1)
    }

    /// honggfuzz cannot be seeded.
    fn command(&self, plan: &Plan, _process: u32, _seed: u32) -> Command {
        // The build leaves the engine at the top of its folder.
        let folder = plan.binary.ancestors().nth(3).expect("the binary is in HOST/release");
        let mut command = Command::new(folder.join("honggfuzz"));
        command
            .args(["--persistent", "--verbose", "--tmout_sigvtalrm", "--input"])
            .arg(plan.corpus);
        command.arg("--workspace").arg(plan.scratch).args(["--threads", &plan.jobs.to_string()]);
        command.args(["--timeout", &plan.limits.time.as_secs_f64().ceil().to_string()]);
        command.args(["--max_file_size", &MAX_INPUT.to_string(), "--"]).arg(plan.binary);
        command
    }

    fn crashes(&self, plan: &Plan) -> Vec<(PathBuf, bool)> {
        let crashes = files(plan.scratch, |name| name.ends_with(".fuzz")).into_iter();
        crashes.map(|path| (path.clone(), name_has(&path, "SIGVTALRM"))).collect()
    }
}
