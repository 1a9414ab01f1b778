//! Every two kinds of call, racing on one row.
//!
//! A real store runs too few random histories to meet each such race often, and most races are
//! lost many times before they are won.

use crate::Case;
use crate::membership::Status;
use crate::membership::concurrent::{Rare, Setup, Step};
use crate::membership::intent::{Age, Awaits, Cutoff, Rise, Rows, Votes};

/// How far the first call runs, and then the second.
const SCHEDULES: [(u16, u16); 3] = [(1, 1), (1, 0), (3, 1)];

fn calls(handle: u16, awaits: Awaits, dead: bool) -> Vec<Step> {
    let (row, age, status) = (0, Age(0), Rise(None));
    // It is later than the cutoff, so it saves a Dead row.
    let votes = Some(Votes::Add { voter: handle, time: 1 });
    vec![
        Step::ReadAll { handle, awaits },
        Step::ReadRow { handle, awaits, row },
        Step::Insert { handle, awaits, silo: handle, age, status },
        Step::Update { handle, awaits, row, age, status, votes },
        Step::Other(Rare::Initialize { handle, awaits }),
        match dead {
            true => Step::Cleanup { handle, awaits, cutoff: Some(Cutoff::JustAfter(0)) },
            false => Step::Heartbeat { handle, awaits, row, later: 1 },
        },
    ]
}

/// In a random order, for the time may not reach to the last.
pub fn shuffled(seed: u64) -> Vec<Case<Setup, Step>> {
    let is_read = |step: &Step| matches!(step, Step::ReadAll { .. } | Step::ReadRow { .. });
    let mut cases = Vec::new();
    for dead in [false, true] {
        let status = Rise(dead.then_some(Status::Dead));
        let setup = Setup { rows: Rows(1), status, ..Setup::default() };
        for (first, second) in SCHEDULES {
            for one in calls(0, Awaits(first), dead) {
                let others = calls(1, Awaits(second), dead).into_iter();
                let others = others.filter(|other| !(is_read(&one) && is_read(other)));
                cases.extend(others.map(|other| Case { setup, steps: vec![one, other] }));
            }
        }
    }
    fastrand::Rng::with_seed(seed).shuffle(&mut cases);
    cases
}
