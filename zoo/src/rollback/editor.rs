//! A text editor on the published `undo` crate, whose history merges and annuls edits.

use opfuzz::Choices;
use opfuzz::rollback::{Recorded, Undoable};
use undo::{Edit, History, Merged, Record};

/// A mistake in the editor's own edits, or in the crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A merged insert has its text in the wrong order, which shows only on redo.
    MergeOrder,
    /// Undoing a deletion takes a position in characters for one in bytes.
    ByteOffset,
    /// A fault of `undo` 0.52.0: a `History` that reaches its limit removes its own root branch,
    /// and an edit after an undo then fails a debug assertion.
    LimitedHistory,
}

#[derive(Clone, Debug)]
pub enum Change {
    Insert { at: usize, text: String },
    Delete { at: usize, len: usize },
}

impl Change {
    fn merges(&self, next: &Change) -> Recorded {
        let Change::Insert { at, text } = self else { return Recorded::Entry };
        let typed = text.chars().count();
        match *next {
            Change::Insert { at: next, .. } if next == at + typed => Recorded::Merged,
            Change::Delete { at: next, len } if (next, len) == (*at, typed) => Recorded::Annulled,
            _ => Recorded::Entry,
        }
    }
}

struct Command {
    change: Change,
    deleted: String,
    fault: Option<Fault>,
}

fn offset(text: &str, position: usize) -> usize {
    text.char_indices().nth(position).map_or(text.len(), |(offset, _)| offset)
}

fn cut(text: &mut String, at: usize, len: usize) -> String {
    text.drain(offset(text, at)..offset(text, at + len)).collect()
}

impl Edit for Command {
    type Target = String;
    type Output = ();

    fn edit(&mut self, document: &mut String) {
        match &self.change {
            Change::Insert { at, text } => document.insert_str(offset(document, *at), text),
            Change::Delete { at, len } => self.deleted = cut(document, *at, *len),
        }
    }

    fn undo(&mut self, document: &mut String) {
        match &self.change {
            Change::Insert { at, text } => _ = cut(document, *at, text.chars().count()),
            Change::Delete { at, .. } => {
                let in_bytes =
                    self.fault == Some(Fault::ByteOffset) && document.is_char_boundary(*at);
                document
                    .insert_str(if in_bytes { *at } else { offset(document, *at) }, &self.deleted);
            }
        }
    }

    fn merge(&mut self, next: Self) -> Merged<Self> {
        match (self.change.merges(&next.change), &mut self.change, &next.change) {
            (Recorded::Merged, Change::Insert { text, .. }, Change::Insert { text: more, .. }) => {
                text.insert_str(
                    if self.fault == Some(Fault::MergeOrder) { 0 } else { text.len() },
                    more,
                );
                Merged::Yes
            }
            (Recorded::Annulled, ..) => Merged::Annul,
            _ => Merged::No(next),
        }
    }
}

/// The crate's two kinds of history.
enum Past {
    Linear(Record<Command>),
    Branching(History<Command>),
}

/// Evaluates `$call` on either kind, which have the same methods and no trait in common.
macro_rules! either {
    ($past:expr, $it:ident => $call:expr) => {
        match $past {
            Past::Linear($it) => $call,
            Past::Branching($it) => $call,
        }
    };
}

pub struct Editor {
    document: String,
    past: Past,
    fault: Option<Fault>,
}

impl Editor {
    pub fn choose(choices: &mut Choices, fault: Option<Fault>) -> Self {
        let limit = *choices.one_of(&[usize::MAX, 5, 2, 1]);
        let past = match choices.one_in(2) {
            false => Past::Linear(Record::builder().limit(limit).build()),
            true if fault != Some(Fault::LimitedHistory) => Past::Branching(History::new()),
            true => Past::Branching(History::builder().limit(limit).build()),
        };
        Self { document: String::new(), past, fault }
    }

    /// The entry that the crate will offer the next edit to.
    fn open_entry(&self) -> Option<&Change> {
        let head = match &self.past {
            Past::Linear(record) => record.head(),
            Past::Branching(history) => history.head().index,
        };
        let index =
            head.checked_sub(1).filter(|_| !either!(&self.past, past => past.is_saved()))?;
        either!(&self.past, past => past.get_entry(index)).map(|entry| &entry.as_ref().change)
    }
}

impl Undoable for Editor {
    type State = String;
    type Action = Change;

    fn state(&self) -> String {
        self.document.clone()
    }

    fn generate(&self, choices: &mut Choices) -> Change {
        let len = self.document.chars().count();
        if len > 0 && choices.one_in(2) {
            let range = choices.range(len);
            Change::Delete { at: range.start, len: range.len() }
        } else {
            Change::Insert { at: choices.position(len), text: choices.text() }
        }
    }

    fn apply(&mut self, change: &Change) -> Recorded {
        let recorded = self.open_entry().map_or(Recorded::Entry, |latest| latest.merges(change));
        let command = Command { change: change.clone(), deleted: String::new(), fault: self.fault };
        either!(&mut self.past, past => past.edit(&mut self.document, command));
        recorded
    }

    fn undo(&mut self) {
        either!(&mut self.past, past => past.undo(&mut self.document));
    }

    fn redo(&mut self, _: &[Change]) {
        either!(&mut self.past, past => past.redo(&mut self.document));
    }

    fn limit(&self) -> usize {
        either!(&self.past, past => past.limit())
    }
}
