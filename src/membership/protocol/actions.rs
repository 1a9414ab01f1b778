//! Resolves each step into calls. A step that cannot keep the caller's duties does nothing.

use super::session::{LANES, Session, Show};
use super::step::{Insert, Rare, Step, Update};
use crate::membership::contract::laws;
use crate::membership::intent::{Age, Cutoff, Rise, Rows};
use crate::membership::situations::*;
use crate::membership::values::SILOS;
use crate::membership::{Address, Call, Cluster, Entry, Status};
use crate::printable::counted;
use crate::{Event, Failure, Outcome, pick};

/// What became of a step.
#[derive(Clone, Copy, PartialEq)]
pub enum Taken {
    Yes,
    Idle,
    EndedHistory,
}

/// Unwraps what a step needs, or leaves the step idle.
macro_rules! need {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return Ok(Taken::Idle),
        }
    };
}

impl Session<'_> {
    /// Takes a step, and leaves in it what its intents resolved to.
    pub async fn take(&mut self, step: &mut Step) -> Outcome<Taken> {
        let handle = pick(step.handle().0, LANES.len());
        step.handle().0 = handle as u16;
        self.check_isolation(self.handles[handle].cluster()).await?;
        if !matches!(step, Step::ReadAll { .. }) {
            self.check_sharing(handle).await?;
        }
        let values = self.values;
        match step {
            Step::ReadAll { .. } => self.read(handle).await,
            Step::ReadRow { silo, back, .. } => {
                let which = need!(self.memory(handle).started(silo, back));
                let address = self.memory(handle).life(which).address();
                self.read_one(handle, address).await
            }
            Step::ReadAbsent { silo, generation, .. } => {
                let address = self.memory(handle).unborn(values, silo, *generation);
                self.read_one(handle, address).await
            }
            Step::Insert(insert) => self.insert(handle, insert).await,
            Step::InsertDuplicate { silo, back, .. } => self.duplicate(handle, silo, back).await,
            Step::Update(update) => self.update(handle, update).await,
            Step::UpdateMissing { silo, generation, age, .. } => {
                let memory = self.memory(handle);
                let token = need!(memory.token(age));
                let address = memory.unborn(values, silo, *generation);
                // A tag that the store itself made, so that it can parse it.
                let row_tag = memory.view.rows.first().map_or(&token.tag, |row| &row.tag).clone();
                let entry = values.entry(address, Rise(Some(Status::Active)), 0, [0, 0]);
                self.journal.reach(UPDATE_MISSING);
                let call = Call::UpdateRow { entry, row_tag, version: token.next() };
                self.verified(handle, &call).await.map(|_| Taken::Yes)
            }
            Step::Heartbeat { silo, later, .. } => self.heartbeat(handle, silo, *later).await,
            Step::Cleanup { cutoff, .. } => self.cleanup(handle, *cutoff).await,
            Step::Bulk { rows, status, .. } => self.bulk(handle, rows, *status).await,
            Step::Other(Rare::Initialize { create_version, .. }) => {
                self.journal.reach(INITIALIZE);
                let call = Call::Initialize { create_version: *create_version };
                self.verified(handle, &call).await.map(|_| Taken::Yes)
            }
            Step::Other(Rare::Reconnect { .. }) => self.reconnect(handle).await,
            Step::Other(Rare::Delete { foreign, .. }) => self.delete(handle, *foreign).await,
        }
    }

    async fn read(&mut self, handle: usize) -> Outcome<Taken> {
        let law = self.law_of_read(handle);
        let own = self.handles[handle].cluster() == Cluster::A;
        self.journal.reach(if own { READ_ALL } else { READ_OTHER_CLUSTER });
        self.read_all(handle, Show::Always, law).await.map(|()| Taken::Yes)
    }

    async fn read_one(&mut self, handle: usize, address: Address) -> Outcome<Taken> {
        let view = need!(self.read_row(handle, address, Show::Always).await?);
        self.journal.reach(if view.rows.is_empty() { READ_ABSENT_ROW } else { READ_PRESENT_ROW });
        Ok(Taken::Yes)
    }

    async fn insert(&mut self, handle: usize, insert: &mut Insert) -> Outcome<Taken> {
        let (values, memory) = (self.values, self.memory(handle));
        let token = need!(memory.token(&mut insert.age));
        let address = memory.unborn(values, &mut insert.silo, insert.generation);
        let silo = usize::from(insert.silo);
        let predecessor = memory.last_life(silo).map(|life| memory.model.entry(life.address()));
        let predecessor = predecessor.map(|row| row.map(|entry| entry.status));
        self.journal.reach(match predecessor {
            _ if insert.age.0 > 0 => INSERT_STALE_TABLE,
            Some(None | Some(Status::Dead)) => START_SUCCESSOR,
            _ => INSERT_NEW,
        });
        self.journal.reach_if(predecessor == Some(None), SUCCESSOR_OF_COMPACTED);
        self.journal.reach_if(insert.age.0 >= 3, OLD_TOKEN);
        let times = [insert.start, insert.heartbeat];
        let entry = values.entry(address, insert.status, insert.fields, times);
        if self.verified(handle, &Call::InsertRow { entry, version: token.next() }).await? {
            let memory = self.memory(handle);
            memory.born(silo, need!(memory.snapshot(address)));
        }
        Ok(Taken::Yes)
    }

    async fn duplicate(&mut self, handle: usize, silo: &mut u16, back: &mut Age) -> Outcome<Taken> {
        let (values, memory) = (self.values, self.memory(handle));
        let which = need!(memory.started(silo, back));
        let address = memory.life(which).address();
        // A compacted identity is never inserted again.
        let present = need!(memory.model.entry(address));
        let mut entry = values.entry(address, Rise(None), 1, [1, 1]);
        entry.proxy_port = present.proxy_port ^ 1;
        let call = Call::InsertRow { entry, version: memory.current().next() };
        self.journal.reach(INSERT_DUPLICATE);
        self.verified(handle, &call).await.map(|_| Taken::Yes)
    }

    async fn update(&mut self, handle: usize, update: &mut Update) -> Outcome<Taken> {
        let (values, memory) = (self.values, self.memory(handle));
        let which = need!(memory.started(&mut update.silo, &mut update.back));
        let token = need!(memory.token(&mut update.age));
        let address = memory.life(which).address();
        let mut fresh_tag = memory.view.row(address).map(|row| row.tag.clone());
        if update.reread
            && let Some(mut view) = self.read_row(handle, address, Show::OnFailure).await?
        {
            fresh_tag = view.rows.pop().map(|row| row.tag);
        }

        let (present, stale) = (fresh_tag.is_some(), update.age.0 > 0);
        let life = self.memory(handle).life(which);
        let then = life.writes.iter().rfind(|write| write.version <= token.number);
        let then = then.filter(|_| !update.reread);
        let before_heartbeat = life.before_heartbeat.as_ref().filter(|(at, _)| *at == token.number);
        let row_tag = match (then, before_heartbeat, fresh_tag) {
            (Some(_), Some((_, tag)), _) => tag.clone(),
            (Some(then), ..) if stale => then.tag.clone(),
            (.., Some(fresh)) => fresh,
            _ => life.latest().tag.clone(),
        };
        let mut entry =
            values.changed(&then.unwrap_or(life.latest()).entry, update.status, update.votes);
        if !update.old_heartbeat {
            entry.heartbeat = life.published;
        }
        let kind = match stale {
            _ if !present => UPDATE_MISSING,
            true if life.latest().version > token.number => UPDATE_STALE_SNAPSHOT,
            true => UPDATE_STALE_TABLE,
            false if before_heartbeat.is_some() && !update.reread => UPDATE_AFTER_HEARTBEAT,
            false => UPDATE_FORWARD,
        };
        self.journal.reach(kind);
        self.journal.reach_if(!present, UPDATE_COMPACTED);
        self.journal.reach_if(update.age.0 >= 3, OLD_TOKEN);

        let call = Call::UpdateRow { entry, row_tag, version: token.next() };
        let (accepted, spent) = self.metered(handle, &call).await?;
        if accepted {
            self.check_update_budget(spent, kind == UPDATE_AFTER_HEARTBEAT)?;
            let memory = self.memory(handle);
            let snapshot = need!(memory.snapshot(address));
            memory.life(which).writes.push(snapshot);
        }
        Ok(Taken::Yes)
    }

    async fn heartbeat(&mut self, handle: usize, silo: &mut u16, later: u16) -> Outcome<Taken> {
        // Under a minute, so that no number of them reaches the late cutoff.
        let (span, memory) = (self.values.span(later & 0x07ff), self.memory(handle));
        let which = need!(memory.live(silo));
        let address = memory.life(which).address();
        let now = need!(memory.snapshot(address));
        let life = memory.life(which);
        life.before_heartbeat.take_if(|(at, _)| *at != now.version);
        life.before_heartbeat.get_or_insert((now.version, now.tag));
        life.published = life.published.plus(span);
        let call = Call::Heartbeat { address, time: life.published };
        self.journal.reach(if span == 0 { HEARTBEAT_REPEAT } else { HEARTBEAT_ADVANCE });
        let owner = if self.handles[handle].cluster() == Cluster::A { which.0 % 2 } else { handle };
        self.check_sharing(owner).await?;
        let (_, spent) = self.metered(owner, &call).await?;
        self.check_heartbeat_budget(spent).map(|()| Taken::Yes)
    }

    async fn cleanup(&mut self, handle: usize, cutoff: Option<Cutoff>) -> Outcome<Taken> {
        need!(self.values.0.cleanup.then_some(()));
        let (values, memory) = (self.values, self.memory(handle));
        let (cutoff, before) =
            (values.cutoff(cutoff, memory.model.entries()), memory.view.rows.len());
        let dead = || memory.model.entries().filter(|entry| entry.status == Status::Dead);
        let on_a_time = dead().any(|entry| entry.times().max() == Some(cutoff));
        let only_a_vote =
            |e: &Entry| !e.is_defunct(cutoff) && e.start_time.max(e.heartbeat) < cutoff;
        let kept_by_vote = dead().any(only_a_vote);
        self.journal.reach_if(on_a_time, CUTOFF_ON_A_TIME);
        self.journal.reach_if(kept_by_vote, KEPT_BY_VOTE);
        self.verified(handle, &Call::Cleanup { cutoff }).await?;
        let removed = before - self.memory(handle).view.rows.len();
        self.journal.reach_if(removed > 0, CLEANUP_DEAD);
        self.journal.reach_if(removed > 1, SEVERAL_COMPACTED);
        Ok(Taken::Yes)
    }

    /// Costs one insert and one `read_row` for each row, and one `read_all`.
    pub async fn bulk(&mut self, handle: usize, rows: &mut Rows, status: Rise) -> Outcome<Taken> {
        let (values, memory) = (self.values, self.memory(handle));
        let room = values.0.max_rows.saturating_sub(memory.view.rows.len());
        // Every later step reads the whole table, so it grows by much only once.
        let room = if memory.bulk_rows > 64 { room.min(4) } else { room };
        rows.0 = usize::from(rows.0).min(room) as u16;
        need!((rows.0 > 0).then_some(()));
        let silos = memory.bulk_rows..memory.bulk_rows + usize::from(rows.0);
        memory.bulk_rows = silos.end;
        let what = || format!("insert {}", counted(rows.0.into(), "row"));
        let shown = status.0.unwrap_or(Status::Joining);
        self.journal.record(|| Event::at(LANES[handle], format!("{}, {shown:?}", what())));
        for silo in silos {
            let address = values.address(SILOS + silo, 1);
            let entry = values.entry(address, status, 0, [0, 0]);
            let version = self.memory(handle).current().next();
            self.call(handle, &Call::InsertRow { entry, version }, Show::OnFailure).await?;
            match self.read_row(handle, address, Show::OnFailure).await {
                Ok(Some(_)) => {}
                Ok(None) => self.read_all(handle, Show::OnFailure, &laws::G01).await?,
                Err(Failure::Violation(seen)) => {
                    // If the full view is right, the insert was not at fault.
                    self.read_all(handle, Show::OnFailure, &laws::G01).await?;
                    return Err(laws::G15.broken_at(seen.cause, seen.detail));
                }
                Err(other) => return Err(other),
            }
        }
        self.read_all(handle, Show::OnFailure, &laws::G01).await?;
        let large = self.memory(handle).view.rows.len() > 100;
        self.journal.reach_if(large, LARGE_TABLE);
        Ok(Taken::Yes)
    }

    async fn reconnect(&mut self, handle: usize) -> Outcome<Taken> {
        self.journal.record(|| Event::at(LANES[handle], "connect, initialize, close the old"));
        self.journal.reach(RECONNECT);
        let new = self.fixture.connect(self.handles[handle].cluster()).await?;
        std::mem::replace(&mut self.handles[handle], new).close().await?;
        self.read_all(handle, Show::OnFailure, &laws::G09).await.map(|()| Taken::Yes)
    }
}
