//! What a handler can ask of the engine.

use std::fmt::{Debug, Display, Write};

use super::order::Key;
use super::{Stream, laws};
use crate::Failure;
use crate::printable::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Handler {
    Init,
    PreRun,
    Forward,
    Reverse,
    Commit,
    Finish,
}

impl Handler {
    pub fn name(self) -> &'static str {
        match self {
            Self::Init => "init",
            Self::PreRun => "pre-run",
            Self::Forward => "forward",
            Self::Reverse => "reverse",
            Self::Commit => "commit",
            Self::Finish => "final",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sent<Message> {
    pub key: Key,
    pub message: Message,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Suspension {
    pub reason: String,
    pub needs_reverse: bool,
}

/// What a handler did outside its own LP.
#[derive(Clone, Debug)]
pub(super) struct Effects<Message> {
    pub sent: Vec<Sent<Message>>,
    pub output: String,
    pub suspension: Option<Box<Suspension>>,
}

impl<Message> Default for Effects<Message> {
    #[inline]
    fn default() -> Self {
        Self { sent: Vec::new(), output: String::new(), suspension: None }
    }
}

impl<Message> Effects<Message> {
    #[inline]
    pub fn clear(&mut self) {
        self.sent.clear();
        self.output.clear();
        self.suspension = None;
    }
}

/// The LP whose handler is running: its number, its clock, its streams and its outbox.
///
/// A call that breaks a [law](laws) does nothing, and ends the run when the handler returns.
pub struct Lp<'a, Message> {
    pub(super) handler: Handler,
    pub(super) key: &'a Key,
    pub(super) lps: usize,
    pub(super) streams: &'a mut [Stream],
    pub(super) effects: &'a mut Effects<Message>,
    pub(super) failure: &'a mut Option<Failure>,
}

impl<Message: Debug> Lp<'_, Message> {
    /// This LP's number.
    #[inline]
    pub fn id(&self) -> usize {
        self.key.lp()
    }

    /// The time of the event. It is 0 before the run, and that of the last event after it.
    #[inline]
    pub fn now(&self) -> f64 {
        self.key.time()
    }

    /// One of this LP's random streams.
    ///
    /// # Panics
    /// Unless `index` is below [`Model::streams`](super::Model::streams).
    #[inline]
    #[track_caller]
    pub fn stream(&mut self, index: usize) -> &mut Stream {
        let count = self.streams.len();
        assert!(index < count, "there is no stream {index}: `Model::streams` gives {count}");
        &mut self.streams[index]
    }

    /// Sends `message` to LP `to`, to run `delay` from now with priority 1.
    #[inline]
    pub fn send(&mut self, to: usize, delay: f64, message: Message) {
        self.send_with_priority(to, delay, 1.0, message);
    }

    /// As [`send`](Lp::send), with a priority from 0 to 1. Of events with the same time, the lower
    /// priority runs first, but never before the event that sent it.
    #[inline(always)]
    pub fn send_with_priority(&mut self, to: usize, delay: f64, priority: f32, message: Message) {
        if self.may_send() && delay >= 0.0 && to < self.lps && (0.0..=1.0).contains(&priority) {
            let key = self.key.child(self.effects.sent.len(), to, delay, priority);
            self.effects.sent.push(Sent { key, message });
        } else {
            self.refuse(to, delay, priority, message);
        }
    }

    #[inline]
    fn may_send(&self) -> bool {
        matches!(self.handler, Handler::Init | Handler::PreRun | Handler::Forward)
    }

    #[cold]
    fn refuse(&mut self, to: usize, delay: f64, priority: f32, message: Message) {
        let (law, flaw) = if !self.may_send() {
            (laws::HANDLER, "by a handler that may not send".into())
        } else if to >= self.lps {
            (laws::DESTINATION, format!("in a model of {}", counted(self.lps as u64, "LP")))
        } else if delay >= 0.0 {
            (laws::PRIORITY, format!("with the priority {priority}"))
        } else {
            (laws::DELAY, format!("with the delay {delay}"))
        };
        self.fail(law.broken(format!("{message:?} was sent to LP {to} {flaw}")));
    }

    /// Writes a line of the model's output. A line from `forward` is held until the event
    /// commits, and one from `reverse` is dropped.
    pub fn output(&mut self, line: impl Display) {
        // Writing to a string fails only if `line` does, and then part of it is better than none.
        _ = writeln!(self.effects.output, "{line}");
    }

    /// Parks this LP, which has met a state that only speculation can make, until this event is
    /// rolled back. `forward` must have changed nothing, because `reverse` will not be called.
    pub fn suspend(&mut self, reason: impl Display) {
        self.park(Suspension { reason: reason.to_string(), needs_reverse: false });
    }

    /// As [`suspend`](Lp::suspend), where `forward` has made changes that `reverse` must undo.
    pub fn suspend_and_reverse(&mut self, reason: impl Display) {
        self.park(Suspension { reason: reason.to_string(), needs_reverse: true });
    }

    fn park(&mut self, suspension: Suspension) {
        match self.handler {
            Handler::Forward => self.effects.suspension = Some(Box::new(suspension)),
            _ => self.fail(laws::HANDLER.broken("only a forward handler may suspend its LP")),
        }
    }

    /// Ends the run when the handler returns, for a [`Law`](crate::Law) of the model's own. The
    /// first failure counts.
    pub fn fail(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
    }
}
