//! A replicated growable array of characters, which buffers the updates that come early.

use opfuzz::Choices;
use opfuzz::crdt::{CrdtError, CrdtResult, Replica};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Steps over one newer character, not over all of them.
    SkipsOneNeighbour,
    DrainsBufferOnce,
    RejectsEarlyUpdate,
    /// Replicas still agree, but text typed after a character that is being deleted vanishes.
    DeleteHidesConcurrentChildren,
    /// The length of an insert is sent in six bits.
    ShortLengthField,
    /// The receiver numbers an insert's characters in UTF-16 units, and the sender does not.
    CountsUtf16,
    /// The buffer holds 16 early updates, and drops the next.
    BufferFull,
    /// Steps over the newer characters of three authors, and no more.
    FifthSibling,
    /// Characters are kept in leaves of 512, and a remote delete misses the first of the second.
    LeafBoundary,
    /// The buffer is drained eight times, which a longer chain in reverse order outlasts.
    DrainsEightTimes,
    GeneratorOverruns,
    GeneratorPanics,
}

#[derive(Debug)]
pub enum Edit {
    Insert(usize, String),
    Delete(usize),
}

/// A Lamport time and an author.
type Id = (u64, u64);

#[derive(Clone)]
pub enum Update {
    Insert { after: Option<Id>, first: Id, text: String },
    Delete { target: Id, time: u64 },
}

struct Item {
    id: Id,
    after: Option<Id>,
    character: char,
    /// The clock of the earliest replica to delete it.
    deleted: Option<u64>,
}

pub struct Text {
    id: u64,
    fault: Option<Fault>,
    clock: u64,
    items: Vec<Item>,
    waiting: Vec<Update>,
}

impl Text {
    pub fn new(id: u64, fault: Option<Fault>) -> Self {
        Self { id, fault, clock: 0, items: Vec::new(), waiting: Vec::new() }
    }

    fn has(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    fn find(&self, id: Id) -> Option<usize> {
        self.items.iter().position(|item| item.id == id)
    }

    fn visible(&self) -> impl Iterator<Item = &Item> {
        let is_orphan = |item: &Item| {
            let parent = item.after.and_then(|after| self.find(after));
            parent.and_then(|at| self.items[at].deleted).is_some_and(|time| time < item.id.0)
        };
        let hides_orphans = self.has(Fault::DeleteHidesConcurrentChildren);
        (self.items.iter())
            .filter(move |item| item.deleted.is_none() && !(hides_orphans && is_orphan(item)))
    }

    /// `None` if the update has to wait.
    fn integrate(&mut self, update: &Update, is_remote: bool) -> Option<()> {
        let (mut after, mut id, text) = match update {
            Update::Insert { first, .. } if self.find(*first).is_some() => return Some(()),
            Update::Insert { after, first, text } => (*after, *first, text),
            Update::Delete { target, time } => {
                let at = self.find(*target)?;
                if is_remote && at == 512 && self.has(Fault::LeafBoundary) {
                    return Some(());
                }
                let deleted = &mut self.items[at].deleted;
                *deleted = Some(deleted.map_or(*time, |known| known.min(*time)));
                return Some(());
            }
        };
        let start = after.map_or(Some(0), |after| Some(self.find(after)? + 1))?;
        let (counts_authors, mut authors) = (self.has(Fault::FifthSibling), 0_u64);
        let is_passed = |item: &&Item| {
            authors |= u64::from(counts_authors) << item.id.1;
            item.id > id && authors.count_ones() <= 3
        };
        let newer = self.items[start..].iter().take_while(is_passed).count();
        let at = start + if self.has(Fault::SkipsOneNeighbour) { newer.min(1) } else { newer };
        let mut len = text.chars().count();
        if is_remote && self.has(Fault::ShortLengthField) {
            len %= 64;
        }
        let in_utf16 = is_remote && self.has(Fault::CountsUtf16);
        let items = text.chars().take(len).map(|character| {
            let item = Item { id, after: after.replace(id), character, deleted: None };
            id.0 += if in_utf16 { character.len_utf16() as u64 } else { 1 };
            item
        });
        self.items.splice(at..at, items);
        self.clock = self.clock.max(id.0 - 1);
        Some(())
    }
}

impl Replica for Text {
    type View = String;
    type Edit = Edit;
    type Update = Update;

    fn generate(&self, view: &String, choices: &mut Choices) -> Edit {
        let len = view.chars().count();
        match (choices.one_in(3), self.fault) {
            (true, Some(Fault::GeneratorOverruns)) => Edit::Delete(choices.position(len)),
            (true, Some(Fault::GeneratorPanics)) => Edit::Delete(choices.below(9) % len),
            (true, _) if len > 0 => Edit::Delete(choices.below(len)),
            _ => Edit::Insert(choices.position(len), choices.text().chars().take(100).collect()),
        }
    }

    fn expect(&self, view: &mut String, edit: &Edit) -> CrdtResult {
        let offset = |at: usize| view.chars().take(at).map(char::len_utf8).sum();
        match edit {
            Edit::Insert(at, text) => view.insert_str(offset(*at), text),
            Edit::Delete(at) if offset(*at) < view.len() => _ = view.remove(offset(*at)),
            Edit::Delete(_) => return Err(CrdtError::failed("there is no such character")),
        }
        Ok(())
    }

    fn text(&self, view: &String) -> Option<String> {
        Some(view.clone())
    }

    fn edit(&mut self, edit: &Edit) -> CrdtResult<Update> {
        let id_at = |at| self.visible().nth(at).expect("the position is in the text").id;
        let update = match edit {
            Edit::Insert(at, text) => Update::Insert {
                after: at.checked_sub(1).map(id_at),
                first: (self.clock + 1, self.id),
                text: text.clone(),
            },
            Edit::Delete(at) => Update::Delete { target: id_at(*at), time: self.clock },
        };
        self.integrate(&update, false);
        Ok(update)
    }

    fn import(&mut self, update: &Update) -> CrdtResult {
        if self.integrate(update, true).is_none() {
            if !(self.has(Fault::BufferFull) && self.waiting.len() == 16) {
                self.waiting.push(update.clone());
            }
            let rejects = self.has(Fault::RejectsEarlyUpdate);
            return if rejects { Err(CrdtError::failed("unknown character")) } else { Ok(()) };
        }
        let passes = match self.fault {
            Some(Fault::DrainsBufferOnce) => 1,
            Some(Fault::DrainsEightTimes) => 8,
            _ => usize::MAX,
        };
        for _ in 0..passes {
            let mut waiting = std::mem::take(&mut self.waiting);
            let count = waiting.len();
            waiting.retain(|update| self.integrate(update, true).is_none());
            self.waiting = waiting;
            if self.waiting.len() == count {
                break;
            }
        }
        Ok(())
    }

    fn observe(&self) -> String {
        self.visible().map(|item| item.character).collect()
    }
}
