//! Finds the values inside a case.

use serde_json::Value;

use crate::harness::subject::JsonCase;

/// The way to a value: 0 for the setup or a step's number, then the index of a child at each level.
pub type Path = [usize];

/// Calls `see` on every value, parents first.
pub fn visit<'a>(case: &'a JsonCase, see: &mut dyn FnMut(&Path, &'a Value)) {
    fn descend<'a>(
        children: impl IntoIterator<Item = &'a Value>,
        path: &mut Vec<usize>,
        see: &mut dyn FnMut(&Path, &'a Value),
    ) {
        for (index, child) in children.into_iter().enumerate() {
            path.push(index);
            see(path, child);
            match child {
                Value::Array(items) => descend(items, path, see),
                Value::Object(fields) => descend(fields.values(), path, see),
                _ => {}
            }
            path.pop();
        }
    }
    descend([&case.setup].into_iter().chain(&case.steps), &mut Vec::new(), see);
}

/// The paths of the values that are `wanted`.
pub fn paths(case: &JsonCase, wanted: impl Fn(&Value) -> bool) -> Vec<Vec<usize>> {
    let mut paths = Vec::new();
    visit(case, &mut |path, value| paths.extend(wanted(value).then(|| path.to_vec())));
    paths
}

pub fn get_mut<'a>(case: &'a mut JsonCase, path: &Path) -> Option<&'a mut Value> {
    let root = match path[0] {
        0 => &mut case.setup,
        number => case.steps.get_mut(number - 1)?,
    };
    path[1..].iter().try_fold(root, |value, &index| match value {
        Value::Array(items) => items.get_mut(index),
        Value::Object(fields) => fields.values_mut().nth(index),
        _ => None,
    })
}

/// How far a value is from the simplest of its kind, not counting its children.
pub fn magnitude(value: &Value) -> u64 {
    match value {
        Value::Null => 0,
        Value::Bool(flag) => u64::from(*flag),
        Value::String(text) => text.chars().map(|c| 2 + u64::from(c != 'a')).sum(),
        Value::Number(number) => match (number.as_u64(), number.as_i64(), number.as_f64()) {
            (Some(natural), ..) => natural,
            (_, Some(negative), _) => negative.unsigned_abs().saturating_add(1),
            (.., Some(0.0) | None) => 0,
            (.., Some(float)) => {
                (float.abs() as u64).saturating_add(number.to_string().len() as u64)
            }
        },
        Value::Array(_) | Value::Object(_) => 1,
    }
}
