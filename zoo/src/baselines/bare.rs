//! A target with all its checks, and none of the harness's ways to make cases.

use std::rc::Rc;

use arbitrary::{Arbitrary, Unstructured};
use fastrand::Rng;
use opfuzz::{Case, CaseOf, Data, Failure, Harness, Run, Target, catch_panic};

/// Each method gives the number of steps in its case, if that breaks a law.
pub trait Bare {
    /// As a property-testing library: up to 100 steps, each from uniform bytes.
    fn uniform(&self, rng: &mut Rng, run: &mut Run) -> Option<usize>;
    /// As a hand-written fuzz target: the derived decoding of a setup and a `Vec` of steps.
    fn derived(&self, bytes: &[u8], run: &mut Run) -> Option<usize>;
}

/// One target, with the harness and without.
pub fn shared(name: &str, target: impl Target + 'static) -> (Harness, Rc<dyn Bare>) {
    let target = Rc::new(target);
    (Harness::new(name, target.clone()), target)
}

pub(super) fn breaks<T: Target>(target: &T, case: &CaseOf<T>, run: &mut Run) -> Option<usize> {
    let outcome = catch_panic(|| target.run(&case.setup, &case.steps, run));
    matches!(outcome, Err(Failure::Violation(_))).then_some(case.steps.len())
}

fn any<D: Data>(rng: &mut Rng) -> Option<D> {
    let mut bytes = [0; 80];
    let bytes = &mut bytes[..D::size_hint(0).1.unwrap_or(80).min(80)];
    rng.fill(bytes);
    D::arbitrary(&mut Unstructured::new(bytes)).ok()
}

impl<T: Target> Bare for T {
    fn uniform(&self, rng: &mut Rng, run: &mut Run) -> Option<usize> {
        let steps = (0..rng.usize(..=self.max_steps().min(100))).filter_map(|_| any(rng)).collect();
        breaks(self, &Case { setup: any(rng)?, steps }, run)
    }

    fn derived(&self, bytes: &[u8], run: &mut Run) -> Option<usize> {
        let (setup, steps) = Arbitrary::arbitrary_take_rest(Unstructured::new(bytes)).ok()?;
        breaks(self, &Case { setup, steps }, run)
    }
}
