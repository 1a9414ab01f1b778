//! The server, its clients and the messages between them.

use super::Step;
use super::client::{Client, Pending, Submission};
use crate::ot::intention::Intention;
use crate::ot::laws::judge::{Judge, contrast, table};
use crate::ot::laws::rules::Rule;
use crate::ot::{OtType, Side};
use crate::{Draws, Event, EventId, Outcome, Situation, pick};

const BEHIND: Situation = Situation::new("an operation arrives two or more commits behind");
const PAST_BUFFER: Situation =
    Situation::new("a commit passes an operation in flight and a buffer");
const LOST: Situation = Situation::new("an operation is lost with its connection");
const RESENT_LATER: Situation = Situation::new("an operation is sent again, transformed");
const DUPLICATE: Situation = Situation::new("an operation arrives twice");
const OFFLINE: Situation = Situation::new("an edit is made without a connection");
pub const SITUATIONS: &[Situation] = &[BEHIND, PAST_BUFFER, LOST, RESENT_LATER, DUPLICATE, OFFLINE];

/// An entry of the server's history. To its author, it is the acknowledgement.
struct Commit<T: OtType> {
    op: T::Op,
    author: usize,
    doc: T::Doc,
    event: EventId,
}

/// An edit's author, and the first revision that holds it.
struct Fate {
    author: usize,
    revision: Option<usize>,
}

pub struct System<'j, 'a, T: OtType> {
    pub judge: &'j mut Judge<'a, T>,
    start: T::Doc,
    history: Vec<Commit<T>>,
    /// For each client, the number of its last operation to be committed.
    committed: Vec<usize>,
    clients: Vec<Client<T>>,
    /// For each client, the revision at which it last sent an operation.
    sent_at: Vec<usize>,
    /// The side of an operation that is not yet committed.
    pending_side: Side,
    intention: Option<Intention>,
    fates: Vec<Fate>,
    /// Set once a document is too large to edit.
    full: bool,
}

impl<'j, 'a, T: OtType> System<'j, 'a, T> {
    pub fn new(
        judge: &'j mut Judge<'a, T>,
        start: T::Doc,
        clients: usize,
        committed_wins: bool,
    ) -> Self {
        Self {
            intention: judge.intention(&start),
            judge,
            history: Vec::new(),
            committed: vec![0; clients],
            clients: (0..clients).map(|_| Client::new(start.clone())).collect(),
            sent_at: vec![0; clients],
            start,
            pending_side: if committed_wins { Side::Right } else { Side::Left },
            fates: Vec::new(),
            full: false,
        }
    }

    fn doc_at(&self, revision: usize) -> &T::Doc {
        self.history[..revision].last().map_or(&self.start, |commit| &commit.doc)
    }

    fn can_take(&self, step: &Step, client: &Client<T>) -> bool {
        match step {
            Step::Edit { .. } => !self.full,
            Step::Upload { .. } => !client.uplink.is_empty(),
            Step::Download { .. } => client.connected && client.revision < self.history.len(),
            Step::Disconnect { .. } => client.connected,
            Step::Resend { .. } => !client.connected || !client.pending.is_empty(),
        }
    }

    pub fn take(&mut self, index: usize, step: &Step) -> Outcome {
        let count = self.clients.len();
        let mut turns = (0..count).map(|turn| (pick(step.client(), count) + turn) % count);
        let Some(client) = turns.find(|&client| self.can_take(step, &self.clients[client])) else {
            self.judge.run.idle(index);
            return Ok(());
        };
        self.judge.run.restate(index, || step.by(client as u16));
        match step {
            Step::Edit { draws, .. } => self.edit(index, client, draws)?,
            Step::Upload { .. } => self.upload(client)?,
            Step::Download { .. } => self.download(client)?,
            Step::Disconnect { .. } => self.disconnect(client),
            Step::Resend { .. } => self.resend(client),
        }
        let Client { pending, revision, connected, uplink, .. } = &self.clients[client];
        let behind = (self.history.len() - revision).min(3);
        let state = (pending.len().min(3), behind, connected, uplink.len().min(2));
        self.judge.run.state((std::mem::discriminant(step), state));
        Ok(())
    }

    /// Reconnects every client and delivers everything, so that each must hold the last revision.
    pub fn settle(&mut self) -> Outcome {
        for client in 0..self.clients.len() {
            if !self.clients[client].connected {
                self.resend(client);
            }
        }
        loop {
            // Uploads first, so that operations meet as many others as they can.
            let uploader = self.clients.iter().position(|client| !client.uplink.is_empty());
            let behind = self.clients.iter().position(|c| c.revision < self.history.len());
            match (uploader, behind) {
                (Some(client), _) => self.upload(client)?,
                (_, Some(client)) => self.download(client)?,
                _ => return self.check_intention(),
            }
        }
    }

    fn record(&mut self, client: usize, action: &str) -> EventId {
        self.judge.run.record(|| Event::at(format!("client {client}"), action))
    }

    fn send(&mut self, client: usize, event: EventId) {
        self.sent_at[client] = self.clients[client].revision;
        self.clients[client].send(event);
    }

    fn edit(&mut self, index: usize, id: usize, draws: &Draws) -> Outcome {
        let (judge, client) = (&mut *self.judge, &mut self.clients[id]);
        let Some(edit) = judge.generate(&client.doc, id, draws)? else { return Ok(()) };
        let ot = judge.ot;
        judge.run.restate(index, || Step::Edit { client: id as u16, draws: edit.draws.clone() });
        let event = judge.run.record(|| {
            let verb =
                if client.connected && client.pending.is_empty() { "sends" } else { "holds" };
            let action = format!("edits, and {verb} {}", ot.show_op(&edit.op));
            Event::at(format!("client {id}"), action).state(ot.show_doc(&edit.after))
        });
        if !judge.verify(&client.doc, &edit)? {
            return Ok(());
        }
        judge.run.reach_times(OFFLINE, (!client.connected).into());
        self.full = judge.is_too_large(&edit.after);
        let modelled = self.intention.as_mut().map(|model| {
            let saw = |earlier: usize| {
                let Fate { author, revision } = self.fates[earlier];
                author == id || revision.is_some_and(|revision| revision <= client.revision)
            };
            judge.intend(model, &client.doc, &edit, saw)
        });
        self.fates.push(Fate { author: id, revision: None });
        if client.edit(judge, edit.op, edit.after, modelled)? {
            self.send(id, event);
        }
        Ok(())
    }

    fn disconnect(&mut self, id: usize) {
        self.record(id, "loses its connection");
        let client = &mut self.clients[id];
        self.judge.run.reach_times(LOST, client.uplink.len() as u64);
        client.uplink.clear();
        client.connected = false;
    }

    fn resend(&mut self, id: usize) {
        let client = &mut self.clients[id];
        let was_connected = std::mem::replace(&mut client.connected, true);
        let (ot, in_flight) = (self.judge.ot, client.pending.front().map(|pending| &pending.op));
        let transformed = in_flight.is_some() && client.revision > self.sent_at[id];
        self.judge.run.reach_times(RESENT_LATER, transformed.into());
        let event = self.judge.run.record(|| {
            let action = match (was_connected, in_flight) {
                (_, None) => "reconnects".into(),
                (true, Some(op)) => format!("sends again {}", ot.show_op(op)),
                (false, Some(op)) => format!("reconnects, and sends {}", ot.show_op(op)),
            };
            Event::at(format!("client {id}"), action)
        });
        self.send(id, event);
    }

    fn upload(&mut self, author: usize) -> Outcome {
        let Some(submission) = self.clients[author].uplink.pop_front() else { return Ok(()) };
        let Submission { pending: Pending { op, number, edits }, revision, sent_by } = submission;
        let (ot, side) = (self.judge.ot, self.pending_side);
        let arrival = |action: String| Event::at("server", action).sent_by(sent_by);
        if number <= self.committed[author] {
            self.judge.run.reach(DUPLICATE);
            self.judge.run.record(|| arrival(format!("ignores a repeat from client {author}")));
            return Ok(());
        }
        let missed = &self.history[revision..];
        self.judge.run.reach_times(BEHIND, (missed.len() > 1).into());
        let doc = self.history.last().map_or(&self.start, |commit| &commit.doc);
        let commit = self.judge.attempt(Rule::Convergence, |judge| {
            let op = match missed {
                [] => op,
                _ => judge.reconcile(|judge| {
                    missed.iter().try_fold(op, |op, commit| judge.transform(&op, &commit.op, side))
                })?,
            };
            let event = judge
                .run
                .record(|| arrival(format!("commits client {author}'s {}", ot.show_op(&op))));
            let doc = judge.apply(Rule::Convergence, doc, &op)?;
            judge.run.observe(event, || ot.show_doc(&doc));
            Ok(Commit { op, author, doc, event })
        })?;
        let Some(commit) = commit else {
            self.reload(author);
            return Ok(());
        };
        self.history.push(commit);
        self.committed[author] = number;
        edits.iter().for_each(|&edit| self.fates[edit].revision = Some(self.history.len()));
        // Each check reads every edit so far, so they thin out as the history grows.
        if self.history.len().is_power_of_two() { self.check_intention() } else { Ok(()) }
    }

    fn download(&mut self, id: usize) -> Outcome {
        let (ot, side, client) = (self.judge.ot, self.pending_side, &mut self.clients[id]);
        let commit = &self.history[client.revision];
        let arrival =
            |action: String| Event::at(format!("client {id}"), action).sent_by(commit.event);
        client.revision += 1;
        if commit.author == id {
            client.pending.pop_front();
            let event = self.judge.run.record(|| match client.pending.front() {
                Some(next) => {
                    arrival(format!("is acknowledged, and sends {}", ot.show_op(&next.op)))
                }
                None => arrival("is acknowledged".into()),
            });
            self.send(id, event);
        } else {
            self.judge.run.reach_times(PAST_BUFFER, (client.pending.len() > 1).into());
            let received = self.judge.attempt(Rule::Convergence, |judge| {
                let mut op = commit.op.clone();
                client.transform(judge, &mut op, side)?;
                let event = judge.run.record(|| {
                    arrival(format!("applies client {}'s {}", commit.author, ot.show_op(&op)))
                });
                client.doc = judge.apply(Rule::Convergence, &client.doc, &op)?;
                judge.run.observe(event, || ot.show_doc(&client.doc));
                Ok(())
            })?;
            if received.is_none() {
                self.reload(id);
            }
        }
        self.check_agreement(id)
    }

    /// What a client does when the type refuses a conflict.
    fn reload(&mut self, id: usize) {
        let revision = self.history.len();
        let (ot, doc) = (self.judge.ot, self.doc_at(revision).clone());
        let event = self.record(id, "meets a conflict, drops its edits and reloads");
        self.judge.run.observe(event, || ot.show_doc(&doc));
        self.clients[id].reload(doc, revision);
        // The model has no notion of an edit that is withdrawn.
        self.intention = None;
    }

    /// A client with nothing pending must hold what the server held at the same revision.
    fn check_agreement(&mut self, id: usize) -> Outcome {
        let Client { doc, revision, pending, .. } = &self.clients[id];
        let (ot, served) = (self.judge.ot, self.doc_at(*revision));
        let agrees = !pending.is_empty() || doc == served || !self.judge.is_on(Rule::Convergence);
        Rule::Convergence.law().require(agrees, || {
            let holders = ["  the server".into(), format!("  client {id}")];
            let rows = table(holders.into_iter().zip(contrast(ot, [served, doc])));
            format!("after commit {revision}, with no edit pending\n{rows}")
        })
    }

    fn check_intention(&mut self) -> Outcome {
        let (Some(model), Some(last)) = (&self.intention, self.history.last()) else {
            return Ok(());
        };
        let committed = |edit: usize| self.fates[edit].revision.is_some();
        self.judge.check_intention(model, ("the server", &last.doc), committed)
    }
}
