//! What a heartbeat and the update after it may cost, for stores that count their requests.

use super::session::{Session, Show};
use crate::Outcome;
use crate::membership::contract::laws::{G03, HEARTBEAT_BUDGET, UPDATE_BUDGET};
use crate::membership::situations::BUDGET_CHECKED;
use crate::membership::{Call, Requests};

fn listed(Requests { reads, conditional_writes, blind_writes }: Requests) -> String {
    format!(
        "reads: {reads}, conditional writes: {conditional_writes}, blind writes: {blind_writes}"
    )
}

impl Session<'_> {
    /// As [`verified`](Session::verified), with the requests of the call alone.
    pub async fn metered(
        &mut self,
        handle: usize,
        call: &Call,
    ) -> Outcome<(bool, Option<Requests>)> {
        let before = self.handles[handle].requests();
        let accepted = self.call(handle, call, Show::Always).await?;
        let spent = before.zip(self.handles[handle].requests()).map(|(before, after)| Requests {
            reads: after.reads.wrapping_sub(before.reads),
            conditional_writes: after.conditional_writes.wrapping_sub(before.conditional_writes),
            blind_writes: after.blind_writes.wrapping_sub(before.blind_writes),
        });
        self.read_all(handle, Show::OnFailure, &G03).await?;
        Ok((accepted, spent))
    }

    pub fn check_heartbeat_budget(&mut self, spent: Option<Requests>) -> Outcome {
        let Some(spent) = spent else { return Ok(()) };
        self.journal.reach(BUDGET_CHECKED);
        let budget = Requests { blind_writes: 1, ..Requests::default() };
        HEARTBEAT_BUDGET
            .require(spent == budget, || format!("the heartbeat took {}", listed(spent)))
    }

    /// An update may read, but no more after a heartbeat than it does otherwise.
    pub fn check_update_budget(&mut self, spent: Option<Requests>, beaten: bool) -> Outcome {
        let Some(spent) = spent else { return Ok(()) };
        if !beaten {
            self.reads_per_update = self.reads_per_update.max(Some(spent.reads));
            return Ok(());
        }
        self.journal.reach(BUDGET_CHECKED);
        let attempts = spent.conditional_writes.saturating_add(spent.blind_writes);
        let usual = self.reads_per_update.unwrap_or(spent.reads);
        UPDATE_BUDGET.require(attempts == 1 && spent.reads <= usual, || {
            let compared =
                self.reads_per_update.map(|n| format!("\nother updates took reads: {n}"));
            format!("the update took {}{}", listed(spent), compared.unwrap_or_default())
        })
    }
}
