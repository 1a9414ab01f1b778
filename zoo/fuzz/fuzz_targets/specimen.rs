//! The faulty subject that `OPFUZZ_SUBJECT` names.
#![no_main]

opfuzz::fuzz_target!({
    let name = std::env::var("OPFUZZ_SUBJECT").unwrap_or_default();
    let found = opfuzz_zoo::specimens().into_iter().find(|s| s.harness.name() == name);
    found.expect("OPFUZZ_SUBJECT must name a subject of the zoo").harness
});
