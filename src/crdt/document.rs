//! A generator and a model for CRDTs of nested maps, lists, text and counters.
//!
//! Use [`Node`] as the view and [`Edit`] as the edit. What is left for an adapter is to carry out
//! each [`Action`] and to read its document into a `Node`.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};

use super::{CrdtError, CrdtResult};
use crate::Choices;

/// A document, or a part of one. The root is a map of containers, which edits leave in place.
#[derive(Clone, PartialEq, Eq)]
pub enum Node {
    /// A plain value.
    Int(i64),
    /// A number whose concurrent increments add up.
    Counter(i64),
    /// Text, with positions in code points.
    Text(String),
    /// A list.
    List(Vec<Node>),
    /// A list whose items can also be moved.
    MovableList(Vec<Node>),
    /// A map.
    Map(BTreeMap<String, Node>),
}

/// One step of the way from the root to a container.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    /// In a map.
    Name(String),
    /// In a list.
    Index(usize),
}

/// What to do to one container. New nodes are plain values or empty containers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Action {
    /// Sets a key of a map.
    Put { name: String, node: Node },
    /// Removes a key that a map has.
    Remove { name: String },
    /// Adds an item to a list.
    Insert { at: usize, node: Node },
    /// Replaces an item of a list.
    Set { at: usize, node: Node },
    /// Removes items from a list.
    Delete { at: usize, len: usize },
    /// Takes an item out of a movable list, and puts it back so that it is at `to`.
    Move { from: usize, to: usize },
    /// Removes `len` code points of a text, and inserts `text` in their place.
    Splice { at: usize, len: usize, text: String },
    /// Adds to a counter.
    Add { amount: i64 },
}

/// One transaction: actions, each with the path to its container after those before it.
#[derive(Clone, PartialEq, Eq)]
pub struct Edit(pub Vec<(Vec<Key>, Action)>);

const DEEPEST: usize = 4;

impl Node {
    /// A map of these entries.
    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Node)>) -> Self {
        Self::Map(entries.into_iter().map(|(name, node)| (name.into(), node)).collect())
    }

    /// The text under `name` in a map, for [`Replica::text`](super::Replica::text).
    pub fn text(&self, name: &str) -> Option<String> {
        match self {
            Self::Map(entries) => match entries.get(name)? {
                Self::Text(text) => Some(text.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    /// Makes an edit of this document. `nestable` are the empty containers that it may put in
    /// maps and lists.
    pub fn generate(&self, nestable: &[Node], choices: &mut Choices) -> Edit {
        let mut edit = Edit(vec![self.generate_action(nestable, choices)]);
        while edit.0.len() < 4 && choices.one_in(6) {
            let mut document = self.clone();
            document.apply(&edit).expect("generated actions are valid");
            edit.0.push(document.generate_action(nestable, choices));
        }
        edit
    }

    fn generate_action(&self, nestable: &[Node], choices: &mut Choices) -> (Vec<Key>, Action) {
        let (mut node, mut path) = (self, Vec::new());
        loop {
            let mut inner = node.containers();
            if inner.is_empty() || !path.is_empty() && choices.below(3) == 0 {
                let nestable = if path.len() < DEEPEST { nestable } else { &[] };
                return (path, node.action(nestable, choices));
            }
            let (key, child) = inner.swap_remove(choices.below(inner.len()));
            path.push(key);
            node = child;
        }
    }

    fn containers(&self) -> Vec<(Key, &Node)> {
        let is_container = |node: &Node| !matches!(node, Self::Int(_));
        match self {
            Self::Map(entries) => (entries.iter().filter(|(_, node)| is_container(node)))
                .map(|(name, node)| (Key::Name(name.clone()), node))
                .collect(),
            Self::List(items) | Self::MovableList(items) => (items.iter().enumerate())
                .filter(|(_, node)| is_container(node))
                .map(|(index, node)| (Key::Index(index), node))
                .collect(),
            _ => Vec::new(),
        }
    }

    fn action(&self, nestable: &[Node], choices: &mut Choices) -> Action {
        let kind = choices.below(6);
        match self {
            Self::Map(entries) if kind >= 4 && !entries.is_empty() => {
                let name = entries.keys().nth(choices.below(entries.len()));
                Action::Remove { name: name.cloned().unwrap_or_default() }
            }
            Self::Map(_) => {
                let name = choices.one_of(&["a", "b", "c", "a", "b", "", "é😀"]).to_string();
                Action::Put { name, node: Self::fresh(nestable, choices) }
            }
            Self::List(items) | Self::MovableList(items) => match (kind, items.len()) {
                (2, len @ 2..) if matches!(self, Self::MovableList(_)) => {
                    Action::Move { from: choices.below(len), to: choices.below(len) }
                }
                (3, len @ 1..) => {
                    Action::Set { at: choices.below(len), node: Self::fresh(nestable, choices) }
                }
                (4.., len @ 1..) => {
                    let range = choices.range(len);
                    Action::Delete { at: range.start, len: range.len() }
                }
                (_, len) => {
                    let at = choices.position(len);
                    Action::Insert { at, node: Self::fresh(nestable, choices) }
                }
            },
            Self::Text(text) => match (kind, text.chars().count()) {
                (3.., len @ 1..) => {
                    let range = choices.range(len);
                    let text = if kind == 5 { choices.text() } else { String::new() };
                    Action::Splice { at: range.start, len: range.len(), text }
                }
                (_, len) => {
                    Action::Splice { at: choices.position(len), len: 0, text: choices.text() }
                }
            },
            Self::Counter(_) | Self::Int(_) => {
                Action::Add { amount: *choices.one_of(&[1, 2, -1, 0, 1000]) }
            }
        }
    }

    /// Mostly a value that can be told from all others, sometimes one that recurs.
    fn fresh(nestable: &[Node], choices: &mut Choices) -> Node {
        match choices.below(8) {
            4 | 5 => Self::Int(*choices.one_of(&[0, 0, 0, -1, 1 << 40])),
            6 | 7 if !nestable.is_empty() => choices.one_of(nestable).clone(),
            _ => Self::Int(choices.id() as i64 + 1),
        }
    }

    /// Does what `edit` should do, for [`Replica::expect`](super::Replica::expect).
    pub fn apply(&mut self, edit: &Edit) -> CrdtResult {
        edit.0.iter().try_for_each(|(path, action)| {
            let container = path.iter().try_fold(&mut *self, Self::child);
            let done = container.and_then(|container| container.perform(action));
            done.ok_or_else(|| CrdtError::failed(format!("{action:?} does not fit at {path:?}")))
        })
    }

    fn child(&mut self, key: &Key) -> Option<&mut Node> {
        match (self, key) {
            (Self::Map(entries), Key::Name(name)) => entries.get_mut(name),
            (Self::List(items) | Self::MovableList(items), Key::Index(at)) => items.get_mut(*at),
            _ => None,
        }
    }

    fn perform(&mut self, action: &Action) -> Option<()> {
        match (self, action) {
            (Self::Map(entries), Action::Put { name, node }) => {
                entries.insert(name.clone(), node.clone());
            }
            (Self::Map(entries), Action::Remove { name }) => _ = entries.remove(name)?,
            (Self::MovableList(items), &Action::Move { from, to })
                if from.max(to) < items.len() =>
            {
                let item = items.remove(from);
                items.insert(to, item);
            }
            (Self::List(items) | Self::MovableList(items), action) => {
                let (at, len, node) = match action {
                    Action::Insert { at, node } => (*at, 0, Some(node)),
                    Action::Set { at, node } => (*at, 1, Some(node)),
                    Action::Delete { at, len } => (*at, *len, None),
                    _ => return None,
                };
                let end = at.checked_add(len).filter(|&end| end <= items.len())?;
                items.splice(at..end, node.cloned());
            }
            (Self::Text(old), Action::Splice { at, len, text }) => {
                let offset = |at| old.char_indices().map(|(i, _)| i).chain([old.len()]).nth(at);
                let range = offset(*at)?..offset(at.checked_add(*len)?)?;
                old.replace_range(range, text);
            }
            (Self::Counter(total), Action::Add { amount }) => {
                *total = total.checked_add(*amount)?
            }
            _ => return None,
        }
        Some(())
    }
}

impl Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Counter(total) => write!(f, "counter({total})"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::List(items) => write!(f, "{items:?}"),
            Self::MovableList(items) => write!(f, "movable{items:?}"),
            Self::Map(entries) => write!(f, "{entries:?}"),
        }
    }
}

impl Debug for Edit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, (path, action)) in self.0.iter().enumerate() {
            f.write_str(if index > 0 { "; " } else { "" })?;
            for (depth, key) in path.iter().enumerate() {
                match key {
                    Key::Name(name) if depth == 0 => f.write_str(name)?,
                    Key::Name(name) => write!(f, "[{name:?}]")?,
                    Key::Index(at) => write!(f, "[{at}]")?,
                }
            }
            match action {
                Action::Put { name, node } => write!(f, "[{name:?}] = {node:?}"),
                Action::Remove { name } => write!(f, ".remove({name:?})"),
                Action::Insert { at, node } => write!(f, ".insert({at}, {node:?})"),
                Action::Set { at, node } => write!(f, "[{at}] = {node:?}"),
                Action::Splice { at, len: 0, text } => write!(f, ".insert({at}, {text:?})"),
                Action::Splice { at, len, text } if !text.is_empty() => {
                    write!(f, ".replace({at}..{}, {text:?})", at + len)
                }
                Action::Delete { at, len } | Action::Splice { at, len, .. } => {
                    write!(f, ".delete({at}..{})", at + len)
                }
                Action::Move { from, to } => write!(f, ".move({from}, {to})"),
                Action::Add { amount } => write!(f, " += {amount}"),
            }?;
        }
        Ok(())
    }
}
