//! What a store can hold.

use serde::{Deserialize, Serialize};

use super::Time;

/// What a store can hold. Histories stay within it, and every field is then compared exactly.
/// The default is a store that keeps everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// Stored times are multiples of this many ticks, such as [`Time::MILLISECOND`].
    pub time_precision: i64,
    /// So are cleanup's cutoffs. Orleans demands 1, however coarse the stored times are.
    pub cutoff_precision: i64,
    /// Whether the role name is kept. If not, it is always empty.
    pub role_name: bool,
    /// Whether the update and fault zones are kept. If not, they are always 0.
    pub zones: bool,
    /// Whether names may hold characters outside ASCII.
    pub unicode_names: bool,
    /// Whether addresses may be IPv6.
    pub ipv6: bool,
    /// The most characters in a name.
    pub max_name_chars: usize,
    /// The most votes in a row.
    pub max_votes: usize,
    /// The most rows that a bulk insert fills a table to.
    pub max_rows: usize,
    /// Whether the store has a cleanup. If not, it is never called, and summaries say so.
    pub cleanup: bool,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            time_precision: 1,
            cutoff_precision: 1,
            role_name: true,
            zones: true,
            unicode_names: true,
            ipv6: true,
            max_name_chars: 255,
            max_votes: 16,
            max_rows: 10_000,
            cleanup: true,
        }
    }
}

impl Profile {
    /// Says which field is out of range, if any is.
    pub fn validate(&self) -> Result<(), String> {
        let precisions =
            [("time_precision", self.time_precision), ("cutoff_precision", self.cutoff_precision)];
        for (field, ticks) in precisions {
            if ticks < 1 || Time::SECOND % ticks != 0 {
                return Err(format!(
                    "the profile's {field} is {ticks} ticks, which does not divide a second"
                ));
            }
        }
        let limits = [
            ("max_name_chars", self.max_name_chars, 1),
            ("max_votes", self.max_votes, 1),
            ("max_rows", self.max_rows, 3),
        ];
        match limits.into_iter().find(|(_, value, least)| value < least) {
            Some((field, value, least)) => {
                Err(format!("the profile's {field} is {value}, and must be at least {least}"))
            }
            None => Ok(()),
        }
    }
}
