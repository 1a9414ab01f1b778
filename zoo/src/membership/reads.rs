//! Reads, and their faults.

use opfuzz::membership::{Address, Row, View};

use super::Fault;
use super::store::{Handle, Partition};

const PAGE: usize = 100;

fn rows(partition: &Partition) -> Vec<Row> {
    partition.rows.values().cloned().collect()
}

impl Handle {
    pub async fn scan(&self) -> View {
        match self.fault {
            Fault::TornByUpdate | Fault::TornByCleanup => return self.scan_in_two_requests().await,
            Fault::ReadGivesUp => return self.scan_three_times().await,
            Fault::CommitBetweenPages => return self.scan_in_pages().await,
            _ => drop(self.arrive().await),
        }
        let (version, mut rows) = {
            let partition = self.partition();
            (partition.version(), rows(&partition))
        };
        let known = self.known.replace(version.number);
        match self.fault {
            Fault::FirstPageOnly => rows.truncate(PAGE),
            Fault::ThousandRowsOnly => rows.truncate(1000),
            Fault::OtherClustersRows => {
                let all = self.partitions.borrow();
                let longer = all.iter().filter(|(id, _)| id.starts_with(&self.cluster)).skip(1);
                rows.extend(longer.flat_map(|(_, partition)| partition.rows.values().cloned()));
            }
            Fault::CacheDropsVotes if known == version.number => {
                rows.iter_mut().for_each(|row| row.entry.votes.clear());
            }
            // It fetches the rows of the next commit, and takes them for all that it has missed.
            Fault::ReaderTakesOneStep if self.requests.borrow().conditional_writes == 0 => {
                let beaten = self.requests.borrow().blind_writes > 0;
                rows.retain(|row| beaten || row.tag.parse().is_ok_and(|at: i64| at <= known + 1));
            }
            _ => {}
        }
        View { rows, version }
    }

    /// Reads again if it sees that the table has changed, but sees only one kind of change.
    async fn scan_in_two_requests(&self) -> View {
        let changes = |partition: &Partition| match self.fault {
            Fault::TornByCleanup => partition.writes as i64,
            _ => partition.number - partition.writes as i64,
        };
        loop {
            let (version, before) = {
                let partition = self.partition();
                (partition.version(), changes(&partition))
            };
            let partition = self.arrive().await;
            if changes(&partition) == before {
                return View { rows: rows(&partition), version };
            }
        }
    }

    /// Reads again if the table has changed, but returns the third try whatever it is.
    async fn scan_three_times(&self) -> View {
        let mut tries = 0;
        loop {
            let version = self.partition().version();
            let partition = self.arrive().await;
            tries += 1;
            if partition.version() == version || tries == 3 {
                return View { rows: rows(&partition), version };
            }
        }
    }

    async fn scan_in_pages(&self) -> View {
        let mut view = View { rows: Vec::new(), version: self.partition().version() };
        loop {
            let page = {
                let partition = self.partition();
                let after = view.rows.last().map(|row| row.entry.address.to_string());
                let rest = partition.rows.iter().filter(|(key, _)| Some(*key) > after.as_ref());
                rest.take(PAGE + 1).map(|(_, row)| row.clone()).collect::<Vec<_>>()
            };
            let more = page.len() > PAGE;
            view.rows.extend(page.into_iter().take(PAGE));
            if !more {
                return view;
            }
            drop(self.arrive().await);
        }
    }

    pub async fn get(&self, address: Address) -> View {
        // For IPv6, the address's own text has brackets.
        let key = match self.fault {
            Fault::KeyBuiltTwoWays => {
                format!("{}:{}@{}", address.ip, address.port, address.generation)
            }
            _ => address.to_string(),
        };
        let early = self.partition().version();
        let partition = self.arrive().await;
        let version = if self.has(Fault::TornRow) { early } else { partition.version() };
        View { rows: partition.rows.get(&key).cloned().into_iter().collect(), version }
    }
}
