//! Published CRDT crates as subjects. Each adapter serves every version of its crate.
#![allow(clippy::duplicate_mod)]

#[path = "automerge/current.rs"]
pub mod automerge_current;
#[path = "automerge/old.rs"]
pub mod automerge_old;
pub mod loro_current;
#[path = "yrs/current.rs"]
pub mod yrs_current;
#[path = "yrs/old.rs"]
pub mod yrs_old;

use opfuzz::Harness;
use opfuzz::crdt::{Convergence, Delivery, Replica, Step};

/// The names of the subjects. Those that end in `-steady` avoid the faults known in their crate.
pub const NAMES: [&str; 7] =
    ["yrs-0.18.2", "automerge-0.9.0", "yrs", "automerge", "loro", "yrs-steady", "loro-steady"];

/// Longer cases would take most of the time on these crates.
pub fn target<R: Replica + 'static>(create: fn(u64) -> R) -> Convergence<R> {
    Convergence::new(create).max_steps(200)
}

fn trips_loro(step: &Step) -> bool {
    matches!(step, Step::CatchUp { batch: true, .. } | Step::Merge { .. })
}

/// The subject of that name.
pub fn subject(name: &str) -> Option<Harness> {
    let (yrs, loro) = (target(yrs_current::Yrs::new), target(loro_current::Loro::new));
    Some(match name {
        "yrs-0.18.2" => Harness::new(name, target(yrs_old::Yrs::new)),
        "automerge-0.9.0" => Harness::new(name, target(automerge_old::Automerge::new)),
        "yrs" => Harness::new(name, yrs),
        "automerge" => Harness::new(name, target(automerge_current::Automerge::new)),
        "loro" => Harness::new(name, loro),
        "yrs-steady" => Harness::new(name, yrs.delivery(Delivery::FIFO)),
        "loro-steady" => Harness::new(name, loro.skip(trips_loro)),
        _ => return None,
    })
}
