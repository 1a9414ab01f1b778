//! Finds what an undo leaves behind that causes a fault, so as to name it and to get past it.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::cases::{CTarget, Start, Step};
use super::debug_info::has_global;
use super::stage::Stage;
use crate::rollback::laws;
use crate::{Failure, Finding, Law, Run, Target, Violation, catch_panic};

/// The least that must be put back after each undo to cure a fault, if anything does.
pub fn cure(stage: &Stage, target: &CTarget, finding: &Finding) -> Vec<String> {
    let steps: Result<Vec<_>, _> = finding.steps.iter().map(Step::deserialize).collect();
    let (Ok(start), Ok(steps)) = (Start::deserialize(&finding.setup), steps) else {
        return Vec::new();
    };
    if finding.violation.law == Law::HANG.name {
        return Vec::new();
    }
    let fault_with = |cure: &[String]| {
        let start = Start { set_aside: [&start.set_aside, cure].concat(), ..start.clone() };
        match catch_panic(|| target.run(&start, &steps, &mut Run::default())) {
            Err(Failure::Violation(fault)) => Some(*fault),
            _ => None,
        }
    };
    stage.ledger.is_thorough.set(true);
    stage.ledger.suspects.replace(Some(BTreeSet::new()));
    fault_with(&[]);
    let suspects = stage.ledger.suspects.take().unwrap_or_default();
    stage.ledger.is_thorough.set(false);
    let suspects = suspects.into_iter().filter(|key| !start.set_aside.contains(key));
    cure_among(suspects.collect(), &finding.violation, fault_with)
}

/// The fewest of `suspects` that do as well as all of them, if all of them get past `fault`.
fn cure_among(
    mut suspects: Vec<String>,
    fault: &Violation,
    fault_with: impl Fn(&[String]) -> Option<Violation>,
) -> Vec<String> {
    let name = |fault: Option<Violation>| fault.map(|fault| (fault.law, fault.cause));
    let best = name(fault_with(&suspects));
    if best == name(Some(fault.clone())) {
        return Vec::new();
    }
    for index in (0..suspects.len()).rev() {
        let dropped = suspects.remove(index);
        if name(fault_with(&suspects)) != best {
            suspects.insert(index, dropped);
        }
    }
    suspects
}

/// What the report does not show by itself.
pub fn notes(stage: &Stage, finding: &Finding, cure: &[String]) -> Vec<String> {
    let (fault, mut notes) = (&finding.violation, Vec::new());
    let is_unsaid = |key: &&String| !fault.cause.ends_with(*key) && !key.ends_with("message");
    let culprits: Vec<_> = cure.iter().filter(is_unsaid).cloned().collect();
    let globals = Vec::from_iter(stage.ledger.written_globals.borrow().iter().copied()).join(", ");
    if !culprits.is_empty() && (fault.law != laws::UNDO.name || has_global(&culprits)) {
        notes.push(format!("The cause is what an undo leaves changed: {}.", culprits.join(", ")));
    } else if cure.is_empty() && fault.law == laws::SEQUENTIAL.name && !globals.is_empty() {
        notes.push(format!("Events write {globals}, in an order that the schedule decides."));
    }
    let earlier = Start::deserialize(&finding.setup).unwrap_or_default().set_aside.join(", ");
    if !earlier.is_empty() {
        notes.push(format!(
            "To get past an earlier fault, this case mends {earlier} after each undo."
        ));
    }
    notes
}
