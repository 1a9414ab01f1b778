//! Reversible CLCG4 streams.

mod dictation;
mod distributions;
mod generator;

use std::fmt::{self, Debug};
use std::iter::successors;
use std::rc::Rc;

pub(super) use dictation::Script;
pub use dictation::{Dictation, Draw};
use generator::{Generator, Parts};

/// All of a stream that an undo must restore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub(super) struct Cursor {
    pub origin: Parts,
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
    generator: Generator,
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
        Self::starting_at(generator::origin(seeds, number))
    }

    fn starting_at(origin: Parts) -> Self {
        let cursor = Cursor { origin, position: 0, spare: NO_SPARE };
        Self { cursor, generator: Generator::new(origin), script: None }
    }

    /// The first `count` streams of `seeds`.
    pub(super) fn series(seeds: [u32; 4], count: usize, script: Option<&Rc<Script>>) -> Vec<Self> {
        let first = generator::origin(seeds, 0);
        let starts = successors(Some(first), |&origin| Some(generator::next_origin(origin)));
        let mut streams = Vec::with_capacity(count);
        streams.extend(starts.take(count).enumerate().map(|(number, origin)| Self {
            script: script.map(|script| (script.clone(), number)),
            ..Self::starting_at(origin)
        }));
        streams
    }

    /// Goes on from `cursor`, which may be another stream's.
    #[cfg(feature = "ross")]
    #[inline(always)]
    pub(super) fn resume(&mut self, cursor: &Cursor) {
        if *cursor != (Cursor { position: cursor.position, ..self.cursor }) {
            self.restart(cursor);
        }
        self.cursor.position = cursor.position;
    }

    #[cfg(feature = "ross")]
    #[cold]
    fn restart(&mut self, cursor: &Cursor) {
        if cursor.origin != self.cursor.origin {
            self.generator = Generator::new(cursor.origin);
        }
        self.cursor = *cursor;
    }

    /// The generator's four parts.
    pub fn parts(&self) -> [u32; 4] {
        self.generator.parts_at(self.cursor.position)
    }

    /// Draws made, less draws reversed.
    #[inline]
    pub fn position(&self) -> i64 {
        self.cursor.position
    }

    /// A number between 0 and 1. One draw.
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        self.cursor.position = self.cursor.position.wrapping_add(1);
        let natural = self.generator.value_at(self.cursor.position);
        match &self.script {
            None => natural,
            Some((script, number)) => script.draw(*number, self.cursor.position, natural),
        }
    }

    /// Steps back by `draws` draws.
    #[inline]
    pub fn reverse(&mut self, draws: u64) {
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
        let (position, parts) = (self.position(), self.parts());
        let mut fields = f.debug_struct("Stream");
        fields.field("position", &position).field("parts", &format_args!("{parts:?}"));
        if let Some(spare) = self.spare() {
            fields.field("spare_normal", &spare);
        }
        fields.finish()
    }
}
