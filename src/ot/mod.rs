//! Operational transformation: the trait for a user's type, and the targets that test it.

pub mod control;
pub mod convergence;
pub mod effects;
mod intention;
pub mod laws;
mod ot_type;
pub mod server;
mod shared_laws;
pub mod text;

pub use convergence::Convergence;
pub use ot_type::*;
pub use shared_laws::{Checked, Halt};
