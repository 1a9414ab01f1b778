//! Finds the values inside a setup or a step.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde_json::Value;

/// A value with no children.
#[derive(PartialEq)]
pub struct Leaf {
    /// The index of a child at each level.
    pub path: Vec<usize>,
    /// Equal for fields of one name, and for items at one index of such fields.
    pub field: u64,
}

type See<'s, 'v> = &'s mut dyn FnMut(&[usize], u64, &'v Value);

/// Calls `see` on the path, the field and the content of every value, parents first.
pub fn visit<'v>(root: &'v Value, see: See<'_, 'v>) {
    fn descend<'v>(value: &'v Value, field: u64, path: &mut Vec<usize>, see: See<'_, 'v>) {
        see(path, field, value);
        let mut child = |index, field, child| {
            path.push(index);
            descend(child, field, path, see);
            path.pop();
        };
        match value {
            Value::Array(items) => {
                (0..).zip(items).for_each(|(i, item)| child(i, field ^ (i as u64 + 1), item));
            }
            Value::Object(fields) => (0..).zip(fields).for_each(|(i, (name, value))| {
                child(i, FxBuildHasher.hash_one(name), value);
            }),
            _ => {}
        }
    }
    descend(root, 0, &mut Vec::new(), see);
}

/// The paths of the values that are `wanted`.
pub fn paths(root: &Value, wanted: impl Fn(&Value) -> bool) -> Vec<Vec<usize>> {
    let mut paths = Vec::new();
    visit(root, &mut |path, _, value| paths.extend(wanted(value).then(|| path.to_vec())));
    paths
}

pub fn leaves(root: &Value) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    visit(root, &mut |path, field, value| {
        if !value.is_array() && !value.is_object() {
            leaves.push(Leaf { path: path.to_vec(), field });
        }
    });
    leaves
}

pub fn get<'v>(root: &'v Value, path: &[usize]) -> Option<&'v Value> {
    path.iter().try_fold(root, |value, &index| match value {
        Value::Array(items) => items.get(index),
        Value::Object(fields) => fields.values().nth(index),
        _ => None,
    })
}

pub fn get_mut<'v>(root: &'v mut Value, path: &[usize]) -> Option<&'v mut Value> {
    path.iter().try_fold(root, |value, &index| match value {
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
