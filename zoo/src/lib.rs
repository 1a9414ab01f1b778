//! Faulty subjects, which prove that opfuzz's laws can fail.
//!
//! Each has a shrunk case in `artifacts/zoo/NAME`, which the tests replay.
#![allow(missing_docs)]

pub mod crdt;
pub mod membership;
pub mod ot;
pub mod ot_laws;
pub mod rollback;
mod specimen;

pub use specimen::{Expected, Specimen};

/// Every faulty subject.
pub fn specimens() -> Vec<Specimen> {
    let families = [
        ot::specimens,
        ot_laws::specimens,
        crdt::specimens,
        rollback::specimens,
        membership::specimens,
    ];
    families.iter().flat_map(|family| family()).collect()
}
