//! One of the library's OT targets, with what a case needs before and after it in JavaScript.

use std::cell::Cell;
use std::rc::Rc;

use arbitrary::Arbitrary;
use opfuzz::ot::{convergence, laws, server};
use opfuzz::{Case, CaseOf, Draws, Failure, Outcome, Run, Situation, Summary, Target};
use serde::{Deserialize, Serialize};

use crate::host::Request;
use crate::js_type::JsType;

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
    /// The draws that `lib/walks.js` uses.
    fn draws(self) -> impl Iterator<Item = Draws> {
        (0..self.edits).map(move |index| Draws::seeded(self.style.max(1), [self.seed, index]))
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

pub struct Hosted<T> {
    pub target: T,
    pub ot: JsType,
    /// The laws that are turned off.
    pub without: Vec<String>,
    /// Set by the first case that fails.
    pub failed: Rc<Cell<bool>>,
}

impl<T: Target> Hosted<T> {
    fn is_off(&self, law: &str) -> bool {
        self.without.iter().any(|off| off == law)
    }

    /// With `copying`, each function gets copies of its arguments.
    fn play(&self, case: (&Setup<T::Setup>, &[T::Step]), copying: bool, run: &mut Run) -> Outcome {
        let ((setup, steps), host) = (case, &self.ot.host);
        _ = host.call(Request::Begin, &[copying.into()]);
        let walked = |Walk { edits, style, seed }| {
            host.call(Request::Walk, &[edits, style.max(1), seed].map(u32::from)).ok()
        };
        self.ot.begin(setup.walk.and_then(walked), setup.thorough, run.is_recording());
        // So that the shrinker takes the list of edits that `simplify` offers for a short walk.
        run.weigh(setup.walk.is_some().into());
        let outcome = self.target.run(&setup.then, steps, run);
        if run.is_recording() {
            let restated = run.restated_setup().and_then(|then| T::Setup::deserialize(then).ok());
            let then = restated.unwrap_or_else(|| setup.then.clone());
            run.restate_setup(|| Setup { then, ..*setup });
        }
        let stray = host.stray.take().zip(laws::all().find(|law| law.name == "ot.error"));
        let outcome = stray.map_or(outcome, |((function, error), law)| {
            Err(law.broken_at(function, format!("{function} failed: {error}")))
        });
        match outcome {
            Err(Failure::Violation(violation)) if self.is_off(&violation.law) => Ok(()),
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
            let excusable = self.is_off("ot.arguments");
            let copying = excusable && (self.failed.get() || run.is_recording());
            match self.play((setup, steps), copying, run) {
                Err(_) if excusable && !copying => self.play((setup, steps), true, run),
                outcome => outcome,
            }
        };
        let outcome = (!host.abandoned.get()).then(|| host.scoped(play)).flatten();
        let outcome = outcome.ok_or_else(|| Failure::Infrastructure("abandoned".into()))?;
        self.failed.set(self.failed.get() || matches!(outcome, Err(Failure::Violation(_))));
        outcome
    }

    fn situations(&self) -> Vec<Situation> {
        self.target.situations()
    }

    fn notes(&self, summary: &Summary) -> Vec<String> {
        self.target.notes(summary)
    }

    /// Lists the edits of a short walk, so that each can shrink.
    fn simplify(&self, Case { setup, steps }: &CaseOf<Self>) -> Vec<CaseOf<Self>> {
        const MOST_LISTED: u16 = 32;
        let listed = setup.walk.filter(|walk| walk.edits <= MOST_LISTED).map(|walk| {
            let mut setup = Setup { walk: None, ..setup.clone() };
            setup.then.start().splice(..0, walk.draws());
            Case { setup, steps: steps.clone() }
        });
        let inner = self.target.simplify(&Case { setup: setup.then.clone(), steps: steps.clone() });
        let wrap = |Case { setup: then, steps }| Case { setup: Setup { then, ..*setup }, steps };
        listed.into_iter().chain(inner.into_iter().map(wrap)).collect()
    }
}
