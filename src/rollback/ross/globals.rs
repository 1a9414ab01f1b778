//! The model's global and static variables: resets them, and sees which an event changes.

use std::cell::Cell;
use std::ops::Range;

use super::debug_info::Global;
use super::program::program;

pub struct Globals {
    /// The writable segments, as they were at `tw_run`.
    saved: Vec<(usize, Vec<u8>)>,
    /// The addresses from the first of the model's variables to the last.
    span: Range<usize>,
    /// How many bytes may be copied, so that watching takes a small share of the time.
    credit: Cell<usize>,
}

/// A piece of a global that a forward handler changed.
pub struct Write {
    pub global: &'static Global,
    address: usize,
    was: Vec<u8>,
}

/// Use it before the model runs again.
fn memory<'a>(range: &Range<usize>) -> &'a mut [u8] {
    // SAFETY: each range here is within the model's writable segments.
    unsafe { std::slice::from_raw_parts_mut(range.start as *mut u8, range.len()) }
}

/// The bytes of all the model's variables, one after another.
pub fn contents() -> Vec<u8> {
    program().debug.globals.iter().flat_map(|global| memory(&global.range).to_vec()).collect()
}

impl Globals {
    pub fn take() -> Self {
        let debug = &program().debug;
        let saved =
            debug.writable.iter().map(|range| (range.start, memory(range).to_vec())).collect();
        let ends = debug.globals.first().zip(debug.globals.last());
        let span = ends.map_or(1..1, |(first, last)| first.range.start..last.range.end);
        Self { saved, span, credit: Cell::new(1 << 22) }
    }

    pub fn restore(&self) {
        for (start, bytes) in &self.saved {
            memory(&(*start..start + bytes.len())).copy_from_slice(bytes);
        }
    }

    /// Whether it is time to watch an event again, if each earns `allowance` bytes.
    #[inline(always)]
    pub fn is_due(&self, allowance: usize) -> bool {
        const OVERHEAD: usize = 512;
        let credit = self.credit.get().saturating_add(allowance);
        let left = credit.checked_sub(self.span.len() + OVERHEAD);
        self.credit.set(left.unwrap_or(credit));
        left.is_some()
    }

    pub fn copy(&self) -> Vec<u8> {
        memory(&self.span).to_vec()
    }

    /// What has changed since `copy` was made.
    pub fn writes_since(&self, copy: &[u8]) -> Vec<Write> {
        const PIECE: usize = 4;
        let mut writes = Vec::new();
        if copy == memory(&self.span) {
            return writes;
        }
        for global in &program().debug.globals {
            let (is, start) = (memory(&global.range), global.range.start);
            let was = &copy[start - self.span.start..][..is.len()];
            if was != is {
                let pieces = was.chunks(PIECE).zip(is.chunks(PIECE)).zip((start..).step_by(PIECE));
                let changed = pieces.filter(|((was, is), _)| was != is);
                writes.extend(changed.map(|((was, _), address)| Write {
                    global,
                    address,
                    was: was.into(),
                }));
            }
        }
        writes
    }
}

impl Write {
    /// What is there now.
    pub fn current(&self) -> Vec<u8> {
        memory(&(self.address..self.address + self.was.len())).to_vec()
    }

    pub fn is_undone(&self) -> bool {
        self.current() == self.was
    }

    pub fn revert(&self) {
        memory(&(self.address..self.address + self.was.len())).copy_from_slice(&self.was);
    }
}
