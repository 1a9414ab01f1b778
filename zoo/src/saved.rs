//! The cases that the repository keeps: for each subject, the shortest that is known.

use std::path::{Path, PathBuf};
use std::{fs, io};

use opfuzz::Case;
use serde::de::IgnoredAny;

pub fn saved_cases(subject: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../artifacts/zoo").join(subject)
}

/// `None` if it has no saved case.
pub fn saved_steps(subject: &str) -> io::Result<Option<usize>> {
    let steps = saved_cases(subject).read_dir().into_iter().flatten().map(|file| {
        let case: Case<IgnoredAny, IgnoredAny> = serde_json::from_slice(&fs::read(file?.path())?)?;
        Ok(case.steps.len())
    });
    Ok(steps.collect::<io::Result<Vec<_>>>()?.into_iter().min())
}
