//! The setup and the steps of the multi-site simulation.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use crate::{Case, Draws, pick};

/// The most sites in a case.
const MAX_SITES: usize = 9;

/// What a simulation starts from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// How many sites there are. Other numbers than 2 to 9 stand for the nearest of those.
    pub sites: u16,
    /// The control algorithm, unless the type or the target leaves no choice.
    pub control: Algorithm,
    /// The edits that make the first document, which all sites share, from the empty one.
    pub start: Vec<Draws>,
}

/// One of the library's control algorithms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Algorithm {
    /// [`Factorise`](crate::ot::control::Factorise)
    Factorise,
    /// [`Streams`](crate::ot::control::Streams)
    Streams,
    /// [`Peers`](crate::ot::control::Peers)
    Peers,
}

/// One event of a simulation. A site is an intent (see [`pick`]); if both sites of a step are the
/// same, the second stands for the next.
#[derive(Clone, Debug, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs)]
pub enum Step {
    /// A site makes one operation.
    Edit { site: u16, draws: Draws },
    /// A site makes several in turn and, if the type can, composes them into one.
    Composite {
        site: u16,
        #[arbitrary(with = two_to_four)]
        parts: Vec<Draws>,
    },
    /// One message passes.
    Send { from: u16, to: u16 },
    /// Two sites exchange all that they have, and must then agree.
    Sync { a: u16, b: u16 },
    /// A connection breaks, and its messages are lost. It opens again when it is next used.
    Disconnect { a: u16, b: u16 },
}

fn two_to_four(u: &mut Unstructured) -> arbitrary::Result<Vec<Draws>> {
    (0..u.int_in_range(2..=4_u8)?).map(|_| u.arbitrary()).collect()
}

impl<'a> Arbitrary<'a> for Setup {
    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        // Edits collide more often among few sites and in a short document.
        const SITES: [u16; 16] = [2, 3, 3, 4, 3, 2, 3, 4, 3, 4, 5, 5, 6, 7, 8, 9];
        const STARTING_EDITS: [usize; 8] = [0, 1, 1, 2, 1, 1, 2, 4];
        let (sites, control) = (*u.choose(&SITES)?, *u.choose(&Algorithm::ALL)?);
        let start =
            (0..*u.choose(&STARTING_EDITS)?).map(|_| u.arbitrary()).collect::<Result<_, _>>()?;
        Ok(Self { sites, control, start })
    }

    fn size_hint(_depth: usize) -> (usize, Option<usize>) {
        (3, Some(3 + 4 * 18))
    }
}

impl Algorithm {
    pub(super) const ALL: [Algorithm; 3] = [Self::Factorise, Self::Streams, Self::Peers];
}

impl Setup {
    pub(super) fn site_count(&self) -> usize {
        usize::from(self.sites).clamp(2, MAX_SITES)
    }
}

/// Two distinct sites.
pub(super) fn pair(first: u16, second: u16, sites: usize) -> (usize, usize) {
    let (first, second) = (pick(first, sites), pick(second, sites));
    (first, if second == first { (second + 1) % sites } else { second })
}

impl Step {
    pub(super) fn sites_mut(&mut self) -> impl Iterator<Item = &mut u16> {
        let (first, second) = match self {
            Self::Edit { site, .. } | Self::Composite { site, .. } => (site, None),
            Self::Send { from: a, to: b } | Self::Sync { a, b } | Self::Disconnect { a, b } => {
                (a, Some(b))
            }
        };
        [first].into_iter().chain(second)
    }

    /// The atomic edits that it makes.
    pub fn parts(&self) -> &[Draws] {
        match self {
            Self::Edit { draws, .. } => std::slice::from_ref(draws),
            Self::Composite { parts, .. } => parts,
            _ => &[],
        }
    }

    /// An edit of one part, or a composite of several.
    pub fn edit(site: usize, mut parts: Vec<Draws>) -> Self {
        match (site as u16, parts.len()) {
            (site, 1) => Self::Edit { site, draws: parts.remove(0) },
            (site, _) => Self::Composite { site, parts },
        }
    }
}

/// A simulation with the classic mix of events: 50% edits of one to four parts, 40% sends and
/// 10% synchronisations, all at uniformly chosen sites, of which there are two to nine.
pub fn classic_case(seed: u64, events: usize, control: Algorithm) -> Case<Setup, Step> {
    let rng = &mut fastrand::Rng::with_seed(seed);
    let draws = |rng: &mut fastrand::Rng| Draws::seeded(rng.u16(..), (0..8).map(|_| rng.u16(..)));
    let sites = rng.u16(2..=MAX_SITES as u16);
    let setup = Setup { sites, control, start: (0..4).map(|_| draws(rng)).collect() };
    let step = |_| {
        let a = rng.u16(..sites);
        let b = (a + rng.u16(1..sites)) % sites;
        match rng.u8(..10) {
            0..5 => Step::edit(a.into(), (0..rng.u8(1..=4)).map(|_| draws(rng)).collect()),
            5..9 => Step::Send { from: a, to: b },
            _ => Step::Sync { a, b },
        }
    };
    Case { setup, steps: (0..events).map(step).collect() }
}
