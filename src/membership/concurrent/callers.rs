//! Turns steps into calls that keep the caller's duties, whichever way the races go.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::step::{LISTED_ENDS, Rare, Step};
use crate::membership::intent::Age;
use crate::membership::values::{SILOS, Values};
use crate::membership::{Address, Answer, Call, Row, Status, Time, View};
use crate::pick;

const VIEWS_KEPT: usize = 4;

pub struct Callers {
    values: Values,
    /// The latest full views, newest first, each with its rows in order of address.
    views: VecDeque<Rc<Answer>>,
    /// The highest generation of each silo that any view has shown.
    generations: [i32; SILOS],
    listed_ends: [Option<Address>; 2],
    owners: FxHashMap<Address, Owner>,
}

#[derive(Default)]
struct Owner {
    published: Option<Time>,
    /// A heartbeat has started and not returned.
    beating: bool,
    /// An update to Dead has started.
    dying: bool,
}

impl Callers {
    pub fn new(values: Values) -> Self {
        let (views, generations, listed_ends, owners) = Default::default();
        Self { values, views, generations, listed_ends, owners }
    }

    /// Learns from a call that has returned, and shares its answer.
    pub fn learn(&mut self, call: &Call, mut answer: Answer) -> Rc<Answer> {
        if let (Call::ReadAll, Answer::Read(view)) = (call, &mut answer) {
            self.listed_ends =
                [view.rows.first(), view.rows.last()].map(|row| Some(row?.entry.address));
            view.rows.sort_unstable_by_key(|row| row.entry.address);
            for (silo, highest) in self.generations.iter_mut().enumerate() {
                let top = self.values.address(silo, i32::MAX);
                let below = &view.rows[..view.rows.partition_point(|row| row.entry.address < top)];
                let last = below.last().map(|row| row.entry.address);
                let own = last.filter(|last| (last.ip, last.port) == (top.ip, top.port));
                *highest = own.map_or(0, |own| own.generation).max(*highest);
            }
        }
        let answer = Rc::new(answer);
        match call {
            Call::ReadAll => {
                self.views.truncate(VIEWS_KEPT - 1);
                self.views.push_front(answer.clone());
            }
            Call::Heartbeat { address, .. } => self.owner(*address).beating = false,
            _ => {}
        }
        answer
    }

    fn owner(&mut self, address: Address) -> &mut Owner {
        self.owners.entry(address).or_default()
    }

    fn view(&self, age: &mut Age) -> Option<&View> {
        age.0 = age.0.min(self.views.len().checked_sub(1)? as u16);
        match &*self.views[usize::from(age.0)] {
            Answer::Read(view) => Some(view),
            _ => None,
        }
    }

    fn row(&self, row: &mut u16, age: &mut Age) -> Option<(&Row, &View)> {
        let view = self.view(age)?;
        let listed =
            LISTED_ENDS.iter().position(|end| end == row).and_then(|end| self.listed_ends[end]);
        let listed = listed
            .and_then(|end| view.rows.binary_search_by_key(&end, |row| row.entry.address).ok());
        let index = listed.unwrap_or(pick(*row, view.rows.len()));
        *row = u16::try_from(index).unwrap_or(*row);
        Some((view.rows.get(index)?, view))
    }

    /// The call that `step` starts, if it can make one. Leaves in it what its intents resolved to.
    pub fn resolve(&mut self, step: &mut Step) -> Option<Call> {
        let values = self.values;
        Some(match step {
            Step::ReadAll { .. } => Call::ReadAll,
            Step::ReadRow { row, .. } => {
                let present = self.row(row, &mut Age(0)).map(|(row, _)| row.entry.address);
                Call::ReadRow { address: present.unwrap_or(values.address(0, 1)) }
            }
            Step::Insert { silo, age, status, .. } => {
                // No view has shown this address, so nobody can have declared it Dead and had it
                // compacted, unless it was born Dead. Those get addresses of their own.
                *silo = pick(*silo, SILOS) as u16;
                let version = self.view(age)?.version.next();
                let highest = &mut self.generations[usize::from(*silo)];
                let address = values.address(usize::from(*silo), highest.checked_add(1)?);
                if status.0 == Some(Status::Dead) {
                    *highest = address.generation;
                }
                Call::InsertRow { entry: values.entry(address, *status, 0, [0, 0]), version }
            }
            Step::Update { row, age, status, votes, .. } => {
                let (row, view) = self.row(row, age)?;
                let mut entry = values.changed(&row.entry, *status, *votes);
                let (row_tag, version) = (row.tag.clone(), view.version.next());
                let owner = self.owner(entry.address);
                if entry.status == Status::Dead {
                    // Heartbeats finish within the life of their row.
                    (!owner.beating).then_some(())?;
                    owner.dying = true;
                }
                entry.heartbeat = owner.published.unwrap_or(entry.start_time);
                Call::UpdateRow { entry, row_tag, version }
            }
            Step::Heartbeat { row, later, .. } => {
                let entry = &self.row(row, &mut Age(0))?.0.entry;
                let (address, start) = (entry.address, entry.start_time);
                let dead = entry.status == Status::Dead;
                let owner = self.owner(address);
                (!dead && !owner.dying && !owner.beating).then_some(())?;
                let time = owner.published.unwrap_or(start).plus(values.span(*later & 0x07ff));
                (owner.published, owner.beating) = (Some(time), true);
                Call::Heartbeat { address, time }
            }
            Step::Cleanup { cutoff, .. } if values.0.cleanup => {
                let rows = &self.view(&mut Age(0))?.rows;
                Call::Cleanup { cutoff: values.cutoff(*cutoff, rows.iter().map(|row| &row.entry)) }
            }
            Step::Other(Rare::Initialize { .. }) => Call::Initialize { create_version: true },
            _ => return None,
        })
    }
}
