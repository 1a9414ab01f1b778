//! One of the library's OT targets, with what a case needs before and after it in JavaScript.

use std::cell::OnceCell;

use arbitrary::Arbitrary;
use opfuzz::ot::{convergence, laws, server};
use opfuzz::{Case, CaseOf, Draws, Error, Failure, Law, Outcome, Run, Situation, Summary, Target};
use serde::{Deserialize, Serialize};

use crate::host::Request;
use crate::js_type::{JsType, Manner};

/// A long history before a case: each edit is made on the document that the last one left.
/// JavaScript keeps its place, so that cases along one walk share the cost.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Walk {
    pub edits: u16,
    pub style: u16,
    pub seed: u16,
}

impl Walk {
    /// The draws that `lib/walks.js` uses for the `last` so many edits.
    fn draws(self, last: u16) -> impl Iterator<Item = Draws> {
        (self.edits.saturating_sub(last)..self.edits)
            .map(move |index| Draws::seeded(self.style.max(1), [self.seed, index]))
    }
}

#[derive(Clone, Debug, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup<S> {
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub walk: Option<Walk>,
    /// Whether the costly checks are made too.
    pub thorough: bool,
    pub then: S,
}

/// A setup that lists the edits which make its first document.
pub trait Starts {
    fn start(&mut self) -> &mut Vec<Draws>;
}

impl Starts for laws::Setup {
    fn start(&mut self) -> &mut Vec<Draws> {
        &mut self.start.edits
    }
}

impl Starts for server::Setup {
    fn start(&mut self) -> &mut Vec<Draws> {
        &mut self.start.edits
    }
}

impl Starts for convergence::Setup {
    fn start(&mut self) -> &mut Vec<Draws> {
        &mut self.start
    }
}

/// Makes a target with these laws turned off, besides those that the user named.
pub type Build<T> = Box<dyn Fn(&[&str]) -> Result<T, Error>>;

/// The laws that make what the others are checked on.
const FOUNDATIONS: [&str; 5] =
    ["ot.generator", "ot.error", "ot.apply", "ot.convergence", "ot.compose"];
/// These cost many calls for each edit, and their faults are seldom rare.
const COSTLY: [&str; 4] = [
    "ot.compose_associative",
    "ot.compose_transformed",
    "ot.invert_composed",
    "ot.invert_with_doc",
];
/// The laws that one edit can break.
const OF_ONE_EDIT: [&str; 12] = [
    "ot.generator",
    "ot.apply",
    "ot.invert",
    "ot.invert_with_doc",
    "ot.make_invertible",
    "ot.shatter",
    "ot.normalize",
    "ot.diff",
    "ot.diff_both",
    "ot.serialize",
    "ot.serialize_op",
    "ot.cursor",
];
const ARGUMENTS: &str = "ot.arguments";

/// What a search has found, and the shrinker is now trying to keep.
struct Sought<T> {
    law: String,
    /// The target without the laws that have no bearing on it.
    narrow: Option<T>,
}

pub struct Hosted<T> {
    target: T,
    /// For the cases that are not thorough.
    quick: T,
    build: Build<T>,
    ot: JsType,
    /// The laws that are turned off.
    without: Vec<String>,
    sought: OnceCell<Sought<T>>,
}

impl<T: Target> Hosted<T> {
    pub fn new(ot: JsType, without: Vec<String>, build: Build<T>) -> Result<Self, Error> {
        Ok(Self {
            target: build(&[])?,
            quick: build(&COSTLY)?,
            build,
            ot,
            without,
            sought: OnceCell::new(),
        })
    }

    fn is_off(&self, law: &str) -> bool {
        self.without.iter().any(|off| off == law)
    }

    fn seek(&self, law: &str) -> Sought<T> {
        let needed = |other: &&str| *other == law || FOUNDATIONS.contains(other);
        let others: Vec<_> = laws::all().map(|law| law.name).filter(|name| !needed(name)).collect();
        // These can be broken in the check of another law.
        let general = matches!(law, ARGUMENTS | "ot.error" | "ot.well_formed" | "ot.tp2");
        Sought { law: law.into(), narrow: (self.build)(&others).ok().filter(|_| !general) }
    }

    /// With `copying`, each function gets copies of its arguments.
    fn play(&self, case: (&Setup<T::Setup>, &[T::Step]), copying: bool, run: &mut Run) -> Outcome {
        let ((setup, steps), host, sought) = (case, &self.ot.host, self.sought.get());
        let (thorough, recording) = (setup.thorough, run.is_recording());
        let watched = sought.map_or(thorough || recording, |sought| sought.law == ARGUMENTS);
        let watched = watched && !self.is_off(ARGUMENTS);
        _ = host.call(Request::Begin, &[copying.into(), watched.into()]);
        let origin = setup.walk.and_then(|Walk { edits, style, seed }| {
            host.call(Request::Walk, &[edits, style.max(1), seed].map(u32::from)).ok()
        });
        let cleared = sought.is_some();
        self.ot.begin(Manner {
            origin,
            thorough,
            recording,
            watched,
            cleared,
            ..Manner::default()
        });

        // So that the shrinker takes the list of edits that `simplify` offers for a walk.
        run.weigh(setup.walk.is_some().into());
        let narrow = sought
            .filter(|sought| !recording && (thorough || !COSTLY.contains(&&*sought.law)))
            .and_then(|sought| sought.narrow.as_ref());
        let usual = if thorough { &self.target } else { &self.quick };
        let outcome = narrow.unwrap_or(usual).run(&setup.then, steps, run);
        if recording {
            let restated = run.restated_setup().and_then(|then| T::Setup::deserialize(then).ok());
            let then = restated.unwrap_or_else(|| setup.then.clone());
            run.restate_setup(|| Setup { then, ..*setup });
        }
        let outcome = host.stray.take().map_or(outcome, |(function, error)| {
            let law = laws::all().find(|law| law.name == "ot.error").unwrap_or(Law::PANIC);
            Err(law.broken_at(function, format!("{function} failed: {error}")))
        });
        let excused =
            |law: &str| self.is_off(law) || law == "ot.intention" && self.ot.may_swallow_text();
        match outcome {
            Err(Failure::Violation(violation)) if excused(&violation.law) => Ok(()),
            outcome => outcome,
        }
    }
}

impl<T: Target<Setup: Starts>> Target for Hosted<T> {
    type Setup = Setup<T::Setup>;
    type Step = T::Step;

    fn run(&self, setup: &Self::Setup, steps: &[T::Step], run: &mut Run) -> Outcome {
        let host = &self.ot.host;
        let play = || {
            // A type that may change its arguments must not be blamed for what follows from that.
            let excusable = self.is_off(ARGUMENTS);
            let copying = excusable && (host.failed.get() || run.is_recording());
            match self.play((setup, steps), copying, run) {
                Err(_) if excusable && !copying => self.play((setup, steps), true, run),
                outcome => outcome,
            }
        };
        let outcome = (!host.abandoned.get()).then(|| host.scoped(play)).flatten();
        let outcome = outcome.ok_or_else(|| Failure::Infrastructure("abandoned".into()))?;
        if let Err(Failure::Violation(violation)) = &outcome {
            host.failed.set(true);
            self.sought.get_or_init(|| self.seek(&violation.law));
        }
        outcome
    }

    fn situations(&self) -> Vec<Situation> {
        self.target.situations()
    }

    fn notes(&self, summary: &Summary) -> Vec<String> {
        self.target.notes(summary)
    }

    /// JavaScript is slow to search, so no case is sought that is shorter than its law allows.
    fn short_enough(&self) -> usize {
        let alone = self.sought.get().is_some_and(|sought| OF_ONE_EDIT.contains(&&*sought.law));
        if alone { 1 } else { 2 }
    }

    /// Drops the costly checks, or lists the last edits of a walk in its place, so that each can
    /// shrink. They often suffice, since generators replace and delete.
    fn simplify(&self, Case { setup, steps }: &CaseOf<Self>) -> Vec<CaseOf<Self>> {
        let endings =
            setup.walk.into_iter().flat_map(|walk| [0, 2, 6, 16, 48].map(|n| walk.draws(n)));
        let listed = endings.map(|draws| {
            let mut setup = Setup { walk: None, ..setup.clone() };
            setup.then.start().splice(..0, draws);
            Case { setup, steps: steps.clone() }
        });
        let inner = self.target.simplify(&Case { setup: setup.then.clone(), steps: steps.clone() });
        let wrap = |Case { setup: then, steps }| Case { setup: Setup { then, ..*setup }, steps };
        let plainer = (setup.thorough).then(|| Case {
            setup: Setup { thorough: false, ..setup.clone() },
            steps: steps.clone(),
        });
        plainer.into_iter().chain(listed).chain(inner.into_iter().map(wrap)).collect()
    }
}
