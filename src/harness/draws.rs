//! The numbers that a step carries for a generator to decide with.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Resolves an intent to one of `count` things, or to 0 if there are none.
///
/// A small intent means itself, so 0 is the first. The 16 highest count from the other end, so
/// `u16::MAX` is the last. The rest wrap around.
#[inline]
pub fn pick(intent: u16, count: usize) -> usize {
    let (intent, count) = (u32::from(intent), count.clamp(1, u32::MAX as usize) as u32);
    let from_end = u32::from(u16::MAX) - intent;
    (if from_end < 16 { count - 1 - from_end % count } else { intent % count }) as usize
}

/// The decisions of one call of a generator, as a field of a step; [`Choices`](crate::Choices)
/// reads them. As a step's last field it takes the rest of the record, which gives an engine
/// control of more decisions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draws {
    pub(super) picks: SmallVec<u16, 16>,
    /// Seeds the draws after the last pick. With 0 they are zeros.
    #[serde(default, skip_serializing_if = "is_zero")]
    then: u16,
}

fn is_zero(seed: &u16) -> bool {
    *seed == 0
}

impl Draws {
    const INNER_PICKS: usize = 8;
    /// After this many, zeros give way to noise, so that a loop waiting for a large draw ends.
    const ZEROS: usize = 256;

    /// These draws, and then zeros.
    pub fn new(picks: impl IntoIterator<Item = u16>) -> Self {
        Self::seeded(0, picks)
    }

    /// These draws, and then pseudo-random ones unless `seed` is 0.
    pub fn seeded(seed: u16, picks: impl IntoIterator<Item = u16>) -> Self {
        Self { picks: picks.into_iter().collect(), then: seed }
    }

    /// The arguments of [`seeded`](Draws::seeded).
    pub fn parts(&self) -> (u16, &[u16]) {
        (self.then, &self.picks)
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> u16 {
        match self.picks.get(index) {
            Some(&pick) => pick,
            None => self.beyond(index - self.picks.len()),
        }
    }

    /// Case files depend on this function: it must never change.
    fn beyond(&self, index: usize) -> u16 {
        if self.then == 0 && index < Self::ZEROS {
            return 0;
        }
        let noise = |index: usize| split_mix((u64::from(self.then) << 32) + index as u64);
        let (draw, streak) = (noise(index) as u16, noise(index / 16) >> 32);
        // One seed in four mixes in streaks of low or of high draws.
        match (self.then % 4, streak % 4) {
            (3, 0) => draw >> 3,
            (3, 1) => !(draw >> 3),
            _ => draw,
        }
    }

    fn decode(then: u16, bytes: &[u8]) -> Self {
        let picks = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
        Self { picks, then }
    }
}

fn split_mix(seed: u64) -> u64 {
    let z = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

impl<'a> Arbitrary<'a> for Draws {
    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let then = u.arbitrary()?;
        Ok(Self::decode(then, u.bytes(u.len().min(2 * Self::INNER_PICKS))?))
    }

    fn arbitrary_take_rest(mut u: Unstructured<'a>) -> arbitrary::Result<Self> {
        let then = u.arbitrary()?;
        Ok(Self::decode(then, u.take_rest()))
    }
}
