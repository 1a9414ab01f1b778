//! The faulty subject or the hazard that `OPFUZZ_SUBJECT` names.
#![no_main]

use opfuzz_zoo::{hazards, specimens};

opfuzz::fuzz_target!({
    let name = std::env::var("OPFUZZ_SUBJECT").unwrap_or_default();
    let specimen = || specimens().into_iter().map(|s| s.harness).find(|s| s.name() == name);
    hazards::harness(&name).or_else(specimen).expect("OPFUZZ_SUBJECT must name a subject of the zoo")
});
