//! A C model as a [`Model`]: calls its handlers, and passes on the events that they send.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_uint};
use std::fmt::{self, Debug};
use std::rc::Rc;

use smallvec::SmallVec;

use super::bridge::{CEvent, CLp, CStream, Function, string};
use super::checkpoints::printed;
use super::globals::Write;
use super::guard::{self, Patience, Refusal, serve};
use super::heap::{self, HEAP, OWNER, Owner, SPARES_SENT};
use super::image::Image;
use super::leaks::{self, Allocation};
use super::message::Message;
use super::residue::{Course, judge_undo};
use super::stage::{self, Stage, stage};
use super::value::{Detail, Value};
use super::{coverage, streams};
use crate::rollback::{Event, Lp, Model, laws};
use crate::{Failure, Law, Outcome};

pub const OUT_OF_TIME: &str = "out of time";

/// What the running handler has asked of the engine.
#[derive(Default)]
struct Requests {
    /// Buffers for events, of which `used` are this handler's.
    buffers: Vec<*mut CEvent>,
    used: usize,
    sent: Vec<*mut CEvent>,
    output: String,
    suspension: Option<(bool, c_int)>,
    /// The state as `tw_snapshot` saved it for this event.
    snapshot: Vec<u8>,
}

thread_local! {
    static REQUESTS: RefCell<Requests> = RefCell::default();
    /// Whether `REQUESTS` has anything.
    static HAS_REQUESTS: Cell<bool> = const { Cell::new(false) };
    /// How many events have committed since the model was made.
    pub static COMMITS: Cell<u64> = const { Cell::new(0) };
    /// How many had committed whenever a whole run reached new code.
    pub static LANDMARKS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

#[inline(always)]
fn request<T>(make: impl FnOnce(&mut Requests) -> Result<T, Refusal>) -> T {
    serve(|| {
        if !stage::is_set() {
            return Err("a call that only a handler may make".to_owned().into());
        }
        HAS_REQUESTS.set(true);
        REQUESTS.with_borrow_mut(make)
    })
}

pub fn forget_events() {
    REQUESTS.take();
}

pub extern "C" fn new_event(
    destination: u64,
    delay: f64,
    sender: *mut CLp,
    priority: f64,
) -> *mut CEvent {
    request(|requests| {
        let stage = stage();
        if requests.used == requests.buffers.len() {
            let size = size_of::<CEvent>() + stage.message_size;
            let buffer = HEAP.with_borrow_mut(|heap| heap.allocate(size, Owner::Engine, 0))?;
            requests.buffers.push(buffer as *mut CEvent);
        }
        let event = requests.buffers[requests.used];
        requests.used += 1;
        // SAFETY: both are events in the model's heap.
        unsafe {
            let time = (*stage.event).time + delay;
            *event = CEvent { destination, time, delay, priority, sender, bits: 0, times_sent: 0 };
        }
        message_of(stage, event).fill(0);
        Ok(event)
    })
}

pub extern "C" fn send(event: *mut CEvent, times_sent: c_uint) {
    request(|requests| {
        if times_sent > 0
            || !requests.buffers[..requests.used].iter().rev().any(|&new| new == event)
        {
            let why = "tw_event_send needs an event that this handler has made and not sent";
            return Err(Refusal(laws::HANDLER, why.into()));
        }
        requests.sent.push(event);
        Ok(())
    })
}

pub unsafe extern "C" fn output(text: *const c_char) {
    // SAFETY: `tw_output` passes a string.
    request(|requests| Ok(requests.output += &unsafe { string(text) }))
}

pub extern "C" fn suspend(needs_reverse: c_int, error: c_int) {
    request(|requests| Ok(requests.suspension = Some((needs_reverse != 0, error))))
}

pub unsafe extern "C" fn snapshot(state: *mut u8, size: usize, restore: c_int) {
    request(|requests| {
        // SAFETY: the model passes its state and the size of that.
        let state = unsafe { std::slice::from_raw_parts_mut(state, size) };
        match restore {
            0 => requests.snapshot = state.to_vec(),
            _ if requests.snapshot.len() == size => state.copy_from_slice(&requests.snapshot),
            _ => return Err("tw_snapshot_restore has no snapshot to restore".to_owned().into()),
        }
        Ok(())
    })
}

#[inline(always)]
fn message_of<'a>(stage: &Stage, event: *mut CEvent) -> &'a mut [u64] {
    // SAFETY: each event has a message after it, and room to the end of a word.
    unsafe { std::slice::from_raw_parts_mut(event.add(1).cast(), stage.message_size.div_ceil(8)) }
}

/// Output with each address hidden, since those differ from run to run.
fn without_addresses(output: &str) -> String {
    let mut parts = output.split("0x");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        text + "0x" + if part.len() - rest.len() == 12 { rest } else { part }
    })
}

pub struct CModel {
    stage: &'static Stage,
    head_start: u64,
    /// Whether the streams take the engine's seeds, not those that `main` gave them.
    is_reseeded: bool,
}

/// The engine's handle on an LP, whose real state is in the model's heap.
#[derive(Default)]
pub struct State {
    pub index: usize,
    /// How many handlers it has run.
    pub calls: u64,
    /// If the last was a checked forward handler: the image before it.
    pub origin: Option<Rc<Image>>,
    /// How many events it has undone in a row.
    depth: usize,
    /// What the event that it has just undone allocated and did not free, and that event's time.
    kept: Option<Box<(Vec<Allocation>, f64)>>,
}

impl Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (image, kind) = (stage().image(self.index), stage().lp(self.index).1);
        Value::root(&image, kind.state, Detail::Brief).fmt(f)
    }
}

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

type CEventOf = Event<Message, Undo>;

impl CModel {
    /// Starts from clean globals.
    pub fn new(stage: &'static Stage, head_start: u64, is_reseeded: bool) -> Self {
        stage.reset();
        COMMITS.set(0);
        Self { stage, head_start, is_reseeded }
    }

    /// Calls a handler, with the event if it has one.
    #[inline(always)]
    fn call(
        &self,
        handler: Function,
        state: &mut State,
        mut event: Option<&mut CEventOf>,
        lp: &mut Lp<Message>,
    ) -> Outcome {
        let (stage, (its, _)) = (self.stage, self.stage.lps[state.index]);
        (state.calls, state.origin) = (state.calls + 1, None);
        stage.clock.set(stage.clock.get() + 1);
        if let Some(failure) = stage.hook_failure.take() {
            return Err(failure);
        }
        if handler == 0 {
            return Ok(());
        }
        // SAFETY: the LP and the event are in the model's heap, and the model is not running.
        let (memory, current) = unsafe { ((*its).state as usize, &mut *stage.event) };
        (current.time, current.priority) = (lp.now(), lp.key.priority().into());
        let (arguments, patience) = match &event {
            Some(event) => {
                let message = message_of(stage, stage.event);
                message.iter_mut().zip(&event.message.words).for_each(|(to, from)| *to = *from);
                current.bits = event.bits.0;
                let bits = &raw mut current.bits as usize;
                ([memory, bits, message.as_mut_ptr() as usize, its as usize], Patience::Event)
            }
            None => ([memory, its as usize, 0, 0], Patience::Setup),
        };
        OWNER.set(Owner::Lp(state.index as u32));
        let ended = streams::lend(its, lp.streams, || guard::call(handler, arguments, patience));
        OWNER.set(Owner::Main);
        streams::follow(stage.lp(state.index).0, lp.streams);
        if let Some(Event { message, bits, .. }) = &mut event {
            let words = message_of(stage, stage.event);
            // SAFETY: as above.
            bits.0 = unsafe { (*stage.event).bits };
            if !message.words.iter().eq(&*words) {
                message.words.copy_from_slice(words);
                message.payload = None;
            }
        }
        if HAS_REQUESTS.replace(false) {
            REQUESTS.with_borrow_mut(|requests| self.grant(requests, event, lp));
        }
        ended.map(drop)
    }

    /// Sends are taken at the handler's end, because ROSS lets it write a message after sending.
    #[inline(always)]
    fn grant(&self, requests: &mut Requests, event: Option<&mut CEventOf>, lp: &mut Lp<Message>) {
        let stage = self.stage;
        for &sent in &requests.sent {
            // SAFETY: it is one of the buffers.
            let &CEvent { destination, delay, priority, time, .. } = unsafe { &*sent };
            let words = SmallVec::from_slice(message_of(stage, sent));
            match stage.index_of(destination) {
                Some(to) => {
                    let has_pointers = words.iter().any(|&word| heap::contains(word));
                    let payload = has_pointers.then(|| self.hand_over(&words, to));
                    let message = Message { words, kind: stage.lps[to].1, payload };
                    lp.send_with_priority(to, delay, priority as f32, message);
                }
                // ROSS drops it without a look.
                None if time >= stage.end => {}
                None => {
                    let message = Message { words, kind: stage.lps[lp.id()].1, payload: None };
                    let detail =
                        format!("{message:?} was sent to the gid {destination}, which no LP has");
                    lp.fail(laws::DESTINATION.broken(detail));
                }
            }
        }
        requests.sent.clear();
        requests.used = 0;
        if !requests.output.is_empty() {
            lp.effects.output += &without_addresses(&std::mem::take(&mut requests.output));
        }
        match requests.suspension.take() {
            Some((true, error)) => lp.suspend_and_reverse(format_args!("error {error}")),
            Some((false, error)) => lp.suspend(format_args!("error {error}")),
            None => {}
        }
        if let Some(event) = event.filter(|_| !requests.snapshot.is_empty()) {
            event.undo.rest.get_or_insert_default().snapshot =
                std::mem::take(&mut requests.snapshot);
        }
    }

    /// Gives LP `to` the memory that the running handler has allocated for a message.
    #[cold]
    fn hand_over(&self, words: &[u64], to: usize) -> Rc<Image> {
        let oldest = HEAP.with_borrow(|heap| heap.fresh.first().map_or(u64::MAX, |first| first.1));
        let image = Image::take(words, self.stage.message_size, |block| block.serial >= oldest);
        HEAP.with_borrow_mut(|heap| {
            for object in &image.objects[1..] {
                if let Some(index) = heap.index_of(object.address) {
                    (heap.blocks[index].owner, heap.blocks[index].is_sent) =
                        (Owner::Lp(to as u32), true);
                }
            }
        });
        Rc::new(image)
    }

    /// Calls a handler that is never undone.
    #[inline(always)]
    fn call_once(
        &self,
        handler: Function,
        state: &mut State,
        event: Option<&mut CEventOf>,
        lp: &mut Lp<Message>,
    ) {
        coverage::enter(0);
        if let Err(failure) = self.call(handler, state, event, lp) {
            lp.fail(failure);
        }
        take_allocations();
    }

    #[inline(always)]
    fn run(&self, state: &mut State, event: &mut CEventOf, lp: &mut Lp<Message>) -> Outcome {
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
    fn undo(&self, state: &mut State, event: &mut CEventOf, lp: &mut Lp<Message>) -> Outcome {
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
            REQUESTS
                .with_borrow_mut(|requests| requests.snapshot = std::mem::take(&mut self.snapshot));
            HAS_REQUESTS.set(true);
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
fn take_allocations() -> Option<Vec<Allocation>> {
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

impl Model for CModel {
    type State = State;
    type Message = Message;
    type Undo = Undo;

    fn lps(&self) -> usize {
        self.stage.lps.len()
    }

    fn init(&self, lp: &mut Lp<Message>) -> State {
        let (its, kind) = self.stage.lp(lp.id());
        for (its, ours) in its.streams().iter_mut().zip(&*lp.streams) {
            if self.is_reseeded && its.is_reseeded == 0 {
                its.cursor.origin = ours.cursor.origin;
            }
        }
        streams::follow(its, lp.streams);
        let mut state = State { index: lp.id(), ..State::default() };
        self.call_once(kind.handlers.init, &mut state, None, lp);
        state
    }

    fn pre_run(&self, state: &mut State, lp: &mut Lp<Message>) {
        self.call_once(self.stage.lp(state.index).1.handlers.pre_run, state, None, lp);
    }

    #[inline]
    fn forward(&self, state: &mut State, event: &mut CEventOf, lp: &mut Lp<Message>) {
        if guard::is_late() {
            return lp.fail(Failure::Infrastructure(OUT_OF_TIME.into()));
        }
        self.run(state, event, lp).unwrap_or_else(|failure| lp.fail(failure));
    }

    #[inline]
    fn reverse(&self, state: &mut State, event: &mut CEventOf, lp: &mut Lp<Message>) {
        self.undo(state, event, lp).unwrap_or_else(|failure| lp.fail(failure));
    }

    #[inline]
    fn commit(&self, state: &mut State, event: &mut CEventOf, lp: &mut Lp<Message>) {
        state.kept = None;
        self.call_once(self.stage.lp(state.index).1.handlers.commit, state, Some(event), lp);
        if !self.stage.ledger.is_fuzzing.get() && coverage::take_news() {
            LANDMARKS.with_borrow_mut(|landmarks| landmarks.push(COMMITS.get()));
        }
        COMMITS.set(COMMITS.get() + 1);
    }

    fn finish(&self, state: &mut State, lp: &mut Lp<Message>) {
        self.call_once(self.stage.lp(state.index).1.handlers.finish, state, None, lp);
    }

    fn end_time(&self) -> f64 {
        self.stage.end
    }

    fn streams(&self) -> usize {
        self.stage.streams
    }

    fn head_start(&self) -> u64 {
        self.head_start
    }

    fn kind(&self, lp: usize) -> &str {
        &self.stage.lp(lp).1.name
    }

    fn print_state(&self, state: &State) -> String {
        let (lp, kind) = self.stage.lp(state.index);
        let own = printed(self.stage, kind.hooks.print_state, [lp.state as usize, 0]);
        own.unwrap_or_else(|| without_name(format!("{state:?}")))
    }

    fn print_event(&self, state: &State, message: &Message) -> String {
        let (lp, kind) = self.stage.lp(state.index);
        let mut words = message.words.to_vec();
        let arguments = [lp.state as usize, words.as_mut_ptr() as usize];
        printed(self.stage, kind.hooks.print_event, arguments)
            .unwrap_or_else(|| without_name(message.terse()))
    }
}

/// Drops the name of a structure that has fields to show, to leave them room.
fn without_name(printed: String) -> String {
    printed
        .find(" { ")
        .filter(|_| !printed.starts_with('['))
        .map_or(printed.clone(), |at| printed[at + 1..].into())
}
