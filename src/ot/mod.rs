//! Operational transformation: the trait for a user's type, and the targets that test it.

mod ot_type;

pub use ot_type::{OtError, OtResult, OtType, Side};
