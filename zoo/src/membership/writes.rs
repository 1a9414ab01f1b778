//! Inserts, updates and heartbeats, and their faults.

use opfuzz::membership::{Address, Entry, Row, Status, StoreError, StoreResult, Time, Version};

use super::Fault;
use super::store::{Handle, Partition};

impl Handle {
    /// Inserts or, with a row tag, updates.
    pub async fn write(&self, entry: &Entry, row_tag: Option<&str>, version: &Version) -> bool {
        self.requests.borrow_mut().conditional_writes += 1;
        let early = self.admits(&self.partition(), entry, row_tag, version);
        let mut partition = self.arrive().await;
        let admitted = match self.fault {
            Fault::UnlockedWrite => early,
            _ => self.admits(&partition, entry, row_tag, version),
        };
        if admitted {
            self.commit(&mut partition, entry, row_tag);
        } else if self.has(Fault::RefusedWriteChangesRow)
            && let Some(row) = partition.rows.get_mut(&entry.address.to_string())
        {
            row.entry.status = entry.status;
        }
        admitted
    }

    fn admits(
        &self,
        table: &Partition,
        entry: &Entry,
        tag: Option<&str>,
        version: &Version,
    ) -> bool {
        let current = version.tag == table.version().tag;
        let stored = table.rows.get(&entry.address.to_string());
        // A heartbeat marks the row's tag with a `+`, which a sound update overlooks.
        let same_row =
            |row: &Row, tag: &str| row.tag.trim_end_matches('+') == tag.trim_end_matches('+');
        match (self.fault, stored, tag) {
            (Fault::TableTokenIgnored | Fault::InsertTokenIgnored, None, None) => true,
            (Fault::InsertOverwrites, _, None) | (_, None, None) => current,
            (Fault::UpdateRevives, None, Some(_)) => {
                current && table.number as u64 > table.writes && entry.status == Status::Dead
            }
            (Fault::EveryUpdateRefused, ..) | (_, None, Some(_)) | (_, Some(_), None) => false,
            (Fault::TableTokenIgnored, Some(_), Some(_)) => true,
            (Fault::RowTagAlone, Some(row), Some(tag)) => same_row(row, tag),
            (Fault::StaleUpdateRetried, Some(row), Some(tag)) => current || !same_row(row, tag),
            (Fault::HeartbeatSpoilsRowTag, Some(row), Some(tag)) => current && row.tag == tag,
            (_, Some(row), Some(tag)) => current && same_row(row, tag),
        }
    }

    fn commit(&self, table: &mut Partition, entry: &Entry, row_tag: Option<&str>) {
        let (key, mut entry) = (entry.address.to_string(), entry.clone());
        match (self.fault, table.rows.get(&key)) {
            (Fault::RefreshedVoteDropped, Some(old)) => {
                let voters = |entry: &Entry| {
                    let mut voters: Vec<_> = entry.votes.iter().map(|vote| vote.voter).collect();
                    voters.sort();
                    voters
                };
                if voters(&entry) == voters(&old.entry) {
                    entry.votes.clone_from(&old.entry.votes);
                }
            }
            (Fault::ClearedVotesKept, Some(old)) if entry.votes.is_empty() => {
                entry.votes.clone_from(&old.entry.votes);
            }
            (Fault::UpdateRetriesAfterHeartbeat, Some(old)) if Some(&*old.tag) != row_tag => {
                let mut requests = self.requests.borrow_mut();
                requests.reads += 1;
                requests.conditional_writes += 1;
            }
            (Fault::FifthVoteDropped, _) => entry.votes.truncate(4),
            (Fault::VotesColumnFull, _) => entry.votes.truncate(12),
            (Fault::LongNameInBytes, None) if !entry.host_name.is_ascii() => {
                entry.host_name = entry.host_name.chars().take(75).collect();
            }
            (Fault::FourthGenerationEvicts, None) => {
                let endpoint = |entry: &Entry| (entry.address.ip, entry.address.port);
                let earlier =
                    table.rows.iter().filter(|(_, row)| endpoint(&row.entry) == endpoint(&entry));
                if let [oldest, _, _] = &earlier.map(|(key, _)| key.clone()).collect::<Vec<_>>()[..]
                {
                    table.rows.remove(oldest);
                }
            }
            (Fault::InsertChangesAnotherRow, None) => {
                table.rows.values_mut().take(1).for_each(|row| row.entry.proxy_port ^= 1);
            }
            (Fault::SuccessorReplacesDead, None) => {
                let endpoint = |entry: &Entry| (entry.address.ip, entry.address.port);
                let replaced =
                    |old: &Entry| old.status == Status::Dead && endpoint(old) == endpoint(&entry);
                table.rows.retain(|_, row| !replaced(&row.entry));
            }
            _ => {}
        }
        table.number += match self.fault {
            Fault::VersionJumps => 2,
            Fault::VersionNeverAdvances => 0,
            _ => 1,
        };
        table.stamp = match self.fault {
            Fault::TagsAlternate => table.stamp ^ 1,
            Fault::TagInSixBits => (table.stamp + 1) % 64,
            _ => table.stamp + 1,
        };
        table.writes += 1;
        table.rows.insert(key, Row { entry, tag: table.number.to_string() });
    }

    pub async fn beat(&self, address: Address, time: Time) -> StoreResult<()> {
        self.requests.borrow_mut().blind_writes += 1;
        self.requests.borrow_mut().reads += u64::from(self.has(Fault::HeartbeatReadsFirst));
        let key = address.to_string();
        let early = self.partition().rows.get(&key).cloned();
        let mut table = self.arrive().await;
        table.stamp += u64::from(self.has(Fault::HeartbeatChangesTableTag));
        let row = table.rows.get_mut(&key).filter(|_| !self.has(Fault::HeartbeatFails));
        let row = row.ok_or_else(|| StoreError::Failed(format!("no row for {address}")))?;
        match (self.fault, early) {
            (Fault::HeartbeatRewritesRow, Some(early)) => row.entry = early.entry,
            (Fault::HeartbeatChangesField, _) => row.entry.start_time = time,
            _ => {}
        }
        row.entry.heartbeat = time;
        row.tag.push('+');
        Ok(())
    }
}
