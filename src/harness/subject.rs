//! A target with its types erased, so that drivers and the shrinker are compiled only once.

use std::any::Any;

use arbitrary::{Arbitrary, Unstructured};
use serde::Deserialize;
use serde_json::{Value, json};

use super::swarm::Shape;
use super::{Case, CaseOf, Data, Outcome, Run, Situation, Summary, Target, catch_panic};

/// A case as a case file holds it.
pub type JsonCase = Case<Value, Value>;

/// A case of some target, ready to run.
pub trait Runnable {
    fn steps(&self) -> usize;
    fn run(&self, run: &mut Run) -> Outcome;
    fn to_json(&self) -> JsonCase;
    /// The setup and the steps as `Debug` shows them.
    fn debug(&self) -> (String, Vec<String>);
    fn simplified(&self) -> Vec<JsonCase>;
}

/// The exhaustive driver's view of [`SmallCases`](super::SmallCases).
pub struct SmallSpace<'a> {
    pub setups: usize,
    pub steps: usize,
    pub depth: usize,
    pub merge_states: bool,
    pub case: CaseByIndexes<'a>,
}

type CaseByIndexes<'a> = Box<dyn Fn(usize, &[usize]) -> Box<dyn Runnable + 'a> + 'a>;

pub type Parsed<'a, 'b> = &'a mut dyn Iterator<Item = &'b dyn Any>;

pub trait Subject {
    /// Decodes the contents of records. `None` if the setup type refuses every input.
    fn decode<'a>(&'a self, records: &'a [&'a [u8]]) -> Option<Box<dyn Runnable + 'a>>;
    fn parse(&self, case: &JsonCase) -> Result<Box<dyn Runnable + '_>, String>;
    fn parse_setup(&self, setup: &Value) -> Option<Box<dyn Any>>;
    fn parse_step(&self, step: &Value) -> Option<Box<dyn Any>>;
    /// A case from what those two gave.
    fn assemble(&self, setup: &dyn Any, steps: Parsed) -> Box<dyn Runnable + '_>;
    /// `None` if `case` is not of this target's type.
    fn adopt(&self, case: Box<dyn Any>) -> Option<Box<dyn Runnable + '_>>;
    fn small_space(&self) -> Option<SmallSpace<'_>>;
    fn shape(&self) -> Shape;
    fn declared_situations(&self) -> Vec<Situation>;
    fn remarks(&self, summary: &Summary) -> Vec<String>;
    fn is_repeatable(&self) -> bool;
    fn fewest_steps(&self) -> usize {
        0
    }
    /// Whether to take a short wait for a hang, while shrinking one.
    fn hurry(&self, _on: bool) {}
}

struct Typed<'a, T: Target> {
    target: &'a T,
    case: CaseOf<T>,
    /// What the case was decoded from, if anything.
    records: &'a [&'a [u8]],
}

fn typed<T: Target>(target: &T, case: CaseOf<T>) -> Box<dyn Runnable + '_> {
    Box::new(Typed { target, case, records: &[] })
}

/// Stands in a case file for a value that JSON cannot hold, such as NaN.
const RAW_KEY: &str = "$bytes";
/// The same in the case files of release 0.1.0, where every type takes the rest of its record.
const GREEDY_KEY: &str = "$record";

fn from_record<D: Data>(record: &[u8]) -> Option<D> {
    // An array that takes the rest reads its last item from beyond its size hint, and gets zeros.
    match D::size_hint(0).1 {
        Some(_) => D::arbitrary(&mut Unstructured::new(record)).ok(),
        None => greedily(record),
    }
}

fn greedily<D: Data>(record: &[u8]) -> Option<D> {
    D::arbitrary_take_rest(Unstructured::new(record)).ok()
}

fn from_json<D: Data>(value: &Value) -> Result<D, String> {
    let raw = |key: &str, decode: fn(&[u8]) -> Option<D>| {
        let record = Vec::<u8>::deserialize(value.get(key)?).ok();
        Some(record.and_then(|record| decode(&record)).ok_or(format!("`{key}` does not decode")))
    };
    (raw(RAW_KEY, from_record).or_else(|| raw(GREEDY_KEY, greedily)))
        .unwrap_or_else(|| D::deserialize(value).map_err(|error| error.to_string()))
}

fn to_json<D: Data>(data: &D, record: Option<&[u8]>) -> Value {
    let value = serde_json::to_value(data).unwrap_or_default();
    let survives = || D::deserialize(&value).is_ok_and(|d| format!("{d:?}") == format!("{data:?}"));
    match record {
        Some(record) if !survives() => json!({ RAW_KEY: record }),
        _ => value,
    }
}

impl<T: Target> Runnable for Typed<'_, T> {
    fn steps(&self) -> usize {
        self.case.steps.len()
    }

    fn run(&self, run: &mut Run) -> Outcome {
        run.begin();
        catch_panic(|| self.target.run(&self.case.setup, &self.case.steps, run))
    }

    fn to_json(&self) -> JsonCase {
        let mut records = self.records.iter().copied();
        let setup = to_json(&self.case.setup, records.next());
        let mut records = records.filter(|record| from_record::<T::Step>(record).is_some());
        let steps = self.case.steps.iter().map(|step| to_json(step, records.next())).collect();
        Case { setup, steps }
    }

    fn debug(&self) -> (String, Vec<String>) {
        let steps = self.case.steps.iter().map(|step| format!("{step:?}")).collect();
        (format!("{:?}", self.case.setup), steps)
    }

    fn simplified(&self) -> Vec<JsonCase> {
        let simpler = self.target.simplify(&self.case).into_iter();
        simpler.map(|case| typed(self.target, case).to_json()).collect()
    }
}

impl<T: Target> Subject for T {
    fn decode<'a>(&'a self, records: &'a [&'a [u8]]) -> Option<Box<dyn Runnable + 'a>> {
        let (setup, step_records) = records.split_first()?;
        let setup = from_record(setup).or_else(|| from_record(&[0; 1024]))?;
        let mut steps = Vec::with_capacity(step_records.len());
        steps.extend(step_records.iter().filter_map(|record| from_record::<T::Step>(record)));
        Some(Box::new(Typed { target: self, case: Case { setup, steps }, records }))
    }

    fn parse(&self, case: &JsonCase) -> Result<Box<dyn Runnable + '_>, String> {
        let setup = from_json(&case.setup).map_err(|cause| format!("setup: {cause}"))?;
        let steps = (case.steps.iter().zip(1..))
            .map(|(step, n)| from_json(step).map_err(|cause| format!("step {n}: {cause}")))
            .collect::<Result<_, _>>()?;
        Ok(typed(self, Case { setup, steps }))
    }

    fn parse_setup(&self, setup: &Value) -> Option<Box<dyn Any>> {
        Some(Box::new(from_json::<T::Setup>(setup).ok()?))
    }

    fn parse_step(&self, step: &Value) -> Option<Box<dyn Any>> {
        Some(Box::new(from_json::<T::Step>(step).ok()?))
    }

    fn assemble(&self, setup: &dyn Any, steps: Parsed) -> Box<dyn Runnable + '_> {
        fn own<D: Data>(parsed: &dyn Any) -> D {
            parsed.downcast_ref::<D>().expect("this target parsed it").clone()
        }
        typed(self, Case { setup: own(setup), steps: steps.map(own).collect() })
    }

    fn adopt(&self, case: Box<dyn Any>) -> Option<Box<dyn Runnable + '_>> {
        Some(typed(self, *case.downcast().ok()?))
    }

    fn small_space(&self) -> Option<SmallSpace<'_>> {
        let small = self.small_cases()?;
        Some(SmallSpace {
            setups: small.setups.len(),
            steps: small.steps.len(),
            depth: small.depth,
            merge_states: small.merge_states,
            case: Box::new(move |setup, steps| {
                let steps = steps.iter().map(|&step| small.steps[step].clone()).collect();
                typed(self, Case { setup: small.setups[setup].clone(), steps })
            }),
        })
    }

    fn shape(&self) -> Shape {
        Shape {
            setup_bytes: T::Setup::size_hint(0).1,
            step_bytes: T::Step::size_hint(0).1,
            max_steps: self.max_steps(),
        }
    }

    fn declared_situations(&self) -> Vec<Situation> {
        self.situations()
    }

    fn remarks(&self, summary: &Summary) -> Vec<String> {
        self.notes(summary)
    }

    fn fewest_steps(&self) -> usize {
        self.short_enough()
    }

    fn is_repeatable(&self) -> bool {
        self.repeatable()
    }
}
