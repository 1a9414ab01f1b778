//! Which inserts and updates must be accepted, and which refused.

use std::rc::Rc;

use super::breach::Difference;
use super::{Breach, Model, Tracked, laws};
use crate::Law;
use crate::membership::{Call, Entry, Status, Version};

/// What a write deserves, unless a cleanup has got in its way.
pub struct Expectation {
    pub law: &'static Law,
    /// Why it must be refused, if it must.
    refusal: Option<&'static str>,
}

impl Model {
    pub(super) fn expect(&self, call: &Call, entry: &Entry, version: &Version) -> Expectation {
        let token = version.number.saturating_sub(1);
        let stale = token != self.version;
        let inserts = matches!(call, Call::InsertRow { .. });
        let (law, refusal) = match self.rows.get(&entry.address) {
            Some(_) if inserts => (&laws::G13, Some("the row exists")),
            None if inserts && stale => (&laws::G10, Some("its token is stale")),
            None if inserts && self.follows_dead(entry) => (&laws::G05, None),
            None if inserts => (&laws::G01, None),
            None => (&laws::G14, Some("the row does not exist")),
            Some(row) if stale && row.written > token => {
                (&laws::G12, Some("the row has changed since its token was read"))
            }
            Some(_) if stale => (&laws::G11, Some("its token is stale")),
            Some(row) if row.beaten != Some(token) => (&laws::G02, None),
            Some(row) if row.entry.status != entry.status => (&laws::G07, None),
            Some(_) => (&laws::G08, None),
        };
        Expectation { law, refusal }
    }

    fn follows_dead(&self, entry: &Entry) -> bool {
        let endpoint = (entry.address.ip, entry.address.port);
        self.shared.borrow().graves.contains(&endpoint)
    }

    pub(super) fn write(
        &mut self,
        call: &Call,
        entry: &Entry,
        version: &Version,
        accepted: bool,
    ) -> Result<(), Breach> {
        let Expectation { law, refusal } = self.expect(call, entry, version);
        match (accepted, refusal) {
            (true, None) => self.commit(entry),
            (false, Some(_)) => {}
            (false, None) if self.cleanup_explains_refusal(entry.address) => {}
            _ => {
                let difference = Difference::Verdict { refusal, version: self.version };
                return Err(Breach { law: Some(law), differences: vec![difference] });
            }
        }
        self.suspect(law);
        Ok(())
    }

    fn commit(&mut self, entry: &Entry) {
        self.version = self.version.saturating_add(1);
        // The token was current, so the removals so far left the version alone.
        (self.spare, self.unversioned) = (self.spare.min(0), 0);
        let time = entry.heartbeat;
        let (earliest, latest) =
            self.rows.get(&entry.address).map_or((time, time), |r| r.heartbeat);
        let mut row = Tracked {
            entry: Rc::new(entry.clone()),
            heartbeat: (earliest.min(time), latest.max(time)),
            written: self.version,
            beaten: None,
            doubtful: false,
            seen: 0,
        };
        row.doubtful = row.is_exposed(&self.sweeps);
        self.sweeps.iter_mut().for_each(|sweep| sweep.excuse(entry.address));
        if entry.status == Status::Dead {
            self.shared.borrow_mut().graves.insert((entry.address.ip, entry.address.port));
        }
        self.rows.insert(entry.address, row);
    }
}
