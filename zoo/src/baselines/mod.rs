//! The methods that opfuzz is measured against. Each stops at its first failure, and shrinks nothing.

mod bare;
mod classic;
mod ot_fuzzer;
pub mod program;

pub use bare::{Bare, shared};
pub use classic::{Classic, ceda, ceda_on_crdt, orleans, rollback_check};
pub use ot_fuzzer::ot_fuzzer;
