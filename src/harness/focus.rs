//! Tries many values for each number of the short entries of an engine's corpus.
//!
//! Intents wrap around, so an engine cannot read a wanted value off a comparison, and it cannot
//! reach the decisions that a seed in the step makes. The restated case has each as a number, and
//! every engine accepts it as a case file.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::Value;

use super::case_file::CaseFile;
use super::shrink::Draft;
use super::subject::{JsonCase, Subject};
use super::{Run, input};

/// Until then, plain mutation finds more.
const FIRST_INPUT: u64 = 20_000;
const MOST_NUMBERS: usize = 80;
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
    taken: FxHashSet<u64>,
    last_output: u64,
    /// The last is being varied.
    entries: Vec<Entry>,
}

impl Focus {
    /// What `mutate` makes of `parent`, or an entry with one number changed.
    pub fn next(
        &mut self,
        subject: &dyn Subject,
        (parent, limit, seed): (&[u8], usize, u64),
        mutate: impl FnOnce() -> Vec<u8>,
    ) -> Vec<u8> {
        self.inputs += 1;
        // A minimiser asks for less than it gave.
        if self.inputs <= FIRST_INPUT || parent.len() > limit || !subject.is_repeatable() {
            return mutate();
        }
        // An engine does not say what it keeps, but a parent that we did not just make is an entry.
        // One that is a case file came from here, and may be the next of several stages.
        let hash = FxBuildHasher.hash_one(parent);
        let is_due = self.entries.is_empty() || parent.starts_with(b"{");
        if is_due && hash != self.last_output && self.taken.insert(hash) {
            self.entries.extend(Entry::new(subject, parent));
        }
        // These inputs are short, so they take about half of the time.
        let varied = (!seed.is_multiple_of(6)).then(|| self.vary(subject)).flatten();
        let output = varied.filter(|varied| varied.len() <= limit).unwrap_or_else(mutate);
        self.last_output = FxBuildHasher.hash_one(&output[..]);
        output
    }

    fn vary(&mut self, subject: &dyn Subject) -> Option<Vec<u8>> {
        let Entry { draft, numbers, tries_left } = self.entries.last_mut()?;
        *tries_left -= 1;
        let ((piece, path), value) = (&numbers[*tries_left / VALUES], *tries_left % VALUES);
        let mut varied = draft.clone();
        let set = varied.set(subject, (*piece, path), value.into());
        if *tries_left == 0 {
            self.entries.pop();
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
    fn an_entry_has_even_its_seeded_decisions_varied_and_is_then_let_go() {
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
