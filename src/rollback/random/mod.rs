//! Reversible CLCG4 streams.

mod dictation;
mod distributions;

use std::array;
use std::fmt::{self, Debug};
use std::iter::successors;
use std::rc::Rc;

pub(super) use dictation::Script;
pub use dictation::{Dictation, Draw};

const MODULI: [u64; 4] = [2147483647, 2147483543, 2147483423, 2147483323];
const FORWARD: [u32; 4] = [45991, 207707, 138556, 49689];
const BACKWARD: [u32; 4] = [1441196816, 1463744518, 499766181, 660421676];
/// `FORWARD` to the power 2^72: the distance from one stream to the next.
const NEXT_STREAM: [u32; 4] = [584425330, 1351201844, 1323813018, 28067816];

#[inline(always)]
fn product(a: [u32; 4], b: [u32; 4]) -> [u32; 4] {
    let part = |j: usize| (u64::from(a[j]) * u64::from(b[j]) % MODULI[j]) as u32;
    [part(0), part(1), part(2), part(3)]
}

fn power(mut base: [u32; 4], mut exponent: u64) -> [u32; 4] {
    let mut result = [1; 4];
    while exponent > 0 {
        if exponent % 2 == 1 {
            result = product(result, base);
        }
        (base, exponent) = (product(base, base), exponent / 2);
    }
    result
}

/// All of a stream that an undo must restore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cursor {
    pub parts: [u32; 4],
    pub position: i64,
    /// The bits of the value that [`Stream::normal`] has kept for its next call, or `NO_SPARE`.
    pub spare: u64,
}

const NO_SPARE: u64 = u64::MAX;

/// A stream of random numbers that can step back. It gives the same numbers as ROSS's.
///
/// Each distribution says how many draws it makes. A reverse handler passes their total to
/// [`reverse`](Stream::reverse); where that varies, count them with [`position`](Stream::position).
///
/// ```
/// let mut stream = opfuzz::rollback::Stream::new(0);
/// let first = stream.uniform();
/// stream.reverse(1);
/// assert_eq!(stream.uniform(), first);
/// ```
#[derive(Clone)]
pub struct Stream {
    pub(super) cursor: Cursor,
    /// In a fuzzed case: the dictated draws, and this stream's number among them.
    script: Option<(Rc<Script>, usize)>,
}

impl Stream {
    /// ROSS's default seeds.
    pub const SEEDS: [u32; 4] = [11111111, 22222222, 33333333, 44444444];

    /// Stream `number` of the default seeds. Stream `i` of an LP has the number
    /// `lp * streams + i`.
    pub fn new(number: u64) -> Self {
        Self::seeded(Self::SEEDS, number)
    }

    /// Stream `number` of other seeds, which are clamped to the generator's range.
    pub fn seeded(seeds: [u32; 4], number: u64) -> Self {
        let seeds = array::from_fn(|j| seeds[j].clamp(1, MODULI[j] as u32 - 1));
        Self::starting_at(product(seeds, power(NEXT_STREAM, number)))
    }

    fn starting_at(parts: [u32; 4]) -> Self {
        Self { cursor: Cursor { parts, position: 0, spare: NO_SPARE }, script: None }
    }

    /// The first `count` streams of `seeds`.
    pub(super) fn series(seeds: [u32; 4], count: usize, script: Option<&Rc<Script>>) -> Vec<Self> {
        let first = Self::seeded(seeds, 0).cursor.parts;
        let starts = successors(Some(first), |&parts| Some(product(parts, NEXT_STREAM)));
        let mut streams = Vec::with_capacity(count);
        streams.extend(starts.take(count).enumerate().map(|(number, parts)| Self {
            script: script.map(|script| (script.clone(), number)),
            ..Self::starting_at(parts)
        }));
        streams
    }

    /// The generator's four parts.
    pub fn parts(&self) -> [u32; 4] {
        self.cursor.parts
    }

    /// Draws made, less draws reversed.
    #[inline]
    pub fn position(&self) -> i64 {
        self.cursor.position
    }

    /// A number between 0 and 1. One draw.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        let parts = product(self.cursor.parts, FORWARD);
        self.cursor.parts = parts;
        self.cursor.position += 1;
        // The order of these operations, and the reciprocal, decide the last bit.
        let x = |j: usize| f64::from(parts[j]) * (1.0 / MODULI[j] as f64);
        let raise = |u: f64| u + if u < 0.0 { 1.0 } else { 0.0 };
        let lower = |u: f64| u - if u >= 1.0 { 1.0 } else { 0.0 };
        let natural = raise(lower(raise(x(0) - x(1)) + x(2)) - x(3));
        match &self.script {
            None => natural,
            Some((script, number)) => script.draw(*number, self.cursor.position, natural),
        }
    }

    /// Steps back by `draws` draws.
    #[inline]
    pub fn reverse(&mut self, draws: u64) {
        const FASTER_BY_POWER: u64 = 16;
        if draws < FASTER_BY_POWER {
            (0..draws).for_each(|_| self.cursor.parts = product(self.cursor.parts, BACKWARD));
        } else {
            self.cursor.parts = product(self.cursor.parts, power(BACKWARD, draws));
        }
        self.cursor.position = self.cursor.position.wrapping_sub_unsigned(draws);
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        self.cursor == other.cursor
    }
}

impl Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Cursor { parts, position, .. } = self.cursor;
        let mut fields = f.debug_struct("Stream");
        fields.field("position", &position).field("parts", &format_args!("{parts:?}"));
        if let Some(spare) = self.spare() {
            fields.field("spare_normal", &spare);
        }
        fields.finish()
    }
}
