//! What the two fuzz targets share: how a case starts and ends.

use std::array;
use std::rc::Rc;

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use super::{Delivery, Optimist};
use crate::rollback::order::mix;
use crate::rollback::random::Script;
use crate::rollback::world::Randomness;
use crate::rollback::{Checkpoints, Dictation, Model, Stream};
use crate::{Alphabet, Choices, Draws, Outcome, Run, catch_panic};

/// How a fuzzed run of a model starts.
#[derive(Arbitrary, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// Seeds the streams and the order of ties. 0 gives ROSS's default seeds.
    pub seed: u16,
    /// A draw to dictate from the start, which may fall in an init handler.
    pub dictation: Option<Dictation>,
    /// What the model's parameters are chosen with.
    pub parameters: Draws,
}

impl Setup {
    /// The first model, and one whose first few choices are all 1, for the exhaustive driver.
    pub(in crate::rollback) fn small() -> Vec<Self> {
        vec![Self::default(), Self { parameters: Draws::new([1; 4]), ..Self::default() }]
    }

    fn seeds(&self) -> [u32; 4] {
        match self.seed {
            0 => Stream::SEEDS,
            seed => array::from_fn(|part| (mix(seed.into(), part as u64) >> 33) as u32),
        }
    }
}

/// Resolves an intent to a number of events: itself from 1 to 1,024, and otherwise mostly a few.
pub fn amount(intent: u16) -> u16 {
    match intent {
        1..=1024 => intent,
        0xf800.. => 1 + intent % 64,
        _ => 1 + intent % 5,
    }
}

/// A user's models, and the way to save their states.
pub struct Subjects<M, C> {
    make: Box<dyn Fn(&mut Choices) -> M>,
    checkpoints: C,
}

impl<M: Model, C> Subjects<M, C> {
    pub fn new(make: impl Fn(&mut Choices) -> M + 'static, checkpoints: C) -> Self {
        Self { make: Box::new(make), checkpoints }
    }

    pub fn with<D>(self, checkpoints: D) -> Subjects<M, D> {
        Subjects { make: self.make, checkpoints }
    }

    fn model(&self, setup: &Setup) -> (M, Draws) {
        let alphabet = &mut Alphabet::default();
        let mut choices = Choices::new(&setup.parameters, alphabet, 0);
        ((self.make)(&mut choices), choices.resolved())
    }
}

impl<M: Model, C: Checkpoints<M>> Subjects<M, C> {
    /// Lets `steer` drive an optimistic run, and compares the outcome with a sequential run.
    pub fn run_case(
        &self,
        setup: &Setup,
        delivery: Delivery,
        run: &mut Run,
        steer: impl FnOnce(&mut Optimist<M, C>) -> Outcome,
    ) -> Outcome {
        let (seeds, script) = (setup.seeds(), Rc::new(Script::default()));
        setup.dictation.into_iter().for_each(|dictation| script.arm(dictation));
        // Handlers count on this to note where they panic, even if no harness is around them.
        let legacy = catch_panic(|| {
            let (model, parameters) = self.model(setup);
            run.restate_setup(|| Setup { parameters, ..setup.clone() });
            run.describe(|| match setup.seed {
                0 => model.describe(),
                seed => format!("{}, seed {seed}", model.describe()),
            });
            let randomness = (seeds, script.clone());
            let mut engine = Optimist::start(&model, &self.checkpoints, randomness, delivery, run)?;
            steer(&mut engine)?;
            engine.end()
        })?;
        let randomness = Randomness { seeds, script: Some(script) };
        catch_panic(|| legacy.compare(&self.model(setup).0, &randomness))
    }
}

impl<M: Model, C: Checkpoints<M>> Optimist<'_, '_, M, C> {
    /// Calls `act` up to `times` times, for as long as it does something, and says how often.
    pub fn repeat(&mut self, times: u16, act: impl Fn(&mut Self) -> Outcome<bool>) -> Outcome<u16> {
        let mut done = 0;
        while done < times && self.has_budget() && act(self)? {
            done += 1;
        }
        Ok(done)
    }

    /// Tells the harness what step `index` resolved to, or that it did nothing.
    pub fn resolved<Step: Serialize>(&mut self, index: usize, step: Option<Step>) {
        match step {
            Some(step) => {
                self.run.weigh(1);
                self.run.restate(index, || step);
            }
            None => self.run.idle(index),
        }
    }
}
