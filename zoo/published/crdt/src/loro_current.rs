//! A document of the current loro as a replica.

use loro::{
    Container, ContainerType, ExportMode, Index, LoroDoc, LoroValue, UndoManager, ValueOrContainer,
    VersionVector,
};
use opfuzz::Choices;
use opfuzz::crdt::document::{Action, Edit, Key, Node};
use opfuzz::crdt::{CrdtError, CrdtResult, Replica};

pub struct Loro {
    undo: UndoManager,
    doc: LoroDoc,
}

/// A new container, or a plain value.
fn content(node: &Node) -> Result<Container, i64> {
    Ok(Container::new(match node {
        Node::Int(value) => return Err(*value),
        Node::Counter(_) => ContainerType::Counter,
        Node::Text(_) => ContainerType::Text,
        Node::List(_) => ContainerType::List,
        Node::MovableList(_) => ContainerType::MovableList,
        Node::Map(_) => ContainerType::Map,
    }))
}

fn perform(container: &Container, action: &Action) -> CrdtResult {
    match (container, action) {
        (Container::Map(map), Action::Put { name, node }) => match content(node) {
            Ok(child) => _ = map.insert_container(name, child)?,
            Err(value) => map.insert(name, value)?,
        },
        (Container::Map(map), Action::Remove { name }) => map.delete(name)?,
        (Container::List(list), Action::Insert { at, node }) => match content(node) {
            Ok(child) => _ = list.insert_container(*at, child)?,
            Err(value) => list.insert(*at, value)?,
        },
        (Container::List(list), Action::Set { at, node }) => {
            list.delete(*at, 1)?;
            perform(container, &Action::Insert { at: *at, node: node.clone() })?;
        }
        (Container::List(list), Action::Delete { at, len }) => list.delete(*at, *len)?,
        (Container::MovableList(list), Action::Insert { at, node }) => match content(node) {
            Ok(child) => _ = list.insert_container(*at, child)?,
            Err(value) => list.insert(*at, value)?,
        },
        (Container::MovableList(list), Action::Set { at, node }) => match content(node) {
            Ok(child) => _ = list.set_container(*at, child)?,
            Err(value) => list.set(*at, value)?,
        },
        (Container::MovableList(list), Action::Delete { at, len }) => list.delete(*at, *len)?,
        (Container::MovableList(list), Action::Move { from, to }) => list.mov(*from, *to)?,
        (Container::Text(old), Action::Splice { at, len, text }) => {
            _ = old.splice(*at, *len, text)?
        }
        (Container::Counter(total), Action::Add { amount }) => total.increment(*amount as f64)?,
        _ => return Err(CrdtError::failed("the container is of another type")),
    }
    Ok(())
}

fn read(value: Option<ValueOrContainer>) -> Node {
    let container = match value {
        Some(ValueOrContainer::Container(container)) => container,
        Some(ValueOrContainer::Value(LoroValue::I64(value))) => return Node::Int(value),
        other => panic!("read {other:?}, which was never stored"),
    };
    match container {
        Container::Map(map) => {
            Node::map(map.keys().map(|key| (key.to_string(), read(map.get(&key)))))
        }
        Container::List(list) => Node::List((0..list.len()).map(|at| read(list.get(at))).collect()),
        Container::MovableList(list) => {
            Node::MovableList((0..list.len()).map(|at| read(list.get(at))).collect())
        }
        Container::Text(text) => Node::Text(text.to_string()),
        Container::Counter(total) => Node::Counter(total.get_value() as i64),
        other => panic!("read {other:?}, which was never stored"),
    }
}

impl Loro {
    pub fn new(id: u64) -> Self {
        Self::adopt(LoroDoc::new(), id)
    }

    fn adopt(doc: LoroDoc, id: u64) -> Self {
        doc.set_peer_id(id).expect("ids are small");
        let mut undo = UndoManager::new(&doc);
        undo.set_merge_interval(0);
        Self { undo, doc }
    }

    fn since(&self, version: &VersionVector) -> CrdtResult<Vec<u8>> {
        Ok(self.doc.export(ExportMode::updates(version))?)
    }
}

impl Replica for Loro {
    type View = Node;
    type Edit = Edit;
    type Update = Vec<u8>;

    fn generate(&self, view: &Node, choices: &mut Choices) -> Edit {
        let (map, text) = (Node::Map([].into()), Node::Text(String::new()));
        let (list, movable) = (Node::List(Vec::new()), Node::MovableList(Vec::new()));
        view.generate(&[map, list, movable, text, Node::Counter(0)], choices)
    }

    fn expect(&self, view: &mut Node, edit: &Edit) -> CrdtResult {
        view.apply(edit)
    }

    fn text(&self, view: &Node) -> Option<String> {
        view.text("text")
    }

    fn edit(&mut self, edit: &Edit) -> CrdtResult<Vec<u8>> {
        let version = self.doc.oplog_vv();
        for (path, action) in &edit.0 {
            let path = path.iter().map(|key| match key {
                Key::Name(name) => Index::Key(name.as_str().into()),
                Key::Index(at) => Index::Seq(*at),
            });
            match self.doc.get_by_path(&path.collect::<Vec<_>>()) {
                Some(ValueOrContainer::Container(container)) => perform(&container, action)?,
                other => return Err(CrdtError::failed(format!("the path leads to {other:?}"))),
            }
        }
        self.doc.commit();
        self.since(&version)
    }

    fn import(&mut self, update: &Vec<u8>) -> CrdtResult {
        Ok(self.doc.import(update).map(drop)?)
    }

    fn observe(&self) -> Node {
        let roots = [
            ("list", Container::List(self.doc.get_list("list"))),
            ("map", Container::Map(self.doc.get_map("map"))),
            ("moves", Container::MovableList(self.doc.get_movable_list("moves"))),
            ("text", Container::Text(self.doc.get_text("text"))),
        ];
        Node::map(roots.map(|(name, root)| (name, read(Some(ValueOrContainer::Container(root))))))
    }

    fn import_batch(&mut self, updates: &[&Vec<u8>]) -> CrdtResult {
        let updates: Vec<_> = updates.iter().copied().cloned().collect();
        Ok(self.doc.import_batch(&updates).map(drop)?)
    }

    fn diff(&mut self, peer: &mut Self) -> CrdtResult<Vec<u8>> {
        self.since(&peer.doc.oplog_vv())
    }

    fn merge(&mut self, other: &mut Self) -> CrdtResult {
        self.import(&other.save()?)
    }

    fn save(&mut self) -> CrdtResult<Vec<u8>> {
        Ok(self.doc.export(ExportMode::Snapshot)?)
    }

    fn load(&mut self, saved: &[u8]) -> CrdtResult {
        *self = Self::adopt(LoroDoc::from_snapshot(saved)?, self.doc.peer_id());
        Ok(())
    }

    fn fork(&mut self, id: u64) -> CrdtResult<Self> {
        Ok(Self::adopt(self.doc.fork(), id))
    }

    fn undo(&mut self) -> CrdtResult<Option<Vec<u8>>> {
        let version = self.doc.oplog_vv();
        self.undo.undo()?.then(|| self.since(&version)).transpose()
    }

    fn redo(&mut self) -> CrdtResult<Option<Vec<u8>>> {
        let version = self.doc.oplog_vv();
        self.undo.redo()?.then(|| self.since(&version)).transpose()
    }
}
