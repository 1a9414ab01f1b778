//! The two laws of undo, as every engine checks them.

mod differences;
pub mod outline;

use std::fmt::Debug;

use smallvec::SmallVec;

use super::lp::Effects;
use super::order::Key;
use super::random::Cursor;
use super::world::World;
use super::{After, Checkpoints, Model, laws};
use crate::printable::counted;
use crate::{Failure, Outcome};
pub use differences::Differences;

/// `==`, except that a value that holds a NaN is the same as one that prints alike.
#[inline]
pub fn same<T: PartialEq + Debug>(expected: &T, actual: &T) -> bool {
    #[cold]
    #[allow(clippy::eq_op)]
    fn same_but_for_nan<T: PartialEq + Debug>(expected: &T, actual: &T) -> bool {
        let print = |value| format!("{value:#?}");
        expected != expected && outline::changes(&print(expected), &print(actual)).is_empty()
    }
    expected == actual || same_but_for_nan(expected, actual)
}

#[inline]
pub fn same_effects<Message: PartialEq + Debug>(
    a: &Effects<Message>,
    b: &Effects<Message>,
) -> bool {
    a.sent.len() == b.sent.len()
        && a.sent.iter().zip(&b.sent).all(|(a, b)| a.key == b.key && same(&a.message, &b.message))
        && (a.output.is_empty() && b.output.is_empty() || a.output == b.output)
        && a.suspension == b.suspension
}

/// "3 events deep".
pub fn deep(depth: usize) -> String {
    format!("{} deep", counted(depth as u64, "event"))
}

/// An event that is being undone or run again.
pub struct Subject<'a, M: Model> {
    pub key: &'a Key,
    pub message: &'a M::Message,
    /// How many events its LP has undone in a row, up to this one.
    pub depth: usize,
}

/// One LP's state and streams at some moment.
pub struct Snapshot<'c, M: Model, C: Checkpoints<M>> {
    checkpoints: &'c C,
    saved: C::Checkpoint,
    cursors: SmallVec<Cursor, 1>,
}

impl<M: Model, C: Checkpoints<M>> Drop for Snapshot<'_, M, C> {
    #[inline]
    fn drop(&mut self) {
        self.checkpoints.clean(&mut self.saved);
    }
}

impl<'c, M: Model, C: Checkpoints<M>> Snapshot<'c, M, C> {
    #[inline(always)]
    pub fn take(checkpoints: &'c C, world: &World<M>, lp: usize) -> Self {
        let cursors = match world.streams(lp) {
            [only] => SmallVec::inline([only.cursor]),
            streams => streams.iter().map(|stream| stream.cursor).collect(),
        };
        Self { checkpoints, saved: checkpoints.save(&world.states[lp]), cursors }
    }

    #[inline(always)]
    pub fn matches(&self, world: &World<M>, lp: usize, after: After) -> bool {
        self.cursors.iter().zip(world.streams(lp)).all(|(saved, stream)| *saved == stream.cursor)
            && self.checkpoints.compare(&self.saved, &world.states[lp], after)
    }

    pub fn print(&self, model: &M) -> String {
        self.checkpoints.print(model, &self.saved)
    }

    /// How the LP differs from this snapshot. The snapshot is what was expected, except after a
    /// sequential run.
    #[cold]
    pub fn differences(&self, world: &World<M>, lp: usize, after: After) -> Differences {
        let state = &world.states[lp];
        let differs = !self.checkpoints.compare(&self.saved, state, after);
        let explained = differs.then(|| self.checkpoints.explain(&self.saved, state, after));
        let now = Self::take(self.checkpoints, world, lp);
        let (expected, actual) =
            if after == After::SequentialRun { (&now, self) } else { (self, &now) };
        let mut differences = Differences::default();
        match explained {
            Some(lines) if lines.is_empty() => {
                differences.state(&expected.print(world.model), &actual.print(world.model));
            }
            lines => {
                lines.into_iter().flatten().for_each(|(at, line)| differences.remark(&at, line))
            }
        }
        for (index, (&a, &b)) in expected.cursors.iter().zip(&actual.cursors).enumerate() {
            differences.stream(index, (a, b), |draws, ahead| match (after, ahead) {
                (After::Undo, true) => format!("{draws} too few undone"),
                (After::Undo, false) => format!("{draws} too many undone"),
                (_, true) => format!("{draws} too many made"),
                (_, false) => format!("{draws} too few made"),
            });
        }
        differences
    }

    /// The first law, where this snapshot is from before the event that has just been undone.
    #[inline(always)]
    pub fn check_undo(&self, world: &World<M>, event: Subject<M>) -> Outcome {
        match self.matches(world, event.key.lp(), After::Undo) {
            true => Ok(()),
            false => Err(self.not_undone(world, event)),
        }
    }

    #[cold]
    fn not_undone(&self, world: &World<M>, Subject { key, message, depth }: Subject<M>) -> Failure {
        let (lp, event) = (key.lp(), world.event(key, message));
        let heading = format!("{} undid {event}, in a rollback {}", world.name(lp), deep(depth));
        let signs = ("before the event", "after undoing it");
        let differences = self.differences(world, lp, After::Undo);
        differences.broken(laws::UNDO, world.model.kind(lp), &heading, signs)
    }

    /// The second law, where this snapshot is from after the first run of the event that has
    /// just run again.
    #[inline(always)]
    pub fn check_redo(
        &self,
        world: &World<M>,
        event: Subject<M>,
        runs: [&Effects<M::Message>; 2],
    ) -> Outcome {
        match self.matches(world, event.key.lp(), After::Redo) && same_effects(runs[0], runs[1]) {
            true => Ok(()),
            false => Err(self.not_redone(world, event, runs)),
        }
    }

    #[cold]
    fn not_redone(
        &self,
        world: &World<M>,
        Subject { key, message, depth }: Subject<M>,
        [first, second]: [&Effects<M::Message>; 2],
    ) -> Failure {
        let (lp, event) = (key.lp(), world.event(key, message));
        let heading =
            format!("{} ran {event} again, after a rollback {}", world.name(lp), deep(depth));
        let mut differences = self.differences(world, lp, After::Redo);
        differences.effects(first, second);
        let signs = ("the time before", "this time");
        differences.broken(laws::REDO, world.model.kind(lp), &heading, signs)
    }
}
