//! The faulty OT subject that `OPFUZZ_SUBJECT` names.
#![no_main]

opfuzz::fuzz_target!(opfuzz_zoo::Specimen::chosen(opfuzz_zoo::ot_specimens()).harness);
