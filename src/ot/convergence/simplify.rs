//! Simpler simulations that the shrinker could not think of by itself.

use super::case::{Setup, Step};
use crate::Case;

type Simulation = Case<Setup, Step>;

/// Cases this short are worth reshaping step by step.
const SHORT: usize = 16;

pub fn simpler(case: &Simulation) -> Vec<Simulation> {
    let sites = case.setup.site_count() as u16;
    let mut simpler = Vec::new();
    if sites > 2 {
        simpler.extend((0..sites).map(|site| without_site(case, site)));
    }
    if case.steps.len() <= SHORT {
        simpler.extend((0..case.steps.len()).flat_map(|index| reshaped(case, index)));
        simpler.extend((0..case.steps.len()).filter_map(|index| joined(case, index)));
    } else {
        let kept = (0..).map(|power| 1 << power).take_while(|&kept| kept < case.steps.len());
        simpler.extend(kept.filter_map(|kept| started_later(case, case.steps.len() - kept)));
    }
    simpler
}

/// The others keep their order, which decides ties.
fn without_site(case: &Simulation, gone: u16) -> Simulation {
    let mut case = case.clone();
    case.setup.sites = case.setup.site_count() as u16 - 1;
    case.steps.retain_mut(|step| step.sites_mut().all(|site| *site != gone));
    case.steps
        .iter_mut()
        .flat_map(Step::sites_mut)
        .for_each(|site| *site -= u16::from(*site > gone));
    case
}

fn author(step: &Step) -> Option<u16> {
    match *step {
        Step::Edit { site, .. } | Step::Composite { site, .. } => Some(site),
        _ => None,
    }
}

/// Starts at step `first`, from what the next author has written by then.
fn started_later(case: &Simulation, first: usize) -> Option<Simulation> {
    let (earlier, later) = case.steps.split_at(first);
    let (site, mut setup) = (later.iter().find_map(author)?, case.setup.clone());
    let own = earlier.iter().filter(|step| author(step) == Some(site));
    setup.start.extend(own.flat_map(Step::parts).cloned());
    Some(Case { setup, steps: later.to_vec() })
}

/// Makes an edit part of its site's next one.
fn joined(case: &Simulation, index: usize) -> Option<Simulation> {
    let (site, mut case) = (author(&case.steps[index])?, case.clone());
    let earlier = case.steps.remove(index);
    let later = case.steps[index..].iter_mut().find(|step| author(step) == Some(site))?;
    *later = Step::edit(site.into(), [earlier.parts(), later.parts()].concat());
    Some(case)
}

fn reshaped(case: &Simulation, index: usize) -> Vec<Simulation> {
    let replaced = |steps: Vec<Step>| {
        let mut case = case.clone();
        case.steps.splice(index..=index, steps);
        case
    };
    match case.steps[index] {
        Step::Sync { a, b } => {
            [(a, b), (b, a)].map(|(from, to)| replaced(vec![Step::Send { from, to }])).into()
        }
        // An edit that only prepares the ground can be part of the start.
        Step::Edit { site, .. } | Step::Composite { site, .. } => {
            let Some((first, rest)) = case.steps[index].parts().split_first() else {
                return Vec::new();
            };
            let remainder = (!rest.is_empty()).then(|| Step::edit(site.into(), rest.into()));
            let mut case = replaced(remainder.into_iter().collect());
            case.setup.start.push(first.clone());
            // The messages that carried it would now carry something else.
            let mut quiet = case.clone();
            quiet.steps.retain(|step| !step.parts().is_empty());
            vec![case, quiet]
        }
        _ => Vec::new(),
    }
}
