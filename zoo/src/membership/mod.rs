//! Faulty subjects.

pub fn specimens() -> Vec<crate::Specimen> {
    Vec::new()
}
