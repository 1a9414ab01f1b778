//! The rollback family, through its public interface.

mod bad_input;
mod checkpoints;
mod engines;
mod random;
mod simulation;
mod undo_redo;

use opfuzz::rollback::{Event, Lp, Mode, Model, Simulation};
use opfuzz::{Failure, Harness, Outcome, Summary, Target, Violation};

const MODES: [Mode; 3] = [Mode::Sequential, Mode::UndoAll, Mode::RollbackCheck];

fn search(target: impl Target + 'static, cases: u64) -> Summary {
    Harness::new("test", target).without_case_files().seed(1).cases(cases).check().unwrap()
}

#[track_caller]
fn violation<T>(outcome: Outcome<T>) -> Violation {
    match outcome {
        Err(Failure::Violation(violation)) => *violation,
        Err(other) => panic!("{other}"),
        Ok(_) => panic!("nothing was found"),
    }
}

/// Two LPs with no state. LP 0 calls `init`, and each event calls `forward` with its name.
#[derive(Clone, Copy)]
struct Scripted {
    init: fn(&mut Lp<char>),
    forward: fn(char, &mut Lp<char>),
}

impl Scripted {
    /// With one first event, `a`, at time 1.
    fn new(forward: fn(char, &mut Lp<char>)) -> Self {
        Self { init: |lp| lp.send(0, 1.0, 'a'), forward }
    }

    /// The names of the events, as they commit.
    fn run(&self, mode: Mode) -> Outcome<String> {
        let mut output = String::new();
        Simulation::new(self).output(|text| output += &text.replace('\n', "")).run(mode)?;
        Ok(output)
    }
}

impl Model for Scripted {
    type State = ();
    type Message = char;
    type Undo = ();

    fn lps(&self) -> usize {
        2
    }

    fn end_time(&self) -> f64 {
        10.0
    }

    fn zero_delay_limit(&self) -> u64 {
        1000
    }

    fn init(&self, lp: &mut Lp<char>) {
        if lp.id() == 0 {
            (self.init)(lp);
        }
    }

    fn forward(&self, (): &mut (), event: &mut Event<char>, lp: &mut Lp<char>) {
        lp.output(event.message);
        (self.forward)(event.message, lp);
    }

    fn reverse(&self, (): &mut (), _: &mut Event<char>, _: &mut Lp<char>) {}
}
