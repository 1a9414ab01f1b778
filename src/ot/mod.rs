//! Operational transformation: the trait for a user's type, and the targets that test it.

mod intention;
pub mod laws;
mod ot_type;
pub mod server;
mod shared_laws;
pub mod text;

pub use ot_type::*;
pub use shared_laws::{Checked, Halt};
