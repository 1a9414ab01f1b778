//! One call of `fuzzer`: the targets take turns until the iterations are spent.

use std::collections::BTreeMap;
use std::iter;
use std::path::PathBuf;
use std::rc::Rc;

use opfuzz::ot::Convergence;
use opfuzz::ot::laws::{self, Laws};
use opfuzz::ot::server::Server;
use opfuzz::{Case, Error, Finding, Harness, Summary, Target};
use serde::{Deserialize, Serialize};

use crate::cases::Cases;
use crate::host::{Host, Request};
use crate::hosted::{Hosted, Starts};
use crate::js_type::{JsType, Traits};

/// An iteration of ot-fuzzer generates this many edits.
const EDITS_PER_ITERATION: f64 = 10.0;
/// It also ends after this many calls of the type, which many sites or laws reach first.
const CALLS_PER_ITERATION: f64 = 250.0;
/// The first turns are short, so that a fault which only one target sees is still found soon.
const FIRST_ROUND: f64 = 16.0;

/// In place of the library's note, which lists the causes that are likely in Rust.
const NOT_DETERMINISTIC: &str = "\
The type is not deterministic: this case does not always end this way. Likely causes:
  - a clock or a random number in the type's own functions
  - state kept from one call to the next, in a module, a cache or the type itself";

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Kind {
    #[serde(rename = "ot_laws")]
    Laws,
    #[serde(rename = "ot_server")]
    Server,
    #[serde(rename = "ot_convergence")]
    Peers,
}

/// What `lib/run.js` asks for.
#[derive(Deserialize)]
pub struct Settings {
    /// The requests that JavaScript serves, in the order of their numbers.
    pub requests: Vec<String>,
    traits: Traits,
    targets: Vec<Kind>,
    with: Vec<String>,
    without: Vec<String>,
    seed: u64,
    iterations: f64,
    /// Each target's case files go to a folder of its name in this one.
    artifacts: Option<PathBuf>,
    /// A case file to replay, in place of a search.
    saved: Option<(Kind, PathBuf)>,
}

#[derive(Default, Serialize)]
pub struct Conclusion {
    finding: Option<Finding>,
    report: Option<String>,
    edits: u64,
    transforms: u64,
    /// How many cases each target ran.
    cases: BTreeMap<String, u64>,
    checked: Vec<&'static str>,
    unchecked: Vec<&'static str>,
    notes: Vec<String>,
}

struct Turn {
    kind: Kind,
    harness: Harness,
    cases: Cases,
    /// Its part of the iterations, against the other targets'.
    share: f64,
    spent: f64,
    summary: Summary,
}

pub struct Campaign {
    host: Rc<Host>,
    settings: Settings,
    turns: Vec<Turn>,
}

impl Campaign {
    pub fn new(host: Rc<Host>, settings: Settings) -> Result<Self, Error> {
        let (with, crosses) = (settings.with.clone(), host.serves(Request::TransformX));
        let mut campaign = Self { host, settings, turns: Vec::new() };
        campaign.add((Kind::Laws, "ot_laws"), 7.0, move |ot, off| {
            let laws = with.iter().try_fold(Laws::new(ot), |laws, law| laws.with(law))?;
            let idle = (!crosses).then_some("ot.transform_pair");
            off.iter().copied().chain(idle).try_fold(laws, Laws::without)
        })?;
        campaign.add((Kind::Server, "ot_server"), 1.0, |ot, off| {
            off.iter().copied().try_fold(Server::new(ot), Server::without)
        })?;
        campaign.add((Kind::Peers, "ot_convergence"), 3.0, |ot, _| Ok(Convergence::new(ot)))?;
        Ok(campaign)
    }

    /// `build` makes the target, with some laws turned off.
    fn add<T: Target<Setup: Starts> + 'static>(
        &mut self,
        (kind, name): (Kind, &str),
        share: f64,
        build: impl Fn(JsType, &[&str]) -> Result<T, Error> + 'static,
    ) -> Result<(), Error> {
        let Settings { targets, traits, without, seed, artifacts, .. } = &self.settings;
        let ot = JsType::new(self.host.clone(), *traits);
        let (subject, off) = (ot.clone(), without.clone());
        let build = Box::new(move |more: &[&str]| {
            let off: Vec<_> = off.iter().map(String::as_str).chain(more.iter().copied()).collect();
            build(subject.clone(), &off)
        });
        let hosted = Hosted::new(ot, without.clone(), build)?;
        let harness = match artifacts {
            Some(folder) => Harness::new(name, hosted).artifacts(folder.join(name)),
            None => Harness::new(name, hosted).without_case_files(),
        };
        let cases = Cases::new(self.host.clone(), seed.wrapping_mul(3).wrapping_add(kind as u64));
        let turn = Turn { kind, harness, cases, share, spent: 0.0, summary: Summary::default() };
        self.turns.extend(targets.contains(&kind).then_some(turn));
        Ok(())
    }

    pub fn run(mut self) -> Result<Conclusion, Error> {
        match &self.settings.saved {
            Some((kind, file)) => {
                for turn in self.turns.iter_mut().filter(|turn| turn.kind == *kind) {
                    turn.summary = turn.harness.replay(file)?;
                }
            }
            None => self.search()?,
        }
        Ok(self.conclusion())
    }

    fn search(&mut self) -> Result<(), Error> {
        let shares: f64 = self.turns.iter().map(|turn| turn.share).sum();
        let mut goal = 0.0;
        while goal < self.settings.iterations && !self.host.abandoned.get() {
            goal = (goal + FIRST_ROUND + goal / 4.0).min(self.settings.iterations);
            for turn in &mut self.turns {
                let budget = Budget {
                    host: &self.host,
                    taped: self.settings.traits.taped,
                    goal: goal * turn.share / shares,
                };
                let Turn { harness, cases, spent, .. } = turn;
                let summary = match turn.kind {
                    Kind::Laws => budget.spend(harness, spent, || cases.laws()),
                    Kind::Server => budget.spend(harness, spent, || cases.server()),
                    Kind::Peers => budget.spend(harness, spent, || cases.peers()),
                }?;
                // The notes of a longer turn say more.
                if summary.cases * 8 > turn.summary.cases {
                    turn.summary.notes.clear();
                }
                turn.summary.merge(summary);
                if self.host.failed.get() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn conclusion(self) -> Conclusion {
        let cases = self.turns.iter().map(|turn| (turn.harness.name().into(), turn.summary.cases));
        let mut conclusion = Conclusion { cases: cases.collect(), ..Conclusion::default() };
        let mut all = Summary::default();
        self.turns.into_iter().for_each(|turn| all.merge(turn.summary));
        let reached = |law: &&str| match *law {
            "ot.generator" | "ot.error" => true,
            "ot.well_formed" => self.host.serves(Request::Validate),
            _ => all.situations.iter().any(|reached| reached.name == *law && reached.count > 0),
        } && !self.settings.without.iter().any(|off| off == law);
        (conclusion.checked, conclusion.unchecked) =
            laws::all().map(|law| law.name).partition(reached);
        // Notes on skipped laws name the functions of the Rust trait.
        all.notes.retain(|note| !note.starts_with("skipped") && !note.starts_with("turned off"));
        let mut finding = all.violations.pop();
        if let Some(Finding { deterministic: false, notes, .. }) = &mut finding {
            notes[0] = NOT_DETERMINISTIC.into();
        }
        Conclusion {
            report: finding.as_ref().map(Finding::to_string),
            finding,
            edits: self.host.tally.edits.get(),
            transforms: self.host.tally.transforms.get(),
            notes: all.notes,
            ..conclusion
        }
    }
}

struct Budget<'a> {
    host: &'a Host,
    taped: bool,
    goal: f64,
}

impl Budget<'_> {
    /// Runs cases until the iterations `spent` reach the goal.
    fn spend<Setup: 'static, Step: 'static>(
        &self,
        harness: &Harness,
        spent: &mut f64,
        mut next: impl FnMut() -> Case<Setup, Step>,
    ) -> Result<Summary, Error> {
        let host = self.host;
        let counts = || [&host.tally.edits, &host.tally.calls].map(|count| count.get() as f64);
        let (first, before) = (counts(), *spent);
        let cases = iter::from_fn(|| {
            let [edits, calls] = [0, 1].map(|which| counts()[which] - first[which]);
            *spent = before + (edits / EDITS_PER_ITERATION).max(calls / CALLS_PER_ITERATION);
            if *spent >= self.goal || host.failed.get() || host.abandoned.get() {
                return None;
            }
            if self.taped {
                host.scoped(|| host.call(Request::Forget, &[]));
            }
            Some(next())
        });
        harness.check_cases(cases)
    }
}
