//! A last-writer-wins map that sends deltas, with every optional way to copy and to undo.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use opfuzz::Choices;
use opfuzz::crdt::{CrdtResult, Replica};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    NoTieBreak,
    ClockIgnoresImports,
    RemoveLeavesNoTombstone,
    SaveDropsZero,
    SaveDropsTombstones,
    LoadResetsClock,
    /// The clock is seven bits wide.
    ClockWraps,
    /// Takes a Lamport clock for a version vector.
    DiffByOneClock,
    MergeOverwrites,
    BatchKeepsLast,
    ForkShares,
    ForkDropsRemote,
    UndoRemoves,
    /// A batch is read in pages of 64 deltas, and only the first is.
    BatchFirstPage,
    /// The third save in a row, with no write between, is empty.
    ThirdSave,
    /// A fork of a fork that was loaded from a save forgets its tombstones.
    ForkOfLoadedFork,
    /// The clock is saved in a form that has an escape at 127, which the writer forgets.
    SaveEscapeValue,
}

#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Put(char, usize),
    Remove(char),
}

/// A time, an author, and a value or a tombstone.
type Entry = (u64, u64, Option<usize>);
type Entries = BTreeMap<char, Entry>;

pub struct Map {
    id: u64,
    fault: Option<Fault>,
    clock: u64,
    entries: Rc<RefCell<Entries>>,
    undo: Vec<(char, Option<usize>)>,
    redo: Vec<(char, Option<usize>)>,
    idle_saves: u32,
    is_loaded: bool,
    /// How many forks lie between it and a replica that was loaded.
    forks_since_load: u32,
}

impl Map {
    pub fn new(id: u64, fault: Option<Fault>) -> Self {
        let (clock, entries, undo, redo, idle_saves, is_loaded, forks_since_load) =
            Default::default();
        Self { id, fault, clock, entries, undo, redo, idle_saves, is_loaded, forks_since_load }
    }

    fn has(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    fn select(&self, wanted: impl Fn(&Entry) -> bool) -> Entries {
        let entries = self.entries.borrow();
        entries.iter().filter(|(_, entry)| wanted(entry)).map(|(&k, &entry)| (k, entry)).collect()
    }

    /// Returns the delta, and the write that would take this one back.
    fn write(&mut self, (key, value): (char, Option<usize>)) -> (Entries, (char, Option<usize>)) {
        let previous = self.entries.borrow().get(&key).and_then(|entry| entry.2);
        self.clock = (self.clock + 1) % if self.has(Fault::ClockWraps) { 128 } else { u64::MAX };
        self.idle_saves = 0;
        let delta = Entries::from([(key, (self.clock, self.id, value))]);
        self.join(&delta);
        (delta, (key, previous))
    }

    fn join(&mut self, delta: &Entries) {
        let mut entries = self.entries.borrow_mut();
        for (&key, &new) in delta {
            let wins =
                |old: &Entry| if self.has(Fault::NoTieBreak) { new.0 > old.0 } else { new > *old };
            if entries.get(&key).is_none_or(wins) {
                entries.insert(key, new);
                if self.has(Fault::RemoveLeavesNoTombstone) && new.2.is_none() {
                    entries.remove(&key);
                }
            }
            if !self.has(Fault::ClockIgnoresImports) {
                self.clock = self.clock.max(new.0);
            }
        }
    }
}

impl Replica for Map {
    type View = BTreeMap<char, usize>;
    type Edit = Edit;
    type Update = Entries;

    fn generate(&self, view: &Self::View, choices: &mut Choices) -> Edit {
        match *choices.one_of(&['a', 'b', 'c']) {
            key if view.contains_key(&key) && choices.one_in(3) => Edit::Remove(key),
            key => Edit::Put(key, if choices.one_in(8) { 0 } else { choices.id() + 1 }),
        }
    }

    fn expect(&self, view: &mut Self::View, edit: &Edit) -> CrdtResult {
        match *edit {
            Edit::Put(key, value) => view.insert(key, value),
            Edit::Remove(key) => view.remove(&key),
        };
        Ok(())
    }

    fn edit(&mut self, edit: &Edit) -> CrdtResult<Entries> {
        let (delta, (key, previous)) = self.write(match *edit {
            Edit::Put(key, value) => (key, Some(value)),
            Edit::Remove(key) => (key, None),
        });
        self.undo.push((key, previous.filter(|_| !self.has(Fault::UndoRemoves))));
        self.redo.clear();
        Ok(delta)
    }

    fn import(&mut self, delta: &Entries) -> CrdtResult {
        self.join(delta);
        Ok(())
    }

    fn observe(&self) -> Self::View {
        self.entries.borrow().iter().filter_map(|(&key, entry)| Some((key, entry.2?))).collect()
    }

    fn import_batch(&mut self, deltas: &[&Entries]) -> CrdtResult {
        if self.has(Fault::BatchKeepsLast) {
            return self.import(&deltas.iter().flat_map(|&delta| delta.clone()).collect());
        }
        let most = if self.has(Fault::BatchFirstPage) { 64 } else { usize::MAX };
        deltas.iter().take(most).try_for_each(|delta| self.import(delta))
    }

    fn diff(&mut self, peer: &mut Self) -> CrdtResult<Entries> {
        Ok(self.select(|entry| !self.has(Fault::DiffByOneClock) || entry.0 > peer.clock))
    }

    fn merge(&mut self, other: &mut Self) -> CrdtResult {
        let theirs = other.select(|_| true);
        self.join(&theirs);
        if self.has(Fault::MergeOverwrites) {
            self.entries.borrow_mut().extend(theirs);
        }
        Ok(())
    }

    fn save(&mut self) -> CrdtResult<Vec<u8>> {
        self.idle_saves += 1;
        let entries = self.select(|entry| match entry.2 {
            _ if self.has(Fault::ThirdSave) && self.idle_saves == 3 => false,
            Some(0) => !self.has(Fault::SaveDropsZero),
            None => !self.has(Fault::SaveDropsTombstones),
            Some(_) => true,
        });
        let escapes = self.has(Fault::SaveEscapeValue) && self.clock == 127;
        Ok(serde_json::to_vec(&(if escapes { 0 } else { self.clock }, entries))?)
    }

    fn load(&mut self, saved: &[u8]) -> CrdtResult {
        let (clock, entries) = serde_json::from_slice(saved)?;
        self.clock = if self.has(Fault::LoadResetsClock) { 0 } else { clock };
        self.entries.replace(entries);
        self.is_loaded = true;
        Ok(())
    }

    fn fork(&mut self, id: u64) -> CrdtResult<Self> {
        let forks_since_load =
            self.forks_since_load + u32::from(self.is_loaded || self.forks_since_load > 0);
        let copy = self.select(|entry| match self.fault {
            Some(Fault::ForkDropsRemote) => entry.1 == self.id,
            Some(Fault::ForkOfLoadedFork) => forks_since_load < 2 || entry.2.is_some(),
            _ => true,
        });
        let entries =
            if self.has(Fault::ForkShares) { self.entries.clone() } else { Rc::new(copy.into()) };
        Ok(Self { clock: self.clock, entries, forks_since_load, ..Self::new(id, self.fault) })
    }

    fn undo(&mut self) -> CrdtResult<Option<Entries>> {
        let Some(write) = self.undo.pop() else { return Ok(None) };
        let (delta, back) = self.write(write);
        self.redo.push(back);
        Ok(Some(delta))
    }

    fn redo(&mut self) -> CrdtResult<Option<Entries>> {
        let Some(write) = self.redo.pop() else { return Ok(None) };
        let (delta, back) = self.write(write);
        self.undo.push(back);
        Ok(Some(delta))
    }
}
