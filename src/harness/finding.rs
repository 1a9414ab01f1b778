//! A violation with the case that shows it, and the text report.

use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::printable::{clipped, counted, grouped, one_line};
use super::{Event, Violation};

/// A violation, and the case that shows it. It prints as the report.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The broken law and the contradiction.
    #[serde(flatten)]
    pub violation: Violation,
    /// The case's setup.
    pub setup: Value,
    /// The case's steps.
    pub steps: Vec<Value>,
    /// What they resolved to.
    #[serde(flatten)]
    pub trace: Trace,
    /// How many steps the case had when it was found, if it has been shrunk.
    pub shrunk_from: Option<usize>,
    /// False if the same case did not always end the same way.
    pub deterministic: bool,
    /// Remarks for the reader, such as why no case file was written.
    pub notes: Vec<String>,
    /// The case file.
    pub case_file: Option<PathBuf>,
    /// The engine's input, before shrinking.
    pub artifact: Option<PathBuf>,
    /// The command that replays it.
    pub replay: Option<String>,
}

/// What the setup and steps of a case resolved to. It prints as a numbered table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trace {
    /// The setup, in a few words.
    pub description: String,
    /// What happened, in order.
    pub resolved: Vec<Event>,
}

const LINE_WIDTH: usize = 240;
const DETAIL_LINES: usize = 40;
const REPORT_EVENTS: usize = 30;

impl Trace {
    /// Writes at most `limit` events, from the start and the end.
    fn write_table(&self, f: &mut fmt::Formatter, limit: usize) -> fmt::Result {
        let events: Vec<_> = self.resolved.iter().filter(|event| !event.minor).collect();
        let hidden = limit / 3..(events.len() + limit / 3).saturating_sub(limit);
        let rows: Vec<_> = (events.iter().enumerate())
            .filter(|(index, _)| !hidden.contains(index))
            .map(|(index, e)| (index, [&e.lane, &e.action, &e.state].map(|s| clipped(s, 120))))
            .collect();
        let width = |column: usize| {
            let aligned = rows.iter().filter(|(_, cells)| !cells[column + 1].is_empty());
            aligned.map(|(_, cells)| cells[column].chars().count()).max().unwrap_or(0).min(48)
        };
        let (lanes, actions) = (width(0), width(1));
        for (index, [lane, action, state]) in &rows {
            if !hidden.is_empty() && *index == hidden.end {
                writeln!(f, "     … {} more in the case file", grouped(hidden.len() as u64))?;
            }
            let lane = if lane.is_empty() { String::new() } else { format!("{lane:lanes$}  ") };
            let line = format!("{:>3}  {lane}{action:actions$}  {state}", index + 1);
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

impl Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.description.is_empty() {
            writeln!(f, "{}\n", clipped(&self.description, LINE_WIDTH))?;
        }
        self.write_table(f, usize::MAX / 2)
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Violation { law, rule, detail, .. } = &self.violation;
        writeln!(f, "violated: {} ({})", one_line(law), one_line(rule))?;
        let size = match self.shrunk_from {
            Some(steps) if steps > self.steps.len() => {
                format!("shrunk from {}", counted(steps as u64, "step"))
            }
            _ => counted(self.steps.len() as u64, "step"),
        };
        match clipped(&self.trace.description, LINE_WIDTH).as_str() {
            "" => writeln!(f, "{size}\n")?,
            description => writeln!(f, "{description}, {size}\n")?,
        }
        if self.trace.resolved.iter().any(|event| !event.minor) {
            self.trace.write_table(f, REPORT_EVENTS)?;
            writeln!(f)?;
        }
        for line in detail.lines().take(DETAIL_LINES) {
            writeln!(f, "{}", format!("  {}", clipped(line, LINE_WIDTH)).trim_end())?;
        }
        if let more @ 1.. = detail.lines().skip(DETAIL_LINES).count() {
            writeln!(f, "  … {}, which --json shows", counted(more as u64, "more line"))?;
        }
        for note in &self.notes {
            writeln!(f)?;
            note.lines().try_for_each(|line| writeln!(f, "{}", one_line(line)))?;
        }
        if let Some(path) = &self.case_file {
            writeln!(f, "\ncase    {}", one_line(&path.to_string_lossy()))?;
        }
        if let Some(path) = &self.artifact {
            writeln!(f, "raw     {}", one_line(&path.to_string_lossy()))?;
        }
        if let Some(command) = &self.replay {
            writeln!(f, "replay  {}", one_line(command))?;
        }
        Ok(())
    }
}
