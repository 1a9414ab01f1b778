//! The cases that the repository keeps: for each subject, the shortest that is known.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize)]
struct Saved {
    law: String,
    steps: Vec<IgnoredAny>,
}

pub fn saved_cases(subject: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../artifacts/zoo").join(subject)
}

/// The law and the number of steps of each.
pub fn saved_steps(subject: &str) -> io::Result<Vec<(String, usize)>> {
    let steps = saved_cases(subject).read_dir().into_iter().flatten().map(|file| {
        let case: Saved = serde_json::from_slice(&fs::read(file?.path())?)?;
        Ok((case.law, case.steps.len()))
    });
    steps.collect()
}
