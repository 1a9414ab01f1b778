//! AFL++, through cargo-afl.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::{Engine, MAX_INPUT, Plan, files, missing, run_build, succeeds};
use crate::project::{Project, cargo};

pub struct Afl;

/// The inputs in the folder `kind` of every process.
fn outputs(plan: &Plan, kind: &str) -> Vec<PathBuf> {
    let folders = files(&plan.scratch.join("out"), |_| true).into_iter();
    folders.flat_map(|folder| files(&folder.join(kind), |name| name.starts_with("id"))).collect()
}

impl Engine for Afl {
    fn build(&self, project: &Project, target: &str) -> Result<PathBuf> {
        if !succeeds(cargo().args(["afl", "--version"])) {
            return missing("AFL++", &["cargo install cargo-afl --version 0.18.2 --locked"]);
        }
        let folder = project.build_folder.join("afl");
        let mut build = cargo();
        build
            .args(["afl", "build", "--release", "--bin", target])
            .args(project.features_for("afl"));
        build.arg("--target-dir").arg(&folder);
        run_build(build, project, target, "try `cargo afl config --build --force`")?;
        Ok(folder.join("release").join(target))
    }

    /// AFL++ wants a folder of its own with at least one input, and knows nothing of steps: random
    /// bytes give it some to start from.
    fn prepare(&self, plan: &Plan) -> Result<u32> {
        let (inputs, rng) = (plan.scratch.join("in"), &mut fastrand::Rng::with_seed(0));
        fs::create_dir(&inputs)?;
        for (path, number) in files(plan.corpus, |name| !name.starts_with('.')).iter().zip(0..) {
            fs::copy(path, inputs.join(format!("corpus-{number}")))?;
        }
        for len in [1, 128, 256, 512, 1024, 2048] {
            fs::write(
                inputs.join(format!("random-{len}")),
                (0..len).map(|_| rng.u8(..)).collect::<Vec<_>>(),
            )?;
        }
        Ok(plan.jobs)
    }

    fn command(&self, plan: &Plan, process: u32, seed: u32) -> Command {
        let mut command = cargo();
        command
            .args(["afl", "fuzz", "-i"])
            .arg(plan.scratch.join("in"))
            .arg("-o")
            .arg(plan.scratch.join("out"));
        command.args([
            if process == 0 { "-M" } else { "-S" },
            &process.to_string(),
            "-s",
            &seed.to_string(),
        ]);
        command.args([
            "-G",
            &MAX_INPUT.to_string(),
            "-t",
            &plan.limits.time.as_millis().to_string(),
        ]);
        // No kernel setting has to change, and an input of the corpus that crashes is a find.
        for setting in [
            "NO_UI",
            "NO_AFFINITY",
            "SKIP_CPUFREQ",
            "I_DONT_CARE_ABOUT_MISSING_CRASHES",
            "CRASHING_SEEDS_AS_NEW_CRASH",
            "AUTORESUME",
        ] {
            command.env(format!("AFL_{setting}"), "1");
        }
        command.arg("--").arg(plan.binary);
        command
    }

    fn crashes(&self, plan: &Plan) -> Vec<(PathBuf, bool)> {
        let of_kind = |kind, hung| outputs(plan, kind).into_iter().map(move |path| (path, hung));
        of_kind("crashes", false).chain(of_kind("hangs", true)).collect()
    }

    fn new_inputs(&self, plan: &Plan) -> Vec<PathBuf> {
        let mut queue = outputs(plan, "queue");
        queue.retain(|path| !super::name_has(path, "orig:corpus-"));
        queue
    }
}
