//! What a CRDT needs of its network.

use std::fmt::{self, Display};

/// The guarantee that the simulated network keeps. Within it, anything may happen. Every update
/// arrives in the end, and may arrive again unless [`exactly_once`](Delivery::exactly_once) is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delivery {
    pub(super) order: Order,
    pub(super) duplicates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Any,
    Fifo,
    Causal,
}

impl Delivery {
    /// Updates arrive in any order.
    pub const ANY_ORDER: Self = Self { order: Order::Any, duplicates: true };
    /// The updates of one author arrive in the order in which it made them.
    pub const FIFO: Self = Self { order: Order::Fifo, duplicates: true };
    /// An update arrives after all those that its author had seen.
    pub const CAUSAL: Self = Self { order: Order::Causal, duplicates: true };

    /// The same order, and no replica is given an update that it already holds.
    pub const fn exactly_once(self) -> Self {
        Self { duplicates: false, ..self }
    }
}

impl Display for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.order {
            Order::Any => "delivery in any order",
            Order::Fifo => "FIFO delivery",
            Order::Causal => "causal delivery",
        })?;
        f.write_str(if self.duplicates { " at least once" } else { " exactly once" })
    }
}
