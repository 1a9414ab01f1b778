//! Runs and undoes one event, and watches its memory, globals, streams and message.

use super::bridge::CStream;
use super::globals::Write;
use super::heap::{HEAP, SPARES_SENT};
use super::leaks::{self, Allocation};
use super::message::Message;
use super::model::{CEventOf, CModel, State};
use super::residue::{Course, judge_undo};
use super::stage::Stage;
use super::{coverage, requests, streams};
use crate::rollback::{Lp, laws};
use crate::{Failure, Law, Outcome};

/// What is known of an event's forward run.
#[derive(Default)]
pub struct Undo {
    course: Option<Course>,
    rest: Option<Box<Rest>>,
}

/// The part of [`Undo`] that most events do not have.
#[derive(Default)]
struct Rest {
    allocated: Vec<Allocation>,
    snapshot: Vec<u8>,
    globals: Vec<Write>,
    /// The stage's clock after the run.
    clock: u64,
    streams: Vec<CStream>,
    message: Option<Message>,
}

impl Undo {
    pub fn keep_snapshot(&mut self, snapshot: Vec<u8>) {
        self.rest.get_or_insert_default().snapshot = snapshot;
    }
}

impl CModel {
    #[inline(always)]
    pub fn run(&self, state: &mut State, event: &mut CEventOf, lp: &mut Lp<Message>) -> Outcome {
        let (stage, ledger) = (self.stage, &self.stage.ledger);
        let (its, kind) = stage.lp(state.index);
        if kind.handlers.forward == 0 {
            return Err(missing("forward"));
        }
        // The engine saves a checkpoint just before each event that it may undo.
        let before = stage.known_image(state.index);
        if before.is_some() && ledger.is_careful() {
            let (streams, message) = (its.streams().to_vec(), Some(event.message.clone()));
            event.undo.rest = Some(Box::new(Rest { streams, message, ..Rest::default() }));
        }
        let allowance = if ledger.is_fuzzing.get() { 512 } else { 8 };
        let is_watched = event.undo.rest.is_some() && ledger.watches_globals()
            || stage.globals.is_due(allowance);
        let globals = is_watched.then(|| stage.globals.copy());
        coverage::enter(usize::from(state.depth > 0));
        state.depth = 0;
        self.call(kind.handlers.forward, state, Some(event), lp)?;

        if let Some(writes) =
            globals.map(|copy| stage.globals.writes_since(&copy)).filter(|w| !w.is_empty())
        {
            ledger
                .written_globals
                .borrow_mut()
                .extend(writes.iter().map(|write| &*write.global.key));
            let rest = event.undo.rest.get_or_insert_default();
            (rest.globals, rest.clock) = (writes, stage.clock.get());
        }
        if let Some(allocated) = take_allocations() {
            event.undo.rest.get_or_insert_default().allocated = allocated;
        }
        if let Some(before) = before {
            state.origin = Some(before.clone());
            event.undo.course = Some(Course { before, after: stage.image(state.index) });
        }
        match state.kept.take().filter(|kept| kept.1 == lp.now()) {
            None => Ok(()),
            Some(mut kept) => {
                let messages =
                    lp.effects.sent.iter().map(|sent| &sent.message).chain([&event.message]);
                let words: Vec<_> = messages.flat_map(|message| message.words.to_vec()).collect();
                let when = "now that their event has been undone and has run again";
                leaks::check(stage, state.index, &mut kept.0, &words, when)
            }
        }
    }

    #[inline(always)]
    pub fn undo(&self, state: &mut State, event: &mut CEventOf, lp: &mut Lp<Message>) -> Outcome {
        let (stage, handler) = (self.stage, self.stage.lp(state.index).1.handlers.reverse);
        if handler == 0 {
            return Err(missing("reverse"));
        }
        let Undo { course, mut rest } = std::mem::take(&mut event.undo);
        let entry = course.as_ref().map(|_| stage.image(state.index));
        let globals = rest.as_mut().map(|rest| rest.begin_undo());
        (state.depth, state.kept) = (state.depth + 1, None);
        coverage::enter(1 + state.depth.min(3));
        SPARES_SENT.set(stage.ledger.is_fuzzing.get());
        let ended = self.call(handler, state, Some(event), lp);
        SPARES_SENT.set(false);
        ended?;

        let mut allocated = take_allocations().unwrap_or_default();
        if let Some((rest, globals)) = rest.zip(globals) {
            rest.end_undo(stage, state.index, &globals, &mut event.message);
            streams::follow(stage.lp(state.index).0, lp.streams);
            allocated.extend(rest.allocated);
        }
        if !allocated.is_empty() {
            leaks::check(
                stage,
                state.index,
                &mut allocated,
                &event.message.words,
                "after the undo",
            )?;
        }
        let is_repaired = course
            .zip(entry)
            .is_some_and(|(course, entry)| judge_undo(stage, state.index, &course, &entry));
        if !allocated.is_empty() && !is_repaired {
            state.kept = Some(Box::new((allocated, lp.now())));
        }
        Ok(())
    }
}

impl Rest {
    /// Gives what the written globals hold now.
    fn begin_undo(&mut self) -> Vec<Vec<u8>> {
        if !self.snapshot.is_empty() {
            requests::offer_snapshot(std::mem::take(&mut self.snapshot));
        }
        self.globals.iter().map(Write::current).collect()
    }

    /// Notes the globals, streams and message that are left changed, and puts back those set aside.
    fn end_undo(&self, stage: &Stage, index: usize, globals: &[Vec<u8>], message: &mut Message) {
        let (ledger, (lp, kind)) = (&stage.ledger, stage.lp(index));
        let is_at_once = stage.clock.get() == self.clock + 1;
        for (write, entry) in self.globals.iter().zip(globals) {
            // Other events may have changed it since, and rightly.
            if !write.is_undone() && (is_at_once || write.current() == *entry) {
                ledger.remarks.borrow_mut().insert(&write.global.key);
                if ledger.is_left(&write.global.key) {
                    write.revert();
                }
            }
        }
        let is_left = |what: &str| ledger.is_left(format!("{} {what}", kind.name).trim_start());
        for (number, (was, is)) in self.streams.iter().zip(lp.streams()).enumerate() {
            if was.cursor != is.cursor && is_left(&format!("stream {number}")) {
                *is = *was;
            }
        }
        if let Some(was) =
            self.message.as_ref().filter(|was| was.words != message.words && is_left("message"))
        {
            *message = was.clone();
        }
    }
}

#[inline(always)]
pub fn take_allocations() -> Option<Vec<Allocation>> {
    HEAP.with_borrow_mut(|heap| (!heap.fresh.is_empty()).then(|| std::mem::take(&mut heap.fresh)))
}

#[cold]
fn missing(handler: &str) -> Failure {
    let law = Law::new(
        laws::HANDLER.name,
        "an LP that gets events needs a forward and a reverse handler",
    );
    law.broken_at(handler, format!("the {handler} handler in its tw_lptype is NULL"))
}
