//! A round: three sites edit one document without hearing from each other.

use smallvec::SmallVec;

use super::branch::Branch;
use super::concurrent::Pair;
use super::edits::Edit;
use super::judge::Judge;
use super::rules::Rule;
use super::single::{Link, Origin};
use crate::ot::OtType;
use crate::ot::intention::Intention;
use crate::{Draws, Event, Outcome, Situation};

pub const SITES: usize = 3;
/// A site that has made this many edits shares them. Pairs of branches cost its square.
const LONGEST_BRANCH: usize = 20;
/// A branch's size is measured after every so many edits.
const MEASURED_EVERY: usize = 4;

pub const CHAINS: Situation = Situation::new("several edits at each of two sites");

pub struct Round<T: OtType> {
    base: T::Doc,
    edits: [Vec<Edit<T>>; SITES],
}

impl<T: OtType> Round<T> {
    pub fn new(base: T::Doc) -> Self {
        Self { base, edits: Default::default() }
    }

    /// Makes and checks an edit at `site`. Returns whether the site must now share its document.
    pub fn edit(
        &mut self,
        judge: &mut Judge<T>,
        site: usize,
        draws: &Draws,
        restate: impl FnOnce(&mut Judge<T>, &Draws),
    ) -> Outcome<bool> {
        let (ot, edits) = (judge.ot, &mut self.edits[site]);
        let before = edits.last().map_or(&self.base, |edit| &edit.after);
        let Some(mut edit) = judge.generate(before, site, draws)? else { return Ok(false) };
        restate(judge, &edit.draws);
        judge.run.record(|| {
            Event::at(format!("site {site}"), ot.show_op(&edit.op)).state(ot.show_doc(&edit.after))
        });
        if !judge.verify(before, &edit)? {
            return Ok(false);
        }
        edit.make_invertible(judge, before)?;
        let link = Link { before, op: &edit.op, after: &edit.after, origin: Origin::Generated };
        link.check(judge)?;
        link.check_positions(judge, std::slice::from_ref(&edit))?;

        let count = edits.len() + 1;
        let full = count == LONGEST_BRANCH
            || count.is_multiple_of(MEASURED_EVERY) && judge.is_too_large(&edit.after);
        edits.push(edit);
        Ok(full)
    }

    /// Checks the round, and starts the next from the document of `site`.
    pub fn share(&mut self, judge: &mut Judge<T>, site: usize) -> Outcome {
        self.check(judge)?;
        if let Some(last) = self.edits[site].pop() {
            self.base = last.after;
        }
        self.edits.iter_mut().for_each(Vec::clear);
        let ot = judge.ot;
        let action = if judge.is_too_large(&self.base) {
            self.base = ot.create();
            None
        } else {
            Some(site)
        };
        judge.run.record(|| {
            let action = action.map_or("start afresh".into(), |site| format!("copy site {site}"));
            Event::at("all", action).state(ot.show_doc(&self.base))
        });
        Ok(())
    }

    /// Checks the laws about several operations.
    pub fn check(&self, judge: &mut Judge<T>) -> Outcome {
        let mut branches = SmallVec::<_, SITES>::new();
        for (site, edits) in self.edits.iter().enumerate().filter(|(_, edits)| !edits.is_empty()) {
            branches.push(Branch::checked(judge, site, &self.base, edits)?);
        }
        if branches.len() < 2 {
            return Ok(());
        }
        let intention = self.intention(judge);
        let tp2 = judge.ot.tp2();
        if !tp2 {
            judge.lacks(Rule::Tp2);
            judge.lacks(Rule::TransformComposed);
        }
        for (left, right, third) in [(0, 1, 2), (0, 2, 1), (1, 2, 0)] {
            let Some(right) = branches.get(right) else { break };
            let pair = Pair([&branches[left], right]);
            judge.run.reach_times(CHAINS, pair.0.iter().all(|b| b.edits.len() > 1).into());
            let (stepwise, composed) = (pair.check_stepwise(judge)?, pair.check_composed(judge)?);
            if let Some((model, authors)) = &intention {
                let sites = pair.0.map(|branch| branch.site);
                let holder =
                    format!("once sites {} and {} have exchanged edits, each", sites[0], sites[1]);
                for diamond in stepwise.iter().chain(&composed) {
                    let applied = |edit: usize| sites.contains(&authors[edit]);
                    judge.check_intention(model, (&holder, diamond.merged()), applied)?;
                }
            }
            pair.check_first_edits(judge)?;
            if !tp2 {
                continue;
            }
            pair.check_transform_composed(judge)?;
            if let Some((diamond, third)) = stepwise.as_ref().zip(branches.get(third)) {
                pair.check_tp2(judge, diamond, third)?;
            }
            if let Some((diamond, third)) = composed.as_ref().zip(branches.get(third)) {
                pair.check_tp2_composed(judge, diamond, third)?;
            }
        }
        Ok(())
    }

    /// The model of this round's edits, and the author of each.
    fn intention(&self, judge: &mut Judge<T>) -> Option<(Intention, Vec<usize>)> {
        let (mut model, mut authors) = (judge.intention(&self.base)?, Vec::new());
        for (site, edits) in self.edits.iter().enumerate() {
            let mut before = &self.base;
            for edit in edits {
                judge.intend(&mut model, before, edit, |earlier| authors[earlier] == site);
                authors.push(site);
                before = &edit.after;
            }
        }
        Some((model, authors))
    }
}
