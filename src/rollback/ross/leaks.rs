//! Finds memory that an undone event has allocated and nothing points to.

use rustc_hash::FxHashSet;

use super::heap::{self, Block, HEAP, Heap, Owner};
use super::image::Image;
use super::program::program;
use super::stage::Stage;
use crate::{Law, Outcome};

const LEAK: Law = Law::new("rollback.leak", "undoing an event must free what it allocated");

/// The address and the serial of a block.
pub type Allocation = (usize, u64);

/// Checks that each block of `allocated` is freed, or can be reached from LP `index`, from
/// `messages`, from another LP or from a global. Keeps only those that the first two reach.
///
/// Those may be in a dead slot, which shows when the event runs again and overwrites it.
pub fn check(
    stage: &Stage,
    index: usize,
    allocated: &mut Vec<Allocation>,
    messages: &[u64],
    when: &str,
) -> Outcome {
    // A site of 0 marks a block that is the engine's, or is as good as freed.
    let live = |at| HEAP.with_borrow(|heap| heap.live(at).copied().filter(|block| block.site != 0));
    allocated.retain(|&at| live(at).is_some());
    if allocated.is_empty() {
        return Ok(());
    }
    let (state, sent) = (stage.image(index), Image::take(messages, messages.len() * 8, |_| true));
    let near: FxHashSet<_> =
        state.objects.iter().chain(&sent.objects).map(|object| object.serial).collect();
    let far = allocated.extract_if(.., |(_, serial)| !near.contains(serial));
    for block in far.collect::<Vec<_>>().into_iter().filter_map(live) {
        if stage.ledger.shared_sites.borrow().contains(&block.site) {
            continue;
        }
        if HEAP.with_borrow(|heap| is_reachable(heap, &block)) {
            // Searching all memory is slow, and the next block from there will be found too.
            stage.ledger.shared_sites.borrow_mut().insert(block.site);
            continue;
        }
        let place = program().debug.place(block.site).map(|place| place.to_string());
        let key = format!("leak at {}", place.unwrap_or_default());
        if !stage.ledger.is_left(&key) {
            let detail =
                format!("{}\nwere not freed, and nothing points to them {when}", block.describe());
            return Err(LEAK.broken_at(key, detail));
        }
    }
    Ok(())
}

fn is_reachable(heap: &Heap, wanted: &Block) -> bool {
    let segments = program().debug.writable.iter().map(|range| {
        let start = range.start.next_multiple_of(8);
        // SAFETY: these are whole words of a loaded segment.
        unsafe { heap::words(start, (range.end - start) / 8 * 8) }
    });
    let of_main = heap.blocks.iter().filter(|block| block.is_live && block.owner == Owner::Main);
    let mut open: Vec<&[u64]> = segments.chain(of_main.map(Block::words)).collect();
    let mut seen = vec![false; heap.blocks.len()];
    while let Some(words) = open.pop() {
        let pointers = words.iter().filter(|&&word| heap::contains(word));
        for index in pointers.filter_map(|&word| heap.index_of(word as usize)) {
            let block = &heap.blocks[index];
            if block.serial == wanted.serial {
                return true;
            }
            if block.is_live && matches!(block.owner, Owner::Lp(_)) && !seen[index] {
                seen[index] = true;
                open.push(block.words());
            }
        }
    }
    false
}
