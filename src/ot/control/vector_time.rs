//! Names for operations, and for causally closed sets of them.

use std::fmt::{self, Display};
use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

/// An operation's identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpId {
    /// The site that made it.
    pub site: u32,
    /// How many that site had made before.
    pub seq: u32,
}

impl Display for OpId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "site {}'s edit {}", self.site, self.seq + 1)
    }
}

/// A set of operations, as the number from each site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VectorTime(SmallVec<u32, 10>);

impl Hash for VectorTime {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        u32::hash_slice(&self.0, state);
    }
}

impl VectorTime {
    /// The empty set.
    pub fn new(sites: usize) -> Self {
        Self(std::iter::repeat_n(0, sites).collect())
    }

    /// The number from each site.
    #[inline]
    pub fn counts(&self) -> &[u32] {
        &self.0
    }

    /// The number of operations.
    #[inline]
    pub fn total(&self) -> usize {
        self.0.iter().sum::<u32>() as usize
    }

    /// The first operation of `site` that is not in the set.
    #[inline]
    pub fn next(&self, site: usize) -> OpId {
        OpId { site: site as u32, seq: self.0[site] }
    }

    /// Whether `id` is in the set.
    #[inline]
    pub fn contains(&self, id: OpId) -> bool {
        id.seq < self.0[id.site as usize]
    }

    /// Adds `id` and, if they are missing, its site's earlier operations.
    #[inline]
    pub fn add(&mut self, id: OpId) {
        let count = &mut self.0[id.site as usize];
        *count = (*count).max(id.seq + 1);
    }

    /// Adds all of `other`.
    pub fn include(&mut self, other: &VectorTime) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = (*own).max(*other));
    }

    /// Removes `id` and its site's later operations.
    #[inline]
    pub fn remove(&mut self, id: OpId) {
        let count = &mut self.0[id.site as usize];
        *count = (*count).min(id.seq);
    }

    /// How many of these operations `other` lacks.
    #[inline]
    pub fn beyond(&self, other: &VectorTime) -> usize {
        self.0.iter().zip(&other.0).map(|(own, other)| own.saturating_sub(*other)).sum::<u32>()
            as usize
    }
}
