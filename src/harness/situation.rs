//! Named circumstances that a search should reach, and how often it did.

use rustc_hash::FxHashMap;

/// A circumstance worth reaching, such as "two concurrent moves of one character".
///
/// Declare it as a `const`, list it in [`Target::situations`](crate::Target::situations) and mark
/// it with [`Run::reach`](crate::Run::reach).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Situation {
    name: &'static str,
    pub(super) hash: u64,
}

impl Situation {
    /// Declares a situation.
    pub const fn new(name: &'static str) -> Self {
        Self { name, hash: stable_hash(name.as_bytes()) }
    }

    /// The name that summaries print.
    pub const fn name(self) -> &'static str {
        self.name
    }
}

/// FNV-1a, which can run at compile time and is the same on every platform.
pub(super) const fn stable_hash(mut bytes: &[u8]) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    while let [byte, rest @ ..] = bytes {
        hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        bytes = rest;
    }
    hash
}

/// How often each situation was reached.
#[derive(Debug, Default)]
pub(super) struct Tally(FxHashMap<u64, (&'static str, u64)>);

impl Tally {
    #[inline]
    pub fn add(&mut self, situation: Situation, times: u64) {
        self.0.entry(situation.hash).or_insert((situation.name, 0)).1 += times;
    }

    pub fn count(&self, situation: Situation) -> u64 {
        self.0.get(&situation.hash).map_or(0, |&(_, count)| count)
    }

    /// The declared situations in their order, then any others by name.
    pub fn counts(&self, declared: &[Situation]) -> Vec<(&'static str, u64)> {
        let undeclared = |(name, _): &(&str, u64)| declared.iter().all(|s| s.name != *name);
        let mut others: Vec<_> = self.0.values().copied().filter(undeclared).collect();
        others.sort_unstable();
        declared.iter().map(|&s| (s.name, self.count(s))).chain(others).collect()
    }
}
