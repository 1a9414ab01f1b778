//! Simplifies the values inside steps and the setup.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{Shrinker, tree};

/// The index of a piece, and a path in it.
type Place = (usize, Vec<usize>);

const LONG: usize = 16;

impl Shrinker<'_> {
    pub(super) fn simplify_values(&mut self) {
        // In a long case, whole columns can often go at once.
        for places in self.groups(|field, number| (number != 0).then_some(field.into())) {
            self.replace(&places.1, 0);
        }
        let mut settled = FxHashSet::default();
        // The setup first, while the steps' intents still fit a smaller one.
        for index in [0].into_iter().chain((1..=self.best.draft.steps()).rev()) {
            let (before, Some(piece)) = (self.best.size, self.best.draft.0.get(index)) else {
                continue;
            };
            // In a long case, copies of a step that cannot change are not worth the time.
            let hash = piece.hash();
            if before.steps > LONG && settled.contains(&hash) {
                continue;
            }
            // Backwards, so that shortening a list moves no value that is still to come.
            for path in self.paths(index, Value::is_array).into_iter().rev() {
                self.shorten_list((index, path));
            }
            for path in self.paths(index, |value| tree::magnitude(value) > 0) {
                self.simplify((index, path));
            }
            settled.extend((self.best.size == before).then_some(hash));
        }
        // Numbers that must match, such as a key written and then read, can only fall together.
        for (number, places) in self.groups(|_, number| Some(number)) {
            self.lower(&places, number);
        }
        self.lower_together();
    }

    /// Takes as much as it can off all large numbers, or off two, since their difference may matter.
    fn lower_together(&mut self) {
        const MOST_PAIRED: usize = 6;
        let large = self.groups(|_, number| (number > 8).then_some(0)).into_iter();
        let large: Vec<_> = large.flat_map(|(_, places)| places).collect();
        let paired = if large.len() <= MOST_PAIRED { large.len() } else { 0 };
        let pairs = (0..paired).flat_map(|b| (0..b).map(move |a| [a, b]));
        let pairs = pairs.map(|pair| pair.map(|index| large[index].clone()).to_vec());
        for places in [large.clone()].into_iter().chain(pairs) {
            let mut by = 1;
            while by > 0 {
                let mut draft = self.best.draft.clone();
                let lowered = places.iter().all(|place| {
                    let less = self.value(place).and_then(|v| v.as_u64()?.checked_sub(by));
                    less.and_then(|less| draft.set(self.subject, (place.0, &place.1), less.into()))
                        .is_some()
                });
                by = if lowered && self.attempt(draft) { by.saturating_mul(2) } else { by / 2 };
            }
        }
    }

    fn paths(&self, index: usize, wanted: impl Fn(&Value) -> bool) -> Vec<Vec<usize>> {
        let piece = self.best.draft.0.get(index).filter(|_| !self.out_of_time());
        piece.map_or(Vec::new(), |piece| tree::paths(&piece.json, wanted))
    }

    /// The whole numbers that share a `key`, which is given their field and value.
    fn groups(&self, key: impl Fn(u64, i128) -> Option<i128>) -> Vec<(i128, Vec<Place>)> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, piece) in self.best.draft.0.iter().enumerate() {
            tree::visit(&piece.json, &mut |path, field, value| {
                let number = value.as_number().and_then(|number| number.as_i128());
                if let Some(key) = number.and_then(|number| key(field, number)) {
                    groups.entry(key).or_default().push((index, path.to_vec()));
                }
            });
        }
        groups.into_iter().filter(|(_, places)| places.len() > 1).collect()
    }

    fn value(&self, (index, path): &Place) -> Option<Value> {
        self.best.draft.get(*index, path).filter(|_| !self.out_of_time()).cloned()
    }

    fn replace(&mut self, places: &[Place], value: impl Into<Value>) -> bool {
        let (mut draft, value) = (self.best.draft.clone(), value.into());
        let mut set =
            |(index, path): &Place| draft.set(self.subject, (*index, path), value.clone());
        !self.out_of_time()
            && places.iter().all(|place| set(place).is_some())
            && self.attempt(draft)
    }

    /// Removes runs of items from a list, or of characters from a string.
    fn shorten_list(&mut self, place: Place) {
        let length = |value: Option<Value>| match value {
            Some(Value::Array(items)) => items.len(),
            Some(Value::String(text)) => text.chars().count(),
            _ => 0,
        };
        let places = &[place];
        let mut len = length(self.value(&places[0]));
        while len > 0 {
            let mut end = length(self.value(&places[0]));
            while end >= len {
                let kept = |index: &usize| !(end - len..end).contains(index);
                match self.value(&places[0]) {
                    Some(Value::Array(items)) => {
                        self.replace(places, keep::<_, Value>(items, kept))
                    }
                    Some(Value::String(text)) => {
                        self.replace(places, keep::<_, String>(text.chars(), kept))
                    }
                    _ => return,
                };
                end = (end - len).min(length(self.value(&places[0])));
            }
            len /= 2;
        }
    }

    fn simplify(&mut self, place: Place) {
        let Some(value) = self.value(&place) else { return };
        let places = std::slice::from_ref(&place);
        // Parsing refuses this at once unless the value is optional.
        if !place.1.is_empty() && self.replace(places, Value::Null) {
            return;
        }
        match value {
            Value::Bool(true) => _ = self.replace(places, false),
            Value::String(text) => {
                self.replace(places, "a".repeat(text.chars().count()));
                self.shorten_list(place);
            }
            Value::Number(number) => match (number.as_i128(), number.as_f64()) {
                (Some(whole), _) => self.lower(places, whole),
                (_, Some(float)) => {
                    let rounded = [0.0, 1.0, float.abs(), float.trunc(), (float / 2.0).trunc()];
                    let decimals = [1e1, 1e3, 1e6].map(|scale| (float * scale).round() / scale);
                    _ = rounded.into_iter().chain(decimals).any(|f| self.replace(places, f));
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// Moves equal whole numbers toward zero: the first few in turn, since intents wrap around,
    /// and then by bisection, for thresholds.
    fn lower(&mut self, places: &[Place], number: i128) {
        const TRIED_IN_TURN: i128 = 6;
        let mut set = |to: i128| match u64::try_from(to) {
            Ok(natural) => self.replace(places, natural),
            Err(_) => self.replace(places, to as i64),
        };
        if (0..number.abs().min(TRIED_IN_TURN)).any(&mut set) || number < 0 && set(-number) {
            return;
        }
        let mut passes = if number < 0 { 0 } else { TRIED_IN_TURN - 1 };
        // Intents often mean themselves up to 255. A number that none of these can replace has to
        // be what it is.
        let starts = [255, number.abs() / 2, number.abs() - 1];
        let within = |start: &i128| (passes + 1..number.abs()).contains(start);
        let start = starts.into_iter().filter(within).find(|start| set(start * number.signum()));
        let Some(mut fails) = start else { return };
        while fails - passes > 1 {
            let middle = passes + (fails - passes) / 2;
            if set(middle * number.signum()) { fails = middle } else { passes = middle }
        }
    }

    /// Sets each field of the setup to what an empty record gives, if it makes no difference. JSON
    /// does not show which variant of an enum is the first.
    pub(super) fn prefer_defaults(&mut self) {
        let Some(default) = self.subject.decode(&[&[]]).map(|case| case.to_json().setup) else {
            return;
        };
        for path in tree::paths(&default, Value::is_string) {
            let (mut draft, first) = (self.best.draft.clone(), tree::get(&default, &path));
            let Some(first) = first.filter(|&first| draft.get(0, &path) != Some(first)) else {
                continue;
            };
            let set = draft.set(self.subject, (0, &path), first.clone());
            let same =
                set.and_then(|()| self.failing(draft, false)).map(|case| self.resolved(case));
            if let Some(same) = same.filter(|same| same.size.length() <= self.best.size.length()) {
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
