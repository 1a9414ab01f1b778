//! The faulty CRDT that `OPFUZZ_SUBJECT` names.
#![no_main]

opfuzz::fuzz_target!(opfuzz_zoo::Specimen::chosen(opfuzz_zoo::crdt::specimens()).harness);
