//! The laws by name: what each needs, and which are turned on.

use std::cell::Cell;

use crate::ot::shared_laws as shared;
use crate::{Error, Law, Situation, Summary};

macro_rules! rules {
    ($($rule:ident $(after $before:ident)?, $needs:literal: $law:expr;)*) => {
        /// A law that can be turned off, or skipped for want of a function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Rule { $($rule),* }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$rule),*];

            pub const fn law(self) -> Law {
                match self { $(Rule::$rule => $law),* }
            }

            /// Reached each time that the law is checked.
            pub const fn situation(self) -> Situation {
                match self { $(Rule::$rule => const { Situation::new(Rule::$rule.law().name) }),* }
            }

            /// What a type implements to get the law.
            fn needs(self) -> &'static str {
                match self { $(Rule::$rule => $needs),* }
            }

            /// The bits of this law, and of the one whose results it is checked on.
            const fn with_foundation(self) -> u64 {
                match self { $(Rule::$rule => Rule::$rule.bit() $(| Rule::$before.bit())?),* }
            }
        }
    };
}

rules! {
    Generator, "": shared::GENERATOR;
    Error, "": shared::ERROR;
    WellFormed, "": shared::WELL_FORMED;
    Apply, "": shared::APPLY;
    Convergence, "": shared::CONVERGENCE;
    TransformPair, "":
        Law::new("ot.transform_pair", "transform_pair must agree with transform");
    Arguments, "": Law::new("ot.arguments", "a function must leave its arguments as they were");
    Compose, "compose": shared::COMPOSE;
    ComposeAssociative after Compose, "compose":
        Law::new("ot.compose_associative", "how operations are grouped to compose must not matter");
    ComposeTransformed after Compose, "compose":
        Law::new("ot.compose_transformed", "transformed operations must compose like any others");
    Invert, "invert": Law::new("ot.invert", "an operation's inverse must restore the document");
    InvertTransformed, "invert":
        Law::new("ot.invert_transformed", "a transformed operation's inverse must undo it");
    InvertComposed after Compose, "compose and invert":
        Law::new("ot.invert_composed", "a composed operation's inverse must undo it");
    InvertWithDoc, "invert_with_doc":
        Law::new("ot.invert_with_doc", "an inverse made from the document must restore it");
    MakeInvertible, "make_invertible":
        Law::new("ot.make_invertible", "adding undo data must not change an operation's effect");
    UndoData, "invert":
        Law::new("ot.undo_data", "undo data must survive transform and compose");
    Shatter, "shatter": Law::new("ot.shatter", "an operation's pieces must have its effect");
    Normalize, "normalize":
        Law::new("ot.normalize", "the canonical form must be stable, and have the same effect");
    Diff, "diff": Law::new("ot.diff", "a difference must lead from one document to the other");
    DiffBoth, "diff_both":
        Law::new("ot.diff_both", "two differences must lead from each document to the other");
    Serialize, "serialize and deserialize":
        Law::new("ot.serialize", "a document must survive being written and read");
    SerializeOp, "serialize_op and deserialize_op":
        Law::new("ot.serialize_op", "an operation must survive being written and read");
    Prune, "prune": Law::new("ot.prune", "prune must undo transform");
    Transpose, "transpose":
        Law::new("ot.transpose", "transposed operations must be those of the other order");
    Tp2, "tp2":
        Law::new("ot.tp2", "an operation must be rewritten alike along both paths past two others");
    TransformComposed after Compose, "tp2 and compose": Law::new(
        "ot.transform_composed",
        "under TP2, transforming by a composition must equal transforming by each part"
    );
    Intention, "text": shared::INTENTION;
    Cursor, "text and transform_cursor":
        Law::new("ot.cursor", "a cursor must stay with the characters beside it");
    Presence, "presences and transform_presence":
        Law::new("ot.presence", "a presence must keep pointing at the same thing");
}

impl Rule {
    const fn bit(self) -> u64 {
        1 << self as u32
    }

    fn named(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|rule| rule.law().name == name).ok_or_else(|| {
            Error::Usage(format!("no law is called {name:?}; the laws are {}", names(Self::ALL)))
        })
    }
}

fn names(rules: &[Rule]) -> String {
    rules.iter().map(|rule| rule.law().name).collect::<Vec<_>>().join(", ")
}

/// Counts each operation that `transform` or `transform_pair` rewrites.
pub const TRANSFORMS: Situation = Situation::new("operations transformed");
pub const ATTEMPTED: Situation = Situation::new("sets of concurrent operations");
pub const REFUSED: Situation = Situation::new("of those, refused as a legal conflict");

/// Which laws are on, and which the type has turned out to lack a function for.
#[derive(Debug)]
pub struct Rules {
    off: u64,
    /// Only summaries read this, so no case depends on those before it.
    lacking: Cell<u64>,
}

impl Default for Rules {
    fn default() -> Self {
        Self { off: Self::OPT_IN, lacking: Cell::new(0) }
    }
}

impl Rules {
    const OPT_IN: u64 = Rule::UndoData.bit();

    pub fn turn(&mut self, law: &str, on: bool) -> Result<(), Error> {
        let bit = Rule::named(law)?.bit();
        self.off = if on { self.off & !bit } else { self.off | bit };
        Ok(())
    }

    #[inline]
    pub fn is_on(&self, rule: Rule) -> bool {
        self.off & rule.with_foundation() == 0
    }

    #[inline]
    pub fn mark_lacking(&self, rule: Rule) {
        self.lacking.set(self.lacking.get() | rule.bit());
    }

    fn lacks(&self, rule: Rule) -> bool {
        self.lacking.get() & rule.with_foundation() != 0
    }

    /// The situations of those `rules` that apply to the type.
    pub fn situations(&self, rules: &[Rule]) -> Vec<Situation> {
        let counted = |rule| !matches!(rule, Rule::Generator | Rule::Error | Rule::WellFormed);
        let apply = rules.iter().filter(|&&r| counted(r) && self.is_on(r) && !self.lacks(r));
        apply.map(|rule| rule.situation()).collect()
    }

    /// What of `rules` was not checked, and why.
    pub fn notes(&self, rules: &[Rule], summary: &Summary) -> Vec<String> {
        // A search that ends early has not met every function, and its report needs the screen.
        if !summary.violations.is_empty() {
            return Vec::new();
        }
        let unchecked = rules.iter().copied().filter(|rule| summary.reached(rule.situation()) == 0);
        let (mut off, mut skipped): (Vec<_>, Vec<_>) = unchecked.partition(|&r| !self.is_on(r));
        skipped.retain(|&rule| self.lacks(rule));
        off.retain(|rule| rule.bit() & Self::OPT_IN == 0);

        let mut notes: Vec<_> = (skipped.chunk_by(|a, b| a.needs() == b.needs()))
            .map(|group| format!("skipped {}: implement {}", names(group), group[0].needs()))
            .collect();
        if !off.is_empty() {
            notes.push(format!("turned off: {}", names(&off)));
        }
        if !self.is_on(Rule::UndoData) && summary.reached(Rule::MakeInvertible.situation()) > 0 {
            notes.push(format!("skipped {}: turn it on by name", names(&[Rule::UndoData])));
        }
        let (refused, attempted) = (summary.reached(REFUSED), summary.reached(ATTEMPTED));
        if refused > 0 && refused * 10 >= attempted * 9 {
            notes.push(format!(
                "nearly all transforms were refused as conflicts ({}% of the sets of concurrent \
                 operations), so this run says little about convergence",
                refused * 100 / attempted.max(refused)
            ));
        }
        notes
    }
}
