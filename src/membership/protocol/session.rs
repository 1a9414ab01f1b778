//! Makes one call at a time, and holds each answer against the contract.

use super::memory::Memory;
use crate::membership::contract::{failure, laws};
use crate::membership::rig::Journal;
use crate::membership::values::Values;
use crate::membership::{
    Address, Answer, Call, Cluster, Fixture, Handle, StoreError, StoreResult, View, situations,
};
use crate::{Event, EventId, Law, Outcome};

pub const LANES: [&str; 3] = ["A1", "A2", "B1"];

/// Whether a call is a line of the report, or is shown only if it goes wrong.
#[derive(Clone, Copy, PartialEq)]
pub enum Show {
    Always,
    OnFailure,
}

pub struct Session<'a> {
    pub fixture: &'a Fixture,
    pub journal: &'a mut Journal,
    pub values: Values,
    pub handles: [Handle; 3],
    clusters: Vec<Memory>,
    /// The version that each handle last read, if it has read any.
    last_read: [Option<i64>; 3],
    /// Whether one handle has been seen to read what another wrote.
    shares_state: bool,
    pub has_read_row: bool,
    /// The most reads that an update without a heartbeat before it has taken.
    pub reads_per_update: Option<u64>,
    pub calls: u64,
    latest_event: EventId,
}

pub fn first_handle(cluster: Cluster) -> usize {
    2 * cluster as usize
}

impl<'a> Session<'a> {
    /// Reads the version that each cluster starts from.
    pub async fn open(
        fixture: &'a Fixture,
        journal: &'a mut Journal,
        values: Values,
    ) -> Outcome<Self> {
        let mut session = Self {
            fixture,
            journal,
            values,
            handles: fixture.handles().clone(),
            clusters: Vec::with_capacity(2),
            last_read: [None; 3],
            shares_state: false,
            has_read_row: true,
            reads_per_update: None,
            calls: 0,
            latest_event: 0,
        };
        for handle in [Cluster::A, Cluster::B].map(first_handle) {
            let answer = session.send(handle, &Call::ReadAll, Show::OnFailure).await?;
            if let Ok(Answer::Read(view)) = &answer {
                session.clusters.push(Memory::new(&view.version));
            }
            let answer = answer.map_err(|error| failure(&laws::G03, "read_all", error))?;
            session.accept_view(handle, Ok(answer), &laws::G24)?;
        }
        Ok(session)
    }

    pub fn memory(&mut self, handle: usize) -> &mut Memory {
        &mut self.clusters[self.handles[handle].cluster() as usize]
    }

    /// Records a call and makes it.
    pub async fn send(
        &mut self,
        handle: usize,
        call: &Call,
        show: Show,
    ) -> Outcome<StoreResult<Answer>> {
        let event = self.journal.record(|| Event::at(LANES[handle], call.to_string()));
        (self.latest_event, self.calls) = (event, self.calls + 1);
        let answer = self.handles[handle].call(call).await?;
        self.journal.amend(event, |event| {
            event.minor = show == Show::OnFailure && answer.is_ok();
            event.state = answer.as_ref().map_or("error".into(), Answer::to_string);
        });
        Ok(answer)
    }

    /// Rewrites the line of the last call.
    pub fn amend(&mut self, change: impl FnOnce(&mut Event)) {
        self.journal.amend(self.latest_event, change);
    }

    /// A read that goes wrong with no call to blame breaks `otherwise`.
    fn judge(
        &mut self,
        handle: usize,
        call: &Call,
        answer: StoreResult<Answer>,
        otherwise: &Law,
    ) -> Outcome<Answer> {
        let memory = self.memory(handle);
        let answer = answer.map_err(|e| failure(memory.model.law_of(call), call.name(), e))?;
        if let Err(breach) = memory.model.apply(call, &answer) {
            self.amend(|event| event.minor = false);
            let law = breach.law.unwrap_or(otherwise);
            return Err(breach.violation(law, &format!("{}'s {}:", LANES[handle], call.name())));
        }
        if let Answer::Read(view) = &answer {
            memory.saw(&view.version);
            self.last_read[handle] = Some(view.version.number);
        }
        Ok(answer)
    }

    /// Makes a call that is not a read, and returns whether it was an accepted write.
    pub async fn call(&mut self, handle: usize, call: &Call, show: Show) -> Outcome<bool> {
        let answer = self.send(handle, call, show).await?;
        self.clusters[self.handles[handle].cluster().other() as usize].stirred = true;
        Ok(self.judge(handle, call, answer, &laws::G03)? == Answer::Written(true))
    }

    /// Makes a call, then reads the whole table to see what it did.
    pub async fn verified(&mut self, handle: usize, call: &Call) -> Outcome<bool> {
        let accepted = self.call(handle, call, Show::Always).await?;
        self.read_all(handle, Show::OnFailure, &laws::G03).await?;
        Ok(accepted)
    }

    pub async fn read_all(&mut self, handle: usize, show: Show, otherwise: &Law) -> Outcome {
        let answer = self.send(handle, &Call::ReadAll, show).await?;
        self.accept_view(handle, answer, otherwise)
    }

    fn accept_view(
        &mut self,
        handle: usize,
        answer: StoreResult<Answer>,
        otherwise: &Law,
    ) -> Outcome {
        if let Answer::Read(view) = self.judge(handle, &Call::ReadAll, answer, otherwise)? {
            let memory = self.memory(handle);
            (memory.view, memory.stirred) = (view, false);
        }
        Ok(())
    }

    /// `None` if the store has no `read_row`.
    pub async fn read_row(
        &mut self,
        handle: usize,
        address: Address,
        show: Show,
    ) -> Outcome<Option<View>> {
        if !self.has_read_row {
            return Ok(None);
        }
        let call = Call::ReadRow { address };
        let answer = self.send(handle, &call, show).await?;
        if let Err(StoreError::Unsupported(_)) = answer {
            self.amend(|event| event.minor = true);
            self.journal.reach(situations::NO_READ_ROW);
            self.has_read_row = false;
            return Ok(None);
        }
        match self.judge(handle, &call, answer, &laws::G15)? {
            Answer::Read(view) => Ok(Some(view)),
            _ => Ok(None),
        }
    }

    /// Sees that what was done to the other cluster has left this one alone.
    pub async fn check_isolation(&mut self, cluster: Cluster) -> Outcome {
        if self.clusters[cluster as usize].stirred {
            self.read_all(self.best_informed(cluster), Show::OnFailure, &laws::G24).await?;
        }
        Ok(())
    }

    /// The cluster's handle that read last, whose next read depends on no other handle.
    pub fn best_informed(&self, cluster: Cluster) -> usize {
        match cluster {
            Cluster::A => usize::from(self.last_read[1] > self.last_read[0]),
            Cluster::B => first_handle(cluster),
        }
    }

    /// The law that a full read through `handle` tests.
    pub fn law_of_read(&mut self, handle: usize) -> &'static Law {
        let now = self.memory(handle).current().number;
        match self.last_read[handle].map(|then| now.saturating_sub(then)) {
            Some(0) => &laws::G03,
            Some(2..) => &laws::G04,
            _ => &laws::G09,
        }
    }

    /// Once in a history, sees that a handle which is behind can catch up. Otherwise its next call
    /// would be blamed for handles that share nothing.
    pub async fn check_sharing(&mut self, handle: usize) -> Outcome {
        let law = self.law_of_read(handle);
        if !self.shares_state && *law != laws::G03 && self.memory(handle).has_commits() {
            self.shares_state = true;
            self.read_all(handle, Show::OnFailure, law).await?;
        }
        Ok(())
    }
}
