//! What all families share: targets, decoding, mutation, drivers, shrinking and reports.

mod alphabet;
mod case_file;
mod choices;
mod draws;
mod drivers;
#[doc(hidden)]
pub mod entry;
mod error;
mod event;
mod feedback;
mod finding;
mod input;
mod law;
#[cfg_attr(not(all(fuzzing, feature = "libfuzzer")), allow(dead_code))]
mod mutate;
mod panics;
#[doc(hidden)]
pub mod printable;
mod record;
mod records;
mod run;
mod shrink;
mod situation;
mod subject;
mod summary;
mod swarm;
mod target;

pub use alphabet::Alphabet;
pub use choices::Choices;
pub use draws::{Draws, pick};
pub use drivers::Harness;
pub use error::Error;
pub use event::{Event, EventId, Mark};
pub use finding::{Finding, Trace};
pub use input::{MAX_FILE_BYTES, MAX_STEPS};
pub use law::{Failure, Law, Outcome, Violation};
pub use panics::catch_panic;
pub use run::Run;
pub use situation::Situation;
pub use summary::{Reached, Summary, conclude};
pub use target::{Case, CaseOf, Data, SmallCases, Target};
