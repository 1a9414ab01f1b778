//! An add-wins set with no tombstones, which therefore needs causal delivery.

use std::collections::BTreeSet;

use opfuzz::Choices;
use opfuzz::crdt::{Change, CrdtResult, Delivery, Replica};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    RemovesUnseenTags,
    /// Replicas still agree, but a concurrent remove now beats the add.
    SkipsAddIfPresent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Add(char),
    Remove(char),
}

/// An author and a serial number.
type Tag = (u64, u64);

pub struct Update {
    tag: Tag,
    item: char,
    adds: bool,
    removes: Vec<Tag>,
}

pub struct Set {
    fault: Option<Fault>,
    last: Tag,
    items: BTreeSet<(char, Tag)>,
    seen: BTreeSet<Tag>,
}

impl Set {
    pub fn new(id: u64, fault: Option<Fault>) -> Self {
        Self { fault, last: (id, 0), items: BTreeSet::new(), seen: BTreeSet::new() }
    }
}

impl Replica for Set {
    type View = BTreeSet<char>;
    type Edit = Edit;
    type Update = Update;

    const DELIVERY: Delivery = Delivery::CAUSAL;

    fn generate(&self, view: &Self::View, choices: &mut Choices) -> Edit {
        match *choices.one_of(&['a', 'b']) {
            item if view.contains(&item) && choices.one_in(2) => Edit::Remove(item),
            item => Edit::Add(item),
        }
    }

    fn edit(&mut self, edit: &Edit) -> CrdtResult<Update> {
        let (Edit::Add(item) | Edit::Remove(item)) = *edit;
        let tags = self.items.iter().filter(|held| held.0 == item).map(|held| held.1);
        let (adds, removes) = match edit {
            Edit::Add(_) => {
                (self.fault != Some(Fault::SkipsAddIfPresent) || tags.count() == 0, Vec::new())
            }
            Edit::Remove(_) => (false, tags.collect()),
        };
        self.last.1 += 1;
        let update = Update { tag: self.last, item, adds, removes };
        self.import(&update).map(|()| update)
    }

    fn import(&mut self, update: &Update) -> CrdtResult {
        if self.seen.insert(update.tag) {
            let all = self.fault == Some(Fault::RemovesUnseenTags) && !update.removes.is_empty();
            let removes = |tag| all || update.removes.contains(&tag);
            self.items.retain(|&(item, tag)| item != update.item || !removes(tag));
            self.items.extend(update.adds.then_some((update.item, update.tag)));
        }
        Ok(())
    }

    fn observe(&self) -> Self::View {
        self.items.iter().map(|&(item, _)| item).collect()
    }

    /// An item is present if it has an add that no remove has seen.
    fn specify(&self, changes: &[Change<Edit>]) -> CrdtResult<Self::View> {
        let survivors = changes.iter().filter_map(|add| {
            let Edit::Add(item) = *add.edit else { return None };
            let removes = |other: &Change<_>| *other.edit == Edit::Remove(item) && other.saw(add);
            (!changes.iter().any(removes)).then_some(item)
        });
        Ok(survivors.collect())
    }
}
