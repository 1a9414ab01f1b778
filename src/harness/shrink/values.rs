//! Simplifies the values inside steps and the setup.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Shrinker;
use super::tree::{self, Path};

impl Shrinker<'_> {
    pub(super) fn simplify_values(&mut self) {
        // Backwards, so that shortening a list moves no value that is still to come.
        for path in tree::paths(&self.best.case, |value| value.is_array()).iter().rev() {
            self.shorten(path);
        }
        for path in tree::paths(&self.best.case, |value| tree::magnitude(value) > 0) {
            self.simplify(&path);
        }
        self.lower_equal_numbers();
    }

    fn value(&mut self, path: &Path) -> Option<Value> {
        let in_time = !self.out_of_time();
        tree::get_mut(&mut self.best.case, path).filter(|_| in_time).cloned()
    }

    fn replace(&mut self, paths: &[&Path], value: impl Into<Value>) -> bool {
        let (mut case, value) = (self.best.case.clone(), value.into());
        for path in paths {
            let Some(place) = tree::get_mut(&mut case, path) else { return false };
            *place = value.clone();
        }
        self.attempt(case)
    }

    /// Removes runs of items from a list, or of characters from a string.
    fn shorten(&mut self, path: &Path) {
        let length = |value: Option<Value>| match value {
            Some(Value::Array(items)) => items.len(),
            Some(Value::String(text)) => text.chars().count(),
            _ => 0,
        };
        let mut len = length(self.value(path));
        while len > 0 {
            let mut end = length(self.value(path));
            while end >= len {
                let kept = |index: &usize| !(end - len..end).contains(index);
                match self.value(path) {
                    Some(Value::Array(items)) => {
                        self.replace(&[path], keep::<_, Value>(items, kept))
                    }
                    Some(Value::String(text)) => {
                        self.replace(&[path], keep::<_, String>(text.chars(), kept))
                    }
                    _ => return,
                };
                end -= len;
            }
            len /= 2;
        }
    }

    fn simplify(&mut self, path: &Path) {
        let Some(value) = self.value(path) else { return };
        // Parsing refuses this at once unless the value is optional.
        if path.len() > 1 && self.replace(&[path], Value::Null) {
            return;
        }
        match value {
            Value::Bool(true) => _ = self.replace(&[path], false),
            Value::String(text) => {
                self.replace(&[path], "a".repeat(text.chars().count()));
                self.shorten(path);
            }
            Value::Number(number) => match (number.as_i128(), number.as_f64()) {
                (Some(whole), _) => self.lower(&[path], whole),
                (_, Some(float)) => {
                    let rounded = [0.0, 1.0, float.abs(), float.trunc(), (float / 2.0).trunc()];
                    let decimals = [1e1, 1e3, 1e6].map(|scale| (float * scale).round() / scale);
                    _ = rounded.into_iter().chain(decimals).any(|f| self.replace(&[path], f));
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// Moves equal whole numbers toward zero: the first few in turn, since intents wrap around,
    /// and then by bisection, for thresholds.
    fn lower(&mut self, paths: &[&Path], number: i128) {
        const TRIED_IN_TURN: i128 = 6;
        let mut set = |to: i128| match u64::try_from(to) {
            Ok(natural) => self.replace(paths, natural),
            Err(_) => self.replace(paths, to as i64),
        };
        if (0..number.abs().min(TRIED_IN_TURN)).any(&mut set) || number < 0 && set(-number) {
            return;
        }
        let (mut passes, mut fails) =
            (if number < 0 { 0 } else { TRIED_IN_TURN - 1 }, number.abs());
        while fails - passes > 1 {
            let middle = passes + (fails - passes) / 2;
            if set(middle * number.signum()) { fails = middle } else { passes = middle }
        }
    }

    /// Numbers that must match, such as a key written and then read, can only fall together.
    fn lower_equal_numbers(&mut self) {
        let mut groups = BTreeMap::<i128, Vec<Vec<usize>>>::new();
        tree::visit(&self.best.case, &mut |path, value| {
            if let Some(number) = value.as_number().and_then(|n| n.as_i128()) {
                groups.entry(number).or_default().push(path.to_vec());
            }
        });
        for (number, paths) in groups.iter().filter(|(_, paths)| paths.len() > 1) {
            self.lower(&paths.iter().map(Vec::as_slice).collect::<Vec<_>>(), *number);
        }
    }

    /// Sets each field of the setup to what an empty record gives, if it makes no difference. JSON
    /// does not show which variant of an enum is the first.
    pub(super) fn prefer_defaults(&mut self) {
        let Some(mut default) = self.subject.decode(&[&[]]).map(|case| case.to_json()) else {
            return;
        };
        for path in tree::paths(&default, |value| value.is_string()) {
            let mut case = self.best.case.clone();
            match (tree::get_mut(&mut case, &path), tree::get_mut(&mut default, &path)) {
                (Some(place), Some(first)) if place != first => *place = first.clone(),
                _ => continue,
            }
            let most = (self.best.size.weight, self.best.size.steps);
            if let Some(same) = self.witness(case).filter(|w| (w.size.weight, w.size.steps) <= most)
            {
                self.best = same;
            }
        }
    }
}

fn keep<T, C: FromIterator<T>>(
    items: impl IntoIterator<Item = T>,
    kept: impl Fn(&usize) -> bool,
) -> C {
    items.into_iter().enumerate().filter(|(index, _)| kept(index)).map(|(_, item)| item).collect()
}
