//! Cleanup, and its faults.

use opfuzz::membership::{Entry, Status, Time};

use super::Fault;
use super::store::{Handle, Partition};

const HOUR: i64 = 3600 * Time::SECOND;

impl Handle {
    fn chosen(&self, table: &Partition, cutoff: Time) -> Vec<String> {
        let cutoff = match self.fault {
            Fault::InclusiveCutoff => cutoff.plus(1),
            Fault::CutoffInSeconds => cutoff.plus(-(cutoff.ticks() % Time::SECOND)),
            Fault::CutoffInLocalTime => cutoff.plus(2 * HOUR),
            _ => cutoff,
        };
        let defunct = |entry: &Entry| {
            (entry.status == Status::Dead || self.has(Fault::CleanupRemovesLive))
                && entry.heartbeat < cutoff
                && (entry.start_time < cutoff || self.has(Fault::CleanupIgnoresStart))
                && (entry.votes.iter().all(|vote| vote.time < cutoff)
                    || self.has(Fault::CleanupIgnoresVotes))
        };
        let chosen = table.rows.iter().filter(|(_, row)| defunct(&row.entry));
        chosen.map(|(key, _)| key.clone()).collect()
    }

    pub async fn compact(&self, cutoff: Time) {
        let early = self.chosen(&self.partition(), cutoff);
        let mut table = self.arrive().await;
        let mut chosen = match self.fault {
            Fault::CleanupDeletesUnchecked => early,
            _ => self.chosen(&table, cutoff),
        };
        table.cleanups += u64::from(!chosen.is_empty());
        match self.fault {
            Fault::CleanupOneBatch => chosen.truncate(100),
            Fault::ThirdCleanupSkipped if table.cleanups == 3 => chosen.clear(),
            _ => {}
        }
        let before = table.rows.len();
        for key in &chosen {
            table.rows.remove(key);
            if self.has(Fault::CleanupByKeyPrefix) {
                table.rows.retain(|other, _| !other.starts_with(key));
            }
        }
        if table.rows.len() == before {
            return;
        }
        table.stamp += 1;
        table.number += 1;
        match self.fault {
            Fault::CleanupVersionGoesBack => table.number -= 2,
            Fault::CleanupDeletesVersion => (table.number, table.stamp) = (0, 0),
            Fault::CleanupAltersSurvivors => {
                table.rows.values_mut().for_each(|row| row.entry.silo_name.clear());
            }
            _ => {}
        }
    }
}
