//! An automerge document as a replica.

use opfuzz::Choices;
use opfuzz::crdt::document::{Action, Edit, Key, Node};
use opfuzz::crdt::{CrdtError, CrdtResult, Replica};

use super::api::transaction::Transactable;
use super::api::{ActorId, AutoCommit, ObjId, ObjType, Prop, ROOT, ReadDoc, ScalarValue, Value};

pub struct Automerge(AutoCommit);

fn actor(id: u64) -> ActorId {
    ActorId::from(id.to_be_bytes().as_slice())
}

/// A container's type, or a plain value.
fn content(node: &Node) -> Result<ObjType, ScalarValue> {
    match node {
        Node::Int(value) => Err(ScalarValue::Int(*value)),
        Node::Counter(total) => Err(ScalarValue::counter(*total)),
        Node::Text(_) => Ok(ObjType::Text),
        Node::List(_) | Node::MovableList(_) => Ok(ObjType::List),
        Node::Map(_) => Ok(ObjType::Map),
    }
}

fn prop(key: &Key) -> Prop {
    match key {
        Key::Name(name) => name.into(),
        Key::Index(at) => (*at).into(),
    }
}

impl Automerge {
    /// Every replica makes the same first change, so that all share the containers at the root.
    pub fn new(id: u64) -> Self {
        let mut doc = AutoCommit::new().with_actor(actor(u64::MAX));
        for (name, kind) in
            [("list", ObjType::List), ("map", ObjType::Map), ("text", ObjType::Text)]
        {
            doc.put_object(ROOT, name, kind).expect("the root is a map");
        }
        Self(doc.with_actor(actor(id)))
    }

    fn put(&mut self, object: &ObjId, prop: Prop, node: &Node) -> CrdtResult {
        match content(node) {
            Ok(kind) => _ = self.0.put_object(object, prop, kind)?,
            Err(value) => self.0.put(object, prop, value)?,
        }
        Ok(())
    }

    fn perform(&mut self, path: &[Key], action: &Action) -> CrdtResult {
        let (mut parent, mut object) = (ROOT, ROOT);
        for key in path {
            let (_, child) =
                self.0.get(&object, prop(key))?.ok_or(CrdtError::failed("no such key"))?;
            parent = std::mem::replace(&mut object, child);
        }
        match action {
            Action::Put { name, node } => self.put(&object, name.into(), node)?,
            Action::Set { at, node } => self.put(&object, (*at).into(), node)?,
            Action::Remove { name } => self.0.delete(&object, name)?,
            Action::Insert { at, node } => match content(node) {
                Ok(kind) => _ = self.0.insert_object(&object, *at, kind)?,
                Err(value) => self.0.insert(&object, *at, value)?,
            },
            Action::Delete { at, len } => {
                self.0.splice(&object, *at, *len as isize, Vec::<ScalarValue>::new())?;
            }
            Action::Splice { at, len, text } => {
                self.0.splice_text(&object, *at, *len as isize, text)?;
            }
            Action::Add { amount } => {
                self.0.increment(&parent, prop(&path[path.len() - 1]), *amount)?;
            }
            Action::Move { .. } => return Err(CrdtError::Unsupported),
        }
        Ok(())
    }

    fn read(&self, value: Value, id: &ObjId) -> Node {
        match value {
            Value::Object(ObjType::Text) => Node::Text(self.0.text(id).expect("it is a text")),
            Value::Object(ObjType::List) => {
                Node::List(self.0.values(id).map(|(value, id)| self.read(value, &id)).collect())
            }
            Value::Object(_) => Node::map(self.0.keys(id).map(|name| {
                let (value, id) = self.0.get(id, &name).ok().flatten().expect("a key has a value");
                (name, self.read(value, &id))
            })),
            Value::Scalar(value) => match &*value {
                ScalarValue::Int(value) => Node::Int(*value),
                ScalarValue::Counter(total) => Node::Counter(total.into()),
                other => panic!("read {other:?}, which was never stored"),
            },
        }
    }
}

impl Replica for Automerge {
    type View = Node;
    type Edit = Edit;
    type Update = Vec<u8>;

    fn generate(&self, view: &Node, choices: &mut Choices) -> Edit {
        let (map, list) = (Node::Map([].into()), Node::List(Vec::new()));
        view.generate(&[map, list, Node::Text(String::new()), Node::Counter(0)], choices)
    }

    fn expect(&self, view: &mut Node, edit: &Edit) -> CrdtResult {
        view.apply(edit)
    }

    fn text(&self, view: &Node) -> Option<String> {
        view.text("text")
    }

    fn edit(&mut self, edit: &Edit) -> CrdtResult<Vec<u8>> {
        let heads = self.0.get_heads();
        edit.0.iter().try_for_each(|(path, action)| self.perform(path, action))?;
        Ok(self.0.save_after(&heads))
    }

    fn import(&mut self, update: &Vec<u8>) -> CrdtResult {
        Ok(self.0.load_incremental(update).map(drop)?)
    }

    fn observe(&self) -> Node {
        self.read(Value::Object(ObjType::Map), &ROOT)
    }

    fn import_batch(&mut self, updates: &[&Vec<u8>]) -> CrdtResult {
        self.import(&updates.iter().copied().flatten().copied().collect())
    }

    fn diff(&mut self, peer: &mut Self) -> CrdtResult<Vec<u8>> {
        Ok(self.0.save_after(&peer.0.get_heads()))
    }

    fn merge(&mut self, other: &mut Self) -> CrdtResult {
        Ok(self.0.merge(&mut other.0).map(drop)?)
    }

    fn save(&mut self) -> CrdtResult<Vec<u8>> {
        Ok(self.0.save())
    }

    fn load(&mut self, saved: &[u8]) -> CrdtResult {
        self.0 = AutoCommit::load(saved)?.with_actor(self.0.get_actor().clone());
        Ok(())
    }

    fn fork(&mut self, id: u64) -> CrdtResult<Self> {
        Ok(Self(self.0.fork().with_actor(actor(id))))
    }
}
