//! What a handler asks of the engine: events, output, suspension and snapshots.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_uint};
use std::ptr::null_mut;

use super::bridge::{CEvent, CLp, string};
use super::guard::{Refusal, serve};
use super::heap::{HEAP, Owner};
use super::image::Image;
use super::message::{Message, SHORT};
use super::model::{CEventOf, CModel};
use super::stage::{self, Stage, stage};
use crate::rollback::{Lp, laws};

/// What few handlers ask for.
#[derive(Default)]
struct Requests {
    output: String,
    suspension: Option<(bool, c_int)>,
    /// The state as `tw_snapshot` saved it for this event.
    snapshot: Vec<u8>,
}

thread_local! {
    static REQUESTS: RefCell<Requests> = RefCell::default();
    static HAS_REQUESTS: Cell<bool> = const { Cell::new(false) };
    /// The last buffer that the running handler has taken. They follow the stage's own event.
    static LAST_MADE: Cell<*mut CEvent> = const { Cell::new(null_mut()) };
    /// The last event that it has sent. These too follow the stage's own.
    static LAST_SENT: Cell<*mut CEvent> = const { Cell::new(null_mut()) };
}

fn in_handler<T>(serve_request: impl FnOnce() -> Result<T, Refusal>) -> T {
    serve(|| match stage::is_set() {
        true => serve_request(),
        false => Err("a call that only a handler may make".to_owned().into()),
    })
}

fn request(make: impl FnOnce(&mut Requests) -> Result<(), Refusal>) {
    in_handler(|| {
        HAS_REQUESTS.set(true);
        REQUESTS.with_borrow_mut(make)
    })
}

/// Forgets what has been asked for.
pub fn reset(stage: &Stage) {
    REQUESTS.take();
    LAST_MADE.set(stage.event);
    LAST_SENT.set(stage.event);
}

/// An event, with room for a message of `size` bytes, and for [`SHORT`] words.
pub fn allocate_event(size: usize) -> Result<*mut CEvent, Refusal> {
    HEAP.with_borrow_mut(|heap| {
        let event = heap.allocate(size_of::<CEvent>() + size.max(SHORT * 8), Owner::Engine, 0)?;
        // The sanitizer must see a write past the message.
        heap.index_of(event)
            .into_iter()
            .for_each(|at| heap.blocks[at].size = size_of::<CEvent>() + size);
        Ok(event as *mut CEvent)
    })
}

#[cold]
fn add_buffer() -> *mut CEvent {
    in_handler(|| {
        let event = allocate_event(stage().message_size)?;
        // SAFETY: it is an event, now that there is a stage.
        unsafe { (*LAST_MADE.get()).next_buffer = event };
        Ok(event)
    })
}

pub extern "C" fn new_event(
    destination: u64,
    delay: f64,
    sender: *mut CLp,
    priority: f64,
) -> *mut CEvent {
    // SAFETY: the list holds events in the model's heap.
    let event = unsafe {
        let spare = LAST_MADE.get().as_ref().and_then(|last| last.next_buffer.as_mut());
        spare.unwrap_or_else(|| &mut *add_buffer())
    };
    let stage = stage();
    // SAFETY: as above.
    event.time = unsafe { (*stage.event).time } + delay;
    (event.destination, event.delay, event.priority) = (destination, delay, priority);
    (event.sender, event.times_sent, event.maker) = (sender, 0, stage.clock.get());
    LAST_MADE.set(event);
    let (start, rest) = message_of(stage, event).split_at_mut(SHORT);
    start.fill(0);
    if !rest.is_empty() {
        rest.fill(0);
    }
    event
}

pub unsafe extern "C" fn send(event: *mut CEvent, times_sent: c_uint) {
    // SAFETY: `tw_event_send` has written to the event, and the list holds events.
    unsafe {
        if times_sent > 0 || !stage::is_set() || (*event).maker != stage().clock.get() {
            return refuse_to_send();
        }
        (*LAST_SENT.replace(event)).next_sent = event;
    }
}

#[cold]
fn refuse_to_send() {
    let why = "tw_event_send needs an event that this handler has made and not sent";
    serve(|| Err(Refusal(laws::HANDLER, why.into())))
}

pub unsafe extern "C" fn output(text: *const c_char) {
    request(|requests| {
        // SAFETY: `tw_output` passes a string.
        requests.output += &unsafe { string(text) };
        Ok(())
    })
}

pub extern "C" fn suspend(needs_reverse: c_int, error: c_int) {
    request(|requests| {
        requests.suspension = Some((needs_reverse != 0, error));
        Ok(())
    })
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

/// Makes `snapshot` the one that the next handler can restore.
pub fn offer_snapshot(snapshot: Vec<u8>) {
    REQUESTS.with_borrow_mut(|requests| requests.snapshot = snapshot);
    HAS_REQUESTS.set(true);
}

#[inline(always)]
pub fn message_of<'a>(stage: &Stage, event: *mut CEvent) -> &'a mut [u64] {
    let words = stage.message_size.div_ceil(8).max(SHORT);
    // SAFETY: `allocate_event` has made that room.
    unsafe { std::slice::from_raw_parts_mut(event.add(1).cast(), words) }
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

impl CModel {
    /// Does what the handler that has just ended asked for. Sends wait until now, because ROSS
    /// lets a handler write a message after it has sent it.
    #[inline(always)]
    pub fn grant_requests(&self, event: Option<&mut CEventOf>, lp: &mut Lp<Message>) {
        let stage = self.stage;
        LAST_MADE.set(stage.event);
        let (mut sent, last) = (stage.event, LAST_SENT.replace(stage.event));
        while sent != last {
            // SAFETY: the list holds events, up to the last.
            let &CEvent { destination, delay, priority, .. } = unsafe {
                sent = (*sent).next_sent;
                &*sent
            };
            let Some(to) = stage.index_of(destination) else {
                self.misdirect(sent, lp);
                continue;
            };
            let kind = if stage.kinds.len() == 1 { 0 } else { stage.lps[to].1 };
            let words = message_of(stage, sent);
            let message = Message::read(words, kind, || Some(self.hand_over(words, to)));
            lp.send_with_priority(to, delay, priority as f32, message);
        }
        if HAS_REQUESTS.get() {
            self.grant_the_rest(event, lp);
        }
    }

    #[cold]
    fn misdirect(&self, sent: *mut CEvent, lp: &mut Lp<Message>) {
        // SAFETY: it is an event.
        let (stage, &CEvent { destination, time, .. }) = (self.stage, unsafe { &*sent });
        // ROSS drops an event after the end without a look.
        if time < stage.end {
            let message = Message::read(message_of(stage, sent), stage.lps[lp.id()].1, || None);
            let detail = format!("{message:?} was sent to the gid {destination}, which no LP has");
            lp.fail(laws::DESTINATION.broken(detail));
        }
    }

    #[inline(never)]
    fn grant_the_rest(&self, event: Option<&mut CEventOf>, lp: &mut Lp<Message>) {
        HAS_REQUESTS.set(false);
        let Requests { output, suspension, snapshot } = REQUESTS.take();
        lp.effects.output +=
            &if self.plot.is_compared { without_addresses(&output) } else { output };
        match suspension {
            Some((true, error)) => lp.suspend_and_reverse(format_args!("error {error}")),
            Some((false, error)) => lp.suspend(format_args!("error {error}")),
            None => {}
        }
        if let Some(event) = event.filter(|_| !snapshot.is_empty()) {
            event.undo.keep_snapshot(snapshot);
        }
    }

    /// Gives LP `to` the memory that the running handler has allocated for a message.
    #[cold]
    fn hand_over(&self, words: &[u64], to: usize) -> Image {
        let oldest = HEAP.with_borrow(|heap| heap.fresh.first().map_or(u64::MAX, |first| first.1));
        let size = self.stage.message_size;
        let image = Image::take(&words[..size.div_ceil(8)], size, |block| block.serial >= oldest);
        HEAP.with_borrow_mut(|heap| {
            for object in &image.objects[1..] {
                if let Some(index) = heap.index_of(object.address) {
                    let block = &mut heap.blocks[index];
                    (block.owner, block.is_sent) = (Owner::Lp(to as u32), true);
                }
            }
        });
        image
    }
}
