//! The structures of `ross.h`, and the table of `opfuzz-host.h`.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_uint, c_ulong, c_void};

use super::{coverage, files, guard, heap, options, requests, search, stage, streams};
use crate::rollback::random::Cursor;

/// The address of a C function, or 0.
pub type Function = usize;

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct CStream {
    pub count: c_ulong,
    pub(super) cursor: Cursor,
    pub is_reseeded: u64,
}

#[repr(C)]
pub struct CEvent {
    pub destination: u64,
    pub time: f64,
    pub delay: f64,
    pub priority: f64,
    pub sender: *mut CLp,
    pub bits: u32,
    pub times_sent: c_uint,
    /// The clock of the handler that made it.
    pub maker: u64,
    pub next_buffer: *mut CEvent,
    pub next_sent: *mut CEvent,
    /// Keeps the message aligned for any type.
    pub unused: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CLpType {
    pub init: Function,
    pub pre_run: Function,
    pub forward: Function,
    pub reverse: Function,
    pub commit: Function,
    pub finish: Function,
    pub map: Function,
    pub state_size: usize,
}

#[repr(C)]
pub struct CLp {
    pub id: u64,
    pub gid: u64,
    pub state: *mut u8,
    pub kind: *const CLpType,
    /// A handler may set these two.
    pub streams: Cell<*mut CStream>,
    pub stream_count: Cell<usize>,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct CCheckpointer {
    pub kind: usize,
    pub size: usize,
    pub save: Function,
    pub clean: Function,
    pub check: Function,
    pub print_state: Function,
    pub print_checkpoint: Function,
    pub print_event: Function,
}

#[repr(C)]
pub struct COption {
    pub kind: c_int,
    pub name: *const c_char,
    pub help: *const c_char,
    pub value: *mut c_void,
}

#[repr(C)]
pub struct CSetup {
    pub lps: *const *mut CLp,
    pub lp_count: usize,
    pub message_size: usize,
    pub streams: usize,
    pub end: f64,
    pub current_event: *mut *mut CEvent,
    pub synch: c_uint,
}

/// `struct opfuzz_host`, in its order.
pub fn host_table() -> [*const (); 23] {
    [
        requests::new_event as _,
        requests::send as _,
        requests::output as _,
        requests::suspend as _,
        requests::snapshot as _,
        streams::uniform as _,
        streams::integer as _,
        streams::natural as _,
        streams::draw as _,
        streams::seed as _,
        streams::parts as _,
        heap::reallocate as _,
        heap::release as _,
        files::open as _,
        files::close as _,
        guard::stop as _,
        coverage::edge as _,
        coverage::compare as _,
        heap::access as _,
        options::add as _,
        options::parse as _,
        stage::add_checkpointer as _,
        search::run as _,
    ]
}

/// A C string, or nothing for a null pointer.
///
/// # Safety
/// `text` is null, or ends in a zero byte.
pub unsafe fn string(text: *const c_char) -> String {
    match text.is_null() {
        true => String::new(),
        false => unsafe { std::ffi::CStr::from_ptr(text) }.to_string_lossy().into(),
    }
}
