//! The LP that makes jobs and waits for them.

use std::collections::BTreeMap;

use super::{Job, Message, NetworkEvent, QueueingNetwork, TIMES};
use crate::rollback::Lp;

/// A client's state. Only the commit handler writes the last three fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Client {
    /// How many jobs it has made.
    pub submitted: u64,
    /// When each job that is still out was made.
    pub open: BTreeMap<u64, f64>,
    /// How many came back served.
    pub served: u64,
    /// How many were turned away.
    pub refused: u64,
    /// The total time that the served ones took.
    pub response_time: f64,
}

impl Client {
    pub(super) fn plan_next_job(network: &QueueingNetwork, lp: &mut Lp<Message>) {
        let delay = lp.stream(TIMES).exponential(network.interarrival);
        lp.send(lp.id(), delay, Message::Submit);
    }

    pub(super) fn forward(
        &mut self,
        network: &QueueingNetwork,
        event: &mut NetworkEvent,
        lp: &mut Lp<Message>,
    ) {
        if let Message::Done(number) | Message::Refused(number) = event.message {
            match self.open.remove(&number) {
                Some(start) => event.undo.time = start,
                // It has come back twice, by two routes, of which one will be cancelled.
                None => lp.suspend(format_args!("job {number} is not out")),
            }
        } else {
            self.open.insert(self.submitted, lp.now());
            network.send_to_a_station(Job { client: lp.id(), number: self.submitted }, lp);
            self.submitted += 1;
            Self::plan_next_job(network, lp);
        }
    }

    pub(super) fn reverse(&mut self, event: &NetworkEvent) {
        if let Message::Done(number) | Message::Refused(number) = event.message {
            self.open.insert(number, event.undo.time);
        } else {
            self.submitted -= 1;
            self.open.remove(&self.submitted);
        }
    }

    pub(super) fn commit(&mut self, event: &NetworkEvent, lp: &mut Lp<Message>) {
        let (client, taken) = (lp.id(), lp.now() - event.undo.time);
        match event.message {
            Message::Done(number) => {
                self.served += 1;
                self.response_time += taken;
                lp.output(format_args!("job {client}.{number} took {taken:.3}"));
            }
            Message::Refused(number) => {
                self.refused += 1;
                lp.output(format_args!("job {client}.{number} was refused"));
            }
            _ => {}
        }
    }
}
