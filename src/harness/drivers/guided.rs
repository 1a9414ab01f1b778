//! Searches with feedback that the caller measures, for subjects that no engine can watch.

use super::{Harness, Session};
use crate::harness::mutate::{cross_over, mutate};
use crate::harness::swarm::Swarm;
use crate::harness::{Error, Summary, records};

const LONGEST_INPUT: usize = 4096;

impl Harness {
    /// Runs random cases and mutations of `corpus` in turn. It adds to `corpus` each input after
    /// which `is_new` says that something new was reached. It needs a limit of time or of cases.
    pub(crate) fn guide(
        &self,
        corpus: &mut Vec<Vec<u8>>,
        mut is_new: impl FnMut() -> bool,
    ) -> Result<Summary, Error> {
        let rng = &mut fastrand::Rng::with_seed(self.chosen_seed()?);
        let (mut session, mut swarm) = (Session::new(self)?, Swarm::default());
        let shape = self.subject.shape();
        while !session.is_over() {
            // The later of two: recent inputs have had the fewest turns.
            let mut parent = || &corpus[rng.usize(..corpus.len()).max(rng.usize(..corpus.len()))];
            let input = match session.summary.cases % 8 {
                turn @ (1 | 3 | 5 | 7) if !corpus.is_empty() => {
                    let (first, second, seed) = (parent(), parent(), rng.u64(..));
                    match turn {
                        7 => cross_over(first, second, LONGEST_INPUT, seed, shape),
                        _ => mutate(first, LONGEST_INPUT, seed, shape, &mut |_, len| len),
                    }
                }
                _ => {
                    swarm.draw(rng, shape, None);
                    records::encode(swarm.records(), LONGEST_INPUT)
                }
            };
            let contents: Vec<_> = records::split(&input).map(records::unescape).collect();
            let contents: Vec<_> = contents.iter().map(|content| &**content).collect();
            if session.try_records(&contents)? & is_new() {
                corpus.push(input.clone());
            }
        }
        session.finish()
    }
}
