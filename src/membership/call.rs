//! A table's calls and answers as values, so that the checkers are compiled once for all stores.

use std::fmt::{self, Display};
use std::pin::Pin;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};

use super::{Address, Entry, Requests, Store, StoreResult, Table, Time, Version, View, Vote};
use crate::printable::counted;

/// One call on a [`Table`], whose methods say what each means.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Call {
    Initialize { create_version: bool },
    ReadAll,
    ReadRow { address: Address },
    InsertRow { entry: Entry, version: Version },
    UpdateRow { entry: Entry, row_tag: String, version: Version },
    Heartbeat { address: Address, time: Time },
    Cleanup { cutoff: Time },
    DeleteCluster { cluster: String },
}

/// What a [`Call`] returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// A call that returns nothing has ended.
    Done,
    /// Whether an insert or an update was accepted.
    Written(bool),
    /// What a read saw.
    Read(View),
}

impl Call {
    /// The name of the [`Table`] method.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Initialize { .. } => "initialize",
            Self::ReadAll => "read_all",
            Self::ReadRow { .. } => "read_row",
            Self::InsertRow { .. } => "insert_row",
            Self::UpdateRow { .. } => "update_row",
            Self::Heartbeat { .. } => "heartbeat",
            Self::Cleanup { .. } => "cleanup",
            Self::DeleteCluster { .. } => "delete_cluster",
        }
    }

    pub(super) fn is_read(&self) -> bool {
        matches!(self, Self::ReadAll | Self::ReadRow { .. })
    }
}

pub(super) fn brief_votes(votes: &[Vote]) -> String {
    let votes = votes.iter().map(|vote| format!("{} at {}", vote.voter, vote.time.brief()));
    format!("[{}]", votes.collect::<Vec<_>>().join(", "))
}

impl Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())?;
        match self {
            Self::ReadAll | Self::Initialize { create_version: true } => Ok(()),
            Self::Initialize { .. } => f.write_str(" without creating a version"),
            Self::ReadRow { address } => write!(f, " {address}"),
            Self::InsertRow { entry, version } | Self::UpdateRow { entry, version, .. } => {
                write!(f, " {} {:?}", entry.address, entry.status)?;
                match entry.votes.as_slice() {
                    [] => {}
                    [vote] => write!(f, ", vote at {}", vote.time.brief())?,
                    votes => write!(f, ", {} votes", votes.len())?,
                }
                write!(f, ", if v{}", version.number.saturating_sub(1))
            }
            Self::Heartbeat { address, time } => write!(f, " {address} at {}", time.brief()),
            Self::Cleanup { cutoff } => write!(f, " before {}", cutoff.brief()),
            Self::DeleteCluster { cluster } => write!(f, " {cluster}"),
        }
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Done => f.write_str("done"),
            Self::Written(accepted) => f.write_str(if *accepted { "accepted" } else { "refused" }),
            Self::Read(view) => {
                write!(f, "v{}, {}", view.version.number, counted(view.rows.len() as u64, "row"))
            }
        }
    }
}

type Reply<'a, T> = LocalBoxFuture<'a, StoreResult<T>>;

pub(super) trait AnyTable {
    fn call<'a>(&'a self, call: &'a Call) -> Reply<'a, Answer>;
    fn release(&self) -> Reply<'_, ()>;
    fn counts(&self) -> Option<Requests>;
}

impl<T: Table> AnyTable for T {
    fn call<'a>(&'a self, call: &'a Call) -> Reply<'a, Answer> {
        let done = |()| Answer::Done;
        Box::pin(async move {
            match call {
                Call::Initialize { create_version } => {
                    self.initialize(*create_version).await.map(done)
                }
                Call::ReadAll => self.read_all().await.map(Answer::Read),
                Call::ReadRow { address } => self.read_row(*address).await.map(Answer::Read),
                Call::InsertRow { entry, version } => {
                    self.insert_row(entry, version).await.map(Answer::Written)
                }
                Call::UpdateRow { entry, row_tag, version } => {
                    self.update_row(entry, row_tag, version).await.map(Answer::Written)
                }
                Call::Heartbeat { address, time } => {
                    self.heartbeat(*address, *time).await.map(done)
                }
                Call::Cleanup { cutoff } => self.cleanup(*cutoff).await.map(done),
                Call::DeleteCluster { cluster } => self.delete_cluster(cluster).await.map(done),
            }
        })
    }

    fn release(&self) -> Reply<'_, ()> {
        Box::pin(self.close())
    }

    fn counts(&self) -> Option<Requests> {
        self.requests()
    }
}

pub(super) trait AnyStore {
    fn open<'a>(&'a self, cluster: &'a str) -> Reply<'a, Rc<dyn AnyTable>>;
    fn probe<'a>(&'a self, cluster: &'a str) -> Reply<'a, bool>;
    fn drive(&self, history: Pin<&mut dyn Future<Output = ()>>);
}

impl<S: Store> AnyStore for S {
    fn open<'a>(&'a self, cluster: &'a str) -> Reply<'a, Rc<dyn AnyTable>> {
        Box::pin(async move { Ok(Rc::new(self.connect(cluster).await?) as Rc<dyn AnyTable>) })
    }

    fn probe<'a>(&'a self, cluster: &'a str) -> Reply<'a, bool> {
        Box::pin(self.is_deleted(cluster))
    }

    fn drive(&self, history: Pin<&mut dyn Future<Output = ()>>) {
        self.block_on(history);
    }
}
