//! Draws for the model. A `tw_rng_stream` holds its own cursor, and the engine's stream follows it.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_long, c_ulong};
use std::ptr;

use super::bridge::{CLp, CStream};
use super::coverage;
use super::guard::serve;
use crate::rollback::Stream;

thread_local! {
    /// The running LP, and the engine's streams for it.
    static RUNNING: Cell<*const CLp> = const { Cell::new(ptr::null()) };
    static OURS: Cell<*mut [Stream]> =
        const { Cell::new(ptr::slice_from_raw_parts_mut(ptr::null_mut(), 0)) };
    /// The running LP's first stream, unless draws may be dictated.
    static PLAIN: Cell<*mut CStream> = const { Cell::new(ptr::dangling_mut()) };
    /// Serves any other stream: one in an LP's state, say, or one that `main` draws from.
    static OTHER: RefCell<Stream> = RefCell::new(Stream::new(0));
}

impl CLp {
    #[allow(clippy::mut_from_ref, reason = "the streams are the model's memory")]
    pub fn streams(&self) -> &mut [CStream] {
        match self.streams.get().is_null() {
            true => &mut [],
            // SAFETY: `opfuzz_init_streams` sets both.
            false => unsafe {
                std::slice::from_raw_parts_mut(self.streams.get(), self.stream_count.get())
            },
        }
    }
}

/// Lets `handler` draw from the engine's `streams`, which is where draws can be dictated.
#[inline(always)]
pub fn lend<T>(lp: &CLp, streams: &mut [Stream], is_plain: bool, handler: impl FnOnce() -> T) -> T {
    RUNNING.set(lp);
    if is_plain && !streams.is_empty() {
        PLAIN.set(lp.streams.get());
    }
    OURS.set(streams);
    let result = handler();
    RUNNING.set(ptr::null());
    PLAIN.set(ptr::dangling_mut());
    result
}

/// Brings the engine's `streams` to where the LP's are.
#[inline(always)]
pub fn follow(lp: &CLp, streams: &mut [Stream]) {
    for (ours, its) in streams.iter_mut().zip(lp.streams()) {
        ours.resume(&its.cursor);
    }
}

/// As [`with`], for a draw that cannot fail and leaves no spare value. Without dictation it
/// borrows nothing, so that a jump may cut it short.
#[inline(always)]
fn quickly<T>(its: *mut CStream, draw: impl FnOnce(&mut Stream) -> T) -> T {
    if its != PLAIN.get() {
        return with(its, draw);
    }
    // SAFETY: `lend` has set both, and its caller is waiting.
    let (its, ours) = unsafe { (&mut *its, &mut *OURS.get().cast::<Stream>()) };
    ours.resume(&its.cursor);
    let value = draw(ours);
    its.count = its.count.wrapping_add(ours.position().wrapping_sub(its.cursor.position) as _);
    its.cursor.position = ours.position();
    value
}

#[inline(never)]
fn with<T>(its: *mut CStream, draw: impl FnOnce(&mut Stream) -> T) -> T {
    // SAFETY: a bad pointer faults here, while that is the model's fault.
    let (count, cursor) = unsafe { ((*its).count, (&raw const (*its).cursor).read_volatile()) };
    let draw = |ours: &mut Stream| {
        ours.resume(&cursor);
        let value = draw(ours);
        let draws = ours.cursor.position.wrapping_sub(cursor.position);
        // SAFETY: as above.
        unsafe { ((*its).count, (*its).cursor) = (count.wrapping_add(draws as _), ours.cursor) };
        value
    };
    serve(|| {
        let (lp, ours) = (RUNNING.get(), OURS.get());
        // SAFETY: `lend` has set both, and its caller is waiting.
        let ours = unsafe { lp.as_ref() }.and_then(|lp| {
            let index =
                (its as usize).wrapping_sub(lp.streams.get() as usize) / size_of::<CStream>();
            unsafe { &mut *ours }.get_mut(index).filter(|_| index < lp.stream_count.get())
        });
        Ok(match ours {
            Some(ours) => draw(ours),
            None => OTHER.with_borrow_mut(draw),
        })
    })
}

pub extern "C" fn uniform(stream: *mut CStream) -> f64 {
    quickly(
        stream,
        #[inline(always)]
        |stream| stream.uniform(),
    )
}

#[allow(clippy::unnecessary_cast, reason = "a `long` need not have 64 bits")]
pub extern "C" fn integer(stream: *mut CStream, low: c_long, high: c_long) -> c_long {
    let value = quickly(
        stream,
        #[inline(always)]
        |stream| stream.integer(low as i64, high as i64),
    );
    coverage::drew(value, low as i64, high as i64);
    value as c_long
}

#[allow(clippy::unnecessary_cast, reason = "a `long` need not have 64 bits")]
pub extern "C" fn natural(stream: *mut CStream, low: c_ulong, high: c_ulong) -> c_ulong {
    let value = quickly(
        stream,
        #[inline(always)]
        |stream| stream.unsigned(low as u64, high as u64),
    );
    coverage::drew(value as i64, low as i64, high as i64);
    value as c_ulong
}

/// An event that runs again makes the same draw, so the last logarithm is kept.
#[inline(always)]
fn logarithm(uniform: f64) -> f64 {
    thread_local!(static LAST: Cell<(f64, f64)> = const { Cell::new((1.0, 0.0)) });
    if LAST.get().0 != uniform {
        LAST.set((uniform, uniform.ln()));
    }
    LAST.get().1
}

/// The numbers are those of `enum opfuzz_distribution`.
pub extern "C" fn draw(stream: *mut CStream, distribution: c_int, a: f64, b: f64) -> f64 {
    if distribution == 0 {
        return quickly(
            stream,
            #[inline(always)]
            |stream| -a * logarithm(stream.uniform()),
        );
    }
    with(stream, |stream| match distribution {
        1 => stream.pareto(a, b),
        2 => stream.gamma(a, b),
        3 => stream.weibull(a, b),
        4 => stream.binomial(a as u64, b) as f64,
        5 => stream.geometric(a) as f64,
        6 => stream.poisson(a) as f64,
        7 => stream.normal(a, b),
        _ => {
            stream.reverse(1);
            stream.uniform()
        }
    })
}

pub unsafe extern "C" fn seed(stream: *mut CStream, number: u64, seeds: *const [u32; 4]) {
    // SAFETY: a bad pointer is the model's fault, and stops it.
    unsafe {
        let seeds = seeds.as_ref().copied().unwrap_or(Stream::SEEDS);
        ((*stream).count, (*stream).cursor) = (0, Stream::seeded(seeds, number).cursor);
    }
}

pub unsafe extern "C" fn parts(stream: *mut CStream, parts: *mut [u32; 4]) {
    // SAFETY: as above.
    unsafe { *parts = with(stream, |stream| stream.parts()) };
}
