//! The LP that serves jobs, first come, first served.

use std::collections::{BTreeMap, VecDeque};

use super::{Job, Message, NetworkEvent, QueueingNetwork, ROUTES, TIMES};
use crate::rollback::Lp;

/// A station's state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Station {
    /// The job in service, and then those that wait.
    pub queue: VecDeque<Job>,
    /// How many of them each client has, if any.
    pub load: BTreeMap<usize, u32>,
    /// The total length of the services that it has begun.
    pub work: f64,
}

const ADMITTED: u32 = 0;

/// A departure makes room for an arrival at the same time.
const DEPARTURE_PRIORITY: f32 = 0.5;

impl Station {
    pub(super) fn forward(
        &mut self,
        network: &QueueingNetwork,
        event: &mut NetworkEvent,
        lp: &mut Lp<Message>,
    ) {
        event.undo.time = self.work;
        if let Message::Arrive(job) = event.message {
            if !event.bits.set(ADMITTED, self.queue.len() < network.capacity) {
                return lp.send(job.client, network.transit, Message::Refused(job.number));
            }
            self.queue.push_back(job);
            self.count_in(job);
            if self.queue.len() == 1 {
                self.begin_service(network, lp);
            }
        } else {
            let job = self.queue.pop_front().expect("a station plans a departure for each service");
            event.undo.job = Some(job);
            self.count_out(job);
            if lp.stream(ROUTES).uniform() < network.onward {
                network.send_to_a_station(job, lp);
            } else {
                lp.send(job.client, network.transit, Message::Done(job.number));
            }
            if !self.queue.is_empty() {
                self.begin_service(network, lp);
            }
        }
    }

    pub(super) fn reverse(&mut self, event: &NetworkEvent) {
        self.work = event.undo.time;
        if let Some(job) = event.undo.job {
            self.queue.push_front(job);
            self.count_in(job);
        } else if event.bits.get(ADMITTED)
            && let Some(job) = self.queue.pop_back()
        {
            self.count_out(job);
        }
    }

    fn begin_service(&mut self, network: &QueueingNetwork, lp: &mut Lp<Message>) {
        let length = lp.stream(TIMES).gamma(2.0, network.service / 2.0);
        self.work += length;
        lp.send_with_priority(lp.id(), length, DEPARTURE_PRIORITY, Message::Depart);
    }

    fn count_in(&mut self, job: Job) {
        *self.load.entry(job.client).or_default() += 1;
    }

    fn count_out(&mut self, job: Job) {
        if let Some(count @ 2..) = self.load.remove(&job.client) {
            self.load.insert(job.client, count - 1);
        }
    }
}
