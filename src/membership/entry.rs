//! What a membership table holds.

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};

use super::{Address, ParseError, Time};

/// Where a silo is in its life. It only rises, and may skip. `as i32` gives Orleans's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Status {
    None,
    Created,
    Joining,
    Active,
    ShuttingDown,
    Stopping,
    Dead,
}

impl TryFrom<i64> for Status {
    type Error = ParseError;

    fn try_from(number: i64) -> Result<Self, ParseError> {
        use Status::*;
        let all = [None, Created, Joining, Active, ShuttingDown, Stopping, Dead];
        (all.into_iter().find(|&status| status as i64 == number))
            .ok_or_else(|| ParseError::new("status", &number.to_string(), "expected 0 to 6"))
    }
}

/// One silo's suspicion of another. A voter may appear twice in a row's votes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Vote {
    /// Who suspects.
    pub voter: Address,
    /// When.
    pub time: Time,
}

impl Vote {
    /// Writes votes as Orleans's SQL stores hold them, to the millisecond:
    /// `address,yyyy-MM-dd HH:mm:ss.fff GMT`, joined by `|`.
    pub fn format_list(votes: &[Vote]) -> String {
        let text = |v: &Vote| format!("{},{}", v.voter, v.time.to_utc().format("%F %T%.3f GMT"));
        votes.iter().map(text).collect::<Vec<_>>().join("|")
    }

    /// The inverse of [`format_list`](Vote::format_list). Empty text holds no votes.
    pub fn parse_list(text: &str) -> Result<Vec<Vote>, ParseError> {
        let parse = |vote: &str| {
            let (voter, time) = vote.split_once(',').ok_or("expected address,time")?;
            let voter = voter.parse().map_err(|error: ParseError| error.to_string())?;
            let time = NaiveDateTime::parse_from_str(time, "%F %T%.f GMT")
                .map_err(|_| format!("{time:?} is not yyyy-MM-dd HH:mm:ss.fff GMT"))?;
            Ok::<_, String>(Vote { voter, time: time.and_utc().into() })
        };
        let malformed = |n, cause| ParseError::new("vote list", text, format!("vote {n}: {cause}"));
        let votes = text.split('|').zip(1..).filter(|_| !text.is_empty());
        votes.map(|(vote, n)| parse(vote).map_err(|cause| malformed(n, cause))).collect()
    }
}

/// One silo's record. Every field but `heartbeat` is canonical: only a versioned write changes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The row's key.
    pub address: Address,
    /// Where the silo is in its life.
    pub status: Status,
    /// Who suspects it, in any order.
    #[serde(default)]
    pub votes: Vec<Vote>,
    /// The port of its gateway.
    pub proxy_port: u16,
    /// The name of its machine.
    pub host_name: String,
    /// Its own name.
    pub silo_name: String,
    /// Its role, or empty if it has none.
    #[serde(default)]
    pub role_name: String,
    /// Its update zone.
    #[serde(default)]
    pub update_zone: i32,
    /// Its fault zone.
    #[serde(default)]
    pub fault_zone: i32,
    /// When it started.
    pub start_time: Time,
    /// When it last said that it was alive: Orleans's `IAmAliveTime`.
    pub heartbeat: Time,
}

impl Entry {
    /// Whether a cleanup removes this row: it is Dead, and its start, its heartbeat and every vote
    /// are strictly before `cutoff`.
    pub fn is_defunct(&self, cutoff: Time) -> bool {
        self.status == Status::Dead && self.times().all(|time| time < cutoff)
    }

    pub(super) fn times(&self) -> impl Iterator<Item = Time> {
        [self.start_time, self.heartbeat].into_iter().chain(self.votes.iter().map(|vote| vote.time))
    }
}

/// A table's version: a number, and an opaque tag that conditional writes present.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// Rises by one with each commit.
    pub number: i64,
    /// New with each commit.
    pub tag: String,
}

impl Version {
    /// What a write supplies: the number to commit, with this version's tag as the condition.
    pub fn next(&self) -> Self {
        Self { number: self.number.saturating_add(1), tag: self.tag.clone() }
    }
}

/// An entry as a read returns it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// The entry.
    pub entry: Entry,
    /// The store's own token for the row, which an update hands back. It is never compared.
    #[serde(default)]
    pub tag: String,
}

/// The result of a read: rows in any order, and the version at which they were read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    /// The rows.
    pub rows: Vec<Row>,
    /// The table's version.
    pub version: Version,
}

impl View {
    /// The row at `address`, if there is one.
    pub fn row(&self, address: Address) -> Option<&Row> {
        self.rows.iter().find(|row| row.entry.address == address)
    }
}
