//! What a step resolved to.

use serde::{Deserialize, Serialize};

/// An event's place in the record of its run.
pub type EventId = usize;

/// One line of a report.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    /// Where it happened: a site, a process, a handle. Empty if it concerns the whole system.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub lane: String,
    /// What happened, such as `insert 1 "y"`.
    pub action: String,
    /// The lane's state afterwards, or the call's result.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub state: String,
    /// The earlier event that sent the message received here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_by: Option<EventId>,
    /// Whether this is a consequence of a step, kept in the case file but not in the report.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub minor: bool,
    /// How a diagram draws it, if not as a plain dot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
    /// Whether the fault first shows here. See [`Run::blame`](crate::Run::blame).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub blamed: bool,
}

/// A special kind of event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// Earlier work is undone or lost.
    Rollback,
    /// The call that began at this earlier event goes on, or ends.
    Continues(EventId),
}

impl Event {
    /// An event of the whole system.
    pub fn new(action: impl Into<String>) -> Self {
        Self { action: action.into(), ..Self::default() }
    }

    /// An event in one lane.
    pub fn at(lane: impl Into<String>, action: impl Into<String>) -> Self {
        Self { lane: lane.into(), ..Self::new(action) }
    }

    /// Sets the state after the event.
    pub fn state(self, state: impl Into<String>) -> Self {
        Self { state: state.into(), ..self }
    }

    /// Marks the event as the arrival of a message.
    pub fn sent_by(self, sender: EventId) -> Self {
        Self { sent_by: Some(sender), ..self }
    }

    /// Sets the kind of event.
    pub fn mark(self, mark: Mark) -> Self {
        Self { mark: Some(mark), ..self }
    }

    /// Leaves the event out of the text report.
    pub fn minor(self) -> Self {
        Self { minor: true, ..self }
    }
}
