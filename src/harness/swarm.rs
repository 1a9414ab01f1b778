//! Random cases, each with its own mix of steps and its own ranges of values.
//!
//! `Arbitrary` cannot be inspected, so this works on bytes. A case draws a few templates, and each
//! step is a template with some bits filled in at random. Derived enums choose their variant from
//! the first four bytes, so a template is in effect a kind of step with a range for each field.

use fastrand::Rng;

use super::Run;

/// How long records and cases are for one target.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The most bytes that a setup reads, if there is a limit.
    pub setup_bytes: Option<usize>,
    /// The same for a step.
    pub step_bytes: Option<usize>,
    pub max_steps: usize,
}

const LONGEST_RECORD: usize = 1024;
const TAME_CASES: usize = 48;

fn record_len(rng: &mut Rng, most: Option<usize>) -> usize {
    const OPEN_ENDED: [usize; 8] = [24, 32, 32, 32, 48, 64, 96, 192];
    most.unwrap_or_else(|| OPEN_ENDED[rng.usize(..OPEN_ENDED.len())]).min(LONGEST_RECORD)
}

/// A byte at which behaviour tends to change.
pub fn boundary_byte(rng: &mut Rng) -> u8 {
    const BOUNDARIES: [u8; 16] = [0, 0, 0, 1, 1, 2, 3, 4, 8, 16, 32, 64, 127, 128, 254, 255];
    BOUNDARIES[rng.usize(..BOUNDARIES.len())]
}

/// Eight bytes of a template: the bits of `free` are random, and the others are those of `fixed`.
#[derive(Clone, Copy)]
struct Word {
    free: u64,
    fixed: u64,
}

impl Word {
    /// `narrow` in 8 of the byte pairs get less than their full range: small values or, if `wild`,
    /// also large and odd ones.
    fn draw(rng: &mut Rng, narrow: u64, wild: bool) -> Self {
        if narrow == 0 {
            return Self { free: u64::MAX, fixed: 0 };
        }
        let (mut free, mut fixed) = (0, 0);
        for _ in 0..4 {
            let dice = rng.u64(..);
            let (pair_free, pair_fixed) = match (dice >> 3) % if wild { 17 } else { 8 } {
                _ if dice % 8 >= narrow => (0xffff, 0),
                0..=2 => (0, 0),
                3 => (0x0001, 0),
                4 | 5 => (0x0003, 0),
                6 => (0x000f, 0),
                7 => (0, dice >> 32 & 0x0007),
                8 => (0x0101, 0),
                9 => (0x00ff, 0),
                10 => (0x0001, 0xfffe),
                11 => (0x0f0f, 0xf0f0),
                12 => (0, u64::from(boundary_byte(rng)) << 8 | u64::from(boundary_byte(rng))),
                13 => (0x00ff, dice >> 32 & 0xff00),
                14 => (0xff00, dice >> 32 & 0x00ff),
                15 => (0, dice >> 32 & 0xffff),
                _ => (0, 0xffff),
            };
            free = free << 16 | pair_free;
            fixed = fixed << 16 | pair_fixed;
        }
        Self { free, fixed }
    }

    fn fill(self, rng: &mut Rng) -> [u8; 8] {
        (rng.u64(..) & self.free | self.fixed).to_le_bytes()
    }
}

/// The contents of one case's records, in buffers that are used again for the next.
#[derive(Default)]
pub struct Swarm {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    words: Vec<Word>,
    /// The words of each template, and its length in bytes.
    templates: Vec<(usize, usize)>,
    cases: usize,
    /// Whether this case may have large values.
    wild: bool,
    /// Whether none may.
    pub tame: bool,
}

impl Swarm {
    /// One whose first case may have large values already.
    pub fn warm() -> Self {
        Self { cases: usize::MAX / 2, ..Self::default() }
    }

    /// An effort for [`Run::affords`]. Twice as much is half as likely, so each scale of case gets
    /// about as much time.
    pub fn allowance(&self, rng: &mut Rng) -> u64 {
        if self.tame { 300 } else { 30_000 << rng.u32(..).trailing_zeros() }
    }

    /// A number of steps. Each doubling is rarer than the last, so that long cases do not take
    /// all the time, and rarer still where steps are large.
    fn length(&self, rng: &mut Rng, max_steps: usize) -> usize {
        let (mut limit, doubles) = (8, if self.wild { 7 } else { 9 });
        while limit < max_steps && rng.usize(..16) < doubles {
            limit *= 2;
        }
        let limit = limit.min(max_steps);
        rng.usize(if limit <= 8 { limit.min(1) } else { limit / 2 }..=limit)
    }

    /// Draws a case of `steps` steps, or of any length that the shape allows.
    pub fn draw(&mut self, rng: &mut Rng, shape: Shape, steps: Option<usize>) {
        self.draw_records(rng, shape, steps);
        if self.wild && rng.u8(..4) == 0 {
            self.sprinkle(rng);
        }
    }

    /// Sets some numbers of each step to a power of two or just under, where buffers, pages and
    /// fields of bits end.
    fn sprinkle(&mut self, rng: &mut Rng) {
        for ends in self.ends.windows(2) {
            // The first four bytes choose the kind of step.
            for pair in self.bytes[ends[0]..ends[1]].as_chunks_mut().0.iter_mut().skip(2) {
                if rng.u8(..4) == 0 {
                    *pair = ((16 << rng.u8(..9)) - rng.u16(..3)).to_le_bytes();
                }
            }
        }
    }

    fn draw_records(&mut self, rng: &mut Rng, shape: Shape, steps: Option<usize>) {
        // The first cases are short and have no large values: a shallow fault is then found
        // quickly, and is nearly shrunk.
        self.cases += 1;
        let (is_warm, longest) = (self.cases > TAME_CASES, shape.max_steps.min(4 + self.cases / 2));
        self.wild = is_warm && !self.tame && rng.u8(..4) > 0;
        if is_warm && rng.u8(..6) == 0 {
            // Some faults need a bit of everything.
            let steps = steps.unwrap_or_else(|| rng.usize(..=longest.min(100)));
            return self.draw_uniform(rng, shape, steps);
        }
        let steps = steps.unwrap_or_else(|| self.length(rng, longest));
        self.clear();

        let narrow = [0, 0, 1, 2, 3, 4, 6, 7][rng.usize(..8)];
        let setup_narrow = rng.u64(..6);
        let setup = self.add_template(rng, shape.setup_bytes, setup_narrow);
        self.add_record(rng, setup);

        // Without fixed variants, every kind of step is equally likely.
        let (kinds, fix_variants) = (1 + rng.usize(..2) + rng.usize(..12), rng.u8(..4) > 0);
        let kinds = kinds.min(2 * steps);
        for _ in 0..kinds {
            let template = self.add_template(rng, shape.step_bytes, narrow);
            if let Some(first) = self.words.get_mut(template.0) {
                const VARIANT: u64 = 0xff00_0000;
                first.free = first.free & !VARIANT | if fix_variants { 0 } else { VARIANT };
                first.fixed = first.fixed & !VARIANT | rng.u64(..) & VARIANT & !first.free;
            }
            self.templates.push(template);
        }

        let (streak, skewed) = ([0, 0, 0, 0, 128, 192, 240, 252][rng.usize(..8)], rng.bool());
        let mut kind = 0;
        let echoes = is_warm && rng.u8(..4) == 0;
        while let left @ 1.. = steps + 1 - self.ends.len() {
            if echoes && self.ends.len() > 1 && rng.u8(..4) == 0 {
                self.echo(rng, left);
                continue;
            }
            if rng.u8(..) >= streak {
                let among = if skewed { rng.usize(1..=kinds) } else { kinds };
                kind = rng.usize(..among);
            }
            self.add_record(rng, self.templates[kind]);
        }
    }

    /// Repeats the last few steps exactly, for up to `most` more.
    fn echo(&mut self, rng: &mut Rng, most: usize) {
        let period = [1, 1, 1, 2, 2, 3][rng.usize(..6)].min(self.ends.len() - 1);
        for _ in 0..rng.usize(1..=most) {
            let source = self.ends.len() - period;
            self.bytes.extend_from_within(self.ends[source - 1]..self.ends[source]);
            self.ends.push(self.bytes.len());
        }
    }

    /// Draws a case of `steps` steps, whose bytes are all random.
    pub fn draw_uniform(&mut self, rng: &mut Rng, shape: Shape, steps: usize) {
        self.clear();
        for (bytes, count) in [(shape.setup_bytes, 1), (shape.step_bytes, steps)] {
            let template = self.add_template(rng, bytes, 0);
            (0..count).for_each(|_| self.add_record(rng, template));
        }
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
        self.words.clear();
        self.templates.clear();
    }

    fn add_template(&mut self, rng: &mut Rng, most: Option<usize>, narrow: u64) -> (usize, usize) {
        let (first, len) = (self.words.len(), record_len(rng, most));
        self.words.extend((0..len.div_ceil(8)).map(|_| Word::draw(rng, narrow, self.wild)));
        (first, len)
    }

    fn add_record(&mut self, rng: &mut Rng, (first, len): (usize, usize)) {
        let end = self.bytes.len() + len;
        for word in &self.words[first..first + len.div_ceil(8)] {
            self.bytes.extend_from_slice(&word.fill(rng));
        }
        self.bytes.truncate(end);
        self.ends.push(end);
    }

    /// The setup's record and then the steps', unescaped.
    pub fn records(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.bytes[start..end])
    }
}

/// The endless series of cases that a seed stands for.
pub struct Search {
    rng: Rng,
    shape: Shape,
    swarm: Swarm,
}

impl Search {
    pub fn new(seed: u64, shape: Shape) -> Self {
        Self { rng: Rng::with_seed(seed), shape, swarm: Swarm::default() }
    }

    /// The contents of its records. It sets the effort that `run` may spend on them.
    pub fn next_case(&mut self, run: &mut Run) -> Vec<&[u8]> {
        run.allowance = Some(self.swarm.allowance(&mut self.rng));
        self.swarm.draw(&mut self.rng, self.shape, None);
        self.swarm.records().collect()
    }
}
