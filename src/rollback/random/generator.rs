//! The arithmetic of CLCG4: four linear congruential generators, combined.

use std::array;

pub type Parts = [u32; 4];

const MODULI: [u64; 4] = [2147483647, 2147483543, 2147483423, 2147483323];
const FORWARD: Parts = [45991, 207707, 138556, 49689];
const BACKWARD: Parts = [1441196816, 1463744518, 499766181, 660421676];
/// `FORWARD` to the power 2^72: the distance from one stream to the next.
const NEXT_STREAM: Parts = [584425330, 1351201844, 1323813018, 28067816];

#[inline(always)]
fn product(a: Parts, b: Parts) -> Parts {
    let part = |j: usize| (u64::from(a[j]) * u64::from(b[j]) % MODULI[j]) as u32;
    [part(0), part(1), part(2), part(3)]
}

/// `parts` times `base` to the power `exponent`.
fn jump(mut parts: Parts, mut base: Parts, mut exponent: u64) -> Parts {
    while exponent > 0 {
        if exponent % 2 == 1 {
            parts = product(parts, base);
        }
        (base, exponent) = (product(base, base), exponent / 2);
    }
    parts
}

/// Where stream `number` of `seeds` starts.
pub fn origin(seeds: Parts, number: u64) -> Parts {
    jump(array::from_fn(|j| seeds[j].clamp(1, MODULI[j] as u32 - 1)), NEXT_STREAM, number)
}

pub fn next_origin(origin: Parts) -> Parts {
    product(origin, NEXT_STREAM)
}

/// How many values a generator holds: the latest few, and the next. Most undos take back only an
/// event's few draws, and then neither they nor the draws that follow need any arithmetic.
const HELD: usize = 4;

/// The values of one stream, by position.
#[derive(Clone)]
pub struct Generator {
    /// As they are after the draw that leads to `head`.
    parts: Parts,
    head: i64,
    /// The values for the last `known` positions up to `head`, each at its position modulo `HELD`.
    values: [f64; HELD],
    known: u64,
}

impl Generator {
    pub fn new(origin: Parts) -> Self {
        Self { parts: origin, head: 0, values: [0.0; HELD], known: 0 }
    }

    pub fn parts_at(&self, position: i64) -> Parts {
        let direction = if position < self.head { BACKWARD } else { FORWARD };
        jump(self.parts, direction, position.abs_diff(self.head))
    }

    /// The value of the draw that leads to `position`.
    #[inline(always)]
    pub fn value_at(&mut self, position: i64) -> f64 {
        if self.head.wrapping_sub(position) as u64 >= self.known {
            self.seek(position);
        }
        let value = self.values[position as usize % HELD];
        // Working one draw ahead keeps the arithmetic off the path to the caller's next branch.
        if position == self.head {
            self.advance();
        }
        value
    }

    #[inline(always)]
    fn advance(&mut self) {
        let parts = product(self.parts, FORWARD);
        // The order of these operations, and the reciprocal, decide the last bit.
        let x = |j: usize| f64::from(parts[j]) * (1.0 / MODULI[j] as f64);
        let raise = |u: f64| u + if u < 0.0 { 1.0 } else { 0.0 };
        let lower = |u: f64| u - if u >= 1.0 { 1.0 } else { 0.0 };
        (self.parts, self.head) = (parts, self.head.wrapping_add(1));
        self.values[self.head as usize % HELD] = raise(lower(raise(x(0) - x(1)) + x(2)) - x(3));
        self.known = (self.known + 1).min(HELD as u64);
    }

    #[cold]
    fn seek(&mut self, position: i64) {
        let before = position.wrapping_sub(1);
        (self.parts, self.head, self.known) = (self.parts_at(before), before, 0);
        self.advance();
    }
}
