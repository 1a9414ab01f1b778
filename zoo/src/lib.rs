//! Faulty subjects, which prove that opfuzz's laws can fail.
//!
//! Each has a shrunk case in `artifacts/zoo/NAME`, which the tests replay.

mod specimen;

pub use specimen::{Expected, Specimen};

/// Every faulty subject.
pub fn specimens() -> Vec<Specimen> {
    #[rustfmt::skip]
    let families: &[fn() -> Vec<Specimen>] = &[
    ];
    families.iter().flat_map(|family| family()).collect()
}
