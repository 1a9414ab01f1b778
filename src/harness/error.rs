//! Reasons that a run could not be made.

use std::path::{Path, PathBuf};

/// A run could not be made. Each prints as one line; the command line exits with status 2.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read, written or understood.
    #[error("{}: {cause}", .path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// Case after case ended in [`Failure::Infrastructure`](crate::Failure::Infrastructure).
    #[error("the outcome is unknown, because of an infrastructure error: {0}")]
    Infrastructure(String),
    /// The target cannot do what was asked of it.
    #[error("{0}")]
    Usage(String),
}

impl Error {
    pub(crate) fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.into(), cause: super::printable::one_line(&cause.to_string()) }
    }
}
