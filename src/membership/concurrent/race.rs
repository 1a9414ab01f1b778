//! Keeps several calls in flight, and decides which of them runs.

use std::future::poll_fn;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::LocalBoxFuture;

use super::callers::Callers;
use super::step::{Rare, Step};
use crate::membership::contract::{End, History, Model, failure, law_of};
use crate::membership::intent::Awaits;
use crate::membership::rig::Journal;
use crate::membership::situations::*;
use crate::membership::wait::{Signal, racing, yield_now};
use crate::membership::{Answer, Call, Handle, StoreError, StoreResult};
use crate::{Event, EventId, Failure, Mark, Outcome, Situation, pick};

pub const LANES: [&str; 4] = ["A1", "A2", "A3", "A4"];
/// Each call with an unknown outcome can double the orders to try.
const MOST_UNKNOWN: usize = 4;
/// A call that is still running after this many await points is spinning on a paused one.
const MOST_AWAITS: usize = 512;

pub struct Race<'a> {
    pub journal: &'a mut Journal,
    history: History,
    /// Each line of the report, after the index of its call.
    lines: Vec<(usize, EventId)>,
    callers: Callers,
    lanes: Vec<Lane>,
    external: bool,
    unknown: usize,
    has_read_row: bool,
    /// Whether a call may have changed the table since a full read began.
    unread: bool,
    /// The last line of the report.
    latest_event: EventId,
}

struct Lane {
    handle: Handle,
    signal: Arc<Signal>,
    flight: Option<Flight>,
}

struct Flight {
    index: usize,
    call: Rc<Call>,
    answer: LocalBoxFuture<'static, Outcome<StoreResult<Answer>>>,
    awaits: usize,
    overlapped: bool,
    /// The lines at which it started, and at which it last ran.
    events: (EventId, EventId),
}

impl<'a> Race<'a> {
    pub fn new(
        journal: &'a mut Journal,
        callers: Callers,
        handles: Vec<Handle>,
        external: bool,
    ) -> Self {
        let lane = |handle| Lane { handle, signal: Arc::default(), flight: None };
        Self {
            journal,
            history: History::default(),
            lines: Vec::new(),
            callers,
            lanes: handles.into_iter().map(lane).collect(),
            external,
            unknown: 0,
            has_read_row: true,
            unread: false,
            latest_event: 0,
        }
    }

    /// Takes a step, and leaves in it what its intents resolved to. False if it did nothing.
    pub async fn take(&mut self, step: &mut Step) -> Outcome<bool> {
        match step {
            Step::Other(Rare::Settle) if self.flights().next().is_some() => self.settle().await?,
            Step::Other(Rare::Abandon { handle }) if self.unknown < MOST_UNKNOWN => {
                let Some(lane) = self.lane(handle, true) else { return Ok(false) };
                // The fixture would keep an initialisation, and with it any lock, until teardown.
                let initializes =
                    |flight: &mut Flight| matches!(*flight.call, Call::Initialize { .. });
                let Some(flight) = self.lanes[lane].flight.take_if(|flight| !initializes(flight))
                else {
                    return Ok(false);
                };
                self.abandon(lane, flight);
            }
            Step::Resume { handle, awaits } => {
                let Some(lane) = self.lane(handle, true) else { return Ok(false) };
                self.advance(lane, *awaits).await?;
            }
            Step::ReadRow { .. } if !self.has_read_row => return Ok(false),
            _ => {
                let Some((handle, awaits)) = step.schedule() else { return Ok(false) };
                let Some(lane) = self.lane(handle, false) else { return Ok(false) };
                let Some(call) = self.callers.resolve(step) else { return Ok(false) };
                self.start(lane, call);
                self.advance(lane, awaits).await?;
            }
        }
        if self.flights().next().is_none() {
            self.read_changes().await?;
        }
        let mut doing: Vec<_> = self.flights().map(|f| (f.call.name(), f.awaits.min(4))).collect();
        doing.sort_unstable();
        self.journal.state(&doing[..doing.len().min(2)]);
        Ok(true)
    }

    /// Ends every call, then reads what they left.
    pub async fn finish(&mut self) -> Outcome {
        self.settle().await?;
        self.unread |= self.unknown > 0;
        self.read_changes().await
    }

    /// How many calls have started.
    pub fn calls(&self) -> usize {
        self.history.calls()
    }

    /// Checks the history. The report leaves out the calls that started after a wrong answer, and
    /// the error says how many had started before.
    pub fn check(&mut self, start: Model) -> Result<(), (Failure, usize)> {
        self.history.check(start).inspect_err(|&(_, started)| {
            for &(_, event) in self.lines.iter().filter(|(index, _)| *index >= started) {
                self.journal.amend(event, |event| event.minor = true);
            }
        })
    }

    /// A read that overlaps nothing gives the next writers a current token.
    async fn read_changes(&mut self) -> Outcome {
        while self.unread {
            self.start(0, Call::ReadAll);
            self.settle().await?;
        }
        Ok(())
    }

    fn flights(&self) -> impl Iterator<Item = &Flight> {
        self.lanes.iter().filter_map(|lane| lane.flight.as_ref())
    }

    /// Resolves `handle` to the first lane from there that is `busy`, or is not.
    fn lane(&self, handle: &mut u16, busy: bool) -> Option<usize> {
        let count = self.lanes.len();
        let mut order = (0..count).map(|offset| (pick(*handle, count) + offset) % count);
        let lane = order.find(|&lane| self.lanes[lane].flight.is_some() == busy)?;
        *handle = lane as u16;
        Some(lane)
    }

    fn start(&mut self, lane: usize, call: Call) {
        let (call, mut overlapped) = (Rc::new(call), self.unknown > 0);
        for other in self.lanes.iter_mut().filter_map(|lane| lane.flight.as_mut()) {
            (other.overlapped, overlapped) = (true, true);
            if let Some(race) = race_of(&call, &other.call).or(race_of(&other.call, &call)) {
                self.journal.reach(race);
            }
        }
        self.unread &= *call != Call::ReadAll;
        let event = self.journal.record(|| Event::at(LANES[lane], call.to_string()));
        self.latest_event = event;
        let index = self.history.start(LANES[lane], call.clone());
        self.lines.push((index, event));
        let (handle, sent) = (self.lanes[lane].handle.clone(), call.clone());
        let answer = Box::pin(async move { handle.call(&sent).await });
        self.lanes[lane].flight =
            Some(Flight { index, call, answer, awaits: 0, overlapped, events: (event, event) });
    }

    async fn advance(&mut self, lane: usize, Awaits(awaits): Awaits) -> Outcome {
        if self.external {
            // Holding a call back could keep a server's lock from the one that we wait for.
            // Most calls wait only once, and a second turn would end them before anything overlaps.
            let mut turns = if awaits == 0 { usize::MAX } else { awaits.div_ceil(2).into() };
            let enough = |race: &Self| {
                turns -= 1;
                turns == 0 || race.lanes[lane].flight.is_none()
            };
            return self.run_all(enough).await;
        }
        for _ in 0..if awaits == 0 { MOST_AWAITS } else { awaits.into() } {
            if self.lanes[lane].flight.is_none() {
                break;
            }
            if !self.is_ready(lane).await {
                // A runtime may put a wake-up off until its own turn.
                yield_now().await;
                if !self.is_ready(lane).await {
                    break;
                }
            }
            poll_fn(|context| Poll::Ready(self.poll(lane, context))).await?;
        }
        Ok(())
    }

    async fn is_ready(&self, lane: usize) -> bool {
        poll_fn(|context| Poll::Ready(self.lanes[lane].can_run(context))).await
    }

    async fn settle(&mut self) -> Outcome {
        self.run_all(|_| false).await
    }

    /// Gives each call that can run a turn, until all have ended or there have been `enough` turns.
    async fn run_all(&mut self, mut enough: impl FnMut(&Self) -> bool) -> Outcome {
        poll_fn(|context| {
            let mut ran = false;
            for lane in 0..self.lanes.len() {
                if self.lanes[lane].can_run(context) {
                    self.poll(lane, context)?;
                    ran = true;
                }
            }
            let over = self.flights().next().is_none() || ran && enough(self);
            if over { Poll::Ready(Ok(())) } else { Poll::Pending }
        })
        .await
    }

    /// Runs a call to its next await point.
    fn poll(&mut self, lane: usize, context: &Context) -> Outcome {
        let Lane { signal, flight: Some(flight), .. } = &mut self.lanes[lane] else {
            return Ok(());
        };
        let polled = racing(|| Ok(signal.poll(flight.answer.as_mut(), context)))?;
        flight.awaits += 1;
        // On a server, only a call's start and end are known to be in order.
        if flight.events.1 != self.latest_event && (polled.is_ready() || !self.external) {
            let resumed = || Event::at(LANES[lane], format!("… {}", flight.call.name()));
            self.latest_event =
                self.journal.record(|| resumed().mark(Mark::Continues(flight.events.0)));
            flight.events.1 = self.latest_event;
            self.lines.push((flight.index, self.latest_event));
        }
        self.journal.amend(flight.events.1, |event| {
            event.state = match &polled {
                Poll::Pending if self.external => "in flight".into(),
                Poll::Pending => format!("waits at await {}", flight.awaits),
                Poll::Ready(Ok(Ok(answer))) => answer.to_string(),
                Poll::Ready(Ok(Err(error))) => format!("error: {error}"),
                Poll::Ready(Err(_)) => String::new(),
            };
        });
        match (polled, self.lanes[lane].flight.take()) {
            (Poll::Ready(answer), Some(flight)) => self.returned(flight, answer?),
            (_, flight) => {
                self.lanes[lane].flight = flight;
                Ok(())
            }
        }
    }

    fn returned(&mut self, flight: Flight, answer: StoreResult<Answer>) -> Outcome {
        let Flight { index, call, overlapped, .. } = flight;
        self.unread |= !call.is_read() || *call == Call::ReadAll && answer.is_err();
        let end = match (answer, &*call) {
            (Ok(answer), _) => End::Answered(self.callers.learn(&call, answer)),
            (Err(StoreError::Unsupported(_)), Call::ReadRow { .. }) => {
                self.journal.reach(NO_READ_ROW);
                self.has_read_row = false;
                End::GaveUp
            }
            (Err(StoreError::Infrastructure(cause)), _) => {
                self.unknown += 1;
                let trouble = || Failure::Infrastructure(format!("{}: {cause}", call.name()));
                return if self.unknown > MOST_UNKNOWN { Err(trouble()) } else { Ok(()) };
            }
            (Err(StoreError::Contention(_)), _)
            | (Err(StoreError::Failed(_)), Call::Cleanup { .. })
                if overlapped =>
            {
                // With a call of unknown outcome about, this could go on for ever.
                self.unknown += usize::from(self.unknown > 0 && call.is_read());
                if self.unknown > MOST_UNKNOWN {
                    return Err(Failure::Infrastructure(format!(
                        "{call} keeps meeting contention"
                    )));
                }
                End::GaveUp
            }
            (Err(error), _) => return Err(failure(law_of(&call), call.name(), error)),
        };
        self.history.end(index, end);
        Ok(())
    }

    fn abandon(&mut self, lane: usize, flight: Flight) {
        let dropped =
            || Event::at(LANES[lane], format!("… {}", flight.call.name())).state("dropped");
        self.latest_event =
            self.journal.record(|| dropped().mark(Mark::Continues(flight.events.0)));
        self.lines.push((flight.index, self.latest_event));
        self.journal.reach(DROPPED);
        self.unknown += 1;
        self.unread = true;
    }
}

impl Lane {
    fn can_run(&self, context: &Context) -> bool {
        self.flight.as_ref().is_some_and(|f| f.awaits == 0 || self.signal.is_woken(context))
    }
}

fn race_of(one: &Call, other: &Call) -> Option<Situation> {
    let token = |call: &Call| match call {
        Call::InsertRow { version, .. } | Call::UpdateRow { version, .. } => Some(version.number),
        _ => None,
    };
    match (one, other) {
        (Call::Cleanup { .. }, Call::Cleanup { .. }) => Some(TWO_CLEANUPS),
        (_, Call::Cleanup { .. }) if one.is_read() => Some(READ_AND_CLEANUP),
        (_, Call::Cleanup { .. }) => token(one).map(|_| WRITE_AND_CLEANUP),
        (Call::ReadAll, _) => token(other).map(|_| READ_ALL_AND_WRITE),
        (Call::ReadRow { .. }, _) => token(other).map(|_| READ_ROW_AND_WRITE),
        (Call::Heartbeat { address, .. }, Call::UpdateRow { entry, .. }) => {
            (*address == entry.address).then_some(HEARTBEAT_AND_UPDATE)
        }
        _ => token(one).filter(|&one| Some(one) == token(other)).map(|_| WRITES_WITH_ONE_TOKEN),
    }
}
