//! Laws, and the ways in which a run can end.

use serde::{Deserialize, Serialize};

/// A named rule that a subject must keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Law {
    /// A stable name, such as `ot.convergence`.
    pub name: &'static str,
    /// The rule in one clause, as the report prints it.
    pub rule: &'static str,
}

impl Law {
    /// Broken by a panic anywhere in a run.
    pub const PANIC: Law = Law::new("panic", "a legal call must not panic");

    /// Broken by a case that does not end. Only the command line can survive one to report it.
    pub const HANG: Law = Law::new("hang", "a case must end");
    /// Broken by a case that ends the process: an abort, a stack overflow, a call of `exit`.
    pub const CRASH: Law = Law::new("crash", "a case must not end the process");
    /// Broken by a case that runs out of memory.
    pub const MEMORY: Law = Law::new("memory", "a case must stay within the memory limit");

    /// Declares a law.
    pub const fn new(name: &'static str, rule: &'static str) -> Self {
        Self { name, rule }
    }

    /// A violation of this law. `detail` shows the contradiction, and may have several lines.
    pub fn broken(self, detail: impl Into<String>) -> Failure {
        self.broken_at("", detail)
    }

    /// As [`broken`](Law::broken), where one law covers many faults. Violations with different
    /// `cause`s are reported apart, and shrinking keeps the cause.
    #[cold]
    pub fn broken_at(self, cause: impl Into<String>, detail: impl Into<String>) -> Failure {
        Failure::Violation(Box::new(Violation {
            law: self.name.into(),
            rule: self.rule.into(),
            cause: cause.into(),
            detail: detail.into(),
        }))
    }

    /// Passes if `holds`; `detail` is called only otherwise.
    #[inline]
    pub fn require(self, holds: bool, detail: impl FnOnce() -> String) -> Outcome {
        if holds { Ok(()) } else { Err(self.broken(detail())) }
    }
}

/// A broken law.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    /// The law's name.
    pub law: String,
    /// The law's rule.
    pub rule: String,
    /// What tells this fault from others under the same law, such as where it panicked.
    pub cause: String,
    /// The contradiction.
    pub detail: String,
}

impl Violation {
    /// Whether both have the same law and cause.
    pub fn same_fault(&self, other: &Violation) -> bool {
        self.law == other.law && self.cause == other.cause
    }

    /// Equal for the same fault.
    pub(super) fn signature(&self) -> String {
        super::case_file::short_hash(format!("{}\0{}", self.law, self.cause).as_bytes())
    }
}

/// Why a run did not pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    /// The subject broke a law.
    #[error("violated: {} ({})\n{}", .0.law, .0.rule, .0.detail)]
    Violation(Box<Violation>),
    /// Something around the subject failed, so the case's outcome is unknown. A search goes on,
    /// and gives up if this persists.
    #[error("infrastructure error: {0}")]
    Infrastructure(String),
}

/// The result of a run, or of a part of one.
pub type Outcome<T = ()> = Result<T, Failure>;
