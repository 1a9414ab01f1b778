//! A set of documents: applying operations, and making them from edits of the visible text.

use std::fmt::{self, Debug, Write};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::marks::{self, DELETE, Mark, Marks};
use super::runs::{self, Place, Run, doc_of, slot_of};
use super::slots::{Slot, Slots};
use super::{Error, Op};

/// A set of documents, numbered from 0. A copy shares its storage until either changes.
///
/// Two sets are equal only if their absent characters are too. `Debug` shows those in brackets.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Vec<Stretch>>", into = "Vec<Vec<Stretch>>")]
pub struct Documents(pub(super) Vec<Slots>);

/// Consecutive slots with the same flag.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stretch {
    Present(String),
    Absent(String),
}

fn slots_of(text: &str, present: bool) -> impl Iterator<Item = Slot> {
    text.chars().map(move |character| Slot::new(character, present))
}

fn span(start: Place, len: u32) -> Range<usize> {
    slot_of(start)..slot_of(start) + len as usize
}

fn within(doc: usize, position: usize, end: usize) -> Result<(), Error> {
    if position <= end { Ok(()) } else { Err(Error::OutOfRange { doc, position, end }) }
}

impl Documents {
    /// One document for each text.
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let stretches = texts.into_iter().map(|text| vec![Stretch::Present(text.as_ref().into())]);
        stretches.collect::<Vec<_>>().into()
    }

    /// The present characters of each document.
    pub fn texts(&self) -> Vec<String> {
        let text = |slots: &Slots| {
            let mut text = String::new();
            push_present(&mut text, slots, 0..slots.len());
            text
        };
        self.0.iter().map(text).collect()
    }

    /// Each slot of each document: its character, and whether it is present.
    pub fn slots(&self) -> Vec<Vec<(char, bool)>> {
        let pair = |slot: Slot| (slot.character(), slot.is_present());
        self.0
            .iter()
            .map(|slots| slots.to_vec(0..slots.len()).into_iter().map(pair).collect())
            .collect()
    }

    fn doc(&self, doc: usize) -> Result<&Slots, Error> {
        self.0.get(doc).ok_or(Error::NoDocument(doc))
    }

    /// Applies `op`, or fails and changes nothing.
    pub fn apply(&mut self, op: &Op) -> Result<(), Error> {
        let (runs, marks) = (&op.layout.runs, &op.layout.marks);
        for &Run { gap, .. } in runs {
            within(doc_of(gap), slot_of(gap), self.doc(doc_of(gap))?.len())?;
        }
        for mark in marks {
            let doc = doc_of(mark.at);
            let added =
                runs::added(runs, runs.partition_point(|run| doc_of(run.gap) <= doc), mark.at);
            within(doc, slot_of(mark.end()), self.doc(doc)?.len() + added as usize)?;
        }

        let mut buffer = Vec::new();
        let mut created = op.created().into_iter().peekable();
        for run in runs {
            buffer.clear();
            buffer.resize(run.len as usize, Slot::new('\0', false));
            while let Some((at, text)) = created.next_if(|&(at, _)| at < run.end()) {
                let slots = buffer[(at - run.start()) as usize..].iter_mut();
                slots.zip(text).for_each(|(slot, &character)| *slot = Slot::new(character, true));
            }
            self.0[doc_of(run.gap)].insert(slot_of(run.start()), &buffer);
        }
        // Backwards, so that a group deletes first and its winning move comes last.
        for &Mark { at, rank, len, to } in marks.iter().rev() {
            let vacates = rank == 0 || rank == DELETE;
            buffer.clear();
            self.0[doc_of(at)].update(span(at, len), &mut |slot| {
                buffer.push(if rank == 0 { slot } else { slot.cleared() });
                if vacates { slot.cleared() } else { slot }
            });
            if rank != DELETE {
                let mut carried = buffer.iter().copied();
                self.0[doc_of(to)]
                    .update(span(to, len), &mut |slot| carried.next().unwrap_or(slot));
            }
        }
        Ok(())
    }

    /// The operation that inserts `text` after the first `position` present characters of `doc`.
    pub fn insert(&self, doc: usize, position: usize, text: &str) -> Result<Op, Error> {
        Self::create_at(self.gap(doc, position)?, text)
    }

    /// The operation that deletes a range of the present characters of `doc`.
    pub fn delete(&self, doc: usize, range: Range<usize>) -> Result<Op, Error> {
        Op::assemble(Vec::new(), self.select(doc, range)?)
    }

    /// The operation that moves a range of the present characters of `doc` to follow what are now
    /// the first `position` present characters of `to_doc`.
    pub fn move_text(
        &self,
        doc: usize,
        range: Range<usize>,
        to_doc: usize,
        position: usize,
    ) -> Result<Op, Error> {
        Self::move_to(self.gap(to_doc, position)?, self.select(doc, range)?)
    }

    /// The gap just after a present character, ahead of any absent ones.
    fn gap(&self, doc: usize, position: usize) -> Result<Place, Error> {
        let slots = self.doc(doc)?;
        within(doc, position, slots.present())?;
        let gap = position.checked_sub(1).map_or(0, |last| slots.find_present(last) + 1);
        Ok(runs::place(doc as u32, gap as u32))
    }

    /// Deletes of a range of present characters: one for each stretch between absent ones.
    pub(super) fn select(&self, doc: usize, range: Range<usize>) -> Result<Marks, Error> {
        let slots = self.doc(doc)?;
        within(doc, range.end, slots.present())?;
        within(doc, range.start, range.end)?;
        let mut marks = Marks::new();
        let mut pending = SmallVec::<_, 8>::from_iter((!range.is_empty()).then_some(range));
        while let Some(Range { start, end }) = pending.pop() {
            let (first, len) = (slots.find_present(start), end - start);
            if len == 1 || slots.find_present(end - 1) == first + len - 1 {
                let at = runs::place(doc as u32, first as u32);
                marks.push(Mark { at, rank: DELETE, len: len as u32, to: 0 });
            } else {
                pending.extend([start + len / 2..end, start..start + len / 2]);
            }
        }
        marks::coalesce(&mut marks);
        Ok(marks)
    }

    pub(super) fn create_at(gap: Place, text: &str) -> Result<Op, Error> {
        let text: Vec<char> = text.chars().collect();
        Op::assemble(if text.is_empty() { Vec::new() } else { vec![(gap, &text)] }, Marks::new())
    }

    pub(super) fn move_to(gap: Place, mut selection: Marks) -> Result<Op, Error> {
        let len = selection.iter().map(|mark| mark.len).sum();
        marks::shift(&mut selection, &[Run { gap, len, earlier: 0 }]);
        let mut to = gap;
        for mark in &mut selection {
            (mark.rank, mark.to) = (0, to);
            to += u64::from(mark.len);
        }
        Op::assemble(Vec::new(), selection)
    }
}

pub(super) fn push_present(text: &mut String, slots: &Slots, range: Range<usize>) {
    slots.read(range, &mut |slots| {
        text.extend(slots.iter().filter(|slot| slot.is_present()).map(|slot| slot.character()));
    });
}

fn stretches(slots: &Slots) -> Vec<Stretch> {
    let stretch = |slots: &[Slot]| {
        let text = slots.iter().map(|slot| slot.character()).collect();
        if slots[0].is_present() { Stretch::Present(text) } else { Stretch::Absent(text) }
    };
    let slots = slots.to_vec(0..slots.len());
    slots.chunk_by(|a, b| a.is_present() == b.is_present()).map(stretch).collect()
}

impl From<Vec<Vec<Stretch>>> for Documents {
    fn from(docs: Vec<Vec<Stretch>>) -> Self {
        let doc = |stretches: &Vec<Stretch>| {
            let slots = stretches.iter().flat_map(|stretch| match stretch {
                Stretch::Present(text) => slots_of(text, true),
                Stretch::Absent(text) => slots_of(text, false),
            });
            Slots::new(&slots.collect::<Vec<_>>())
        };
        Self(docs.iter().map(doc).collect())
    }
}

impl From<Documents> for Vec<Vec<Stretch>> {
    fn from(docs: Documents) -> Self {
        docs.0.iter().map(stretches).collect()
    }
}

impl Debug for Documents {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, slots) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "\"" } else { " \"" })?;
            for stretch in stretches(slots) {
                match stretch {
                    Stretch::Present(text) => write!(f, "{}", text.escape_debug())?,
                    Stretch::Absent(text) => write!(f, "[{}]", text.escape_debug())?,
                }
            }
            f.write_char('"')?;
        }
        Ok(())
    }
}
