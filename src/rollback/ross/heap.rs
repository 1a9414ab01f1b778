//! The model's heap: one range of addresses, with the bookkeeping outside it.
//!
//! So any word can be told to be a pointer or not, a stray write cannot harm the allocator, and a
//! case can start from a copy. New memory is zero. Freed memory is spoilt, and is not reused soon.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::c_int;
use std::ptr;

use rustc_hash::FxHashMap;

use super::guard::{Refusal, serve};
use super::program::program;
use crate::Law;
use crate::printable::counted;

const MEMORY: Law = Law::new(Law::MEMORY.name, "a model must stay within the memory limit");
/// An address that no number in a model's state is likely to equal.
const PREFERRED_BASE: u64 = 0x2b5a_7c00_0000;
/// After each block, so that a pointer to its end is within its room, and an overrun shows.
const GAP: usize = 16;
const SPOILT: u8 = 0xdd;
/// A model may never touch most of a range this long, and then neither do we.
const LARGE: usize = 1 << 20;

/// Who allocated a block, or was sent it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// The model's `main`, or the LP states. Their addresses are the same in every case.
    Main,
    /// Events.
    Engine,
    /// The model's checkpoint functions, whose memory must outlive a case, and so is not here.
    Checkpointer,
    Lp(u32),
}

#[derive(Clone, Copy)]
pub struct Block {
    pub start: usize,
    pub size: usize,
    room: usize,
    /// Tells it from other blocks that have had its address.
    pub serial: u64,
    /// Where the model asked for it.
    pub site: usize,
    pub owner: Owner,
    pub is_live: bool,
    pub is_sent: bool,
}

#[derive(Clone, Default)]
pub struct Heap {
    /// In order of address.
    pub blocks: Vec<Block>,
    top: usize,
    free: FxHashMap<usize, VecDeque<usize>>,
    pub serial: u64,
    /// The addresses and serials of the blocks that the running handler has allocated.
    pub fresh: Vec<(usize, u64)>,
}

thread_local! {
    static RANGE: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    pub static HEAP: RefCell<Heap> = RefCell::default();
    static HAS_FRESH: Cell<bool> = const { Cell::new(false) };
    pub static OWNER: Cell<Owner> = const { Cell::new(Owner::Main) };
    /// Whether an anti-message may still be on its way when the sender frees what it sent.
    pub static SPARES_SENT: Cell<bool> = const { Cell::new(false) };
}

pub fn reserve(bytes: usize) -> Result<(), String> {
    use libc::{MAP_ANONYMOUS, MAP_NORESERVE, MAP_PRIVATE, PROT_READ, PROT_WRITE};
    let (access, flags) = (PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
    // SAFETY: the address is only a hint.
    let base = unsafe { libc::mmap(PREFERRED_BASE as _, bytes, access, flags, -1, 0) };
    if base == libc::MAP_FAILED {
        return Err(format!("cannot reserve {} MiB: try a lower --memory", bytes >> 20));
    }
    RANGE.set((base as usize, bytes));
    HEAP.with_borrow_mut(|heap| heap.top = base as usize);
    Ok(())
}

#[inline(always)]
pub fn contains(word: u64) -> bool {
    let (base, bytes) = RANGE.get();
    word.wrapping_sub(base as u64) < bytes as u64
}

/// The addresses and serials of the blocks that the last handler allocated, if any.
#[inline(always)]
pub fn take_allocations() -> Option<Vec<(usize, u64)>> {
    #[cold]
    fn take() -> Vec<(usize, u64)> {
        HAS_FRESH.set(false);
        HEAP.with_borrow_mut(|heap| std::mem::take(&mut heap.fresh))
    }
    HAS_FRESH.get().then(take)
}

#[inline(always)]
pub fn has_allocations() -> bool {
    HAS_FRESH.get()
}

pub fn bytes_used() -> usize {
    HEAP.with_borrow(|heap| heap.top) - RANGE.get().0
}

/// The words that cover `size` bytes of the model's memory. Use them before the model runs again.
///
/// # Safety
/// They are mapped, and aligned.
pub unsafe fn words<'a>(start: usize, size: usize) -> &'a [u64] {
    unsafe { std::slice::from_raw_parts(start as *const u64, size.div_ceil(8)) }
}

impl Block {
    pub fn words(&self) -> &[u64] {
        // SAFETY: a block's room is whole words, and is never unmapped.
        unsafe { words(self.start, self.size) }
    }

    fn fill(&self, from: usize, byte: u8) {
        // SAFETY: as above.
        unsafe { ptr::write_bytes((self.start + from) as *mut u8, byte, self.room - from) };
    }

    /// "24 bytes allocated at queue.c:10 in push".
    pub fn describe(&self) -> String {
        let size = counted(self.size as u64, "byte");
        match (program().debug.place(self.site), self.owner) {
            (Some(place), _) => format!("{size} allocated at {place}"),
            (None, Owner::Engine) => "an event's message".into(),
            (None, _) => format!("an LP's state or streams, of {size}"),
        }
    }
}

/// A multiple of 16, and of an eighth of its own size, so that there are few kinds of room.
fn room_for(size: usize) -> usize {
    let least = size.min(usize::MAX / 4) + GAP;
    least.next_multiple_of((least.next_power_of_two() / 8).clamp(GAP, 1 << 20))
}

impl Heap {
    /// The index of the block in whose room `address` lies.
    #[inline]
    pub fn index_of(&self, address: usize) -> Option<usize> {
        let after = self.blocks.partition_point(|block| block.start <= address);
        after.checked_sub(1).filter(|_| address < self.top)
    }

    pub fn live(&self, (address, serial): (usize, u64)) -> Option<&Block> {
        let block = &self.blocks[self.index_of(address)?];
        (block.is_live && block.serial == serial).then_some(block)
    }

    pub fn allocate(&mut self, size: usize, owner: Owner, site: usize) -> Result<usize, Refusal> {
        self.allocate_aligned(size, GAP, owner, site)
    }

    fn allocate_aligned(
        &mut self,
        size: usize,
        alignment: usize,
        owner: Owner,
        site: usize,
    ) -> Result<usize, Refusal> {
        let (room, (base, bytes)) = (room_for(size), RANGE.get());
        self.serial += 1;
        let (start, serial) = (self.top.next_multiple_of(alignment), self.serial);
        let mut block =
            Block { start, size, room, serial, site, owner, is_live: true, is_sent: false };
        let rested = |free: &&mut VecDeque<usize>| free.len() > ((1 << 16) / room).clamp(1, 256);
        let reusable = self.free.get_mut(&room).filter(rested).filter(|_| alignment == GAP);
        if let Some(index) = reusable.and_then(VecDeque::pop_front) {
            block.start = self.blocks[index].start;
            block.fill(0, 0);
            self.blocks[index] = block;
        } else if start + room <= base + bytes {
            self.top = start + room;
            self.blocks.push(block);
        } else {
            let (size, limit) = (counted(size as u64, "byte"), bytes >> 20);
            let why = format!("{size} more would pass {limit} MiB; --memory sets the limit");
            return Err(Refusal(MEMORY, why));
        }
        if matches!(owner, Owner::Lp(_)) {
            self.fresh.push((block.start, serial));
            HAS_FRESH.set(true);
        }
        Ok(block.start)
    }

    fn block_to_free(&self, address: usize) -> Result<usize, Refusal> {
        match self.index_of(address).map(|index| (index, &self.blocks[index])) {
            Some((index, block)) if block.start == address && block.is_live => Ok(index),
            Some((_, block)) if block.start == address => {
                Err(format!("a second free of {}", block.describe()).into())
            }
            _ => Err("a free of an address that was not allocated".to_owned().into()),
        }
    }

    fn free(&mut self, index: usize) {
        let block = &mut self.blocks[index];
        if block.is_sent && SPARES_SENT.get() {
            block.site = 0;
            return;
        }
        block.is_live = false;
        Block { room: block.room.min(LARGE), ..*block }.fill(0, SPOILT);
        self.free.entry(block.room).or_default().push_back(index);
    }

    fn resize(&mut self, address: usize, size: usize, site: usize) -> Result<usize, Refusal> {
        let index = self.block_to_free(address)?;
        let old = self.blocks[index];
        if old.room == room_for(size) {
            old.fill(size.min(old.size), 0);
            self.blocks[index].size = size;
            return Ok(address);
        }
        let new = self.allocate(size, OWNER.get(), site)?;
        // SAFETY: two blocks, of at least that size.
        unsafe { ptr::copy(address as *const u8, new as *mut u8, size.min(old.size)) };
        self.free(index);
        Ok(new)
    }
}

/// The heap at some moment.
pub struct SavedHeap(Heap, Vec<u64>);

impl SavedHeap {
    pub fn take() -> Self {
        let (heap, (base, _)) = (HEAP.with_borrow(Heap::clone), RANGE.get());
        // SAFETY: all that is below the top is mapped.
        let contents = unsafe { words(base, heap.top - base) }.to_vec();
        Self(heap, contents)
    }

    pub fn restore(&self) {
        const OVERRUN: usize = 1024;
        let (Self(saved, contents), (base, bytes)) = (self, RANGE.get());
        HEAP.with_borrow_mut(|heap| {
            let used = (heap.top + OVERRUN).min(base + bytes) - saved.top;
            // SAFETY: both ranges are within the reserved one.
            unsafe {
                ptr::copy(contents.as_ptr(), base as *mut u64, contents.len());
                let near = (saved.top + LARGE).next_multiple_of(LARGE) - saved.top;
                ptr::write_bytes(saved.top as *mut u8, 0, used.min(near));
                if used > near {
                    libc::madvise((saved.top + near) as _, used - near, libc::MADV_DONTNEED);
                }
            }
            heap.blocks.clone_from(&saved.blocks);
            heap.free.clone_from(&saved.free);
            heap.fresh.clear();
            heap.top = saved.top;
        });
    }
}

pub extern "C" fn reallocate(old: usize, size: usize, alignment: usize, site: usize) -> usize {
    serve(|| match (old, OWNER.get()) {
        // SAFETY: memory outside the heap is the C library's.
        (0, Owner::Checkpointer) => Ok(unsafe { libc::calloc(size, 1) } as usize),
        (1.., _) if !contains(old as u64) => Ok(unsafe { libc::realloc(old as _, size) } as usize),
        (0, owner) => HEAP
            .with_borrow_mut(|heap| heap.allocate_aligned(size, alignment.max(GAP), owner, site)),
        _ => HEAP.with_borrow_mut(|heap| heap.resize(old, size, site)),
    })
}

pub extern "C" fn release(address: usize) {
    serve(|| {
        if contains(address as u64) {
            return HEAP
                .with_borrow_mut(|heap| heap.block_to_free(address).map(|at| heap.free(at)));
        }
        // What `main` got from the C library must last, because every case may free it.
        if OWNER.get() == Owner::Checkpointer {
            // SAFETY: `reallocate` took it from the C library.
            unsafe { libc::free(address as _) };
        }
        Ok(())
    })
}

/// Checks a load or a store, under `--sanitize`.
pub extern "C" fn access(address: usize, size: usize, is_write: c_int) {
    if !contains(address as u64) || size == 0 || OWNER.get() == Owner::Checkpointer {
        return;
    }
    serve(|| {
        let block = HEAP.with_borrow(|heap| heap.index_of(address).map(|index| heap.blocks[index]));
        let place = match block {
            Some(block) if !block.is_live => format!("after the free of {}", block.describe()),
            Some(block) if address.saturating_add(size) <= block.start + block.size => {
                return Ok(());
            }
            Some(block) => format!("at offset {} of {}", address - block.start, block.describe()),
            None => "beyond all allocated memory".into(),
        };
        let verb = if is_write == 0 { "read" } else { "write" };
        Err(format!("a {verb} of {} {place}", counted(size as u64, "byte")).into())
    })
}
