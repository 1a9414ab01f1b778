//! What the callers of one cluster remember: the tokens they have read and the silos they started.

use std::hash::Hash;
use std::rc::Rc;

use crate::membership::contract::Model;
use crate::membership::intent::Age;
use crate::membership::values::{SILOS, Values};
use crate::membership::{Address, Entry, Status, Time, Version, View};
use crate::pick;

pub struct Memory {
    pub model: Model,
    /// The last full view.
    pub view: View,
    /// Every version that was read, in order.
    versions: Vec<Version>,
    /// The generations of each silo, in order.
    silos: [Vec<Life>; SILOS],
    pub bulk_rows: usize,
    /// Whether the other cluster has been written to since this one was read.
    pub stirred: bool,
}

/// One generation of a silo.
pub struct Life {
    /// The row after each of its writes. There is at least one.
    pub writes: Vec<Snapshot>,
    pub published: Time,
    /// The version at its last heartbeat, and its row tag from before any at that version.
    pub before_heartbeat: Option<(i64, String)>,
}

pub struct Snapshot {
    pub version: i64,
    pub entry: Rc<Entry>,
    pub tag: String,
}

/// A silo, and the index of one of its generations.
pub type Which = (usize, usize);

impl Life {
    pub fn latest(&self) -> &Snapshot {
        self.writes.last().expect("a life starts with an insert")
    }

    pub fn address(&self) -> Address {
        self.latest().entry.address
    }

    fn is_live(&self) -> bool {
        self.latest().entry.status != Status::Dead
    }
}

impl Memory {
    pub fn new(start: &Version) -> Self {
        let (view, silos) = Default::default();
        let (model, versions) = (Model::new(start), vec![start.clone()]);
        Self { model, view, versions, silos, bulk_rows: 0, stirred: false }
    }

    pub fn current(&self) -> &Version {
        self.versions.last().expect("the first version is read at the start")
    }

    pub fn has_commits(&self) -> bool {
        self.versions.len() > 1
    }

    pub fn saw(&mut self, version: &Version) {
        if version.number != self.current().number {
            self.versions.push(version.clone());
        }
    }

    /// The token of that age, or the oldest. `None` if it should be stale and none is.
    pub fn token(&self, age: &mut Age) -> Option<Version> {
        let oldest = self.versions.len() - 1;
        if age.0 > 0 && oldest == 0 {
            return None;
        }
        age.0 = usize::from(age.0).min(oldest) as u16;
        Some(self.versions[oldest - usize::from(age.0)].clone())
    }

    pub fn life(&mut self, (silo, index): Which) -> &mut Life {
        &mut self.silos[silo][index]
    }

    pub fn last_life(&self, silo: usize) -> Option<&Life> {
        self.silos[silo].last()
    }

    /// Resolves `silo` to itself if it is `suitable`, and otherwise to one that is.
    fn silo(&self, silo: &mut u16, suitable: impl Fn(&[Life]) -> bool) -> Option<usize> {
        if !self.silos.get(usize::from(*silo)).is_some_and(|lives| suitable(lives)) {
            let mut others = (0..SILOS).filter(|&other| suitable(&self.silos[other]));
            *silo = others.nth(pick(*silo, others.clone().count()))? as u16;
        }
        Some(usize::from(*silo))
    }

    /// A generation that has started.
    pub fn started(&self, silo: &mut u16, back: &mut Age) -> Option<Which> {
        let silo = self.silo(silo, |lives| !lives.is_empty())?;
        let last = self.silos[silo].len() - 1;
        back.0 = usize::from(back.0).min(last) as u16;
        Some((silo, last - usize::from(back.0)))
    }

    /// A silo's latest generation that is not Dead.
    pub fn live(&self, silo: &mut u16) -> Option<Which> {
        let silo = self.silo(silo, |lives| lives.iter().any(Life::is_live))?;
        Some((silo, self.silos[silo].iter().rposition(Life::is_live)?))
    }

    /// A generation above all that have started, so it is in no table and never was.
    pub fn unborn(&self, values: Values, silo: &mut u16, generation: u16) -> Address {
        *silo = pick(*silo, SILOS) as u16;
        let last = self.last_life(usize::from(*silo)).map_or(0, |life| life.address().generation);
        values.address(usize::from(*silo), Values::next_generation(last, generation))
    }

    /// The row at `address` in the last full view, if it is there.
    pub fn snapshot(&self, address: Address) -> Option<Snapshot> {
        let (entry, row) = (self.model.entry(address)?.clone(), self.view.row(address)?);
        Some(Snapshot { version: self.view.version.number, entry, tag: row.tag.clone() })
    }

    pub fn born(&mut self, silo: usize, snapshot: Snapshot) {
        let published = snapshot.entry.heartbeat;
        self.silos[silo].push(Life { writes: vec![snapshot], published, before_heartbeat: None });
    }

    /// All that decides which answers the contract allows for the first two silos, short of the
    /// values of fields and times.
    pub fn abstract_state(&self) -> impl Hash + use<> {
        let now = self.current().number;
        let status = |life: &Life| self.model.entry(life.address()).map(|entry| entry.status);
        let silo = |lives: &[Life]| {
            let (life, earlier) = lives.split_last()?;
            let Snapshot { version, entry, .. } = life.latest();
            let beaten = life.before_heartbeat.as_ref().is_some_and(|(at, _)| *at == now);
            let predecessor = earlier.last().map(|life| status(life).map(|s| s == Status::Dead));
            let age = (*version == now, life.writes.len() == 1);
            Some((status(life), entry.votes.len().min(2), beaten, age, predecessor))
        };
        (silo(&self.silos[0]), silo(&self.silos[1]), self.bulk_rows > 0)
    }
}
