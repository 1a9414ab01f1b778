//! Random cases, sized for JavaScript: most cost about as much as a round of ten edits.
//!
//! An edit's draws are a style and a seed. `lib/random.js` says what a style does to the helpers.

use std::ops::RangeInclusive;
use std::rc::Rc;

use fastrand::Rng;
use opfuzz::ot::convergence::{self, Algorithm};
use opfuzz::ot::laws::{self, Start};
use opfuzz::ot::server;
use opfuzz::{Case, Draws};

use crate::host::Host;
use crate::hosted::{Setup, Walk};

/// The style in which all draws are uniform and independent.
const PLAIN: u16 = 1;
/// Up to here, cases grow from two edits, so that a shallow fault is found nearly shrunk.
const FIRST_CASES: usize = 32;
/// Sizes of documents, in bytes or so.
const LARGE: usize = 8 << 10;
const HUGE: usize = 80 << 10;

/// A style whose streaks last for up to `4 << reach` draws, where `reach` is at most 8.
fn style(rng: &mut Rng, reach: RangeInclusive<u16>) -> u16 {
    (7 + rng.u16(reach)) << 12 | rng.u16(..1 << 12)
}

/// A style that makes short operations, shortest if `length` is 1. It is at most 4.
fn short_style(length: u16) -> u16 {
    length << 12
}

/// A walk, and how large its document was when it was last used.
#[derive(Clone, Copy)]
struct Trail {
    walk: Walk,
    size: usize,
}

pub struct Cases {
    host: Rc<Host>,
    rng: Rng,
    made: usize,
    /// The styles of the present case, by site.
    styles: [u16; 3],
    /// Whether its edits have styles of their own, which can make very long operations.
    streaky: bool,
    /// A plain walk, which lasts as a document does under ot-fuzzer, and shorter ones in styles.
    trails: [Trail; 2],
    last_trail: Option<usize>,
    last_draws: Draws,
}

impl Cases {
    pub fn new(host: Rc<Host>, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let walk = Walk { edits: 0, style: PLAIN, seed: rng.u16(..) };
        Self {
            host,
            rng,
            made: 0,
            styles: [PLAIN; 3],
            streaky: false,
            trails: [Trail { walk, size: 0 }; 2],
            last_trail: None,
            last_draws: Draws::default(),
        }
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn choose_styles(&mut self) {
        self.made += 1;
        let (early, rng) = (self.made <= FIRST_CASES, &mut self.rng);
        let roll = rng.u8(..32);
        self.streaky = !early && (1..3).contains(&roll);
        self.styles = match roll {
            _ if roll == 0 || early && roll < 24 => [short_style(rng.u16(2..=4)); 3],
            // Generators are tuned to plain draws, which find rare meetings of operations best.
            _ if early || roll < 24 => [PLAIN; 3],
            ..28 => [style(rng, 1..=3); 3],
            // One site's kind of operation meets the others' own.
            _ => [(); 3].map(|()| if rng.u8(..3) == 0 { PLAIN } else { style(rng, 1..=3) }),
        };
    }

    fn draws(&mut self, site: u16) -> Draws {
        // Now and then, two sites do the very same thing.
        if !self.one_in(32) || self.last_draws == Draws::default() {
            // Few styles prolong any one loop, so each edit tries another.
            let style = match self.streaky && !self.one_in(4) {
                true => style(&mut self.rng, 4..=8),
                false => self.styles[usize::from(site % 3)],
            };
            self.last_draws = Draws::seeded(style, [self.rng.u16(..), self.rng.u16(..)]);
        }
        self.last_draws.clone()
    }

    /// Goes on with one of the walks, in some cases.
    fn walk(&mut self) -> Option<Walk> {
        let (largest, rng) = (self.host.tally.largest.take(), &mut self.rng);
        if let Some(last) = self.last_trail.take() {
            self.trails[last].size = largest;
        }
        let (index, longest) = match rng.u8(..8) {
            _ if self.made <= FIRST_CASES => return None,
            0..4 => (0, 20_000),
            4 => (1, 100),
            _ => return None,
        };
        let Trail { walk, size } = &mut self.trails[index];
        if walk.edits > longest || *size > HUGE {
            let style = if index == 0 { PLAIN } else { style(rng, 3..=3) };
            (*walk, *size) = (Walk { edits: 0, style, seed: rng.u16(..) }, 0);
        }
        // A document that keeps growing is hurried along, to where size makes a difference.
        let growing = index == 0 && (usize::from(walk.edits)..4 * LARGE).contains(&(2 * *size));
        walk.edits += rng.u16(1..=if growing { 80 } else { 12 });
        // Cases on a large one cost more, so there are fewer.
        self.last_trail = (rng.usize(..=*size) < LARGE).then_some(index);
        self.last_trail.map(|_| *walk)
    }

    fn setup<S>(&mut self, then: impl FnOnce(&mut Self, Vec<Draws>) -> S) -> Setup<S> {
        self.choose_styles();
        let walk = self.walk();
        let edits = match walk {
            Some(_) => 0,
            None if self.made <= FIRST_CASES => self.rng.u16(..3) + u16::from(self.made > 8),
            None if self.streaky => self.rng.u16(1..4),
            None => [0, 1, 1, 2, 2, 3, 4, 6][self.rng.usize(..8)],
        };
        let start = (0..edits).map(|site| self.draws(site)).collect();
        Setup { walk, thorough: self.made.is_multiple_of(5), then: then(self, start) }
    }

    /// Sometimes tries for a large document, by keeping only the edits that enlarge it.
    fn start(&mut self, edits: Vec<Draws>) -> Start {
        let grow = match self.rng.u16(..512) {
            _ if self.made <= FIRST_CASES || edits.is_empty() => 0,
            0 => 255,
            1..16 => self.rng.u16(4..32),
            _ => 0,
        };
        Start { grow, seed: if grow > 0 { self.rng.u16(1..1 << 14) } else { 0 }, edits }
    }

    /// A number of steps up to `usual`, or rarely up to four times that.
    fn length(&mut self, least: usize, usual: usize) -> usize {
        let long = self.one_in(24);
        let most = match self.made {
            made @ ..=FIRST_CASES => least + made * (usual - least) / FIRST_CASES / 2,
            _ if self.streaky => 3 * least,
            _ if long => 4 * usual,
            _ => usual,
        };
        self.rng.usize(least..=most)
    }

    pub fn laws(&mut self) -> Case<Setup<laws::Setup>, laws::Step> {
        let setup =
            self.setup(|this, edits| laws::Setup { start: this.start(edits), watch: false });
        let (length, sites) = (self.length(2, 12), self.rng.u16(2..=3));
        let (shares, by_turns) = (self.one_in(4) || length > 24 && self.rng.bool(), length <= 3);
        let step = |index: usize| {
            let site = if by_turns { index as u16 % sites } else { self.rng.u16(..sites) };
            laws::Step::Edit { site, share: shares && self.one_in(6), draws: self.draws(site) }
        };
        Case { setup, steps: (0..length).map(step).collect() }
    }

    pub fn server(&mut self) -> Case<Setup<server::Setup>, server::Step> {
        let setup = self.setup(|this, edits| server::Setup {
            start: this.start(edits),
            watch: false,
            more_clients: [0, 0, 0, 1, 1, 1, 2, 4][this.rng.usize(..8)],
            committed_wins: this.rng.bool(),
        });
        let (length, clients) = (self.length(4, 30), 2 + u16::from(setup.then.more_clients));
        let step = |_| match (self.rng.u8(..16), self.rng.u16(..clients)) {
            (0..7, client) => server::Step::Edit { client, draws: self.draws(client) },
            (7..10, client) => server::Step::Upload { client },
            (10..14, client) => server::Step::Download { client },
            (14, client) => server::Step::Disconnect { client },
            (_, client) => server::Step::Resend { client },
        };
        Case { setup, steps: (0..length).map(step).collect() }
    }

    pub fn peers(&mut self) -> Case<Setup<convergence::Setup>, convergence::Step> {
        use convergence::Step;
        let setup = self.setup(|this, start| convergence::Setup {
            sites: [3, 3, 3, 3, 3, 4, 4, 5][this.rng.usize(..8)],
            control: [Algorithm::Peers, Algorithm::Factorise, Algorithm::Streams][this.made % 3],
            start,
        });
        let (length, sites) = (self.length(3, 9), setup.then.sites);
        let step = |_| match (self.rng.u8(..16), self.rng.u16(..sites), self.rng.u16(..sites)) {
            (0..10, site, _) => Step::Edit { site, draws: self.draws(site) },
            (10, site, _) => Step::edit(site.into(), vec![self.draws(site), self.draws(site)]),
            (11..14, from, to) => Step::Send { from, to },
            (14, a, b) => Step::Sync { a, b },
            (_, a, b) => Step::Disconnect { a, b },
        };
        Case { setup, steps: (0..length).map(step).collect() }
    }
}
