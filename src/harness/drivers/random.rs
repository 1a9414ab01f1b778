//! Searches with seeded random cases, or with cases that the caller makes.

use std::env;
use std::time::Duration;

use super::{Harness, Session};
use crate::harness::swarm::Search;
use crate::harness::{Case, Error, Summary};

const DEFAULT_TIME: Duration = Duration::from_secs(1);

impl Harness {
    /// Runs random cases, each with its own mix of steps, length and ranges of values.
    pub fn check(&self) -> Result<Summary, Error> {
        let seed = self.chosen_seed()?;
        let mut session = Session::new(self)?;
        session.summary.seed = Some(seed);
        if self.cases.is_none() {
            session.time_limit.get_or_insert(DEFAULT_TIME);
        }
        let mut search = Search::new(seed, self.subject.shape());
        while !session.is_over() {
            let records = search.next_case(&mut session.run);
            session.try_records(&records)?;
        }
        session.finish()
    }

    pub(super) fn chosen_seed(&self) -> Result<u64, Error> {
        match (self.seed, env::var("OPFUZZ_SEED")) {
            (Some(seed), _) => Ok(seed),
            (None, Ok(text)) if !text.trim().is_empty() => (text.trim().parse())
                .map_err(|_| Error::Usage(format!("OPFUZZ_SEED is {text:?}, not a whole number"))),
            // Small enough for any reader of JSON to keep exactly.
            _ => Ok(fastrand::u32(1..).into()),
        }
    }

    /// Runs the given cases, which must be of the target's own setup and step types.
    pub fn check_cases<Setup: 'static, Step: 'static>(
        &self,
        cases: impl IntoIterator<Item = Case<Setup, Step>>,
    ) -> Result<Summary, Error> {
        let mut session = Session::new(self)?;
        session.summary.seed = self.seed;
        for case in cases {
            if session.is_over() {
                break;
            }
            let foreign = || Error::Usage(format!("these are not cases of `{}`", self.name));
            session.try_case(&*self.subject.adopt(Box::new(case)).ok_or_else(foreign)?)?;
        }
        session.finish()
    }
}
