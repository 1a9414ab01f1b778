//! Subjects that take the process down or attack the report. `OPFUZZ_SUBJECT` names one.
#![no_main]

use std::hint::black_box;

use arbitrary::Arbitrary;
use opfuzz::{Event, Harness, Law, Outcome, Run, Target};
use serde::{Deserialize, Serialize};

/// Markup, and an escape sequence that clears a terminal.
const HOSTILE_TEXT: &str = "</td></svg><script>document.title='ran'</script><img src=x>\x1b[2J";

#[derive(Clone, Debug, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Arm,
    Wait(u8),
    Fire(u8),
}

/// Sets its function off when it is fired after being armed.
struct Hazard(fn(u8) -> Outcome);

impl Target for Hazard {
    type Setup = ();
    type Step = Step;

    fn run(&self, (): &(), steps: &[Step], run: &mut Run) -> Outcome {
        run.describe(|| HOSTILE_TEXT.into());
        let mut armed = false;
        for step in steps {
            run.record(|| {
                Event::at(HOSTILE_TEXT, format!("{step:?} {HOSTILE_TEXT}")).state(HOSTILE_TEXT)
            });
            match *step {
                Step::Arm => armed = true,
                Step::Fire(value) if armed => self.0(value)?,
                _ => {}
            }
        }
        Ok(())
    }
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

opfuzz::fuzz_target!(harness(&std::env::var("OPFUZZ_SUBJECT").unwrap_or_default()));

fn harness(name: &str) -> Harness {
    const LOW: Law = Law::new("hazard.low", HOSTILE_TEXT);
    const HIGH: Law = Law::new("hazard.high", HOSTILE_TEXT);
    let hazard: fn(u8) -> Outcome = match name {
        "hang" => |_| loop {
            black_box(());
        },
        "abort" => |_| std::process::abort(),
        "exit" => |_| std::process::exit(0),
        "stack" => |_| LOW.require(recurse(0) == 0, String::new),
        "memory" => |_| LOW.require(black_box(vec![1_u8; 3 << 30]).is_empty(), String::new),
        "two-laws" => |value| Err(if value < 128 { LOW } else { HIGH }.broken(HOSTILE_TEXT)),
        "harmless" => |_| Ok(()),
        _ => panic!("OPFUZZ_SUBJECT must name a hazard"),
    };
    Harness::new(name, Hazard(hazard))
}
