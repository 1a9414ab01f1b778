//! One self-contained page for a case: a space-time diagram beside its steps.

use std::path::Path;

use anyhow::{Context, Result};
use minijinja::value::Serde;
use minijinja::{Environment, context};
use opfuzz::entry::write_whole;
use opfuzz::printable::{clipped, one_line};
use opfuzz::{Event, Finding, Mark, Summary, Trace};
use serde::Serialize;

/// Of a longer run, the page shows the end.
const MOST_ROWS: usize = 3000;

/// A lane and a row.
type Point = (usize, usize);

#[derive(Serialize)]
struct Row {
    /// As in the text report, which leaves minor events out.
    number: Option<usize>,
    lane: Option<usize>,
    lane_name: String,
    action: String,
    state: String,
    blamed: bool,
    rollback: bool,
    /// Where the message that arrives here was sent.
    sent_from: Option<Point>,
    /// The row at which the call that goes on here began.
    began: Option<usize>,
}

/// Writes the page for the first violation, or for a replayed case that passed.
pub fn write(summary: &Summary, path: &Path) -> Result<()> {
    let finding = summary.violations.first();
    let Some(trace) = finding.map(|finding| &finding.trace).or(summary.passed.as_ref()) else {
        eprintln!("no case to draw: {} was not written", path.display());
        return Ok(());
    };
    let page = render(&summary.target, finding, trace)?;
    write_whole(path, page.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

fn render(target: &str, finding: Option<&Finding>, trace: &Trace) -> Result<String> {
    let skipped = trace.resolved.len().saturating_sub(MOST_ROWS);
    let events = &trace.resolved[skipped..];
    let mut lanes: Vec<&str> =
        events.iter().map(|event| &*event.lane).filter(|lane| !lane.is_empty()).collect();
    // By kind and then by number: "site 9" comes before "site 10".
    lanes.sort_by_key(|lane| {
        (lane.trim_end_matches(|c: char| c.is_ascii_digit()), lane.len(), *lane)
    });
    lanes.dedup();
    let lane_of = |event: &Event| lanes.iter().position(|lane| *lane == event.lane);
    let point = |id: usize| Some((lane_of(events.get(id.checked_sub(skipped)?)?)?, id - skipped));

    let needs_blame = finding.is_some() && events.iter().all(|event| !event.blamed);
    let last_step = events.iter().rposition(|event| !event.minor).filter(|_| needs_blame);
    let mut number = trace.resolved[..skipped].iter().filter(|event| !event.minor).count();
    let row = |(index, event): (usize, &Event)| {
        number += usize::from(!event.minor);
        Row {
            number: (!event.minor).then_some(number),
            lane: lane_of(event),
            lane_name: clipped(&event.lane, 40),
            action: one_line(&event.action),
            state: one_line(&event.state),
            blamed: event.blamed || last_step == Some(index),
            rollback: event.mark == Some(Mark::Rollback),
            sent_from: event.sent_by.and_then(point),
            began: if let Some(Mark::Continues(call)) = event.mark {
                Some(call.saturating_sub(skipped))
            } else {
                None
            },
        }
    };
    let rows: Vec<Row> = events.iter().enumerate().map(row).collect();
    let lanes: Vec<_> = lanes.iter().map(|lane| clipped(lane, 14)).collect();
    let lines = |text: &str| text.lines().map(one_line).collect::<Vec<_>>().join("\n");
    let detail = finding.map(|finding| lines(&finding.violation.detail));

    // The name's ending turns escaping on.
    let page = Environment::new().render_named_str(
        "page.html",
        include_str!("page.html"),
        context! {
            target, detail, lanes, skipped,
            finding => Serde(finding),
            description => one_line(&trace.description),
            rows => Serde(rows),
        },
    );
    Ok(page?)
}
