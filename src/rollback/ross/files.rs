//! The model's printing, and the files that it opens.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::ptr;

use libc::FILE;

use super::guard::{self, serve};

/// How much of what the model printed is kept.
const TAIL_BYTES: usize = 1 << 14;

#[derive(Default)]
struct Printing {
    is_shown: bool,
    tail: Vec<u8>,
    /// The last call that printed, and how many bytes.
    last_call: (u64, usize),
}

#[derive(Default)]
struct Files {
    /// Those open at `tw_run`, with their positions if they are for reading.
    of_main: Vec<(*mut FILE, Option<c_long>)>,
    of_case: Vec<(*mut FILE, bool)>,
    /// Cases are being run: they write to no new file, and close none of `main`'s.
    is_searching: bool,
    is_diverted: bool,
}

thread_local! {
    static PRINTING: RefCell<Printing> = RefCell::default();
    static FILES: RefCell<Files> = RefCell::default();
}

#[repr(C)]
struct CookieFunctions([*const (); 4]);

unsafe extern "C" {
    static mut stdout: *mut FILE;
    static mut stderr: *mut FILE;
    fn __fsetlocking(file: *mut FILE, kind: c_int) -> c_int;
    fn fopencookie(cookie: *mut c_void, mode: *const c_char, io: CookieFunctions) -> *mut FILE;
}

/// Turns off a stream's lock, which a jump out of `printf` could leave taken.
fn unlocked(file: *mut FILE) -> *mut FILE {
    const BY_CALLER: c_int = 2;
    if !file.is_null() {
        // SAFETY: it is open, and there is one thread.
        unsafe { __fsetlocking(file, BY_CALLER) };
    }
    file
}

/// Sends C's `stdout` and `stderr` to [`print`], which costs no system call.
pub fn capture_printing(is_shown: bool) {
    show_printing(is_shown);
    let functions = CookieFunctions([ptr::null(), print as _, ptr::null(), ptr::null()]);
    // SAFETY: glibc lets a program set these two.
    unsafe {
        let file = fopencookie(ptr::null_mut(), c"w".as_ptr(), functions);
        libc::setvbuf(file, ptr::null_mut(), libc::_IOLBF, 0);
        (stdout, stderr) = (unlocked(file), file);
    }
}

/// Passes the model's printing on from now, with what has been kept.
pub fn show_printing(is_shown: bool) {
    PRINTING.with_borrow_mut(|printing| {
        if is_shown && !printing.is_shown {
            _ = io::stdout().write_all(&printing.tail);
        }
        printing.is_shown = is_shown;
    });
}

unsafe extern "C" fn print(_: *mut c_void, bytes: *const u8, count: usize) -> isize {
    // SAFETY: the C library passes its buffer.
    keep(unsafe { std::slice::from_raw_parts(bytes, count) });
    count as isize
}

/// Prints for the model.
pub fn keep(bytes: &[u8]) {
    guard::uninterrupted(|| {
        PRINTING.with_borrow_mut(|Printing { is_shown, tail, last_call }| {
            if *is_shown {
                _ = io::stdout().write_all(bytes);
            }
            if tail.len() > 2 * TAIL_BYTES {
                tail.drain(..tail.len() - TAIL_BYTES);
            }
            tail.extend_from_slice(bytes);
            let earlier = if last_call.0 == guard::calls() { last_call.1 } else { 0 };
            *last_call = (guard::calls(), earlier + bytes.len());
        })
    });
}

/// Writes out all that is buffered.
pub fn flush() {
    // SAFETY: null means every stream.
    unsafe { libc::fflush(ptr::null_mut()) };
    _ = io::stdout().flush();
}

fn tail(bytes: impl FnOnce(&Printing) -> usize, lines: usize) -> String {
    // SAFETY: it is the stream that `capture_printing` made.
    unsafe { libc::fflush(stdout) };
    PRINTING.with_borrow(|printing| {
        let start = printing.tail.len().saturating_sub(bytes(printing));
        let text = String::from_utf8_lossy(&printing.tail[start..]);
        let kept: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        kept[kept.len().saturating_sub(lines)..].join("\n")
    })
}

/// The last lines that were printed and not shown.
pub fn last_lines(lines: usize) -> String {
    tail(|printing| if printing.is_shown { 0 } else { TAIL_BYTES }, lines)
}

pub fn printed_by_last_call() -> String {
    let bytes = |&Printing { last_call: (call, bytes), .. }: &Printing| match call {
        _ if call == guard::calls() => bytes,
        _ => 0,
    };
    tail(bytes, 2)
}

/// What `write` prints to the stream that it is given.
pub fn collect(write: impl FnOnce(usize)) -> String {
    let (mut buffer, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the buffer is read after the stream is closed, and is then freed.
    unsafe {
        let file = libc::open_memstream(&raw mut buffer, &raw mut size);
        write(file as usize);
        libc::fclose(file);
        let text = super::bridge::string(buffer);
        libc::free(buffer.cast());
        text
    }
}

pub unsafe extern "C" fn open(path: *const c_char, mode: *const c_char) -> *mut FILE {
    // SAFETY: these are the arguments of `fopen`.
    serve(|| unsafe {
        let is_for_reading = CStr::from_ptr(mode).to_bytes().starts_with(b"r");
        Ok(FILES.with_borrow_mut(|files| {
            let file = match is_for_reading {
                false if files.is_diverted => return stdout,
                false if files.is_searching => libc::fopen(c"/dev/null".as_ptr(), c"w+".as_ptr()),
                _ => libc::fopen(path, mode),
            };
            if file.is_null() {
                return file;
            }
            if is_for_reading && (files.is_searching || files.is_diverted) {
                copy_if_writable(file);
            }
            files.of_case.push((file, is_for_reading));
            unlocked(file)
        }))
    })
}

pub unsafe extern "C" fn close(file: *mut FILE) -> c_int {
    // SAFETY: this is the argument of `fclose`.
    serve(|| unsafe {
        Ok(FILES.with_borrow_mut(|files| {
            match files.of_case.iter().rposition(|&(open, _)| open == file) {
                Some(index) => libc::fclose(files.of_case.swap_remove(index).0),
                None => libc::fflush(file),
            }
        }))
    })
}

/// Takes the files that are open now to be `main`'s.
pub fn remember() {
    FILES.with_borrow_mut(|files| {
        // SAFETY: they are open.
        let position = |file| unsafe { libc::ftell(file) };
        let open = files.of_case.drain(..);
        files.of_main = open.map(|(file, reads)| (file, reads.then(|| position(file)))).collect();
    });
}

/// Closes the last case's files, and winds `main`'s back.
pub fn reset() {
    // SAFETY: they are open.
    FILES.with_borrow_mut(|files| unsafe {
        files.of_case.drain(..).for_each(|(file, _)| _ = libc::fclose(file));
        for &(file, position) in &files.of_main {
            position.map(|position| libc::fseek(file, position, libc::SEEK_SET));
        }
    });
}

fn send_writing_to(descriptor: c_int) {
    flush();
    FILES.with_borrow(|files| {
        let of_main = files.of_main.iter().map(|&(file, position)| (file, position.is_some()));
        for (file, reads) in of_main.chain(files.of_case.iter().copied()) {
            if reads {
                copy_if_writable(file);
            } else {
                // SAFETY: it is open.
                unsafe { libc::dup2(descriptor, libc::fileno(file)) };
            }
        }
    });
}

/// Moves a stream that was opened with `r+` to a copy of its file, where it can read what it would
/// have read, and its writes do no harm. With no room for a copy, it can only read.
fn copy_if_writable(file: *mut FILE) {
    // SAFETY: the stream is open, and so is its descriptor.
    let (descriptor, flags, offset) = unsafe {
        let descriptor = libc::fileno(file);
        let flags = libc::fcntl(descriptor, libc::F_GETFL);
        (descriptor, flags, libc::lseek(descriptor, 0, libc::SEEK_CUR))
    };
    let path = format!("/proc/self/fd/{descriptor}");
    if flags & libc::O_ACCMODE != libc::O_RDWR || !Path::new(&path).is_file() {
        return;
    }
    let Ok(mut original) = File::open(path) else { return };
    let copy =
        tempfile::tempfile().and_then(|mut copy| io::copy(&mut original, &mut copy).map(|_| copy));
    let mut substitute = copy.unwrap_or(original);
    _ = substitute.seek(SeekFrom::Start(offset as u64));
    // SAFETY: both are open.
    unsafe { libc::dup2(substitute.as_raw_fd(), descriptor) };
}

/// From now on, the model writes to no file.
pub fn begin_search() {
    if let Ok(nowhere) = File::create("/dev/null") {
        send_writing_to(nowhere.as_raw_fd());
    }
    FILES.with_borrow_mut(|files| files.is_searching = true);
}

/// From now on, all that the model prints or writes goes to `descriptor`.
pub fn divert(descriptor: c_int) {
    send_writing_to(descriptor);
    // SAFETY: it replaces standard output.
    unsafe { libc::dup2(descriptor, 1) };
    PRINTING.with_borrow_mut(|printing| printing.is_shown = true);
    FILES.with_borrow_mut(|files| files.is_diverted = true);
}
