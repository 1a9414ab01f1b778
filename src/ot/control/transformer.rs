//! A control algorithm's access to the OT type, with each call checked and counted.

use super::{Entry, VectorTime};
use crate::ot::shared_laws::{legal, show_pair, well_formed};
use crate::ot::{Checked, OtType, Side};
use crate::{Run, Situation};

/// Calls the type for a control algorithm. Ties go to the lower site.
pub struct Transformer<'a, T> {
    ty: &'a T,
    /// For marking situations.
    pub run: &'a mut Run,
    transforms: u64,
    transposes: u64,
}

impl<T> Transformer<'_, T> {
    /// Counts calls of `transform` and `transform_pair`.
    pub const TRANSFORMS: Situation = Situation::new("a transform of concurrent operations");
    /// Counts calls of `transpose`.
    pub const TRANSPOSES: Situation = Situation::new("a transposition");
}

/// The type notices only this many pairs of a case: it can cost as much as transforming them.
const NOTICED_PAIRS: u64 = 256;

impl<'a, T: OtType> Transformer<'a, T> {
    /// Its calls are added to the counts of `run` when it is dropped.
    pub fn new(ty: &'a T, run: &'a mut Run) -> Self {
        Self { ty, run, transforms: 0, transposes: 0 }
    }

    #[inline]
    fn count_transform(&mut self, left: &T::Op, right: &T::Op) {
        self.transforms += 1;
        if self.transforms <= NOTICED_PAIRS {
            self.ty.notice(left, right, self.run);
        }
    }

    /// IT: `entry`, rewritten to follow the concurrent `other`.
    #[inline]
    pub fn transform(
        &mut self,
        entry: &Entry<T::Op>,
        other: &Entry<T::Op>,
    ) -> Checked<Entry<T::Op>> {
        let side = if entry.id.site < other.id.site { Side::Left } else { Side::Right };
        match side {
            Side::Left => self.count_transform(&entry.op, &other.op),
            Side::Right => self.count_transform(&other.op, &entry.op),
        }
        let result = self.ty.transform(&entry.op, &other.op, side);
        let op = legal("transform", result, || show_pair(self.ty, &entry.op, &other.op))?;
        Ok(Entry { id: entry.id, op })
    }

    /// DualIT: rewrites each of two concurrent operations to follow the other.
    #[inline]
    pub fn transform_pair(&mut self, a: &mut Entry<T::Op>, b: &mut Entry<T::Op>) -> Checked {
        let (left, right) = if a.id.site < b.id.site { (a, b) } else { (b, a) };
        self.count_transform(&left.op, &right.op);
        let result = self.ty.transform_pair(&mut left.op, &mut right.op);
        legal("transform", result, || show_pair(self.ty, &left.op, &right.op))
    }

    /// Checks an operation that `function` rewrote, and that will be stored.
    #[inline]
    pub fn validate(&self, function: &str, entry: &Entry<T::Op>) -> Checked {
        Ok(well_formed(self.ty, function, &entry.op)?)
    }

    /// Factorise: transposes `entries` until the `count` of them that are in `context` come first.
    /// Those after the last of these are not touched.
    pub fn factorise(
        &mut self,
        entries: &mut [Entry<T::Op>],
        context: &VectorTime,
        count: usize,
    ) -> Checked {
        let placed =
            entries.iter().take(count).take_while(|entry| context.contains(entry.id)).count();
        let (entries, count) = (&mut entries[placed..], count - placed);
        let (mut placed, mut touched) = (0, 0);
        while placed < count {
            touched += 1;
            if context.contains(entries[touched - 1].id) {
                self.bring_to_front(&mut entries[placed..touched])?;
                placed += 1;
            }
        }
        entries[..touched].iter().try_for_each(|entry| self.validate("transpose", entry))
    }

    /// Transposes the last entry past all the others.
    fn bring_to_front(&mut self, entries: &mut [Entry<T::Op>]) -> Checked {
        let Some((last, others)) = entries.split_last_mut() else { return Ok(()) };
        for other in others.iter_mut().rev() {
            self.transposes += 1;
            let result = self.ty.transpose(&mut other.op, &mut last.op);
            legal("transpose", result, || show_pair(self.ty, &other.op, &last.op))?;
        }
        entries.rotate_right(1);
        Ok(())
    }
}

impl<T> Drop for Transformer<'_, T> {
    fn drop(&mut self) {
        self.run.reach_times(Self::TRANSFORMS, self.transforms);
        self.run.reach_times(Self::TRANSPOSES, self.transposes);
    }
}
