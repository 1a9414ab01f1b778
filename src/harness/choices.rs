//! The helpers that a user's generator decides with.

use std::ops::Range;

use super::alphabet::LETTERS;
use super::{Alphabet, Draws, pick};

/// A generator's only source of randomness.
///
/// Every decision is read from the case, so engines can steer it and the shrinker can simplify
/// it. Each helper shrinks toward its first or smallest answer: put the simplest option first.
#[derive(Debug)]
pub struct Choices<'a> {
    draws: &'a Draws,
    resolved: Draws,
    alphabet: &'a mut Alphabet,
    actor: usize,
}

impl<'a> Choices<'a> {
    /// Reads `draws` on behalf of `actor`. One alphabet serves a whole case.
    pub fn new(draws: &'a Draws, alphabet: &'a mut Alphabet, actor: usize) -> Self {
        Self { draws, resolved: Draws::default(), alphabet, actor }
    }

    /// Draws that give the same answers as these did, for [`Run::restate`](crate::Run::restate).
    pub fn resolved(self) -> Draws {
        self.resolved
    }

    /// The draws themselves, for a generator in another language, which has helpers of its own.
    pub fn draws(&self) -> &'a Draws {
        self.draws
    }

    /// Ends such a generator's turn, with draws that give the same answers and the text it typed.
    pub fn conclude(&mut self, resolved: Draws, typed: &str) {
        self.resolved = resolved;
        typed.chars().for_each(|character| _ = self.alphabet.issue(character));
    }

    /// The number of the site or replica that is making this edit.
    pub fn actor(&self) -> usize {
        self.actor
    }

    /// Maps the next draw to an answer, and to the plainest draw that has that answer.
    #[inline]
    fn decide<T>(&mut self, answer: impl FnOnce(u16) -> (T, u16)) -> T {
        let (answer, plainest) = answer(self.draws.get(self.resolved.picks.len()));
        self.resolved.picks.push(plainest);
        answer
    }

    /// A number in `0..count`, or 0 if `count` is 0.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        const ONE_DRAW: usize = 1 << 15;
        if count > ONE_DRAW {
            let block = self.below(count.div_ceil(ONE_DRAW)) * ONE_DRAW;
            return block + self.below((count - block).min(ONE_DRAW));
        }
        self.decide(|draw| {
            #[cfg(all(
                fuzzing,
                feature = "libfuzzer",
                not(any(feature = "afl", feature = "honggfuzz"))
            ))]
            super::entry::libfuzzer::decisions::note(draw, count);
            let answer = pick(draw, count);
            (answer, answer as u16)
        })
    }

    /// A number in `0.0..1.0`, in steps of 1/65,536.
    pub fn fraction(&mut self) -> f64 {
        self.decide(|draw| (f64::from(draw) / 65536.0, draw))
    }

    /// True about once in `times`.
    #[inline]
    pub fn one_in(&mut self, times: usize) -> bool {
        times <= 1 || self.below(times) == times - 1
    }

    /// One of `items`.
    ///
    /// # Panics
    /// If there are none.
    pub fn one_of<'i, T>(&mut self, items: &'i [T]) -> &'i T {
        &items[self.below(items.len())]
    }

    /// A gap in a sequence of `len` items: `0..=len`.
    #[inline]
    pub fn position(&mut self, len: usize) -> usize {
        self.below(len + 1)
    }

    /// A length in `1..=max`, or 0 if `max` is 0: mostly a few, sometimes dozens, rarely up to
    /// 4,096.
    #[inline]
    pub fn length(&mut self, max: usize) -> usize {
        const PLAIN: u16 = 4096;
        self.decide(|draw| {
            let spread = match draw >> 8 {
                _ if draw < 256 => PLAIN,
                0xf0..=0xfd => 32,
                0xfe => 300,
                0xff if draw % 8 == 7 => PLAIN,
                _ => 4,
            };
            let length = (1 + usize::from(draw % spread)).min(max);
            (length, if length <= 256 { length.saturating_sub(1) as u16 } else { draw })
        })
    }

    /// A range within a sequence of `len` items, empty only if `len` is 0.
    #[inline]
    pub fn range(&mut self, len: usize) -> Range<usize> {
        let start = self.below(len);
        start..start + self.length(len - start)
    }

    /// A number that no other call in this case returns.
    pub fn id(&mut self) -> usize {
        self.alphabet.serial()
    }

    /// An ASCII letter or digit: usually one new to this case, sometimes the last one again.
    pub fn letter(&mut self) -> char {
        // Once all are used, which one comes next depends on every earlier step. Naming it in the
        // draws lets those steps go.
        const NAMED: u16 = 256;
        let next = u16::try_from(self.alphabet.issued().len() % LETTERS).ok();
        let reused = next.filter(|_| self.alphabet.issued().len() >= LETTERS);
        let (named, repeats) = self.decide(|draw| {
            let named = draw.checked_sub(NAMED).filter(|&index| usize::from(index) < LETTERS);
            let repeats = named.is_none() && pick(draw, 8) == 7;
            let plainest =
                if repeats { 7 } else { named.or(reused).map_or(0, |index| NAMED + index) };
            ((named, repeats), plainest)
        });
        match named {
            Some(index) => self.alphabet.letter(index.into()),
            None if repeats => self.alphabet.repeat(),
            None => self.alphabet.ascii(),
        }
    }

    /// One to eight ASCII letters or digits.
    pub fn word(&mut self) -> String {
        (0..self.length(8)).map(|_| self.alphabet.ascii()).collect()
    }

    /// `len` characters that occur nowhere else in this case. The first 62 are ASCII.
    pub fn unique(&mut self, len: usize) -> String {
        (0..len).map(|_| self.alphabet.unique()).collect()
    }

    /// Text that is often hard: empty, long, repetitive, or with multi-byte, astral, combining
    /// and line-break characters.
    pub fn text(&mut self) -> String {
        let style = self.below(16);
        let len = self.length(usize::MAX);
        let alphabet = &mut *self.alphabet;
        (0..len)
            .filter_map(|index| match style {
                9 => Some(alphabet.two_bytes()),
                10 => Some(alphabet.three_bytes()),
                11 => Some(alphabet.astral()),
                12 if index % 2 == 1 || len == 1 => Some(alphabet.combining()),
                13 => Some(alphabet.awkward()),
                14 => Some(alphabet.repeat()),
                15 => None,
                _ => Some(alphabet.ascii()),
            })
            .collect()
    }
}
