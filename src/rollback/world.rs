//! A model's LPs, and the calls of their handlers. Every engine runs on this.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use super::check::outline::one_line;
use super::lp::{Effects, Handler, Sent};
use super::order::{Key, mix};
use super::random::Script;
use super::{Event, Lp, Model, Stream, laws};
use crate::{Failure, Outcome, catch_panic};

pub type EventOf<M> = Event<<M as Model>::Message, <M as Model>::Undo>;

/// Where a run's random numbers come from.
#[derive(Clone)]
pub struct Randomness {
    pub seeds: [u32; 4],
    pub script: Option<Rc<Script>>,
}

pub struct World<'m, M: Model> {
    pub model: &'m M,
    pub states: Vec<M::State>,
    streams: Vec<Stream>,
    streams_per_lp: usize,
    lps: usize,
    end_time: f64,
}

/// Adds a line to a violation's detail.
#[cold]
pub fn annotated(mut failure: Failure, line: impl AsRef<str>) -> Failure {
    if let Failure::Violation(violation) = &mut failure {
        violation.detail = format!("{}\n{}", violation.detail, line.as_ref());
    }
    failure
}

/// A time, to six decimal places unless that would hide it.
pub fn brief(time: f64) -> String {
    match time {
        0.0 | 1e-4..1e15 => format!("{time:.6}").trim_end_matches('0').trim_end_matches('.').into(),
        _ => format!("{time:.3e}"),
    }
}

impl<'m, M: Model> World<'m, M> {
    /// Runs `init` and `pre_run`, and passes on what each call did.
    pub fn start(
        model: &'m M,
        randomness: &Randomness,
        mut take: impl FnMut(&mut Effects<M::Message>),
    ) -> Outcome<Self> {
        let (lps, streams_per_lp, end_time) = (model.lps(), model.streams(), model.end_time());
        if end_time.is_nan() {
            return Err(Failure::Infrastructure("the model's end time is NaN".into()));
        }
        if u32::try_from(lps.saturating_mul(streams_per_lp.max(1))).is_err() {
            let size = format!("{lps} LPs with {streams_per_lp} streams each");
            return Err(Failure::Infrastructure(format!("{size} are too many: the limit is 2^32")));
        }
        let Randomness { seeds, script } = randomness;
        let streams = Stream::series(*seeds, lps * streams_per_lp, script.as_ref());
        let states = Vec::with_capacity(lps);
        let mut world = Self { model, states, streams, streams_per_lp, lps, end_time };

        let seed = seeds.iter().fold(0, |seed, &part| mix(seed, part.into()));
        let effects = &mut Effects::default();
        for handler in [Handler::Init, Handler::PreRun] {
            for id in 0..lps {
                let key = Key::root(id, mix(seed, handler as u64));
                let outcome = world.call(handler, &key, effects, |states, lp| match handler {
                    Handler::Init => states.push(model.init(lp)),
                    _ => model.pre_run(&mut states[id], lp),
                });
                outcome.map_err(|failure| world.locate(failure, handler, &key, None))?;
                take(effects);
                effects.clear();
            }
        }
        Ok(world)
    }

    #[inline(always)]
    fn call(
        &mut self,
        handler: Handler,
        key: &Key,
        effects: &mut Effects<M::Message>,
        body: impl FnOnce(&mut Vec<M::State>, &mut Lp<M::Message>),
    ) -> Outcome {
        let streams = &mut self.streams[key.lp() * self.streams_per_lp..][..self.streams_per_lp];
        let mut failure = None;
        let mut lp = Lp { handler, key, lps: self.lps, streams, effects, failure: &mut failure };
        // Unlike `catch_panic`, this costs nothing. The one around the whole run notes the place.
        let returned = catch_unwind(AssertUnwindSafe(|| body(&mut self.states, &mut lp)));
        match (failure, returned) {
            (None, Ok(())) => Ok(()),
            // A refused call may well be why the handler went on to panic.
            (Some(failure), _) => Err(failure),
            (None, Err(panic)) => catch_panic(|| resume_unwind(panic)),
        }
    }

    /// Runs the forward, reverse or commit handler, and adds what it does to `effects`.
    #[inline(always)]
    pub fn handle(
        &mut self,
        handler: Handler,
        key: &Key,
        event: &mut EventOf<M>,
        effects: &mut Effects<M::Message>,
    ) -> Outcome {
        let (model, id) = (self.model, key.lp());
        let outcome = match handler {
            Handler::Forward => {
                self.call(handler, key, effects, |all, lp| model.forward(&mut all[id], event, lp))
            }
            Handler::Reverse => {
                self.call(handler, key, effects, |all, lp| model.reverse(&mut all[id], event, lp))
            }
            _ => self.call(handler, key, effects, |all, lp| model.commit(&mut all[id], event, lp)),
        };
        outcome.map_err(|failure| self.locate(failure, handler, key, Some(&event.message)))
    }

    /// Runs an event that no straggler can roll back, and leaves what it did in `effects`.
    #[inline(always)]
    pub fn run_for_good(
        &mut self,
        key: &Key,
        event: &mut EventOf<M>,
        effects: &mut Effects<M::Message>,
    ) -> Outcome {
        effects.clear();
        self.handle(Handler::Forward, key, event, effects)?;
        self.forbid_suspension(key, &event.message, effects)
    }

    /// Runs the final handler of each LP, with its clock at `now`.
    pub fn finish(&mut self, now: f64, effects: &mut Effects<M::Message>) -> Outcome {
        let model = self.model;
        for id in 0..self.lps {
            let key = Key::default().child(0, id, now, 1.0);
            self.call(Handler::Finish, &key, effects, |all, lp| model.finish(&mut all[id], lp))
                .map_err(|failure| self.locate(failure, Handler::Finish, &key, None))?;
        }
        Ok(())
    }

    /// Fails if an event that is certain to commit has suspended its LP.
    #[inline]
    pub fn forbid_suspension(
        &self,
        key: &Key,
        message: &M::Message,
        effects: &Effects<M::Message>,
    ) -> Outcome {
        match &effects.suspension {
            None => Ok(()),
            Some(suspension) => Err(self.stuck(key, message, &suspension.reason)),
        }
    }

    #[cold]
    fn stuck(&self, key: &Key, message: &M::Message, reason: &str) -> Failure {
        let (lp, event) = (self.name(key.lp()), self.event(key, message));
        laws::SUSPENSION.broken(format!(
            "{lp} suspended itself on {event}: {reason}\nnothing can roll that event back"
        ))
    }

    /// Whether `sent` is due before the end time.
    #[inline]
    pub fn keeps(&self, sent: &Sent<M::Message>) -> bool {
        sent.key.time() < self.end_time
    }

    #[inline]
    pub fn streams(&self, lp: usize) -> &[Stream] {
        &self.streams[lp * self.streams_per_lp..][..self.streams_per_lp]
    }

    #[cold]
    fn locate(
        &self,
        failure: Failure,
        handler: Handler,
        key: &Key,
        message: Option<&M::Message>,
    ) -> Failure {
        let event = message.map_or(String::new(), |m| format!(", for {}", self.event(key, m)));
        let (handler, lp) = (handler.name(), self.name(key.lp()));
        annotated(failure, format!("in the {handler} handler of {lp}{event}"))
    }

    /// "LP 3 (router)".
    pub fn name(&self, lp: usize) -> String {
        match self.model.kind(lp) {
            "" => format!("LP {lp}"),
            kind => format!("LP {lp} ({kind})"),
        }
    }

    /// "Arrive at time 1.5".
    pub fn event(&self, key: &Key, message: &M::Message) -> String {
        let event = self.model.print_event(&self.states[key.lp()], message);
        format!("{} at time {}", one_line(&event), brief(key.time()))
    }

    pub fn state(&self, lp: usize) -> String {
        one_line(&self.model.print_state(&self.states[lp]))
    }
}
