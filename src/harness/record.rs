//! What a recorded run said about its case.

use std::fs::File;
use std::io::{BufReader, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Event, EventId};

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub description: String,
    pub events: Vec<Event>,
    pub setup: Option<Value>,
    /// By step index; `None` for a step that did nothing.
    pub steps: Vec<(usize, Option<Value>)>,
}

/// One addition to a record.
#[derive(Serialize, Deserialize)]
pub enum Note {
    Description(String),
    Event(Event),
    State(EventId, String),
    Blame(EventId),
    Setup(Value),
    Step(usize, Option<Value>),
}

impl Note {
    /// Unbuffered, since the process may not live to flush. The report can do without a lost note.
    pub fn append_to(&self, journal: &mut File) {
        _ = journal.write_all(&serde_json::to_vec(self).unwrap_or_default());
    }
}

impl Record {
    pub fn apply(&mut self, note: Note) {
        match note {
            Note::Description(text) => self.description = text,
            Note::Event(event) => self.events.push(event),
            Note::State(id, state) => _ = self.events.get_mut(id).map(|event| event.state = state),
            Note::Blame(id) => _ = self.events.get_mut(id).map(|event| event.blamed = true),
            Note::Setup(setup) => self.setup = Some(setup),
            Note::Step(index, step) => self.steps.push((index, step)),
        }
    }

    /// As much of a journal as is whole, and as a reader could want of an endless loop.
    #[cfg(unix)]
    pub fn from_journal(journal: File) -> Self {
        const MOST_NOTES: usize = 100_000;
        let notes = serde_json::Deserializer::from_reader(BufReader::new(journal)).into_iter();
        let mut record = Self::default();
        notes.map_while(Result::ok).take(MOST_NOTES).for_each(|note| record.apply(note));
        record
    }
}
