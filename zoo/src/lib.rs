//! Faulty subjects, which prove that opfuzz's laws can fail, and the methods that it is measured
//! against.
//!
//! Each subject has a shrunk case in `artifacts/zoo/NAME`, which the tests replay.
#![allow(missing_docs)]

pub mod baselines;
#[cfg(feature = "subjects")]
pub mod crdt;
#[cfg(feature = "subjects")]
pub mod membership;
#[cfg(feature = "subjects")]
pub mod ot;
#[cfg(feature = "subjects")]
pub mod ot_laws;
#[cfg(feature = "subjects")]
pub mod rollback;
mod saved;
mod specimen;

pub use saved::{saved_cases, saved_steps};
pub use specimen::{Expected, Specimen};

/// The faulty subjects of the three OT targets.
#[cfg(feature = "subjects")]
pub fn ot_specimens() -> Vec<Specimen> {
    [ot::specimens, ot_laws::specimens].iter().flat_map(|part| part()).collect()
}

/// Every faulty subject.
#[cfg(feature = "subjects")]
pub fn specimens() -> Vec<Specimen> {
    let families = [ot_specimens, crdt::specimens, rollback::specimens, membership::specimens];
    families.iter().flat_map(|family| family()).collect()
}

/// The family of a subject, which is also its target in `zoo/fuzz`.
pub fn family(subject: &str) -> &str {
    match subject.split('-').next().unwrap_or_default() {
        "laws" | "server" => "ot",
        family => family,
    }
}

/// Whether a subject is in the third that no tuning looks at. Its name alone decides.
pub fn is_held_out(subject: &str) -> bool {
    subject.bytes().map(usize::from).sum::<usize>().is_multiple_of(3)
}
