//! Says how two runs differ, as the lines of a report.

use std::fmt::Debug;

use super::outline::changes;
use super::same;
use crate::printable::counted;
use crate::rollback::lp::{Effects, Sent};
use crate::rollback::random::Cursor;
use crate::{Failure, Law};

const MOST_CHANGES: usize = 16;

/// What differs, where `-` marks what was expected and `+` what was found.
#[derive(Default)]
pub struct Differences {
    /// The first thing that differs, which tells this fault from others.
    cause: Option<String>,
    diff: Vec<String>,
    remarks: Vec<String>,
}

impl Differences {
    /// Adds the fields that differ between two printed states, which are known not to be equal.
    pub fn state(&mut self, expected: &str, actual: &str) {
        if !self.printed("", expected, actual) {
            self.remark("state", "the states compare as different, but print alike".into());
        }
    }

    /// Adds the fields that differ between two values called `name`.
    pub fn value(&mut self, name: &str, expected: &impl Debug, actual: &impl Debug) {
        if !self.printed(name, &format!("{expected:#?}"), &format!("{actual:#?}")) {
            self.remark(name, format!("{name} compares as different, but prints alike"));
        }
    }

    fn printed(&mut self, name: &str, expected: &str, actual: &str) -> bool {
        let changes = changes(expected, actual);
        for change in &changes {
            let joint = if name.is_empty() || change.path.starts_with('[') { "" } else { "." };
            let path = format!("{name}{joint}{}", change.path);
            self.line(change.sign, path.trim_end_matches('.'), &change.value);
        }
        !changes.is_empty()
    }

    fn line(&mut self, sign: char, path: &str, value: &str) {
        let path = if path.is_empty() { "state" } else { path };
        self.cause.get_or_insert_with(|| path.split('[').next().unwrap_or(path).into());
        self.diff.push(format!("{sign} {path}: {value}"));
    }

    pub fn remark(&mut self, cause: &str, remark: String) {
        self.cause.get_or_insert_with(|| cause.into());
        self.remarks.push(remark);
    }

    /// Adds how stream `index` differs. `surplus` words a position that is too far by so much.
    pub fn stream(
        &mut self,
        index: usize,
        (expected, actual): (Cursor, Cursor),
        surplus: impl FnOnce(String, bool) -> String,
    ) {
        let name = format!("stream {index}");
        if actual.origin != expected.origin {
            self.remark(&name, format!("{name}: it has been seeded anew"));
        } else if actual.position != expected.position {
            let draws = counted(actual.position.abs_diff(expected.position), "draw");
            let words = surplus(draws, actual.position > expected.position);
            self.remark(&name, format!("{name}: {words}"));
        }
        if actual.spare != expected.spare {
            let cause = "`normal` keeps a value for its next call, and stepping back does not \
                restore it;\nsave and restore the whole stream, or use `reversible_normal`";
            self.remark(&name, format!("{name}: {cause}"));
        }
    }

    /// Adds how the sent events, the output and the suspension differ.
    pub fn effects<Message: PartialEq + Debug>(
        &mut self,
        expected: &Effects<Message>,
        actual: &Effects<Message>,
    ) {
        for index in 0..expected.sent.len().max(actual.sent.len()) {
            self.sent(&format!("sent[{index}]"), expected.sent.get(index), actual.sent.get(index));
        }
        if expected.output != actual.output {
            self.line('-', "output", &format!("{:?}", expected.output.trim_end()));
            self.line('+', "output", &format!("{:?}", actual.output.trim_end()));
        }
        if expected.suspension != actual.suspension {
            self.value("suspension", &expected.suspension, &actual.suspension);
        }
    }

    /// Adds how two events differ, of which either may be missing.
    pub fn sent<Message: PartialEq + Debug>(
        &mut self,
        name: &str,
        expected: Option<&Sent<Message>>,
        actual: Option<&Sent<Message>>,
    ) {
        if let (Some(a), Some(b)) = (expected, actual)
            && a.key == b.key
        {
            if !same(&a.message, &b.message) {
                self.value(name, &a.message, &b.message);
            }
            return;
        }
        for (sign, sent) in [('-', expected), ('+', actual)] {
            let Some(Sent { key, message }) = sent else { continue };
            let mut words = format!("{message:?} to LP {} at time {}", key.lp(), key.time());
            if key.priority() != 1.0 {
                words += &format!(" with priority {}", key.priority());
            }
            self.line(sign, name, &words);
        }
    }

    /// The diff under a key to its signs, and then the remarks.
    pub fn lines(mut self, (minus, plus): (&str, &str)) -> String {
        if let more @ 1.. = self.diff.len().saturating_sub(MOST_CHANGES) {
            self.diff.truncate(MOST_CHANGES);
            self.diff.push(format!("… {}", counted(more as u64, "more line")));
        }
        let key = (!self.diff.is_empty()).then(|| format!("(- {minus}, + {plus})"));
        key.into_iter().chain(self.diff).chain(self.remarks).collect::<Vec<_>>().join("\n")
    }

    /// A violation of `law` in an LP of this `kind`.
    pub fn broken(mut self, law: Law, kind: &str, heading: &str, signs: (&str, &str)) -> Failure {
        let cause = format!("{kind} {}", self.cause.take().unwrap_or_default());
        law.broken_at(cause.trim(), format!("{heading}\n{}", self.lines(signs)))
    }
}
