//! The setup and the steps of a case.

use arbitrary::{Arbitrary, Result, Unstructured};
use serde::{Deserialize, Serialize};

use crate::{Draws, pick};

/// How a case starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// How many replicas there are beyond two, modulo 4.
    pub extra_replicas: u16,
}

impl Setup {
    pub(super) fn replicas(&self) -> usize {
        2 + pick(self.extra_replicas, 4)
    }
}

/// One thing that a replica or the network does. Numbers are intents, resolved by [`pick`].
///
/// Messages count from 0: all updates in the order made, and then the differences made for the
/// receiver. If the one named cannot arrive now, the number picks among those that can.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Step {
    /// A replica makes an edit, whose update sets off for all the others.
    Edit { replica: u16, draws: Draws },
    /// One of the messages on their way to a replica arrives.
    Deliver { to: u16, message: u16 },
    /// A message that a replica already holds arrives again.
    Redeliver { to: u16, message: u16 },
    /// Every update that can reach a replica does, perhaps as one batch: these, then the oldest.
    CatchUp { to: u16, batch: bool, first: Vec<u16> },
    /// Every replica catches up, oldest update first.
    Exchange,
    /// A replica sends another the difference between them, which arrives now or later.
    Diff { from: u16, to: u16, delayed: bool },
    /// A replica merges another into itself.
    Merge { from: u16, to: u16 },
    /// The replicas whose bits are set are cut off from the rest. 0 reconnects them.
    Partition { cut_off: u8 },
    /// A replica saves, for a later `Restore`.
    Save { replica: u16 },
    /// A replica saves, stops and loads.
    Restart { replica: u16, new_id: bool },
    /// A replica crashes, and starts from its last save or from nothing.
    Restore { replica: u16 },
    /// A replica is copied, and the copy joins the others.
    Fork { replica: u16 },
    /// A replica undoes.
    Undo { replica: u16 },
    /// A replica redoes.
    Redo { replica: u16 },
}

impl Step {
    /// Whether it makes an update, if it does anything.
    pub(super) fn is_change(&self) -> bool {
        matches!(self, Self::Edit { .. } | Self::Undo { .. } | Self::Redo { .. })
    }

    /// Whether it brings one replica news, which `Exchange` might do as well.
    pub(super) fn is_transfer(&self) -> bool {
        use Step::*;
        matches!(self, Deliver { .. } | CatchUp { .. } | Diff { .. } | Merge { .. })
    }

    /// Renumbers the messages for a case without update `gone`. False if the step goes with it.
    pub(super) fn forget_update(&mut self, gone: u16) -> bool {
        match self {
            Self::Deliver { message, .. } | Self::Redeliver { message, .. } => {
                return renumber(message, gone);
            }
            Self::CatchUp { first, .. } => first.retain_mut(|message| renumber(message, gone)),
            _ => {}
        }
        true
    }

    /// Renumbers the replicas for a case without `gone`. False if the step goes with it.
    pub(super) fn forget_replica(&mut self, gone: u16) -> bool {
        if let Self::Partition { cut_off } = self {
            let below = (1 << gone) - 1;
            *cut_off = *cut_off & below | *cut_off >> 1 & !below;
        }
        self.replicas_mut().all(|replica| renumber(replica, gone))
    }

    /// The fields that name a replica.
    pub(super) fn replicas_mut(&mut self) -> impl Iterator<Item = &mut u16> {
        let (first, second) = match self {
            Self::Exchange | Self::Partition { .. } => (None, None),
            Self::Diff { from, to, .. } | Self::Merge { from, to } => (Some(from), Some(to)),
            Self::Deliver { to, .. } | Self::Redeliver { to, .. } | Self::CatchUp { to, .. } => {
                (Some(to), None)
            }
            Self::Edit { replica, .. }
            | Self::Save { replica }
            | Self::Restart { replica, .. }
            | Self::Restore { replica }
            | Self::Fork { replica }
            | Self::Undo { replica }
            | Self::Redo { replica } => (Some(replica), None),
        };
        first.into_iter().chain(second)
    }
}

fn renumber(number: &mut u16, gone: u16) -> bool {
    let stays = *number != gone;
    *number -= u16::from(*number > gone);
    stays
}

/// A derived `Arbitrary` would make one step in 14 an edit, and most cases would have none. The
/// kind comes from the fourth byte, as in a derived enum, which is where the random driver fixes it.
impl<'a> Arbitrary<'a> for Step {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        const RECORD: usize = 32;
        Self::arbitrary_take_rest(Unstructured::new(u.bytes(u.len().min(RECORD))?))
    }

    fn arbitrary_take_rest(mut u: Unstructured<'a>) -> Result<Self> {
        let (replica, _, kind): (u16, u8, u8) = u.arbitrary()?;
        let (from, to) = (replica, replica);
        Ok(match kind {
            0..104 => Self::Edit { replica, draws: Draws::arbitrary_take_rest(u)? },
            104..136 => Self::Deliver { to, message: u.arbitrary()? },
            136..146 => Self::Redeliver { to, message: u.arbitrary()? },
            146..162 => {
                let style: u16 = u.arbitrary()?;
                let pairs = u.take_rest().as_chunks().0.iter();
                let first = match style >> 14 {
                    // Newest first is the hardest order for a buffer, and chance never gives it.
                    3 => vec![u16::MAX; 64],
                    _ => pairs.map(|&pair| u16::from_le_bytes(pair)).collect(),
                };
                Self::CatchUp { to, batch: style % 2 == 1, first }
            }
            162..180 => Self::Exchange,
            180..196 => Self::Diff { from, to: u.arbitrary()?, delayed: u.arbitrary()? },
            196..204 => Self::Merge { from, to: u.arbitrary()? },
            204..208 => Self::Partition { cut_off: replica as u8 },
            208..216 => Self::Save { replica },
            216..226 => Self::Restart { replica, new_id: u.arbitrary()? },
            226..234 => Self::Restore { replica },
            234..240 => Self::Fork { replica },
            240..250 => Self::Undo { replica },
            250.. => Self::Redo { replica },
        })
    }
}
