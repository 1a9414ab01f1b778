//! Points in time, in the contract's 100 ns ticks.

use std::fmt::{self, Debug, Display};
use std::str::FromStr;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use super::ParseError;

/// A UTC time, in ticks of 100 ns since 1970. It prints and serialises as RFC 3339.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Time(i64);

const NANOSECONDS_PER_TICK: u32 = 100;

impl Time {
    /// The ticks in a millisecond.
    pub const MILLISECOND: i64 = 10_000;
    /// The ticks in a second.
    pub const SECOND: i64 = 1_000 * Self::MILLISECOND;
    /// Generated times count from here: 2024-01-01.
    pub(super) const ORIGIN: Time = Time(1_704_067_200 * Self::SECOND);

    /// The time `ticks` after the start of 1970.
    pub const fn from_ticks(ticks: i64) -> Self {
        Self(ticks)
    }

    /// The ticks since the start of 1970.
    pub const fn ticks(self) -> i64 {
        self.0
    }

    /// This time moved by `ticks`, which may be negative.
    pub const fn plus(self, ticks: i64) -> Self {
        Self(self.0.saturating_add(ticks))
    }

    /// The same time for `chrono`, which most database crates accept.
    pub fn to_utc(self) -> DateTime<Utc> {
        let nanoseconds = self.0.rem_euclid(Self::SECOND) as u32 * NANOSECONDS_PER_TICK;
        DateTime::from_timestamp(self.0.div_euclid(Self::SECOND), nanoseconds)
            .expect("chrono spans more years than the ticks do")
    }

    /// As reports show it: without the date, on the day that generated times start.
    pub(super) fn brief(self) -> String {
        let same_day = self.to_utc().date_naive() == Self::ORIGIN.to_utc().date_naive();
        self.to_utc().format(if same_day { "%T%.f" } else { "%FT%T%.f" }).to_string()
    }
}

impl From<DateTime<Utc>> for Time {
    fn from(time: DateTime<Utc>) -> Self {
        let ticks = time.timestamp_subsec_nanos() / NANOSECONDS_PER_TICK;
        Self(time.timestamp().saturating_mul(Self::SECOND)).plus(ticks.into())
    }
}

impl Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.to_utc().to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl FromStr for Time {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let time = DateTime::parse_from_rfc3339(text);
        time.map(|time| time.to_utc().into()).map_err(|e| ParseError::new("RFC 3339 time", text, e))
    }
}

as_text!(Time);
