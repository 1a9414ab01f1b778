//! Whole runs of a model, in ROSS's three single-process modes.

use std::iter::from_fn;

use super::agenda::Agenda;
use super::check::{Snapshot, Subject};
use super::lp::{Effects, Handler, Sent};
use super::order::Key;
use super::world::{EventOf, Randomness, World};
use super::{Checkpoints, Cloned, Event, Model, Stream};
use crate::{Outcome, catch_panic};

/// How a [`Simulation`] treats each event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Runs and commits it: ROSS's `--synch=1`.
    Sequential,
    /// Runs it, and at the end undoes all events, comparing after each: `--synch=4`. Nothing is
    /// committed, and memory grows with each event.
    UndoAll,
    /// Runs it, undoes it, compares, runs it again, compares, and commits it: `--synch=6`.
    RollbackCheck,
}

impl Mode {
    /// The mode that ROSS calls `--synch=number`.
    pub fn from_synch(number: u32) -> Option<Self> {
        match number {
            1 => Some(Self::Sequential),
            4 => Some(Self::UndoAll),
            6 => Some(Self::RollbackCheck),
            _ => None,
        }
    }
}

/// How far a simulation has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Events run, each counted once: ROSS's net events.
    pub events: u64,
    /// The time of the last one.
    pub time: f64,
}

/// The end of a simulation that broke no law.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished<State> {
    /// Events run, each counted once: ROSS's net events.
    pub events: u64,
    /// The state of each LP.
    pub states: Vec<State>,
    /// False if [`Simulation::progress`] stopped it early. No final handler has run then.
    pub complete: bool,
    /// What the check could not see, if anything.
    pub notes: Vec<String>,
}

/// One run of a model, from its start to its end time.
///
/// ```
/// use opfuzz::rollback::{Mode, Simulation, models::Phold};
///
/// let model = Phold { mean: 2.0, end: 1000.0, ..Phold::default() };
/// assert_eq!(Simulation::new(&model).run(Mode::RollbackCheck)?.events, 4016);
/// # Ok::<(), opfuzz::Failure>(())
/// ```
pub struct Simulation<'a, M, C = Cloned> {
    model: &'a M,
    checkpoints: C,
    seeds: [u32; 4],
    observer: Observer<'a>,
}

struct Observer<'a> {
    write: Box<dyn FnMut(&str) + 'a>,
    go_on: Box<dyn FnMut(Progress) -> bool + 'a>,
}

impl Observer<'_> {
    #[inline]
    fn write(&mut self, output: &str) {
        if !output.is_empty() {
            (self.write)(output);
        }
    }
}

const EVENTS_BETWEEN_CALLS: u64 = 1024;

impl<'a, M: Model> Simulation<'a, M> {
    /// A run with ROSS's default seeds, which prints the model's output.
    pub fn new(model: &'a M) -> Self {
        let observer =
            Observer { write: Box::new(|text| print!("{text}")), go_on: Box::new(|_| true) };
        Self { model, checkpoints: Cloned, seeds: Stream::SEEDS, observer }
    }
}

impl<'a, M: Model, C> Simulation<'a, M, C> {
    /// Saves and compares states in another way.
    pub fn checkpoints<D: Checkpoints<M>>(self, checkpoints: D) -> Simulation<'a, M, D> {
        let Self { model, seeds, observer, .. } = self;
        Simulation { model, checkpoints, seeds, observer }
    }

    /// Seeds the streams, and the order of ties.
    pub fn seeds(self, seeds: [u32; 4]) -> Self {
        Self { seeds, ..self }
    }

    /// Passes the model's committed [output](super::Lp::output) to `write`, in whole lines.
    pub fn output(mut self, write: impl FnMut(&str) + 'a) -> Self {
        self.observer.write = Box::new(write);
        self
    }

    /// Calls `go_on` every 1,024 events, and runs no more once it returns false.
    pub fn progress(mut self, go_on: impl FnMut(Progress) -> bool + 'a) -> Self {
        self.observer.go_on = Box::new(go_on);
        self
    }
}

impl<M: Model, C: Checkpoints<M>> Simulation<'_, M, C> {
    /// Runs the model, up to the first broken law or panic.
    pub fn run(self, mode: Mode) -> Outcome<Finished<M::State>> {
        let Self { model, checkpoints, seeds, mut observer } = self;
        catch_panic(|| {
            let randomness = Randomness { seeds, script: None };
            let (world, agenda) = Agenda::start(model, &randomness, |text| observer.write(text))?;
            let (progress, notes) = Default::default();
            let checkpoints = &checkpoints;
            let mut engine = Engine { world, agenda, checkpoints, observer, progress, notes };
            match mode {
                Mode::Sequential => engine.run_each()?,
                Mode::UndoAll => engine.undo_all()?,
                Mode::RollbackCheck => engine.check_each()?,
            }
            engine.finish(mode)
        })
    }
}

struct Engine<'a, 'o, M: Model, C> {
    world: World<'a, M>,
    agenda: Agenda<M>,
    checkpoints: &'a C,
    observer: Observer<'o>,
    progress: Progress,
    notes: Vec<String>,
}

impl<M: Model, C: Checkpoints<M>> Engine<'_, '_, M, C> {
    fn run_each(&mut self) -> Outcome {
        let effects = &mut Effects::default();
        while let Some(Sent { key, message }) = self.next() {
            let mut event = Event::new(message);
            self.world.run_for_good(&key, &mut event, effects)?;
            self.commit(&key, &mut event, effects)?;
        }
        Ok(())
    }

    fn check_each(&mut self) -> Outcome {
        let (first, second) = (&mut Effects::default(), &mut Effects::default());
        while let Some(Sent { key, message }) = self.next() {
            let (key, mut event) = (&key, Event::new(message));
            let before = Snapshot::take(self.checkpoints, &self.world, key.lp());
            self.run_watching(&before, key, &mut event, first)?;
            let after = Snapshot::take(self.checkpoints, &self.world, key.lp());

            self.world.handle(Handler::Reverse, key, &mut event, second)?;
            before.check_undo(&self.world, Subject { key, message: &event.message, depth: 1 })?;

            let mut event = Event::new(event.message);
            self.world.run_for_good(key, &mut event, second)?;
            let subject = Subject { key, message: &event.message, depth: 1 };
            after.check_redo(&self.world, subject, [first, second])?;
            self.commit(key, &mut event, second)?;
        }
        Ok(())
    }

    fn undo_all(&mut self) -> Outcome {
        let (mut history, effects) = (Vec::new(), &mut Effects::default());
        while let Some(Sent { key, message }) = self.next() {
            let before = Snapshot::take(self.checkpoints, &self.world, key.lp());
            let mut event = Event::new(message);
            self.run_watching(&before, &key, &mut event, effects)?;
            self.agenda.schedule(&self.world, &key, from_fn(|| effects.sent.pop()))?;
            history.push((key, before, event));
        }
        let mut depths = vec![0; self.world.states.len()];
        while let Some((key, before, mut event)) = history.pop() {
            effects.clear();
            self.world.handle(Handler::Reverse, &key, &mut event, effects)?;
            depths[key.lp()] += 1;
            let subject = Subject { key: &key, message: &event.message, depth: depths[key.lp()] };
            before.check_undo(&self.world, subject)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn next(&mut self) -> Option<Sent<M::Message>> {
        let events = self.progress.events;
        let is_due = events.is_multiple_of(EVENTS_BETWEEN_CALLS) && events > 0;
        if is_due && !(self.observer.go_on)(self.progress) {
            return None;
        }
        let sent = self.agenda.pop()?;
        self.progress = Progress { events: events + 1, time: sent.key.time() };
        Some(sent)
    }

    /// A checkpoint that shares memory with its state passes every check. So now and then, this
    /// looks whether running the event changes the checkpoint too.
    #[inline(always)]
    fn run_watching(
        &mut self,
        before: &Snapshot<M, C>,
        key: &Key,
        event: &mut EventOf<M>,
        effects: &mut Effects<M::Message>,
    ) -> Outcome {
        if self.progress.events > 32 && !self.progress.events.is_power_of_two() {
            return self.world.run_for_good(key, event, effects);
        }
        let printed = before.print(self.world.model);
        self.world.run_for_good(key, event, effects)?;
        if self.notes.is_empty() && printed != before.print(self.world.model) {
            self.notes.push(format!(
                "the checkpoints of {} share memory with its state, and that memory is not \
                 checked: copy it with a `Projection`",
                self.world.name(key.lp())
            ));
        }
        Ok(())
    }

    #[inline(always)]
    fn commit(
        &mut self,
        key: &Key,
        event: &mut EventOf<M>,
        effects: &mut Effects<M::Message>,
    ) -> Outcome {
        self.agenda.schedule(&self.world, key, from_fn(|| effects.sent.pop()))?;
        self.world.handle(Handler::Commit, key, event, effects)?;
        self.observer.write(&effects.output);
        Ok(())
    }

    fn finish(mut self, mode: Mode) -> Outcome<Finished<M::State>> {
        let (events, complete) = (self.progress.events, self.agenda.peek().is_none());
        if complete && mode != Mode::UndoAll {
            let effects = &mut Effects::default();
            self.world.finish(self.progress.time, effects)?;
            self.observer.write(&effects.output);
        }
        Ok(Finished { events, states: self.world.states, complete, notes: self.notes })
    }
}
