//! The parts that steps are made of.
//!
//! In a case file each number means itself. Only the decoding of bytes is skewed, toward the
//! values that keep a history moving.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::Status;

macro_rules! skewed {
    ($($(#[$doc:meta])* $name:ident($inner:ty) = |$raw:ident| $decode:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct $name(pub $inner);

        impl Arbitrary<'_> for $name {
            fn arbitrary(u: &mut Unstructured) -> arbitrary::Result<Self> {
                u.arbitrary().map(|$raw: u16| Self($decode))
            }

            fn size_hint(_: usize) -> (usize, Option<usize>) {
                (2, Some(2))
            }
        }
    )*};
}

skewed! {
    /// A handle: 0 and 1 are on cluster A, and 2 is on B.
    Via(u16) = |raw| if raw % 8 == 6 { 2 } else { raw % 2 };
    /// How many versions, or generations, to go back.
    Age(u16) = |raw| match raw % 8 {
        2 => 1,
        6 => 1 + raw / 8 % 4,
        7 if raw > 255 => raw / 8 % 400,
        _ => 0,
    };
    /// A status to write, if it is not the usual one.
    Rise(Option<Status>) = |raw| match raw % 16 {
        0 | 4 | 8 | 10 => None,
        2 | 6 => Some(Status::Active),
        12 => Some(Status::ShuttingDown),
        14 => Some(Status::Stopping),
        11 => Some(Status::Created),
        13 => Some(Status::None),
        _ => Some(Status::Dead),
    };
    /// A number of rows: mostly a few, sometimes past a page of 100 or 256, rarely past 1,000.
    Rows(u16) = |raw| match raw >> 8 {
        0x58..=0x5f => raw % 300,
        0x60 if raw.is_multiple_of(2) => 1000 + raw % 100,
        0x70..=0x7f => raw % 40,
        _ => raw % 6,
    };
    /// How many await points a call runs for. With 0 it runs until it ends or blocks.
    Awaits(u16) = |raw| match raw % 16 {
        15 => 1 + raw / 16 % 12,
        _ => [0, 1, 2, 1, 0, 2, 3, 4][usize::from(raw % 8)],
    };
}

/// A change to a row's votes.
#[derive(Clone, Copy, Debug, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Votes {
    /// One more, perhaps from a silo that has voted already.
    Add { voter: u16, time: u16 },
    /// A later time for one of them, or a first vote.
    Refresh { vote: u16, later: u16 },
    /// None.
    Clear,
}

/// A cleanup's cutoff. But for `Fixed`, it is next to one of the table's times: those of Dead rows
/// come first, from the latest.
#[derive(Clone, Copy, Debug, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Cutoff {
    At(u16),
    JustAfter(u16),
    JustBefore(u16),
    Fixed(u16),
}
