//! A yrs document as a replica. Updates travel in the first encoding, and saves use the second.

use opfuzz::Choices;
use opfuzz::crdt::document::{Action, Edit, Key, Node};
use opfuzz::crdt::{CrdtError, CrdtResult, Replica};

use super::api::updates::decoder::Decode;
use super::api::{
    Array, Doc, GetString, Map, ReadTxn, StateVector, Text, TextPrelim, Transact, TransactionMut,
    UndoManager, Update, merge_updates_v1,
};
use super::{Out, apply, empty_containers, undo_manager};

pub struct Yrs {
    undo: UndoManager,
    roots: [(&'static str, Out); 3],
    doc: Doc,
}

/// Inserts a node into an array or a map, which take each kind of node as a different type.
macro_rules! insert {
    ($container:expr, $transaction:expr, $key:expr, $node:expr) => {
        match $node {
            Node::Int(value) => _ = $container.insert($transaction, $key, *value),
            Node::Text(_) => _ = $container.insert($transaction, $key, TextPrelim::new("")),
            Node::List(_) => _ = $container.insert($transaction, $key, empty_containers().0),
            Node::Map(_) => _ = $container.insert($transaction, $key, empty_containers().1),
            Node::Counter(_) | Node::MovableList(_) => return Err(CrdtError::Unsupported),
        }
    };
}

fn perform(txn: &mut TransactionMut, container: &Out, action: &Action) -> CrdtResult {
    match (container, action) {
        (Out::YMap(map), Action::Put { name, node }) => insert!(map, txn, name.as_str(), node),
        (Out::YMap(map), Action::Remove { name }) => _ = map.remove(txn, name),
        (Out::YArray(list), Action::Insert { at, node }) => insert!(list, txn, *at as u32, node),
        (Out::YArray(list), Action::Set { at, node }) => {
            list.remove(txn, *at as u32);
            insert!(list, txn, *at as u32, node);
        }
        (Out::YArray(list), Action::Delete { at, len }) => {
            list.remove_range(txn, *at as u32, *len as u32);
        }
        (Out::YText(old), Action::Splice { at, len, text }) => {
            let string = old.get_string(txn);
            let bytes =
                |chars| string.chars().take(chars).map(char::len_utf8).sum::<usize>() as u32;
            if *len > 0 {
                old.remove_range(txn, bytes(*at), bytes(at + len) - bytes(*at));
            }
            old.insert(txn, bytes(*at), text);
        }
        _ => return Err(CrdtError::failed("the container is of another type")),
    }
    Ok(())
}

fn read(txn: &impl ReadTxn, value: &Out) -> Node {
    match value {
        Out::YMap(map) => Node::map(map.iter(txn).map(|(name, value)| (name, read(txn, &value)))),
        Out::YArray(list) => Node::List(list.iter(txn).map(|value| read(txn, &value)).collect()),
        Out::YText(text) => Node::Text(text.get_string(txn)),
        other => Node::Int(other.clone().cast().expect("only whole numbers are stored")),
    }
}

impl Yrs {
    pub fn new(id: u64) -> Self {
        let doc = Doc::with_client_id(id);
        let map = doc.get_or_insert_map("map");
        let undo = undo_manager(&doc, &map);
        let list = Out::YArray(doc.get_or_insert_array("list"));
        let text = Out::YText(doc.get_or_insert_text("text"));
        Self { undo, roots: [("list", list), ("map", Out::YMap(map)), ("text", text)], doc }
    }

    fn find(&self, txn: &impl ReadTxn, path: &[Key]) -> Option<Out> {
        let (Key::Name(first), rest) = path.split_first()? else { return None };
        let (_, root) = self.roots.iter().find(|(name, _)| name == first)?;
        rest.iter().try_fold(root.clone(), |container, key| match (container, key) {
            (Out::YMap(map), Key::Name(name)) => map.get(txn, name),
            (Out::YArray(list), Key::Index(at)) => list.get(txn, *at as u32),
            _ => None,
        })
    }

    /// Having an origin keeps it off the undo stack.
    fn apply_remote(&self, update: Update) -> CrdtResult {
        apply(&mut self.doc.transact_mut_with("remote"), update)
    }

    fn reverse(
        &mut self,
        how: fn(&mut UndoManager) -> CrdtResult<bool>,
    ) -> CrdtResult<Option<Vec<u8>>> {
        let version = self.doc.transact().state_vector();
        Ok(how(&mut self.undo)?.then(|| self.doc.transact().encode_diff_v1(&version)))
    }
}

impl Replica for Yrs {
    type View = Node;
    type Edit = Edit;
    type Update = Vec<u8>;

    fn generate(&self, view: &Node, choices: &mut Choices) -> Edit {
        let (map, list) = (Node::Map([].into()), Node::List(Vec::new()));
        view.generate(&[map, list, Node::Text(String::new())], choices)
    }

    fn expect(&self, view: &mut Node, edit: &Edit) -> CrdtResult {
        view.apply(edit)
    }

    fn text(&self, view: &Node) -> Option<String> {
        view.text("text")
    }

    fn edit(&mut self, edit: &Edit) -> CrdtResult<Vec<u8>> {
        // Otherwise the clock decides which edits are undone together.
        self.undo.reset();
        let mut txn = self.doc.transact_mut();
        for (path, action) in &edit.0 {
            let container = self.find(&txn, path).ok_or(CrdtError::failed("no such container"))?;
            perform(&mut txn, &container, action)?;
        }
        Ok(txn.encode_update_v1())
    }

    fn import(&mut self, update: &Vec<u8>) -> CrdtResult {
        self.apply_remote(Update::decode_v1(update)?)
    }

    fn observe(&self) -> Node {
        let txn = self.doc.transact();
        Node::map(self.roots.iter().map(|(name, root)| (*name, read(&txn, root))))
    }

    fn import_batch(&mut self, updates: &[&Vec<u8>]) -> CrdtResult {
        let updates: Vec<&[u8]> = updates.iter().map(|update| update.as_slice()).collect();
        self.import(&merge_updates_v1(updates.as_slice())?)
    }

    fn diff(&mut self, peer: &mut Self) -> CrdtResult<Vec<u8>> {
        Ok(self.doc.transact().encode_state_as_update_v1(&peer.doc.transact().state_vector()))
    }

    fn save(&mut self) -> CrdtResult<Vec<u8>> {
        Ok(self.doc.transact().encode_state_as_update_v2(&StateVector::default()))
    }

    fn load(&mut self, saved: &[u8]) -> CrdtResult {
        self.apply_remote(Update::decode_v2(saved)?)
    }

    fn undo(&mut self) -> CrdtResult<Option<Vec<u8>>> {
        self.reverse(super::undo)
    }

    fn redo(&mut self) -> CrdtResult<Option<Vec<u8>>> {
        self.reverse(super::redo)
    }
}
