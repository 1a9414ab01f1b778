//! The fuzz target that is a Time Warp scheduler.

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use super::optimistic::{Delivery, Optimist, Subjects, amount};
use super::{Checkpoints, Cloned, Dictation, Model, Setup, situations};
use crate::{Choices, Outcome, Run, Situation, SmallCases, Target, pick};

/// Runs a model optimistically, with each choice of the scheduler made by a step.
///
/// Each LP is a processor of its own. Every undo is checked. After the last step, the LPs catch up
/// with the one that is furthest ahead; then the committed events, their output and the final
/// states must be those of a sequential run.
pub struct TimeWarp<M, C = Cloned>(Subjects<M, C>);

/// A step of [`TimeWarp`]. A count above 1,024 stands for a small one, and 0 for 1 where the step
/// would otherwise do nothing.
#[derive(Arbitrary, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum TimeWarpStep {
    /// One LP runs ahead, whatever the others have yet to send it.
    Run {
        /// The LP, or if it has nothing to run, the next that has.
        lp: u16,
        /// How many events it runs.
        events: u16,
    },
    /// One LP stalls while the others run on, in order and with no delay.
    Stall {
        /// The LP, or if it has nothing to run, the next that has.
        lp: u16,
        /// How many events the others run.
        events: u16,
    },
    /// One LP rolls back for no reason of its own, as it does in ROSS when another LP of its
    /// kernel process gets a straggler.
    RollBack {
        /// The LP, or if it has nothing to undo, the next that has.
        lp: u16,
        /// How many events it undoes.
        events: u16,
    },
    /// Messages and anti-messages from one LP arrive at another, in the order of their sending.
    /// If none is in flight between those two, it means the next two that have some.
    Deliver {
        /// The sender.
        from: u16,
        /// The receiver.
        to: u16,
        /// How many arrive.
        messages: u16,
        /// How many events the receiver then runs.
        events: u16,
    },
    /// All messages arrive, and all the anti-messages that they cause.
    DeliverAll,
    /// Global virtual time advances, and this many of the events before it commit.
    Commit(u16),
    /// This many events run in order, with no delay and no late commit.
    Advance(u16),
    /// Chooses the value of a coming draw.
    Dictate(Dictation),
}

/// LPs that are further behind than this at the end do not catch up: the others roll back.
const MOST_CATCHING_UP: usize = 256;

impl<M: Model> TimeWarp<M> {
    /// Checks the models that `make` chooses the parameters of. It is called twice for each case,
    /// and the first model is dropped before the second is made.
    pub fn new(make: impl Fn(&mut Choices) -> M + 'static) -> Self {
        Self(Subjects::new(make, Cloned))
    }

    /// Saves and compares states in another way.
    pub fn checkpoints<C: Checkpoints<M>>(self, checkpoints: C) -> TimeWarp<M, C> {
        TimeWarp(self.0.with(checkpoints))
    }
}

/// Delivers and commits all that it can, and says whether there was anything.
fn settle<M: Model, C: Checkpoints<M>>(engine: &mut Optimist<M, C>) -> Outcome<bool> {
    Ok(engine.deliver_all()? | (engine.commit(usize::MAX)? > 0))
}

fn advance<M: Model, C: Checkpoints<M>>(engine: &mut Optimist<M, C>) -> Outcome<bool> {
    let ran = engine.run_earliest()?;
    settle(engine)?;
    Ok(ran)
}

/// Takes a step, and gives it again as resolved, unless it did nothing.
fn take<M: Model, C: Checkpoints<M>>(
    engine: &mut Optimist<M, C>,
    step: TimeWarpStep,
) -> Outcome<Option<TimeWarpStep>> {
    use TimeWarpStep::{Advance, Commit, Deliver, DeliverAll, Dictate, RollBack, Run, Stall};
    Ok(match step {
        Run { lp, events } => {
            let Some(lp) = engine.ready_from(pick(lp, engine.lps())) else { return Ok(None) };
            let events = engine.repeat(amount(events), |engine| engine.run_at(lp))?;
            (events > 0).then_some(u16::try_from(lp).map_or(step, |lp| Run { lp, events }))
        }
        Stall { lp, events } => {
            let Some(lp) = engine.ready_from(pick(lp, engine.lps())) else { return Ok(None) };
            let events = engine.repeat(amount(events), |engine| {
                Ok(engine.run_earliest_but(lp)? && engine.deliver_all().map(|_| true)?)
            })?;
            (events > 0).then_some(u16::try_from(lp).map_or(step, |lp| Stall { lp, events }))
        }
        RollBack { lp, events } => {
            let Some(lp) = engine.speculating_from(pick(lp, engine.lps())) else { return Ok(None) };
            let events = engine.repeat(amount(events), |engine| engine.undo_at(lp))?;
            (events > 0).then_some(u16::try_from(lp).map_or(step, |lp| RollBack { lp, events }))
        }
        Deliver { from, to, messages, events } => {
            let wanted = (pick(from, engine.lps()), pick(to, engine.lps()));
            let Some((from, to)) = engine.busy_from(wanted) else { return Ok(None) };
            let messages = engine.repeat(amount(messages), |engine| engine.deliver((from, to)))?;
            let events = engine.repeat(amount(events).min(events), |engine| engine.run_at(to))?;
            let ends = u16::try_from(from).ok().zip(u16::try_from(to).ok());
            (messages > 0).then_some(ends.map_or(step, |(from, to)| Deliver {
                from,
                to,
                messages,
                events,
            }))
        }
        DeliverAll => engine.deliver_all()?.then_some(step),
        Commit(events) => {
            let events = engine.commit(amount(events).into())? as u16;
            (events > 0).then_some(Commit(events))
        }
        Advance(events) => {
            let (settled, events) =
                (settle(engine)?, engine.repeat(amount(events).min(events), advance)?);
            (settled || events > 0).then_some(Advance(events))
        }
        Dictate(dictation) => {
            engine.dictate(dictation);
            Some(step)
        }
    })
}

impl<M: Model, C: Checkpoints<M>> Target for TimeWarp<M, C> {
    type Setup = Setup;
    type Step = TimeWarpStep;

    fn run(&self, setup: &Setup, steps: &[TimeWarpStep], run: &mut Run) -> Outcome {
        self.0.run_case(setup, Delivery::Delayed, run, |engine| {
            for (index, &step) in steps.iter().enumerate() {
                let resolved = take(engine, step)?;
                engine.resolved(index, resolved);
            }
            settle(engine)?;
            for _ in 0..MOST_CATCHING_UP {
                if !(engine.is_behind_horizon() && advance(engine)?) {
                    break;
                }
            }
            Ok(())
        })
    }

    fn situations(&self) -> Vec<Situation> {
        situations::OF_UNDO.into_iter().chain(situations::OF_SPECULATION).collect()
    }

    fn max_steps(&self) -> usize {
        100
    }

    fn small_cases(&self) -> Option<SmallCases<Setup, TimeWarpStep>> {
        use TimeWarpStep::{Commit, Deliver, Run};
        let runs = (0..3).map(|lp| Run { lp, events: 1 });
        let deliveries =
            [(0, 0), (1, 0), (1, 2)].map(|(from, to)| Deliver { from, to, messages: 1, events: 0 });
        let steps = runs.chain(deliveries).chain([Commit(1)]).collect();
        Some(SmallCases { setups: Setup::small(), steps, depth: 6, merge_states: false })
    }
}
