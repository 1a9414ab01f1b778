//! What a handler asks of the engine: events, output, suspension and snapshots.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_uint};
use std::rc::Rc;

use smallvec::SmallVec;

use super::bridge::{CEvent, CLp, string};
use super::guard::{Refusal, serve};
use super::heap::{self, HEAP, Owner};
use super::image::Image;
use super::message::Message;
use super::model::{CEventOf, CModel};
use super::stage::{self, Stage, stage};
use crate::rollback::{Lp, laws};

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
    request(|requests| {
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

#[inline(always)]
pub fn message_of<'a>(stage: &Stage, event: *mut CEvent) -> &'a mut [u64] {
    // SAFETY: each event has a message after it, and room to the end of a word.
    unsafe { std::slice::from_raw_parts_mut(event.add(1).cast(), stage.message_size.div_ceil(8)) }
}

/// Makes `snapshot` the one that the next handler can restore.
pub fn offer_snapshot(snapshot: Vec<u8>) {
    REQUESTS.with_borrow_mut(|requests| requests.snapshot = snapshot);
    HAS_REQUESTS.set(true);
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
    /// Does what the handler that has just ended asked for.
    #[inline(always)]
    pub fn grant_requests(&self, event: Option<&mut CEventOf>, lp: &mut Lp<Message>) {
        if HAS_REQUESTS.replace(false) {
            REQUESTS.with_borrow_mut(|requests| self.grant(requests, event, lp));
        }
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
            let output = std::mem::take(&mut requests.output);
            lp.effects.output +=
                &if self.plot.is_compared { without_addresses(&output) } else { output };
        }
        match requests.suspension.take() {
            Some((true, error)) => lp.suspend_and_reverse(format_args!("error {error}")),
            Some((false, error)) => lp.suspend(format_args!("error {error}")),
            None => {}
        }
        if let Some(event) = event.filter(|_| !requests.snapshot.is_empty()) {
            event.undo.keep_snapshot(std::mem::take(&mut requests.snapshot));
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
}
