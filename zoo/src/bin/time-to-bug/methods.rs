//! One search for one fault, by each method.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use opfuzz::Summary;
use opfuzz_zoo::baselines::program::{Baseline, Found, TASK_VARIABLE, Task};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::results::Find;
use crate::shelves::{Subject, Tools};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// `opfuzz fuzz` with its defaults
    Opfuzz,
    /// The field's own method, with its own checks
    Classic,
    /// Uniform random steps, with all our checks
    Uniform,
    /// libFuzzer on a derived `Vec<Step>`, with all our checks
    Derived,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Opfuzz => "opfuzz",
            Self::Classic => "classic",
            Self::Uniform => "uniform",
            Self::Derived => "derived",
        }
    }

    pub fn is_guided(self) -> bool {
        matches!(self, Self::Opfuzz | Self::Derived)
    }

    pub fn applies_to(self, subject: &Subject) -> bool {
        self != Self::Classic || subject.has_classic
    }

    pub fn search(
        self,
        subject: &Subject,
        seed: u64,
        cap: Duration,
        tools: &Tools,
    ) -> Result<Option<Find>> {
        let scratch = tempfile::tempdir()?;
        let baseline = match self {
            Self::Opfuzz => return opfuzz(tools.fuzz(subject, scratch.path()), seed, cap),
            Self::Classic => Baseline::Classic,
            Self::Uniform => Baseline::Uniform,
            Self::Derived => Baseline::Derived,
        };
        let mut command = tools.baselines(subject.target, self.is_guided());
        command.env(TASK_VARIABLE, serde_json::to_string(&Task { baseline, seed, cap })?);
        command.env("OPFUZZ_SUBJECT", &subject.name).current_dir(&scratch);
        let found: Option<Found> =
            answer(command.args([format!("-seed={seed}"), "-verbosity=0".into()]))?;
        Ok(found.map(|Found { cpu_seconds, steps }| Find {
            to_failure: cpu_seconds,
            in_all: cpu_seconds,
            steps,
            law: None,
        }))
    }
}

fn opfuzz(mut command: Command, seed: u64, cap: Duration) -> Result<Option<Find>> {
    // `--time` is by the clock, which on a busy machine runs ahead of the CPU.
    let time = (cap * 2).as_secs().to_string();
    let summary: Summary = answer(command.args(["--seed", &seed.to_string(), "--time", &time]))?;
    let times = summary.cpu_seconds_to_failure.zip(summary.cpu_seconds);
    let find = summary.violations.first().zip(times);
    let find = find.map(|(finding, (to_failure, in_all))| Find {
        to_failure,
        in_all,
        steps: finding.steps.len(),
        law: Some(finding.violation.law.clone()),
    });
    Ok(find.filter(|find| find.to_failure <= cap.as_secs_f64()))
}

/// The first line that `command` prints.
fn answer<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let line = output.stdout.split(|&byte| byte == b'\n').next().unwrap_or_default();
    serde_json::from_slice(line)
        .with_context(|| format!("{command:?}\n{}", String::from_utf8_lossy(&output.stderr)))
}
