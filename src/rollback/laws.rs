//! The laws of reversible code.

use crate::Law;

/// Undo restores the state and every stream.
pub const UNDO: Law = Law::new("rollback.undo", "doing and undoing must be the same as not doing");

/// Running again gives the same state, streams, sent events and output.
pub const REDO: Law =
    Law::new("rollback.redo", "doing again after an undo must be the same as doing once");

/// Speculation leaves no trace in committed events, output or final states.
pub const SEQUENTIAL: Law =
    Law::new("rollback.sequential", "a run with rollbacks must commit what a sequential run does");

/// No event is sent into the past.
pub const DELAY: Law = Law::new("rollback.delay", "a delay must be zero or more");

/// No event is sent to nowhere.
pub const DESTINATION: Law = Law::new("rollback.destination", "an event must go to a known LP");

/// Priorities have ROSS's range.
pub const PRIORITY: Law = Law::new("rollback.priority", "a priority must be from 0 to 1");

/// Time passes. See [`Model::zero_delay_limit`](super::Model::zero_delay_limit).
pub const PROGRESS: Law = Law::new("rollback.progress", "a chain of zero-delay events must end");

/// Only `init`, `pre_run` and `forward` send, and only `forward` suspends.
pub const HANDLER: Law =
    Law::new("rollback.handler", "a handler must not do what the engine cannot take back");

/// Every suspension is rolled back.
pub const SUSPENSION: Law =
    Law::new("rollback.suspension", "an LP may suspend only on a state that speculation made");
