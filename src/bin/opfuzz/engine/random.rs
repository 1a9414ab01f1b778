//! The random driver as an engine. Its build has no instrumentation, so it runs several times as
//! many cases.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::libfuzzer::saved_crashes;
use super::{Engine, Plan};
use crate::project::Project;

pub struct Random;

impl Engine for Random {
    fn build(&self, project: &Project, target: &str) -> Result<PathBuf> {
        project.build_runner(target)
    }

    fn prepare(&self, plan: &Plan) -> Result<u32> {
        Ok(plan.jobs)
    }

    fn command(&self, plan: &Plan, _process: u32, _seed: u32) -> Command {
        Command::new(plan.binary)
    }

    fn saves_crashes(&self) -> bool {
        false
    }

    /// They are saved for it, under the names that libFuzzer uses.
    fn crashes(&self, plan: &Plan) -> Vec<(PathBuf, bool)> {
        saved_crashes(plan)
    }
}
