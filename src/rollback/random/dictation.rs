//! Draws whose values the fuzzer chooses.

use std::cell::RefCell;

use arbitrary::Arbitrary;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// Gives a value to a draw that has not been made yet.
#[derive(Arbitrary, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dictation {
    /// Its value.
    pub value: Draw,
    /// How many new draws, on any stream of any LP, come before it. Above 63 it counts modulo 4.
    pub after: u8,
}

/// A value for a uniform draw. Like the generator's own, it is above 0 and below 1.
#[derive(Arbitrary, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Draw {
    /// 2^-50, about 1e-15.
    Lowest,
    /// 1 - 2^-50.
    Highest,
    /// Between 2^-50 and 1/2, on a logarithmic scale.
    Low(u16),
    /// As far below 1 as `Low` is above 0.
    High(u16),
    /// This many 2^32nds, or `Lowest` for 0.
    Fraction(u32),
}

impl Draw {
    fn uniform(self) -> f64 {
        let low = |scale: u16| {
            let (octave, within) = (scale / 1338, f64::from(scale % 1338) / 1338.0);
            (1.0 + within) / (1_u64 << (50 - octave)) as f64
        };
        match self {
            Self::Lowest | Self::Fraction(0) => low(0),
            Self::Highest => 1.0 - low(0),
            Self::Low(scale) => low(scale),
            Self::High(scale) => 1.0 - low(scale),
            Self::Fraction(parts) => f64::from(parts) / 4294967296.0,
        }
    }
}

/// A dictation that has found its draw.
#[derive(Clone, Copy)]
pub struct Landed {
    pub stream: usize,
    pub position: i64,
    pub value: f64,
}

/// The dictated draws of one case.
///
/// A dictation lands only where no handler has drawn before, and stays there. So a draw is a
/// function of its stream and position, through every rollback and in the reference run.
#[derive(Default)]
pub struct Script(RefCell<Lines>);

#[derive(Default)]
struct Lines {
    values: FxHashMap<(usize, i64), f64>,
    /// By stream, the furthest position drawn.
    furthest: Vec<i64>,
    new_draws: u64,
    /// By the value that `new_draws` will have.
    armed: FxHashMap<u64, f64>,
    unreported: Vec<Landed>,
}

impl Script {
    pub fn arm(&self, Dictation { value, after }: Dictation) {
        let lines = &mut *self.0.borrow_mut();
        let after = if after < 64 { after } else { after % 4 };
        lines.armed.insert(lines.new_draws + 1 + u64::from(after), value.uniform());
    }

    pub fn disarm(&self) {
        self.0.borrow_mut().armed.clear();
    }

    /// The dictations that have landed since the last call.
    pub fn take_landed(&self) -> Vec<Landed> {
        std::mem::take(&mut self.0.borrow_mut().unreported)
    }

    #[inline(never)]
    pub(super) fn draw(&self, stream: usize, position: i64, natural: f64) -> f64 {
        let lines = &mut *self.0.borrow_mut();
        if lines.furthest.len() <= stream {
            lines.furthest.resize(stream + 1, 0);
        }
        if position > lines.furthest[stream] {
            lines.furthest[stream] = position;
            lines.new_draws += 1;
            if let Some(value) = lines.armed.remove(&lines.new_draws) {
                lines.values.insert((stream, position), value);
                lines.unreported.push(Landed { stream, position, value });
            }
        }
        lines.values.get(&(stream, position)).copied().unwrap_or(natural)
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::rollback::Stream;

    #[test]
    fn every_value_is_strictly_between_0_and_1() {
        let scaled = (0..=u16::MAX).flat_map(|scale| [Draw::Low(scale), Draw::High(scale)]);
        let ends = [Draw::Lowest, Draw::Highest, Draw::Fraction(0), Draw::Fraction(u32::MAX)];
        for draw in scaled.chain(ends) {
            assert!(0.0 < draw.uniform() && draw.uniform() < 1.0, "{draw:?}");
        }
    }

    #[test]
    fn a_dictation_passes_over_draws_already_made_and_then_stays() {
        let script = Rc::new(Script::default());
        let fresh = || Stream::series(Stream::SEEDS, 1, Some(&script)).remove(0);
        let mut stream = fresh();
        let first = stream.uniform();
        stream.reverse(1);
        script.arm(Dictation { value: Draw::Fraction(1 << 31), after: 0 });
        for mut stream in [stream, fresh()] {
            assert_eq!([stream.uniform(), stream.uniform()], [first, 0.5]);
            stream.reverse(1);
            assert_eq!(stream.uniform(), 0.5);
        }
    }
}
