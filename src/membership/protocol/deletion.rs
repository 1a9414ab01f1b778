//! Deletion, which only the store's probe can verify, and which ends a history.

use super::actions::Taken;
use super::session::{Session, Show, first_handle};
use crate::membership::contract::failure;
use crate::membership::contract::laws::{G26, G27};
use crate::membership::situations::{DELETE_CLUSTER, FOREIGN_DELETE};
use crate::membership::{Call, Cluster, StoreError};
use crate::{Event, Failure, Law, Outcome};

impl Session<'_> {
    pub async fn delete(&mut self, handle: usize, foreign: bool) -> Outcome<Taken> {
        let own = self.handles[handle].cluster();
        self.check_isolation(own.other()).await?;
        if !foreign {
            self.delete_own(handle).await?;
        } else if self.is_populated(own.other()) {
            self.delete_foreign(handle).await?;
        } else {
            // The probe could not tell whether an empty cluster was spared.
            return Ok(Taken::Idle);
        }
        Ok(Taken::EndedHistory)
    }

    async fn delete_own(&mut self, handle: usize) -> Outcome {
        let own = self.handles[handle].cluster();
        self.journal.reach(DELETE_CLUSTER);
        self.require_present(own, &G26).await?;
        self.send_delete(handle, own).await?.map_err(|e| failure(&G26, "delete_cluster", e))?;
        if !self.probe(own, false).await? {
            let detail = format!("the probe still finds data of cluster {own:?}");
            return Err(G26.broken_at("not deleted", detail));
        }
        self.require_spared(own.other(), &G26).await
    }

    async fn delete_foreign(&mut self, handle: usize) -> Outcome {
        let own = self.handles[handle].cluster();
        self.journal.reach(FOREIGN_DELETE);
        self.require_present(own.other(), &G26).await?;
        let refused = match self.send_delete(handle, own.other()).await? {
            Ok(()) => false,
            Err(StoreError::ForeignCluster) => true,
            Err(error) => return Err(failure(&G27, "delete_cluster", error)),
        };
        self.require_spared(own, &G27).await?;
        if refused {
            self.require_present(own.other(), &G27).await?;
        } else if self.probe(own.other(), true).await? {
            return Ok(());
        }
        let owner = self.best_informed(own.other());
        self.require_whole(owner, &G27).await?;
        self.delete_own(owner).await
    }

    async fn send_delete(
        &mut self,
        handle: usize,
        cluster: Cluster,
    ) -> Outcome<Result<(), StoreError>> {
        let call = Call::DeleteCluster { cluster: self.fixture.id(cluster).into() };
        let answer = self.send(handle, &call, Show::Always).await;
        // The ids differ from run to run.
        self.amend(|event| {
            event.action = format!("delete_cluster {cluster:?}");
            if let Ok(Err(StoreError::ForeignCluster)) = answer {
                event.state = "refused".into();
            }
        });
        Ok(answer?.map(drop))
    }

    fn is_populated(&mut self, cluster: Cluster) -> bool {
        !self.memory(first_handle(cluster)).view.rows.is_empty()
    }

    /// The report shows the probe if its answer is `notable`.
    async fn probe(&mut self, cluster: Cluster, notable: bool) -> Outcome<bool> {
        let event = self.journal.record(|| Event::at("probe", format!("is_deleted {cluster:?}")));
        let deleted = self.fixture.is_deleted(cluster).await?;
        self.journal.amend(event, |event| {
            (event.state, event.minor) = (deleted.to_string(), deleted != notable);
        });
        Ok(deleted)
    }

    async fn require_present(&mut self, cluster: Cluster, law: &Law) -> Outcome {
        if self.is_populated(cluster) && self.probe(cluster, true).await? {
            let detail = format!("the probe finds cluster {cluster:?} deleted, though it had rows");
            return Err(law.broken_at("wrongly deleted", detail));
        }
        Ok(())
    }

    async fn require_spared(&mut self, cluster: Cluster, law: &Law) -> Outcome {
        self.require_present(cluster, law).await?;
        self.require_whole(self.best_informed(cluster), law).await
    }

    async fn require_whole(&mut self, handle: usize, law: &Law) -> Outcome {
        let read = self.read_all(handle, Show::OnFailure, law).await;
        // A read that fails now is the deletion's doing too.
        read.map_err(|failure| match failure {
            Failure::Violation(seen) if seen.law != Law::PANIC.name => {
                law.broken_at(seen.cause, seen.detail)
            }
            other => other,
        })
    }
}
