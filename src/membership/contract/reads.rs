//! What a read may return.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::breach::{Difference, same_canonical_fields};
use super::{Breach, Model, laws};
use crate::membership::{Address, Version, View};

/// The table tags seen so far. Each version has one, and no two have the same.
#[derive(Default)]
pub struct Tags {
    by_number: FxHashMap<i64, Rc<str>>,
    numbers: FxHashMap<Rc<str>, i64>,
}

impl Tags {
    fn learn(&mut self, Version { number, tag }: &Version) -> Option<Difference> {
        if let Some(known) = self.by_number.get(number) {
            let changed = || Difference::TagChanged(*number, known.clone(), tag.clone());
            return (**known != **tag).then(changed);
        }
        if let Some(&other) = self.numbers.get(tag.as_str()) {
            return Some(Difference::TagReused(*number, other, tag.clone()));
        }
        let tag = Rc::<str>::from(tag.as_str());
        self.by_number.insert(*number, tag.clone());
        self.numbers.insert(tag, *number);
        None
    }
}

impl Model {
    /// Takes a view of the row at `only`, or of all.
    pub(super) fn read(&mut self, only: Option<Address>, view: &View) -> Result<(), Breach> {
        let mut differences = Vec::new();
        let matched = self.compare_rows(only, view, &mut differences);
        let absent = match only {
            Some(address) if matched == 0 => vec![address],
            None if matched < self.rows.len() => {
                let unseen = self.rows.iter().filter(|(_, row)| row.seen != self.reads);
                unseen.map(|(&address, _)| address).collect()
            }
            _ => Vec::new(),
        };
        let cutoff = self.latest_cutoff.filter(|_| self.suspects_cleanup());
        let mut wrongly_removed = 0;
        for address in absent {
            match self.rows.get(&address) {
                Some(row) if row.doubtful => {
                    self.rows.remove(&address);
                    self.spare += 1;
                }
                Some(row) => {
                    let reprieve = cutoff.and_then(|cutoff| row.reprieve(cutoff));
                    wrongly_removed += i64::from(reprieve.is_some());
                    differences.push(Difference::Missing(address, reprieve));
                }
                None => {}
            }
        }

        let found = view.version.number;
        let rise = found.saturating_sub(self.version);
        let unseen = only.filter(|_| rise > self.spare).map_or(0, |only| self.doubtful_rows(only));
        let most = self.spare + unseen + wrongly_removed;
        if (0..=most).contains(&rise) {
            differences.extend(self.shared.borrow_mut().tags.learn(&view.version));
        } else if (1..=self.unversioned).contains(&rise.saturating_sub(most)) {
            differences.push(Difference::LateRise { earlier: self.version, found });
        } else {
            let most = self.version.saturating_add(most);
            differences.push(Difference::Version { least: self.version, most, found });
        }
        if !differences.is_empty() {
            return Err(Breach { law: self.suspect, differences });
        }
        self.unversioned = (self.spare - rise).max(0);
        (self.version, self.spare) = (found, (self.spare - rise).min(0));
        self.suspect = self.suspect.filter(|_| only.is_some());
        Ok(())
    }

    fn suspects_cleanup(&self) -> bool {
        self.suspect.is_some_and(|law| [laws::G25, laws::LINEARIZABLE].contains(law))
    }

    /// Returns how many of the model's rows the view has.
    fn compare_rows(
        &mut self,
        only: Option<Address>,
        view: &View,
        differences: &mut Vec<Difference>,
    ) -> usize {
        self.reads += 1;
        let mut matched = 0;
        for found in view.rows.iter().map(|row| &row.entry) {
            let address = found.address;
            match self.rows.get_mut(&address) {
                _ if only.is_some_and(|only| only != address) => {
                    differences.push(Difference::NotAskedFor(address));
                }
                None => {
                    let defunct = self.latest_cutoff.is_some_and(|cutoff| found.is_defunct(cutoff));
                    let overdue = defunct && self.suspect == Some(&laws::G25);
                    differences.push(Difference::Unexpected { address, overdue });
                }
                Some(row) if row.seen == self.reads => differences.push(Difference::Twice(address)),
                Some(row) => {
                    matched += 1;
                    row.seen = self.reads;
                    row.doubtful = row.doubtful && row.is_exposed(&self.sweeps);
                    if !same_canonical_fields(&row.entry, found) {
                        differences
                            .push(Difference::Fields(row.entry.clone(), found.clone().into()));
                    }
                }
            }
        }
        matched
    }
}
