//! Models that ask the engine for what it cannot do.

use opfuzz::rollback::{Event, Lp};

use super::toy::{Job, Toy};

/// Calls `misuse` for each job of the largest size.
fn on_large_jobs(faulty: bool, misuse: fn(&mut Lp<Job>)) -> Toy<()> {
    Toy::new(
        move |(), event, lp| {
            if faulty && event.message.size == 3 {
                misuse(lp);
            }
        },
        |(), _, _| {},
    )
}

pub fn negative_delay(faulty: bool) -> Toy<()> {
    on_large_jobs(faulty, |lp| lp.send(0, -0.5, Job::default()))
}

pub fn nan_delay(faulty: bool) -> Toy<()> {
    on_large_jobs(faulty, |lp| lp.send(0, f64::NAN, Job::default()))
}

pub fn unknown_destination(faulty: bool) -> Toy<()> {
    on_large_jobs(faulty, |lp| lp.send(lp.id() + 4, 1.0, Job::default()))
}

pub fn wild_priority(faulty: bool) -> Toy<()> {
    on_large_jobs(faulty, |lp| lp.send_with_priority(0, 1.0, 2.0, Job::default()))
}

pub fn real_suspension(faulty: bool) -> Toy<()> {
    on_large_jobs(faulty, |lp| lp.suspend_and_reverse("the job is too large"))
}

/// A large job is retried at once, for ever.
pub fn endless_chain(faulty: bool) -> Toy<()> {
    on_large_jobs(faulty, |lp| lp.send(lp.id(), 0.0, Job { size: 3, ..Job::default() }))
}

pub fn reverse_sends(faulty: bool) -> Toy<()> {
    Toy::new(
        |(), _, _| {},
        move |(), event: &mut Event<Job>, lp| {
            if faulty {
                lp.send(lp.id(), 1.0, event.message.clone());
            }
        },
    )
}
