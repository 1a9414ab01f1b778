//! Control algorithms: what each site stores, and what it transforms an arriving operation against.

mod factorise;
mod history;
mod peers;
mod streams;
mod transformer;
mod vector_time;

pub use factorise::Factorise;
pub use history::{Entry, History};
pub use peers::Peers;
pub use streams::Streams;
pub use transformer::Transformer;
pub use vector_time::{OpId, VectorTime};

use super::{Checked, OtType};
use crate::{Run, Situation};

/// A control algorithm, with the state of all its sites. The documents are the caller's.
///
/// Implement it to test your own, with [`Convergence::with_control`](super::Convergence::with_control).
pub trait Control<T: OtType> {
    /// Starts with this many sites, none of which has applied anything.
    fn new(sites: usize) -> Self
    where
        Self: Sized;

    /// The situations that it marks.
    fn situations() -> Vec<Situation>
    where
        Self: Sized,
    {
        Vec::new()
    }

    /// The site of `id` has made and applied `op`.
    fn local(&mut self, id: OpId, op: T::Op);

    /// Passes the next message from one site to another. Sites must relay what they have
    /// received, so that after enough calls `to` has all that `from` has.
    fn send(
        &mut self,
        from: usize,
        to: usize,
        with: &mut Transformer<T>,
    ) -> Checked<Delivery<T::Op>>;

    /// Breaks the connection between two sites, and says whether there was one.
    fn disconnect(&mut self, _a: usize, _b: usize, _run: &mut Run) -> bool {
        false
    }

    /// How many operations `site` has in its history.
    fn history_len(&self, site: usize) -> usize;
}

/// What arrived.
#[derive(Debug)]
pub enum Delivery<Op> {
    /// There was nothing to send.
    Nothing,
    /// Only news of what the sender has applied.
    Acknowledgement,
    /// An operation that the receiver already had.
    Duplicate(OpId),
    /// An operation, transformed for the receiver to apply now.
    Apply(Entry<Op>),
}
