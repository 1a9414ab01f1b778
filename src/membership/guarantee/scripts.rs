//! The sequential scenarios. The contract judges them, so they hold no expected answers.

use crate::membership::Status::{Active, Dead, ShuttingDown, Stopping};
use crate::membership::intent::{Age, Cutoff, Rise, Via, Votes};
use crate::membership::protocol::{Insert, Rare, Step, Update};

const A1: Via = Via(0);
const A2: Via = Via(1);
const B1: Via = Via(2);
const VOTE: Votes = Votes::Add { voter: 0, time: 1 };

fn on(handle: Via, mut step: Step) -> Step {
    *step.handle() = handle;
    step
}

fn read(handle: Via) -> Step {
    Step::ReadAll { handle }
}

fn read_row(handle: Via, silo: u16) -> Step {
    Step::ReadRow { handle, silo, back: Age(0) }
}

/// Inserts with each style of name, at each endpoint.
pub fn inserts() -> Vec<Step> {
    let insert = |silo: u16| {
        let (fields, start) = (silo * 0x1511, silo * 0x0101);
        Step::Insert(Insert { silo, generation: silo, fields, start, ..Insert::default() })
    };
    (0..12).map(insert).collect()
}

pub fn updates() -> Vec<Step> {
    let votes = [VOTE, VOTE, Votes::Add { voter: 1, time: 0x0302 }];
    let votes = votes.into_iter().chain([Votes::Refresh { vote: 0, later: 0 }, Votes::Clear]);
    // A store may treat the clearing of one vote and of several differently.
    let votes = votes.chain([VOTE, Votes::Refresh { vote: 0, later: 0 }, Votes::Clear]);
    let rich = Step::Insert(Insert { fields: 0x1501, ..Insert::default() });
    let mut steps = vec![rich, Step::insert(1), Step::raise(0, Active)];
    steps.extend(votes.map(|votes| Step::vote(0, votes)));
    steps.extend([ShuttingDown, Stopping, Dead].map(|status| Step::raise(0, status)));
    steps
}

pub fn repeated_reads() -> Vec<Step> {
    let reads = [read(A1), read(A2), read(A1), read(A2)];
    let start = [Step::insert(0), Step::insert(1), Step::vote(0, VOTE), Step::raise(1, Dead)];
    [start, reads].concat().into_iter().chain([Step::CLEANUP]).chain(reads).collect()
}

pub fn skipped_versions() -> Vec<Step> {
    let unseen = [Step::raise(0, Active), Step::raise(0, Dead), Step::CLEANUP, Step::insert(1)];
    [Step::insert(0), read(A2)].into_iter().chain(unseen).chain([read(A2)]).collect()
}

/// Generation 1 is followed by 10, and is compacted while that lives.
pub fn successors() -> Vec<Step> {
    let successor = Step::Insert(Insert { generation: 1, ..Insert::default() });
    let revive = Step::Update(Update { back: Age(1), ..Update::default() });
    let first = [Step::insert(0), Step::raise(0, Dead), successor, Step::CLEANUP, revive];
    [first, [Step::raise(0, Dead), Step::CLEANUP, successor, read(A2), revive]].concat()
}

pub fn heartbeats() -> Vec<Step> {
    let start = [Step::insert(0), Step::insert(1), Step::vote(0, VOTE)];
    [start, [1, 1, 0].map(|later| Step::heartbeat(0, later))].concat()
}

pub fn status_after_heartbeat() -> Vec<Step> {
    vec![Step::insert(0), Step::heartbeat(0, 1), on(A2, Step::raise(0, Active))]
}

pub fn vote_after_heartbeat() -> Vec<Step> {
    let vote = on(A2, Step::vote(0, VOTE));
    vec![Step::insert(0), on(A2, Step::raise(0, Active)), Step::heartbeat(0, 1), vote]
}

pub fn two_handles() -> Vec<Step> {
    let reconnect = Step::Other(Rare::Reconnect { handle: A1 });
    vec![Step::insert(0), read(A2), on(A2, Step::raise(0, Active)), read(A1), reconnect]
}

pub fn stale_insert() -> Vec<Step> {
    let stale = Insert { handle: A2, silo: 1, age: Age(1), ..Insert::default() };
    vec![Step::insert(0), Step::Insert(stale), Step::raise(0, Active), Step::Insert(stale)]
}

pub fn stale_table() -> Vec<Step> {
    vec![Step::insert(0), on(A2, Step::insert(1)), Step::stale(0, true)]
}

pub fn stale_snapshot() -> Vec<Step> {
    vec![Step::insert(0), on(A2, Step::vote(0, VOTE)), Step::stale(0, false)]
}

pub fn duplicate() -> Vec<Step> {
    let duplicate = Step::InsertDuplicate { handle: A2, silo: 0, back: Age(0) };
    vec![Step::insert(0), duplicate, Step::raise(0, Dead), duplicate]
}

pub fn missing_rows() -> Vec<Step> {
    let missing = Step::UpdateMissing { handle: A1, silo: 1, generation: 0, age: Age(0) };
    let compacted = [Step::CLEANUP, Step::stale(0, false), Step::raise(0, Dead)];
    [[Step::insert(0), missing, Step::raise(0, Dead)], compacted].concat()
}

pub fn point_reads() -> Vec<Step> {
    let absent = |silo| Step::ReadAbsent { handle: A1, silo, generation: 1 };
    let mut steps = vec![absent(0)];
    steps.extend(inserts());
    steps.extend([Step::vote(0, VOTE), Step::raise(1, Dead), absent(0), absent(2)]);
    steps.extend((0..12).map(|silo| read_row(A2, silo)));
    steps.extend([Step::CLEANUP, read_row(A1, 1)]);
    steps
}

pub fn initialize_again() -> Vec<Step> {
    let again = |handle, create_version| Step::Other(Rare::Initialize { handle, create_version });
    vec![Step::insert(0), Step::vote(0, VOTE), again(A1, true), again(A2, false), again(A2, true)]
}

/// Both clusters use the same addresses.
pub fn two_clusters() -> Vec<Step> {
    let life = [Step::insert(0), Step::heartbeat(0, 1), Step::raise(0, Dead), Step::insert(1)];
    let steps = life.into_iter().chain([Step::CLEANUP]);
    let mut steps: Vec<_> = steps.flat_map(|step| [step, on(B1, step)]).collect();
    steps.extend([on(B1, Step::raise(1, Dead)), Step::raise(1, Dead), on(B1, Step::CLEANUP)]);
    steps
}

/// Each reason to keep a row comes alone first, so that a store that ignores one is still tested on
/// the others.
pub const CLEANUPS: &[fn() -> Vec<Step>] =
    &[kept_alive, kept_by_start, kept_by_heartbeat, kept_by_vote, cutoffs];

fn kept_alive() -> Vec<Step> {
    let rises = [Active, ShuttingDown, Stopping, Dead].map(|status| Step::raise(0, status));
    [Step::insert(0)].into_iter().chain(rises).flat_map(|step| [step, Step::CLEANUP]).collect()
}

/// The silo dies, and meets a cutoff at its latest time, and one just after.
fn kept_by(life: &[Step]) -> Vec<Step> {
    let cleanup = |cutoff| Step::Cleanup { handle: A2, cutoff: Some(cutoff) };
    let end = [Step::raise(0, Dead), cleanup(Cutoff::At(0)), cleanup(Cutoff::JustAfter(0))];
    [life, &end].concat()
}

fn kept_by_start() -> Vec<Step> {
    kept_by(&[Step::Insert(Insert { start: 1, ..Insert::default() })])
}

fn kept_by_heartbeat() -> Vec<Step> {
    kept_by(&[Step::insert(0), Step::heartbeat(0, 1)])
}

fn kept_by_vote() -> Vec<Step> {
    kept_by(&[Step::insert(0), Step::vote(0, VOTE)])
}

/// Three Dead rows, kept by their start, heartbeat and vote, beside an old live one. Then each in
/// turn meets a cutoff at its latest time, twice, and one just after.
fn cutoffs() -> Vec<Step> {
    let started_late = Insert { silo: 1, start: 10, ..Insert::default() };
    let old = |silo| Insert { silo, status: Rise(Some(Dead)), ..Insert::default() };
    let mut steps = vec![Step::insert(0), Step::CLEANUP, Step::Insert(started_late)];
    steps.extend([Step::insert(2), Step::heartbeat(2, 20), Step::insert(3)]);
    steps.push(Step::vote(3, Votes::Add { voter: 0, time: 30 }));
    steps.extend([1, 2, 3].map(|silo| Step::raise(silo, Dead)));
    steps.extend([4, 5].map(|silo| Step::Insert(old(silo))));
    for latest in [2, 1, 0] {
        let cutoffs = [Cutoff::At(latest), Cutoff::At(latest), Cutoff::JustAfter(latest)];
        steps.extend(cutoffs.map(|cutoff| Step::Cleanup { handle: A2, cutoff: Some(cutoff) }));
    }
    steps
}

fn deletion(foreign: bool) -> Vec<Step> {
    let delete = Step::Other(Rare::Delete { handle: A1, foreign });
    let rows = [Step::insert(0), Step::insert(1)];
    [rows, rows.map(|step| on(B1, step))].concat().into_iter().chain([delete]).collect()
}

pub fn own_deletion() -> Vec<Step> {
    deletion(false)
}

pub fn foreign_deletion() -> Vec<Step> {
    deletion(true)
}
