//! What the searches gave.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::methods::Method;

/// Times are CPU seconds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Find {
    pub to_failure: f64,
    /// With shrinking, which only opfuzz does.
    pub in_all: f64,
    pub steps: usize,
    /// Only opfuzz names it.
    pub law: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    pub subject: String,
    pub method: Method,
    pub seed: u64,
    pub find: Option<Find>,
}

pub struct Fault {
    pub name: String,
    /// The law and the steps of each saved case.
    pub saved_steps: Vec<(String, usize)>,
    pub trials: Vec<Trial>,
}

impl Fault {
    pub fn finds(&self, method: Method) -> impl Iterator<Item = Option<&Find>> {
        self.trials.iter().filter(move |trial| trial.method == method).map(|t| t.find.as_ref())
    }

    /// The median over the seeds, in which a miss is larger than any find.
    pub fn median(&self, method: Method, of: impl Fn(&Find) -> f64) -> Option<f64> {
        let values = self.finds(method).map(|find| find.map_or(f64::INFINITY, &of));
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied().filter(|median| median.is_finite())
    }

    /// `None` if the method does not find it.
    pub fn seconds(&self, method: Method) -> Option<f64> {
        self.median(method, |find| find.in_all)
    }

    /// The fewest steps that are known to show it by this law, or by any.
    pub fn fewest_steps(&self, law: Option<&str>) -> Option<usize> {
        let found = self.finds(Method::Opfuzz).flatten().map(|f| (f.law.as_deref(), f.steps));
        let saved = self.saved_steps.iter().map(|(law, steps)| (Some(law.as_str()), *steps));
        found.chain(saved).filter(|case| law.is_none() || case.0 == law).map(|case| case.1).min()
    }
}

/// The searches of this and earlier runs.
pub struct Log {
    earlier: Vec<Trial>,
    file: Option<File>,
}

impl Log {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self { earlier: Vec::new(), file: None }) };
        let name = || path.display().to_string();
        let file = File::options().create(true).append(true).open(path).with_context(name)?;
        let text = fs::read_to_string(path).with_context(name)?;
        let earlier = serde_json::Deserializer::from_str(&text).into_iter();
        Ok(Self {
            earlier: earlier.collect::<Result<_, _>>().with_context(name)?,
            file: Some(file),
        })
    }

    pub fn remembered(
        &self,
        subject: &str,
        method: Method,
        seed: u64,
        search: impl FnOnce() -> Result<Trial>,
    ) -> Result<Trial> {
        let is_it = |t: &&Trial| (&*t.subject, t.method, t.seed) == (subject, method, seed);
        if let Some(trial) = self.earlier.iter().find(is_it) {
            return Ok(trial.clone());
        }
        let trial = search()?;
        if let Some(mut file) = self.file.as_ref() {
            file.write_all((serde_json::to_string(&trial)? + "\n").as_bytes())?;
        }
        Ok(trial)
    }
}
