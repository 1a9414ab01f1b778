//! The result of an audit.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::Summary;
use crate::printable::{counted, grouped, one_line};

/// What an [`Audit`](super::Audit) did and found. It prints as the report, and serialises to what
/// `opfuzz membership --json` prints.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
#[must_use = "a report may hold violations"]
pub struct Report {
    /// All the searches together, with each distinct violation. Its `seconds` leave out shrinking.
    #[serde(flatten)]
    pub summary: Summary,
    /// The calls on the store in those seconds.
    pub calls: u64,
    /// Each guarantee, in order.
    pub guarantees: Vec<Tested>,
    /// The generated, the sequential and the concurrent histories.
    pub searches: Vec<Search>,
    /// Why the audit is not whole, if it is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// What became of one guarantee.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tested {
    /// The name of its law.
    pub law: String,
    /// The outcome.
    pub standing: Standing,
    /// Its rule, or why it was not tested.
    pub remark: String,
}

/// The outcome for one guarantee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// Its scenario passed, and no search broke it.
    Ok,
    /// It is among the violations.
    Violated,
    /// It does not apply to this store.
    Skipped,
    /// Another fault stopped its scenario.
    Blocked,
    /// The infrastructure failed, or the audit was stopped.
    Unknown,
}

/// How much one kind of search did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Search {
    /// The kind.
    pub name: &'static str,
    /// Its histories.
    pub cases: u64,
    /// Their steps.
    pub steps: u64,
}

impl Report {
    /// 1 for a violation. Otherwise 0, or 2 if the audit is not whole.
    pub fn status(&self) -> u8 {
        if self.summary.violations.is_empty() { 2 * u8::from(self.error.is_some()) } else { 1 }
    }
}

/// `G25` for `membership.g25`.
pub fn short_name(law: &str) -> String {
    let name = law.trim_start_matches("membership.");
    if name.len() == 3 { name.to_uppercase() } else { name.into() }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Summary { target, seed, seconds, notes, violations, .. } = &self.summary;
        let (calls, rate) = (counted(self.calls, "call"), (self.calls as f64 / seconds) as u64);
        write!(f, "{}: {calls}, {seconds:.1} s, {} calls/s", one_line(target), grouped(rate))?;
        seed.iter().try_for_each(|seed| write!(f, ", seed {seed}"))?;
        writeln!(f, "\n")?;
        for Tested { law, standing, remark } in &self.guarantees {
            let word = match standing {
                Standing::Violated => "VIOLATED".into(),
                other => format!("{other:?}").to_lowercase(),
            };
            writeln!(f, "  {word:8}  {}  {}", short_name(law), one_line(remark))?;
        }
        writeln!(f)?;
        for Search { name, cases, steps } in &self.searches {
            writeln!(f, "  {name:10}  {}, {}", counted(*cases, "case"), counted(*steps, "step"))?;
        }
        writeln!(f)?;
        let missed = self.summary.missed();
        if violations.is_empty() && !missed.is_empty() {
            writeln!(f, "never reached: {}", missed.join("; "))?;
        }
        notes.iter().try_for_each(|note| writeln!(f, "note: {}", one_line(note)))?;
        match self.status() {
            0 => writeln!(f, "no violation found"),
            1 => writeln!(f, "{} found", counted(violations.len() as u64, "violation")),
            _ => writeln!(f, "inconclusive"),
        }?;
        violations.iter().try_for_each(|finding| write!(f, "\n{finding}"))
    }
}
