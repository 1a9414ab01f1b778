//! The racing scenarios. Each has a fixed number of rounds, so it costs in proportion to its rows.

use crate::membership::Status;
use crate::membership::concurrent::{LISTED_ENDS, Rare, Setup, Step};
use crate::membership::intent::{Age, Awaits, Rise, Rows, Votes};

const FIRST: u16 = LISTED_ENDS[0];
const LAST: u16 = LISTED_ENDS[1];
const SETTLE: Step = Step::Other(Rare::Settle);
const TO_THE_END: Awaits = Awaits(0);

/// How far the first call of a race runs, and then the second.
const SCHEDULES: [(u16, u16); 6] = [(1, 1), (1, 0), (2, 0), (3, 0), (2, 2), (4, 0)];

pub fn setup(variant: u16, rows: u16) -> Setup {
    Setup { variant, more_handles: 2, rows: Rows(rows), status: Rise(Some(Status::Active)) }
}

/// An update that always changes its row.
fn vote(handle: u16, awaits: Awaits, row: u16) -> Step {
    let votes = Some(Votes::Refresh { vote: 0, later: 0 });
    Step::Update { handle, awaits, row, age: Age(0), status: Rise(None), votes }
}

fn cleanup(handle: u16, awaits: Awaits) -> Step {
    Step::Cleanup { handle, awaits, cutoff: None }
}

pub fn writers() -> Vec<Step> {
    let round = |(first, rest)| {
        let others = [(1, 1), (2, u16::MAX)].map(|(handle, row)| vote(handle, Awaits(rest), row));
        [vote(0, Awaits(first), 0), others[0], others[1], SETTLE]
    };
    SCHEDULES.into_iter().flat_map(round).collect()
}

/// Races `read` with an update and then with a cleanup, at both ends of the table, in both orders.
fn readers(read: impl Fn(Awaits, u16) -> Step) -> Vec<Step> {
    let (handle, age, mut steps) = (0, Age(0), Vec::new());
    for (row, (first, second)) in [FIRST, LAST].into_iter().cycle().zip(SCHEDULES) {
        let (first, second, awaits) = (Awaits(first), Awaits(second), TO_THE_END);
        for row in [FIRST, LAST] {
            steps.extend([read(first, row), vote(1, second, row), SETTLE]);
        }
        steps.extend([vote(1, first, row), read(second, row), SETTLE]);
        let status = Rise(Some(Status::Dead));
        let kill = Step::Update { handle, awaits, row, age, status, votes: None };
        let replace = Step::Insert { handle, awaits, silo: 0, age, status: Rise(None) };
        let cleanups =
            [[read(first, row), cleanup(1, second)], [cleanup(1, first), read(second, row)]];
        for race in cleanups {
            // The last cleanup, from the other handle, must find nothing to do.
            let after = [SETTLE, cleanup(0, awaits), SETTLE, replace, SETTLE];
            steps.extend([kill, SETTLE].into_iter().chain(race).chain(after));
        }
    }
    steps
}

pub fn full_reads() -> Vec<Step> {
    readers(|awaits, _| Step::ReadAll { handle: 0, awaits })
}

pub fn point_reads() -> Vec<Step> {
    readers(|awaits, row| Step::ReadRow { handle: 0, awaits, row })
}
