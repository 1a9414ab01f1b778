//! Makes a failing case as small as it can be while it shows the same fault.
//!
//! It works on the JSON form of a case, which shows where each number and list is, and which
//! exists for every case, whether it came from an engine, a driver or an editor.

mod absorb;
mod afresh;
mod budget;
mod draft;
mod explore;
mod steps;
mod tree;
mod values;
mod wander;
mod witness;

use std::rc::Rc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::record::Record;
use super::subject::{JsonCase, Runnable, Subject};
use super::{Failure, Run, Violation};
use budget::Budget;
use draft::{Draft, Piece, Size};
pub use witness::Witness;

/// Past this, the smallest case so far is the answer. OSS-Fuzz allows an input 25 seconds.
const TIME_LIMIT: Duration = Duration::from_secs(20);

/// A case that shows the fault.
#[derive(Clone)]
struct Failing {
    draft: Draft,
    size: Size,
    /// Its run, which is kept if runs cannot be repeated.
    witness: Option<Rc<Witness>>,
}

struct Shrinker<'a> {
    subject: &'a dyn Subject,
    fault: &'a Violation,
    best: Failing,
    /// The fingerprints of the drafts that did not improve on `best`.
    tried: FxHashSet<u64>,
    deadline: Instant,
    scratch: Run,
    /// Cases and steps run so far. Budgets count these, so that a seed repeats on a busy machine.
    work: usize,
    rng: Rng,
}

pub fn shrink(subject: &dyn Subject, found: Witness) -> Witness {
    // A check that was left out for speed may turn out to fail first.
    let sought = [Some(found.violation.law.clone()), None];
    let shrunk = sought.into_iter().find_map(|law| shrink_seeking(subject, &found, law));
    shrunk.or_else(|| recorded(subject, &found.case, &found.violation)).unwrap_or(found)
}

/// A subject that is not deterministic may need a few tries.
fn recorded(subject: &dyn Subject, case: &JsonCase, fault: &Violation) -> Option<Witness> {
    (0..8).find_map(|_| Witness::of_fault(subject, case.clone(), fault))
}

/// `None` if the result does not show the fault when it is run in full.
fn shrink_seeking(subject: &dyn Subject, found: &Witness, law: Option<String>) -> Option<Witness> {
    let draft = Draft::parse(subject, found.case.clone())?;
    let mut shrinker = Shrinker {
        subject,
        fault: &found.violation,
        best: Failing {
            size: draft.size(found.weight),
            draft,
            witness: (!subject.is_repeatable()).then(|| found.clone().into()),
        },
        tried: FxHashSet::default(),
        deadline: Instant::now() + TIME_LIMIT,
        scratch: Run::default(),
        work: 0,
        rng: Rng::with_seed(0),
    };
    shrinker.scratch.sought = law.filter(|_| subject.is_repeatable());
    shrinker.best = shrinker.restated(shrinker.best.clone(), &found.record);
    if subject.is_repeatable() {
        shrinker.shorten();
        shrinker.search();
    } else {
        // Runs on a real server are slow, and one hint may save hundreds.
        shrinker.follow_hints();
        shrinker.shorten();
        shrinker.descend();
    }
    shrinker.prefer_defaults();
    let Failing { draft, witness, .. } = shrinker.best;
    let record = || recorded(subject, &draft.to_json(), &found.violation);
    witness.map(Rc::unwrap_or_clone).or_else(record)
}

impl Shrinker<'_> {
    /// Goes to the nearest minimum, and looks beyond it, until neither helps.
    fn search(&mut self) {
        // In a long case, values are slow to simplify, and another case may well replace it.
        if self.best.size.steps <= 4 {
            self.descend();
        }
        self.explore();
        loop {
            let before = self.best.size.length();
            self.descend();
            if self.best.size.length() == before || !self.explore() {
                return;
            }
        }
    }

    /// Takes small steps down until none is left, or numbers only creep.
    fn descend(&mut self) {
        const MOST_CREEPING: usize = 3;
        let mut creeping = 0;
        while creeping < MOST_CREEPING {
            let before = self.best.size;
            self.simplify_values();
            self.absorb_steps();
            self.shorten();
            if self.best.size == before {
                return;
            }
            creeping += usize::from(self.best.size.shape() == before.shape());
        }
    }

    fn out_of_time(&self) -> bool {
        Instant::now() > self.deadline
    }

    /// The violation, if `case` shows the same fault.
    fn run(&mut self, case: &dyn Runnable) -> Option<Violation> {
        let outcome = case.run(&mut self.scratch);
        self.work += 1 + case.steps().max(self.scratch.weight as usize / 2);
        match outcome {
            Err(Failure::Violation(found)) if found.same_fault(self.fault) => Some(*found),
            _ => None,
        }
    }

    /// Runs `draft`, and notes what its steps resolve to if `restating`.
    fn failing(&mut self, draft: Draft, restating: bool) -> Option<Failing> {
        let once_only = !self.subject.is_repeatable();
        (self.scratch.recording, self.scratch.silent) = (restating || once_only, !once_only);
        let violation = self.run(&*draft.runnable(self.subject));
        self.scratch.recording = false;
        let (violation, size) = (violation?, draft.size(self.scratch.weight));
        let witness = once_only.then(|| {
            let record = self.scratch.record.clone();
            Rc::new(Witness { case: draft.to_json(), violation, record, weight: size.weight })
        });
        Some(Failing { draft, size, witness })
    }

    /// The case as `record` restates it, if that still fails.
    fn restated(&mut self, case: Failing, record: &Record) -> Failing {
        let Some(draft) = case.draft.restated(self.subject, record) else { return case };
        if draft.fingerprint() == self.best.draft.fingerprint() {
            return self.best.clone();
        }
        self.failing(draft, false).unwrap_or(case)
    }

    /// Runs `case` again to restate it.
    fn resolved(&mut self, case: Failing) -> Failing {
        if self.subject.is_repeatable() && self.failing(case.draft.clone(), true).is_none() {
            return case;
        }
        let record = std::mem::take(&mut self.scratch.record);
        self.restated(case, &record)
    }

    /// Keeps `draft` if it shows the same fault and, once restated, is smaller.
    fn attempt(&mut self, draft: Draft) -> bool {
        // A race that did not recur may yet.
        let is_new = self.tried.insert(draft.fingerprint()) || !self.subject.is_repeatable();
        if !is_new || self.out_of_time() {
            return false;
        }
        let Some(case) = self.failing(draft, false) else { return false };
        // Restating is slow, and a shorter case can wait for it.
        let shorter = self.subject.is_repeatable() && case.size.length() < self.best.size.length();
        let case = if shorter { case } else { self.resolved(case) };
        let smaller = case.size < self.best.size;
        if smaller {
            self.best = case;
        }
        smaller
    }
}
