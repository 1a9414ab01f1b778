//! Prints the results as Markdown tables.

use opfuzz_zoo::{family, is_held_out};

use crate::methods::Method::{self, Opfuzz};
use crate::results::{Fault, Find};

/// Shorter times count as this.
const FLOOR: f64 = 0.05;

type Time = fn(&Find) -> f64;
type Group<'a> = (String, Vec<&'a Fault>);

fn table(title: &str, head: Vec<String>, rows: impl Iterator<Item = Vec<String>>) {
    println!("{title}\n\n| {} |\n|{}", head.join(" | "), "---|".repeat(head.len()));
    rows.for_each(|row| println!("| {} |", row.join(" | ")));
    println!();
}

fn cells<T: ToString>(first: &[&str], rest: impl IntoIterator<Item = T>) -> Vec<String> {
    first.iter().map(|&cell| cell.into()).chain(rest.into_iter().map(|t| t.to_string())).collect()
}

/// Each family and then all, first whole and then only the held-out subjects.
fn groups(faults: &[Fault]) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    for (only_held_out, suffix) in [(false, ""), (true, ", held out")] {
        for name in ["ot", "crdt", "rollback", "membership", "all"] {
            let belongs = |fault: &&Fault| {
                (name == "all" || family(&fault.name) == name)
                    && (!only_held_out || is_held_out(&fault.name))
            };
            groups.push((format!("{name}{suffix}"), faults.iter().filter(belongs).collect()));
        }
    }
    groups.retain(|(_, faults): &Group| !faults.is_empty());
    groups
}

pub fn print(faults: &[Fault], methods: &[Method]) {
    let (groups, names) = (groups(faults), || methods.iter().map(|method| method.name()));
    let others = || methods.iter().copied().filter(|&method| method != Opfuzz);

    let head = ["Subject", "First failure", "Steps", "Fewest known"];
    let rows = faults.iter().map(|fault| each_fault(fault, methods));
    table("Median CPU seconds; * is held out", cells(&head, names()), rows);

    let rows = groups.iter().map(|(name, faults)| {
        let found = |&method| faults.iter().filter(|f| f.seconds(method).is_some()).count();
        cells(&[name, &faults.len().to_string()], methods.iter().map(found))
    });
    table("Faults found on most seeds", cells(&["Family", "Faults"], names()), rows);
    if !methods.contains(&Opfuzz) {
        return;
    }

    let goals: [(_, Time); 2] = [("shrunk", |f| f.in_all), ("first", |f| f.to_failure)];
    for (goal, time) in goals.into_iter().filter(|_| others().next().is_some()) {
        let rows = (groups.iter())
            .map(|(name, faults)| cells(&[name], others().map(|other| lead(faults, other, time))));
        let title = format!(
            "Their time over ours to the {goal} failure, as a geometric mean (faults compared, lost)"
        );
        table(&title, cells(&["Family"], others().map(Method::name)), rows);
    }

    let head =
        ["Family", "Finds", "Fewest known", "Over twice", "Fewest for its law", "Over twice"];
    let rows = groups.iter().map(|(name, faults)| cells(&[name], shrinking(faults)));
    table("The steps of opfuzz's shrunk cases", cells::<&str>(&head, []), rows);
}

fn each_fault(fault: &Fault, methods: &[Method]) -> Vec<String> {
    let seconds = |median: Option<f64>| median.map_or("miss".into(), |s| format!("{s:.3}"));
    let name = format!("{}{}", fault.name, if is_held_out(&fault.name) { " *" } else { "" });
    let steps: Vec<_> = fault.finds(Opfuzz).flatten().map(|find| find.steps.to_string()).collect();
    let fewest = fault.fewest_steps(None).map_or(String::new(), |steps| steps.to_string());
    let first = fault.finds(Opfuzz).next().map(|_| seconds(fault.median(Opfuzz, |f| f.to_failure)));
    let times = methods.iter().map(|&method| {
        fault.finds(method).next().map_or(String::new(), |_| seconds(fault.seconds(method)))
    });
    cells(&[&name, &first.unwrap_or_default(), &steps.join(" "), &fewest], times)
}

/// Over the faults that both find, and on which either needs more than the floor.
fn lead(faults: &[&Fault], other: Method, time: Time) -> String {
    let pairs = faults.iter().filter_map(|f| f.median(other, time).zip(f.median(Opfuzz, time)));
    let ratios: Vec<_> = (pairs.filter(|(theirs, ours)| theirs.max(*ours) > FLOOR))
        .map(|(theirs, ours)| theirs.max(FLOOR) / ours.max(FLOOR))
        .collect();
    if ratios.is_empty() {
        return "none to compare".into();
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    format!("{mean:.2} ({}, {})", ratios.len(), ratios.iter().filter(|&&ratio| ratio < 1.0).count())
}

fn shrinking(faults: &[&Fault]) -> [usize; 5] {
    let mut counts = [0; 5];
    for fault in faults {
        for Find { steps, law, .. } in fault.finds(Opfuzz).flatten() {
            let [any, own] =
                [None, law.as_deref()].map(|law| fault.fewest_steps(law).unwrap_or(*steps));
            // A fault of the setup alone has no steps, and twice that would forbid one.
            let is_long = |fewest: usize| *steps > (2 * fewest).max(1);
            let marks = [true, *steps == any, is_long(any), *steps == own, is_long(own)];
            counts.iter_mut().zip(marks).for_each(|(count, mark)| *count += usize::from(mark));
        }
    }
    counts
}
