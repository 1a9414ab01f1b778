//! Runs every small case, shortest first.

use rustc_hash::FxHashSet;

use super::{Harness, Session};
use crate::harness::printable::counted;
use crate::harness::subject::SmallSpace;
use crate::harness::{Error, Summary};

impl Harness {
    /// Runs every case of [`Target::small_cases`](crate::Target::small_cases), shortest first.
    pub fn exhaust(&self) -> Result<Summary, Error> {
        let space = self.subject.small_space().ok_or_else(|| {
            Error::Usage(format!("`{}` lists no small cases for an exhaustive search", self.name))
        })?;
        let mut session = Session::new(self)?;
        let bounds = format!(
            "up to {} among {}, from {}",
            counted(space.depth as u64, "step"),
            space.steps,
            counted(space.setups as u64, "setup"),
        );
        let note = match (breadth_first(&space, &mut session)?, space.merge_states) {
            (true, true) => format!("covered every transition of the abstract state in {bounds}"),
            (true, false) => format!("covered every sequence of {bounds}"),
            (false, _) => format!("stopped before covering {bounds}"),
        };
        session.summary.notes.push(note);
        session.finish()
    }
}

/// Returns whether it covered the whole space.
fn breadth_first(space: &SmallSpace, session: &mut Session) -> Result<bool, Error> {
    let mut seen = FxHashSet::default();
    // The cases to extend, end to end: each is a setup and then its steps.
    let (mut frontier, mut next) = (Vec::new(), Vec::new());
    for depth in 0..=space.depth {
        let stems: Vec<&[usize]> =
            if depth == 0 { vec![&[]] } else { frontier.chunks(depth).collect() };
        let choices = if depth == 0 { space.setups } else { space.steps };
        for stem in stems {
            let mut path = [stem, &[0]].concat();
            for choice in 0..choices {
                if session.is_over() {
                    return Ok(false);
                }
                path[depth] = choice;
                let passed = session.try_case(&*(space.case)(path[0], &path[1..]))?;
                let idle = depth > 0 && session.run.last_idle == Some(depth - 1);
                let state = session.run.last_state.filter(|_| space.merge_states);
                let extend = passed && !idle && depth < space.depth;
                if extend && state.is_none_or(|state| seen.insert((path[0], state))) {
                    next.extend_from_slice(&path);
                }
            }
        }
        frontier = std::mem::take(&mut next);
    }
    Ok(session.summary.violations.is_empty() && session.summary.unknown == 0)
}
