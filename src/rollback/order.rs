//! The order of events.

/// An event's place in the order, which depends only on its ancestry and is after its parent's.
///
/// Fields compare in turn. Times and priorities are never negative, so their bits sort as they do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    time: u64,
    /// The priority, or the parent's level if that is later and they have the same time.
    level: u32,
    /// The number of ancestors with the same time.
    generation: u32,
    priority: u32,
    /// A hash of the ancestry.
    tie: u64,
    lp: u32,
}

#[inline]
pub fn mix(seed: u64, value: u64) -> u64 {
    let z = seed.wrapping_add(value.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let z = (z ^ (z >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (z ^ (z >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

impl Key {
    /// The parent of the events that `lp` sends before the run.
    pub fn root(lp: usize, seed: u64) -> Self {
        Self { tie: mix(seed, lp as u64), lp: lp as u32, ..Self::default() }
    }

    /// The key of the `index`th event that this one sends.
    #[inline]
    pub fn child(&self, index: usize, lp: usize, delay: f64, priority: f32) -> Self {
        let (time, priority) = ((self.time() + delay).to_bits(), priority.abs().to_bits());
        let (level, generation) = match time == self.time {
            true => (priority.max(self.level), self.generation.saturating_add(1)),
            false => (priority, 0),
        };
        Self { time, level, generation, priority, tie: mix(self.tie, index as u64), lp: lp as u32 }
    }

    /// 96 bits that sort as keys do, but may be equal where keys differ.
    #[inline]
    pub fn rank(&self) -> u128 {
        const LAST_LEVEL: u32 = 1_f32.to_bits();
        let within_time = match (self.level, self.generation) {
            (LAST_LEVEL, 0) => LAST_LEVEL + (self.tie >> 33) as u32,
            (LAST_LEVEL, _) => u32::MAX,
            (level, _) => level,
        };
        u128::from(self.time) << 32 | u128::from(within_time)
    }

    #[inline]
    pub fn time(&self) -> f64 {
        f64::from_bits(self.time)
    }

    #[inline]
    pub fn lp(&self) -> usize {
        self.lp as usize
    }

    pub fn priority(&self) -> f32 {
        f32::from_bits(self.priority)
    }

    /// Whether it has its parent's time, because its delay was zero or too small to count.
    #[inline]
    pub fn is_instant(&self) -> bool {
        self.generation > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_sorts_after_its_parent() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut parent = Key::root(0, 0);
        for _ in 0..10_000 {
            let delay = [0.0, -0.0, 1e-300, 1.0][rng.usize(..4)];
            let priority = [0.0, -0.0, 0.5, 1.0][rng.usize(..4)];
            let child = parent.child(rng.usize(..3), rng.usize(..3), delay, priority);
            assert!(child > parent, "{child:?} after {parent:?}");
            parent = child;
        }
    }
}
