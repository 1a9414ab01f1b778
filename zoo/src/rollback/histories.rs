//! Faults of the kinds that CODES and bevy_ggrs have fixed, each beside its repair. The hashes are
//! those of the fixing commits in CODES.

use std::collections::{BTreeMap, VecDeque};

use super::toy::{OWN, Toy};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counters {
    pub served: u32,
    pub large: u32,
}

/// ca303200: a counter is not decremented.
pub fn counter(faulty: bool) -> Toy<Counters> {
    Toy::new(
        |state: &mut Counters, event, _| {
            state.served += 1;
            state.large += u32::from(event.message.size == 3);
        },
        move |state, event, _| {
            state.served -= 1;
            if !faulty {
                state.large -= u32::from(event.message.size == 3);
            }
        },
    )
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sizes {
    pub last: u32,
    pub largest: u32,
}

/// 0898c37d: a saved 0 is taken for "nothing saved".
pub fn saved_zero(faulty: bool) -> Toy<Sizes> {
    Toy::new(
        |state: &mut Sizes, event, _| {
            if event.bits.set(0, event.message.size > state.largest) {
                event.message.saved = state.largest;
                state.largest = event.message.size;
            }
        },
        move |state, event, _| {
            if if faulty { event.message.saved != 0 } else { event.bits.get(0) } {
                state.largest = event.message.saved;
            }
        },
    )
}

/// 3a916687: saved in one field of the message, and restored from another.
pub fn wrong_field(faulty: bool) -> Toy<Sizes> {
    Toy::new(
        |state: &mut Sizes, event, _| {
            event.message.saved = std::mem::replace(&mut state.last, event.message.size);
        },
        move |state, event, _| {
            state.last = if faulty { event.message.spare } else { event.message.saved };
        },
    )
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Buffer {
    pub used: u32,
    pub dropped: u32,
}

/// ba77a088, e279a10e: the reverse handler tests a condition again, on the changed state.
pub fn retested_condition(faulty: bool) -> Toy<Buffer> {
    const ROOM: u32 = 6;
    Toy::new(
        |state: &mut Buffer, event, _| match event
            .bits
            .set(0, state.used + event.message.size <= ROOM)
        {
            true => state.used += event.message.size,
            false => state.dropped += 1,
        },
        move |state, event, _| match if faulty {
            state.used + event.message.size <= ROOM
        } else {
            event.bits.get(0)
        } {
            true => state.used -= event.message.size,
            false => state.dropped = state.dropped.wrapping_sub(1),
        },
    )
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histogram {
    pub by_size: BTreeMap<u32, u32>,
}

/// 8c8ccbc3: a map entry is adjusted, where it should be erased.
pub fn map_entry(faulty: bool) -> Toy<Histogram> {
    Toy::new(
        |state: &mut Histogram, event, _| {
            *state.by_size.entry(event.message.size).or_default() += 1
        },
        move |state, event, _| {
            state.by_size.entry(event.message.size).and_modify(|count| *count -= 1);
            if !faulty {
                state.by_size.retain(|_, count| *count > 0);
            }
        },
    )
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    pub waiting: VecDeque<u32>,
}

/// de244764, 6e97889f: an item goes back at the wrong end of its list.
pub fn list_order(faulty: bool) -> Toy<Line, Option<u32>> {
    Toy::new(
        |state: &mut Line, event, _| match event.message.size {
            0 => event.undo = state.waiting.pop_front(),
            size => state.waiting.push_back(size),
        },
        move |state, event, _| match event.undo {
            Some(served) if faulty => state.waiting.push_back(served),
            Some(served) => state.waiting.push_front(served),
            None if event.message.size > 0 => _ = state.waiting.pop_back(),
            None => {}
        },
    )
}

#[derive(Clone, Debug, PartialEq)]
pub struct Packet {
    pub size: u32,
    pub last_touched: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Router {
    pub packets: VecDeque<Box<Packet>>,
}

/// 4b6bc9a9: a field inside a queued item on the heap is overwritten. The state itself holds only
/// a pointer, whose bytes do not change.
pub fn queued_item(faulty: bool) -> Toy<Router, Option<f64>> {
    Toy::new(
        |state: &mut Router, event, lp| match (event.message.size, state.packets.front_mut()) {
            (0..=2, Some(head)) => {
                event.undo = Some(std::mem::replace(&mut head.last_touched, lp.now()));
            }
            (size, _) => state.packets.push_back(Box::new(Packet { size, last_touched: 0.0 })),
        },
        move |state, event, _| match event.undo {
            Some(_) if faulty => {}
            Some(time) => state.packets[0].last_touched = time,
            None => _ = state.packets.pop_back(),
        },
    )
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    pub in_use: bool,
}

/// dc306d62: a flag is restored to an assumed constant.
pub fn assumed_flag(faulty: bool) -> Toy<Link> {
    Toy::new(
        |state: &mut Link, event, _| {
            event.bits.set(0, std::mem::replace(&mut state.in_use, true));
        },
        move |state, event, _| state.in_use = !faulty && event.bits.get(0),
    )
}

/// 41e609a7: a draw is not reversed.
pub fn draw_not_reversed(faulty: bool) -> Toy<()> {
    Toy::new(
        |(), _, lp| _ = lp.stream(0).uniform(),
        move |(), _, lp| lp.stream(0).reverse(if faulty { 0 } else { 1 }),
    )
}

/// 1f352686: a draw is reversed twice.
pub fn draw_reversed_twice(faulty: bool) -> Toy<()> {
    Toy::new(
        |(), event, lp| {
            if event.bits.set(0, event.message.size > 1) {
                lp.stream(0).uniform();
            }
        },
        move |(), event, lp| {
            if event.bits.get(0) {
                lp.stream(0).reverse(if faulty { 2 } else { 1 });
            }
        },
    )
}

/// 335beb15: draws are miscounted on a later stream. A Poisson draw takes its result plus one.
pub fn later_stream(faulty: bool) -> Toy<(), u64> {
    Toy::new(
        |(), event, lp| event.undo = lp.stream(OWN).poisson(2.0),
        move |(), event, lp| lp.stream(OWN).reverse(event.undo + u64::from(!faulty)),
    )
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pool {
    pub blocks: Vec<u32>,
    pub live: usize,
}

/// 0dfb7473: memory is not freed on undo; here, a block of the LP's own pool.
pub fn block_not_freed(faulty: bool) -> Toy<Pool> {
    Toy::new(
        |state: &mut Pool, event, _| {
            state.blocks.push(event.message.size);
            state.live += 1;
        },
        move |state, _, _| {
            state.live -= 1;
            if !faulty {
                state.blocks.pop();
            }
        },
    )
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Score {
    pub points: u32,
}

/// bevy_ggrs 684e6d3: only the second rollback fails, because the first has used up the save.
pub fn second_rollback(faulty: bool) -> Toy<Score> {
    Toy::new(
        move |state: &mut Score, event, _| {
            let has_saved = std::mem::replace(&mut event.message.spare, 1) == 1;
            if !(faulty && has_saved) {
                event.message.saved = state.points;
            }
            state.points += event.message.size;
        },
        |state, event, _| state.points = std::mem::take(&mut event.message.saved),
    )
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Total {
    pub waited: f64,
}

/// ROSS-Models' airport: a float sum is undone by subtraction.
pub fn float_sum(faulty: bool) -> Toy<Total, f64> {
    Toy::new(
        |state: &mut Total, event, lp| {
            event.undo = state.waited;
            state.waited += lp.now();
        },
        move |state, event, lp| {
            state.waited = if faulty { state.waited - lp.now() } else { event.undo }
        },
    )
}
