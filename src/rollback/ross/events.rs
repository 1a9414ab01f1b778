//! Runs and undoes one event, and watches its memory, globals, streams and message.

use std::rc::Rc;

use super::bridge::CStream;
use super::globals::Write;
use super::heap::{SPARES_SENT, has_allocations, take_allocations};
use super::image::Image;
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
        let (stage, ledger, handler) =
            (self.stage, &self.stage.ledger, state.kind.handlers.forward);
        if handler == 0 {
            return Err(missing("forward"));
        }
        // The engine saves a checkpoint just before each event that it may undo.
        let before = stage.known_image(state.index);
        let is_careful = before.is_some() && ledger.is_careful();
        if is_careful {
            event.undo.rest = Some(Rest::before(state, &event.message));
        }
        let allowance = if ledger.is_fuzzing.get() { 512 } else { 2 };
        let is_watched = is_careful && ledger.watches_globals() || stage.globals.is_due(allowance);
        let globals = is_watched.then(|| stage.globals.copy());
        coverage::enter(usize::from(state.depth > 0));
        state.depth = 0;
        self.call(handler, state, Some(event), lp)?;
        if before.is_none() && globals.is_none() && state.kept.is_none() && !has_allocations() {
            return Ok(());
        }
        self.note_run(state, event, lp, before, globals)
    }

    /// Keeps what an undo will be judged by.
    #[inline(never)]
    fn note_run(
        &self,
        state: &mut State,
        event: &mut CEventOf,
        lp: &Lp<Message>,
        before: Option<Rc<Image>>,
        globals: Option<Vec<u8>>,
    ) -> Outcome {
        let (stage, ledger) = (self.stage, &self.stage.ledger);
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
                let words: Vec<_> = messages.flat_map(|message| message.words().to_vec()).collect();
                let when = "now that their event has been undone and has run again";
                leaks::check(stage, state.index, &mut kept.0, &words, when)
            }
        }
    }

    #[inline(always)]
    pub fn undo(&self, state: &mut State, event: &mut CEventOf, lp: &mut Lp<Message>) -> Outcome {
        let (stage, handler) = (self.stage, state.kind.handlers.reverse);
        if handler == 0 {
            return Err(missing("reverse"));
        }
        let entry = event.undo.course.as_ref().map(|_| stage.image(state.index));
        let globals = event.undo.rest.as_mut().map(|rest| rest.begin_undo());
        (state.depth, state.kept) = (state.depth + 1, None);
        coverage::enter(1 + state.depth.min(3));
        SPARES_SENT.set(stage.ledger.is_fuzzing.get());
        let ended = self.call(handler, state, Some(event), lp);
        SPARES_SENT.set(false);
        if ended.is_err() || entry.is_none() && globals.is_none() && !has_allocations() {
            return ended;
        }
        self.judge(state, event, lp, entry, globals)
    }

    /// Looks at what an undo has left, given the image and the written globals from just before it.
    #[inline(never)]
    fn judge(
        &self,
        state: &mut State,
        event: &mut CEventOf,
        lp: &mut Lp<Message>,
        entry: Option<Rc<Image>>,
        globals: Option<Vec<Vec<u8>>>,
    ) -> Outcome {
        let (stage, Undo { course, rest }) = (self.stage, std::mem::take(&mut event.undo));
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
                event.message.words(),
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
    #[cold]
    fn before(state: &State, message: &Message) -> Box<Self> {
        Box::new(Self {
            streams: state.lp.streams().to_vec(),
            message: Some(message.clone()),
            ..Self::default()
        })
    }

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
            self.message.as_ref().filter(|was| was.words() != message.words() && is_left("message"))
        {
            *message = was.clone();
        }
    }
}

#[cold]
fn missing(handler: &str) -> Failure {
    let law = Law::new(
        laws::HANDLER.name,
        "an LP that gets events needs a forward and a reverse handler",
    );
    law.broken_at(handler, format!("the {handler} handler in its tw_lptype is NULL"))
}
