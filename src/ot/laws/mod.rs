//! The algebra of an OT type: each law that its functions allow, on generated operations.
//!
//! ```
//! use opfuzz::Harness;
//! use opfuzz::ot::laws::Laws;
//! use opfuzz::ot::text::Text;
//!
//! let laws = Laws::new(Text).without("ot.cursor")?;
//! Harness::new("text", laws).cases(100).check()?.assert_passed();
//! # Ok::<(), opfuzz::Error>(())
//! ```

mod branch;
mod calls;
mod concurrent;
pub(super) mod edits;
pub(super) mod judge;
mod positions;
mod round;
pub(super) mod rules;
mod single;
mod start;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::OtType;
use crate::{
    Case, CaseOf, Draws, Error, Law, Outcome, Run, Situation, SmallCases, Summary, Target, pick,
};
use judge::Judge;
use round::{CHAINS, Round, SITES};
pub use rules::TRANSFORMS;
use rules::{Rule, Rules};
pub use start::Start;

/// Every law of this target.
pub fn all() -> impl Iterator<Item = Law> {
    Rule::ALL.iter().map(|rule| rule.law())
}

/// The `ot_laws` target.
///
/// Three sites edit one document concurrently. When one shares its document, the laws are checked
/// on all that they did, and the next round starts from that document.
#[derive(Debug)]
pub struct Laws<T> {
    ot: T,
    rules: Rules,
}

impl<T: OtType> Laws<T> {
    /// Checks every law that `ot` has the functions for, but for the opt-in `ot.undo_data`.
    pub fn new(ot: T) -> Self {
        Self { ot, rules: Rules::default() }
    }

    /// Turns on the law with this name.
    pub fn with(mut self, law: &str) -> Result<Self, Error> {
        self.rules.turn(law, true).map(|()| self)
    }

    /// Turns off the law with this name.
    pub fn without(mut self, law: &str) -> Result<Self, Error> {
        self.rules.turn(law, false).map(|()| self)
    }
}

/// What a case of [`Laws`] starts from.
#[derive(Clone, Debug, Default, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    /// The first document.
    pub start: Start,
    /// Whether to look for changed arguments even if no other law fails.
    #[arbitrary(with = edits::rarely)]
    pub watch: bool,
}

/// A step of [`Laws`].
#[derive(Clone, Debug, Arbitrary, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    /// A site edits its document.
    Edit {
        /// Which site.
        site: u16,
        /// Whether the round then ends, and all sites copy this one's document.
        #[arbitrary(with = one_in_ten)]
        #[serde(default)]
        share: bool,
        /// The generator's decisions.
        draws: Draws,
    },
}

fn one_in_ten(u: &mut Unstructured) -> arbitrary::Result<bool> {
    Ok((0x60..0x7a).contains(&(u.arbitrary::<u16>()? >> 8)))
}

impl<T: OtType> Target for Laws<T> {
    type Setup = Setup;
    type Step = Step;

    fn run(&self, setup: &Setup, steps: &[Step], run: &mut Run) -> Outcome {
        Judge::try_case((&self.ot, &self.rules), setup.watch, run, |judge| {
            let (doc, start) = judge.start(&setup.start)?;
            judge.run.restate_setup(|| Setup { start, watch: setup.watch });
            judge.run.describe(|| format!("start {}", self.ot.show_doc(&doc)));
            let mut round = Round::new(doc);
            for (index, &Step::Edit { site, share, ref draws }) in steps.iter().enumerate() {
                if !judge.affords(index) {
                    return Ok(());
                }
                let site = pick(site, SITES);
                let full = round.edit(judge, site, draws, |judge, draws| {
                    judge.run.restate(index, || Step::Edit {
                        site: site as u16,
                        share,
                        draws: draws.clone(),
                    });
                })?;
                if share || full {
                    round.share(judge, site)?;
                }
            }
            round.check(judge)
        })
    }

    fn situations(&self) -> Vec<Situation> {
        let general = [TRANSFORMS, CHAINS];
        [&self.rules.situations(Rule::ALL)[..], &general, &self.ot.situations()].concat()
    }

    fn notes(&self, summary: &Summary) -> Vec<String> {
        self.rules.notes(Rule::ALL, summary)
    }

    fn small_cases(&self) -> Option<SmallCases<Setup, Step>> {
        let edits =
            |site| edits::small_draws().map(move |draws| Step::Edit { site, share: false, draws });
        let setups = Start::small().map(|start| Setup { start, watch: false }).collect();
        let steps = (0..SITES as u16).flat_map(edits).collect();
        Some(SmallCases { setups, steps, depth: 3, merge_states: false })
    }

    /// Makes the first round, or the first edit, part of the starting document.
    fn simplify(&self, Case { setup, steps }: &CaseOf<Self>) -> Vec<CaseOf<Self>> {
        let shared = steps.iter().position(|Step::Edit { share, .. }| *share);
        let fold = |last: usize| {
            let Step::Edit { site: author, .. } = steps.get(last)?;
            let mut setup = setup.clone();
            for Step::Edit { site, draws, .. } in &steps[..=last] {
                setup.start.edits.extend((site == author).then(|| draws.clone()));
            }
            Some(Case { setup, steps: steps[last + 1..].to_vec() })
        };
        shared.into_iter().chain([0]).filter_map(fold).collect()
    }
}
