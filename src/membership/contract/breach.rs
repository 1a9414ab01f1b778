//! How an answer departs from the contract, in words.

use std::rc::Rc;

use super::cleanup::Reprieve;
use crate::membership::call::brief_votes;
use crate::membership::{Address, Entry, Vote};
use crate::printable::clipped;
use crate::{Failure, Law};

/// An answer that the contract does not allow. Most are met while trying orders of overlapping
/// calls, so nothing is put into words until it is reported.
pub struct Breach {
    /// The guarantee of the call at fault, unless only the read itself can be.
    pub law: Option<&'static Law>,
    pub(super) differences: Vec<Difference>,
}

pub enum Difference {
    /// A write was accepted in spite of `refusal`, or refused without one.
    Verdict {
        refusal: Option<&'static str>,
        version: i64,
    },
    Missing(Address, Option<Reprieve>),
    Unexpected {
        address: Address,
        overdue: bool,
    },
    NotAskedFor(Address),
    Twice(Address),
    Fields(Rc<Entry>, Box<Entry>),
    Version {
        least: i64,
        most: i64,
        found: i64,
    },
    /// The version has risen for removals that the read before had already seen.
    LateRise {
        earlier: i64,
        found: i64,
    },
    TagChanged(i64, Rc<str>, String),
    TagReused(i64, i64, String),
}

const LINES_SHOWN: usize = 8;

impl Breach {
    /// Whether the fault may lie with the read before this one.
    pub(super) fn is_late_rise(&self) -> bool {
        matches!(self.differences[..], [Difference::LateRise { .. }])
    }

    /// The violation of `law`, with `preface` above the differences.
    pub fn violation(mut self, law: &Law, preface: &str) -> Failure {
        // The same report whatever order the store lists its rows in.
        self.differences.sort_by_key(|difference| difference.row().ok_or(()));
        let described: Vec<_> = self.differences.iter().flat_map(Difference::describe).collect();
        let mut detail = String::from(preface);
        for (_, line) in described.iter().take(LINES_SHOWN) {
            detail += &format!("\n  {line}");
        }
        if let more @ 1.. = described.len().saturating_sub(LINES_SHOWN) {
            detail += &format!("\n  and {more} more");
        }
        law.broken_at(described.first().map_or("", |(cause, _)| cause), detail)
    }
}

impl Difference {
    fn row(&self) -> Option<Address> {
        match *self {
            Self::Missing(address, _)
            | Self::Unexpected { address, .. }
            | Self::NotAskedFor(address)
            | Self::Twice(address) => Some(address),
            Self::Fields(ref expected, _) => Some(expected.address),
            _ => None,
        }
    }

    /// Each line, after the cause that tells this fault from others under the same law.
    fn describe(&self) -> Vec<(&'static str, String)> {
        vec![match self {
            Self::Fields(expected, found) => return field_differences(expected, found),
            Self::Verdict { refusal: Some(why), version } => {
                ("accepted", format!("accepted, though {why}; the table was at v{version}"))
            }
            Self::Verdict { refusal: None, version } => {
                ("refused", format!("refused, though the table was still at v{version}"))
            }
            Self::Missing(address, None) => ("missing row", format!("{address} is missing")),
            Self::Missing(address, Some(Reprieve::Live(status))) => {
                ("live row removed", format!("{address} is gone, though it is {status:?}"))
            }
            Self::Missing(address, Some(Reprieve::Recent(field, time))) => {
                let why = format!("its {field}, {}, is not before the cutoff", time.brief());
                (*field, format!("{address} is gone, though {why}"))
            }
            Self::Unexpected { address, overdue: true } => {
                let why = "it is Dead and all its times are before the cutoff";
                ("defunct row kept", format!("{address} is still there, though {why}"))
            }
            Self::Unexpected { address, .. } => {
                ("extra row", format!("{address} should not be in the table"))
            }
            Self::NotAskedFor(address) => ("other row", format!("{address} was not asked for")),
            Self::Twice(address) => ("repeated row", format!("{address} is listed twice")),
            Self::Version { least, most, found } if most < least => {
                let why = "too few rows are gone for a cleanup to have raised it";
                ("version", format!("version: found {found}, but {why}"))
            }
            Self::Version { least, most, found } => {
                let upto = if most > least { format!(" to {most}") } else { String::new() };
                ("version", format!("version: expected {least}{upto}, found {found}"))
            }
            Self::LateRise { earlier, found } => {
                let why = format!("the read before saw the same rows gone at v{earlier}");
                ("version", format!("version: found {found}, though {why}"))
            }
            Self::TagChanged(number, known, found) => {
                ("tag changed", format!("table tag of v{number}: was {known:?}, found {found:?}"))
            }
            Self::TagReused(number, other, tag) => {
                ("tag reused", format!("table tag of v{number}: {tag:?} is also that of v{other}"))
            }
        }]
    }
}

fn sorted(votes: &[Vote]) -> Vec<Vote> {
    let mut votes = votes.to_vec();
    votes.sort_unstable();
    votes
}

/// Most roles are empty. `==` would pass their dangling pointers to `memcmp`, whose masked loads
/// are slow on memory that is not mapped.
fn same_text(a: &str, b: &str) -> bool {
    a.len() == b.len() && (a.is_empty() || a == b)
}

/// Lists the canonical fields once, for the quick test and for the report.
macro_rules! canonical_fields {
    ($($field:ident: $same:path,)*) => {
        fn same_but_for_votes(a: &Entry, b: &Entry) -> bool {
            let Entry { address: _, heartbeat: _, votes: _, $($field),* } = a;
            $($same($field, &b.$field))&&*
        }

        fn shown_fields(entry: &Entry) -> Vec<(&'static str, String)> {
            let votes = ("votes", brief_votes(&sorted(&entry.votes)));
            vec![$((stringify!($field), format!("{:?}", entry.$field)),)* votes]
        }
    };
}

canonical_fields! {
    status: PartialEq::eq,
    proxy_port: PartialEq::eq,
    host_name: same_text,
    silo_name: same_text,
    role_name: same_text,
    update_zone: PartialEq::eq,
    fault_zone: PartialEq::eq,
    start_time: PartialEq::eq,
}

pub fn same_canonical_fields(a: &Entry, b: &Entry) -> bool {
    same_but_for_votes(a, b) && (a.votes == b.votes || sorted(&a.votes) == sorted(&b.votes))
}

fn field_differences(expected: &Entry, found: &Entry) -> Vec<(&'static str, String)> {
    let pairs = shown_fields(expected).into_iter().zip(shown_fields(found));
    let line = |((field, wanted), (_, got)): ((&'static str, String), (_, String))| {
        let (wanted, got) = (abridged(&wanted), abridged(&got));
        (field, format!("{} {field}: expected {wanted}, found {got}", expected.address))
    };
    pairs.filter(|(wanted, got)| wanted != got).map(line).collect()
}

/// Two long values may differ only in their ends, so the length is shown too.
fn abridged(value: &str) -> String {
    match value.chars().count() {
        0..=80 => value.into(),
        len => format!("{} ({len} characters as shown)", clipped(value, 50)),
    }
}
