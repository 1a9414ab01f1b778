//! One cluster's table. Each method is one atomic request.

use std::collections::BTreeMap;

use super::{RowTags, UpdateHeartbeat, Variation};
use crate::membership::{Address, Entry, Row, Time, Version, View};

#[derive(Debug)]
pub struct Data {
    variation: Variation,
    rows: BTreeMap<Address, Stored>,
    pub version: Version,
    tags_made: u64,
    reads: u64,
    /// Writes whose callers have gone.
    pub late: Vec<Write>,
}

#[derive(Debug)]
struct Stored {
    row: Row,
    previous_heartbeat: Time,
}

/// An insert or, with a row tag, an update.
#[derive(Debug)]
pub struct Write {
    pub entry: Entry,
    pub row_tag: Option<String>,
    pub version: Version,
}

impl Data {
    pub fn new(variation: Variation) -> Self {
        let version = Version { number: 0, tag: "0".into() };
        Self { variation, rows: BTreeMap::new(), version, tags_made: 0, reads: 0, late: Vec::new() }
    }

    fn new_tag(&mut self) -> String {
        self.tags_made += 1;
        self.tags_made.to_string()
    }

    pub fn commit(&mut self) {
        self.version = Version { number: self.version.number + 1, tag: self.new_tag() };
    }

    pub fn read(&mut self, only: Option<Address>) -> View {
        self.reads += 1;
        let show = |stored: &Stored| {
            let mut row = stored.row.clone();
            if self.variation.row_tags == RowTags::TableTag {
                row.tag.clone_from(&self.version.tag);
            }
            if self.variation.lagging_heartbeats && self.reads.is_multiple_of(2) {
                row.entry.heartbeat = stored.previous_heartbeat;
            }
            if self.variation.disorderly {
                row.entry.votes.reverse();
            }
            row
        };
        let rows = match only {
            Some(address) => self.rows.get(&address).map(show).into_iter().collect(),
            None if self.variation.disorderly => self.rows.values().rev().map(show).collect(),
            None => self.rows.values().map(show).collect(),
        };
        let view = View { rows, version: self.version.clone() };
        if let Some(Write { entry, row_tag, version }) = self.late.pop() {
            self.write(&entry, row_tag.as_deref(), &version);
        }
        view
    }

    /// Inserts or, with a row tag, updates.
    pub fn write(&mut self, entry: &Entry, row_tag: Option<&str>, version: &Version) -> bool {
        let stored = self.rows.get(&entry.address).map(|stored| &stored.row);
        let row_agrees = match (stored, row_tag, self.variation.row_tags) {
            (Some(row), Some(tag), RowTags::Separate) => tag == row.tag,
            (Some(_), Some(tag), RowTags::TableTag) => tag == self.version.tag,
            (row, tag, _) => row.is_some() == tag.is_some(),
        };
        if !row_agrees || version.tag != self.version.tag {
            return false;
        }
        let previous_heartbeat = stored.map_or(entry.heartbeat, |row| row.entry.heartbeat);
        let heartbeat = match self.variation.update_heartbeat {
            UpdateHeartbeat::KeepLater => entry.heartbeat.max(previous_heartbeat),
            UpdateHeartbeat::Overwrite => entry.heartbeat,
            UpdateHeartbeat::KeepStored => previous_heartbeat,
        };
        self.version = Version { number: version.number, tag: self.new_tag() };
        let row =
            Row { entry: Entry { heartbeat, ..entry.clone() }, tag: self.version.tag.clone() };
        self.rows.insert(entry.address, Stored { row, previous_heartbeat });
        true
    }

    /// False if there is no such row.
    pub fn heartbeat(&mut self, address: Address, time: Time) -> bool {
        let new_tag = (self.variation.row_tags == RowTags::Ignored).then(|| self.new_tag());
        let Some(stored) = self.rows.get_mut(&address) else { return false };
        stored.previous_heartbeat = std::mem::replace(&mut stored.row.entry.heartbeat, time);
        if let Some(tag) = new_tag {
            stored.row.tag = tag;
        }
        true
    }

    pub fn defunct(&self, cutoff: Time) -> Vec<Address> {
        let defunct = self.rows.iter().filter(|(_, stored)| stored.row.entry.is_defunct(cutoff));
        defunct.map(|(&address, _)| address).collect()
    }

    /// Removes the row if it is still defunct, and returns whether it did.
    pub fn remove(&mut self, address: Address, cutoff: Time) -> bool {
        self.rows.get(&address).is_some_and(|stored| stored.row.entry.is_defunct(cutoff))
            && self.rows.remove(&address).is_some()
    }
}
