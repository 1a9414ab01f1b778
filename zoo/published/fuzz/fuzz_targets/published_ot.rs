//! The published OT crate that `OPFUZZ_SUBJECT` names.
#![no_main]

opfuzz::fuzz_target!(opfuzz_zoo::Specimen::chosen(opfuzz_published_fuzz::ot()).harness);
