//! Operational transformation: the trait for a user's type, and the targets that test it.

pub mod laws;
mod ot_type;
pub mod server;
pub mod text;

pub use ot_type::*;
