//! Random cases in an engine's place, for a build that has none.

use super::Request;
use super::worker::Worker;
use crate::harness::swarm::Search;
use crate::harness::{Harness, records};

pub fn run(harness: Harness, request: Request) -> ! {
    let mut search = Search::new(request.seed.unwrap_or_default(), harness.subject.shape());
    let worker = Worker::start(harness, Some(request), Harness::explain);
    loop {
        let contents = search.next_case(&mut worker.session.borrow_mut().run);
        let input = || records::encode(&contents, usize::MAX);
        worker
            .take(worker.harness.subject.decode(&contents).map(|case| worker.judge(&*case, input)));
    }
}
