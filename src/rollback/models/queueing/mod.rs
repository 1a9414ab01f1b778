//! A queueing network, which uses all that a model can: several kinds of LP, queues and maps,
//! floats, two streams, priorities, suspension, and commit handlers that write.

mod client;
mod station;

use crate::Choices;
use crate::printable::counted;
use crate::rollback::{Event, Lp, Model};
pub use client::Client;
pub use station::Station;

/// Clients send jobs to stations, which serve one at a time and then pass it on or hand it back.
/// A full station turns a job away. Each job that ends is a line of output.
#[derive(Clone, Debug, PartialEq)]
pub struct QueueingNetwork {
    /// The number of clients, which are the first LPs.
    pub clients: usize,
    /// The number of stations: at least one.
    pub stations: usize,
    /// The most jobs that a station holds, the one in service included.
    pub capacity: usize,
    /// The mean time between one client's jobs.
    pub interarrival: f64,
    /// The mean time of service, which has a gamma distribution of shape 2.
    pub service: f64,
    /// The chance that a served job goes on to a station.
    pub onward: f64,
    /// The time that a job takes from one LP to another.
    pub transit: f64,
    /// The end time.
    pub end: f64,
}

impl Default for QueueingNetwork {
    fn default() -> Self {
        Self {
            clients: 2,
            stations: 3,
            capacity: 4,
            interarrival: 2.0,
            service: 1.0,
            onward: 0.3,
            transit: 0.1,
            end: 1000.0,
        }
    }
}

/// A piece of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    /// The LP that made it.
    pub client: usize,
    /// Its number among that client's jobs.
    pub number: u64,
}

/// The events of a [`QueueingNetwork`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    /// A client makes a job.
    Submit,
    /// A job reaches a station.
    Arrive(Job),
    /// A station ends the service of its first job.
    Depart,
    /// A job is back at its client, served.
    Done(u64),
    /// A job is back at its client, turned away.
    Refused(u64),
}

/// The state of either kind of LP.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// An LP that makes jobs.
    Client(Client),
    /// An LP that serves them.
    Station(Station),
}

/// What a forward handler keeps.
#[derive(Debug, Default)]
pub struct Saved {
    /// By stream. A gamma draw takes any number.
    draws: [u64; 2],
    /// A float that was overwritten or removed: subtraction would not restore a sum.
    time: f64,
    job: Option<Job>,
}

type NetworkEvent = Event<Message, Saved>;

const TIMES: usize = 0;
const ROUTES: usize = 1;

impl QueueingNetwork {
    /// Small parameters, for a fuzz target.
    pub fn choose(choices: &mut Choices) -> Self {
        Self {
            clients: 1 + choices.below(3),
            stations: 1 + choices.below(4),
            capacity: 1 + choices.below(5),
            service: *choices.one_of(&[1.0, 0.1, 5.0]),
            onward: *choices.one_of(&[0.0, 0.3, 0.9]),
            transit: *choices.one_of(&[0.1, 0.0, 1.0]),
            end: *choices.one_of(&[1000.0, 10.0]),
            ..Self::default()
        }
    }

    fn send_to_a_station(&self, job: Job, lp: &mut Lp<Message>) {
        let station = self.clients + lp.stream(ROUTES).below(self.stations);
        lp.send(station, self.transit, Message::Arrive(job));
    }
}

impl Model for QueueingNetwork {
    type State = Node;
    type Message = Message;
    type Undo = Saved;

    fn lps(&self) -> usize {
        self.clients + self.stations
    }

    fn streams(&self) -> usize {
        2
    }

    fn end_time(&self) -> f64 {
        self.end
    }

    fn init(&self, lp: &mut Lp<Message>) -> Node {
        match lp.id() < self.clients {
            true => Node::Client(Client::default()),
            false => Node::Station(Station::default()),
        }
    }

    fn pre_run(&self, node: &mut Node, lp: &mut Lp<Message>) {
        if let Node::Client(_) = node {
            Client::plan_next_job(self, lp);
        }
    }

    fn forward(&self, node: &mut Node, event: &mut NetworkEvent, lp: &mut Lp<Message>) {
        let start = [TIMES, ROUTES].map(|stream| lp.stream(stream).position());
        match node {
            Node::Client(client) => client.forward(self, event, lp),
            Node::Station(station) => station.forward(self, event, lp),
        }
        event.undo.draws = [TIMES, ROUTES].map(|at| lp.stream(at).position().abs_diff(start[at]));
    }

    fn reverse(&self, node: &mut Node, event: &mut NetworkEvent, lp: &mut Lp<Message>) {
        for stream in [TIMES, ROUTES] {
            lp.stream(stream).reverse(event.undo.draws[stream]);
        }
        match node {
            Node::Client(client) => client.reverse(event),
            Node::Station(station) => station.reverse(event),
        }
    }

    fn commit(&self, node: &mut Node, event: &mut NetworkEvent, lp: &mut Lp<Message>) {
        if let Node::Client(client) = node {
            client.commit(event, lp);
        }
    }

    fn finish(&self, node: &mut Node, lp: &mut Lp<Message>) {
        let id = lp.id();
        lp.output(match node {
            Node::Client(Client { served, refused, .. }) => {
                format!("client {id}: {served} served, {refused} refused")
            }
            Node::Station(Station { work, .. }) => format!("station {id}: {work:.3} of work"),
        });
    }

    fn kind(&self, lp: usize) -> &str {
        if lp < self.clients { "client" } else { "station" }
    }

    fn describe(&self) -> String {
        let Self { capacity, service, onward, transit, .. } = self;
        let clients = counted(self.clients as u64, "client");
        let stations = counted(self.stations as u64, "station");
        format!(
            "{clients}, {stations} of capacity {capacity}, service {service}, onward {onward}, \
             transit {transit}"
        )
    }

    fn print_state(&self, node: &Node) -> String {
        match node {
            Node::Client(client) => format!("{client:#?}"),
            Node::Station(station) => format!("{station:#?}"),
        }
    }
}
