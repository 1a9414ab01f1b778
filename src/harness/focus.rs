//! Tries many values for each number of the newest entries of an engine's corpus.
//!
//! Intents wrap around, so an engine cannot read a wanted value off a comparison, and it cannot
//! reach the decisions that a seed in the step makes. The restated case has each as a number, and
//! every engine accepts it as a case file.

use std::hash::BuildHasher;

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::Value;

use super::case_file::CaseFile;
use super::shrink::Draft;
use super::subject::{JsonCase, Subject};
use super::{Run, input};

/// Until then, new entries come too fast to stay with any.
const FIRST_INPUT: u64 = 20_000;
const MOST_ENTRIES: usize = 256;
const MOST_NUMBERS: usize = 200;
/// Each number gets the values below this, which are those of most intents.
const VALUES: usize = 128;

struct Entry {
    draft: Draft,
    numbers: Vec<(usize, Vec<usize>)>,
    tries_left: usize,
}

#[derive(Default)]
pub struct Focus {
    inputs: u64,
    known: FxHashSet<u64>,
    last_output: u64,
    /// The newest last.
    entries: Vec<Entry>,
}

impl Focus {
    /// What `mutate` makes of `parent` or, half the time, a new entry with one number changed.
    pub fn next(
        &mut self,
        subject: &dyn Subject,
        (parent, limit, seed): (&[u8], usize, u64),
        mutate: impl FnOnce() -> Vec<u8>,
    ) -> Vec<u8> {
        self.inputs += 1;
        // An engine does not say what it keeps, but a parent that we did not just make is an entry.
        let hash = FxBuildHasher.hash_one(parent);
        let is_new = hash != self.last_output && self.known.insert(hash);
        // A minimiser asks for less than it gave, and its inputs fail.
        let applies = self.inputs > FIRST_INPUT && parent.len() <= limit && subject.is_repeatable();
        if is_new && applies {
            self.entries.drain(..usize::from(self.entries.len() == MOST_ENTRIES));
            self.entries.extend(Entry::new(subject, parent));
        }
        let rng = &mut Rng::with_seed(!seed);
        let varied = (applies && rng.bool()).then(|| self.vary(subject, rng)).flatten();
        let output = varied.filter(|varied| varied.len() <= limit).unwrap_or_else(mutate);
        self.last_output = FxBuildHasher.hash_one(&output[..]);
        output
    }

    fn vary(&mut self, subject: &dyn Subject, rng: &mut Rng) -> Option<Vec<u8>> {
        let age = rng.usize(..4).min(rng.usize(..4));
        let index = self.entries.len().checked_sub(1)?.saturating_sub(age);
        let Entry { draft, numbers, tries_left } = &mut self.entries[index];
        *tries_left -= 1;
        let ((piece, path), value) = (&numbers[*tries_left / VALUES], *tries_left % VALUES);
        let mut varied = draft.clone();
        let set = varied.set(subject, (*piece, path), value.into());
        if *tries_left == 0 {
            self.entries.remove(index);
        }
        let JsonCase { setup, steps } = set.map(|()| varied.to_json())?;
        Some(CaseFile { setup, steps, ..CaseFile::default() }.render().into_bytes())
    }
}

impl Entry {
    fn new(subject: &dyn Subject, input: &[u8]) -> Option<Self> {
        let mut run = Run::recorded();
        (run.silent, run.sought) = (true, Some(String::new()));
        let case =
            input::decode(subject, input, |case| case.run(&mut run).map(|()| case.to_json()));
        let draft = Draft::parse(subject, case?.ok()?)?;
        let draft = draft.restated(subject, &run.record).unwrap_or(draft);
        let mut numbers = draft.places(|_| true);
        numbers.retain(|(piece, path)| draft.get(*piece, path).is_some_and(Value::is_u64));
        let tries_left = numbers.len() * VALUES;
        (1..=MOST_NUMBERS).contains(&numbers.len()).then_some(Self { draft, numbers, tries_left })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::records;
    use crate::{Alphabet, Choices, Draws, Law, Outcome, Target};

    /// Fails if the third decision of a step is 77.
    struct Lock;

    impl Target for Lock {
        type Setup = ();
        type Step = Draws;

        fn run(&self, (): &(), steps: &[Draws], run: &mut Run) -> Outcome {
            steps.iter().enumerate().try_for_each(|(index, draws)| {
                let alphabet = &mut Alphabet::default();
                let mut choices = Choices::new(draws, alphabet, 0);
                let code = [(); 3].map(|()| choices.below(100));
                run.restate(index, || choices.resolved());
                Law::new("lock", "").require(code[2] != 77, String::new)
            })
        }
    }

    #[test]
    fn a_late_entry_has_even_its_seeded_decisions_varied_and_is_then_let_go() {
        let entry = records::join(&[&[][..], &[1, 0]], usize::MAX);
        let mut focus = Focus { inputs: FIRST_INPUT, ..Focus::default() };
        let outputs: Vec<_> =
            (0..2000).map(|seed| focus.next(&Lock, (&entry, 4096, seed), Vec::new)).collect();
        let fails = |output: &&Vec<u8>| {
            input::decode(&Lock, output, |case| case.run(&mut Run::default()).is_err()).unwrap()
        };
        assert_eq!(outputs.iter().filter(fails).count(), 1);
        assert!(outputs[1500..].iter().all(Vec::is_empty));
    }
}
