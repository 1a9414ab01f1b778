//! The program that runs one baseline on one subject, for `time-to-bug`.

use std::cell::RefCell;
use std::time::Duration;
use std::{env, iter, process, thread};

use cpu_time::ProcessTime;
use opfuzz::Run;
use serde::{Deserialize, Serialize};

use crate::Specimen;

/// The variable that holds the [`Task`], as JSON.
pub const TASK_VARIABLE: &str = "OPFUZZ_BASELINE";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Baseline {
    Classic,
    Uniform,
    /// Needs a build for libFuzzer, which takes the seed as an argument.
    Derived,
}

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub baseline: Baseline,
    pub seed: u64,
    pub cap: Duration,
}

/// What the program prints if it finds a failure.
#[derive(Serialize, Deserialize)]
pub struct Found {
    pub cpu_seconds: f64,
    /// 0 if the method has no steps.
    pub steps: usize,
}

/// What it prints of each subject when it has no task.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub name: String,
    pub has_classic: bool,
}

fn end(steps: Option<usize>) -> ! {
    let cpu_seconds = ProcessTime::now().as_duration().as_secs_f64();
    println!("{}", serde_json::json!(steps.map(|steps| Found { cpu_seconds, steps })));
    process::exit(0)
}

/// Reads the task, and ends the process at its cap.
fn begin() -> Option<Task> {
    let task: Task = serde_json::from_str(&env::var(TASK_VARIABLE).ok()?).expect("a task");
    thread::spawn(move || {
        while let Some(left) = task.cap.checked_sub(ProcessTime::now().as_duration()) {
            thread::sleep(left);
        }
        end(None)
    });
    Some(task)
}

/// The `main` of a plain build.
pub fn main(specimens: Vec<Specimen>) {
    let Some(task) = begin() else {
        let list = specimens.iter().map(|specimen| Listing {
            name: specimen.harness.name().into(),
            has_classic: specimen.classic.is_some(),
        });
        return println!("{}", serde_json::json!(list.collect::<Vec<_>>()));
    };
    let Specimen { bare, classic, .. } = Specimen::chosen(specimens);
    let (rng, run) = (&mut fastrand::Rng::with_seed(task.seed), &mut Run::default());
    end(match (task.baseline, classic) {
        (Baseline::Classic, None) => None,
        (Baseline::Classic, Some(classic)) if !classic.is_random => (classic.run)(rng),
        (Baseline::Classic, Some(classic)) => iter::repeat(()).find_map(|()| (classic.run)(rng)),
        _ => iter::repeat(()).find_map(|()| bare.uniform(rng, run)),
    })
}

/// The body of the libFuzzer target.
pub fn fuzz(specimens: fn() -> Vec<Specimen>, bytes: &[u8]) {
    thread_local!(static STATE: RefCell<Option<(Specimen, Run)>> = const { RefCell::new(None) });
    STATE.with_borrow_mut(|state| {
        let (specimen, run) = state.get_or_insert_with(|| {
            begin();
            (Specimen::chosen(specimens()), Run::default())
        });
        if let Some(steps) = specimen.bare.derived(bytes, run) {
            end(Some(steps));
        }
    });
}

/// Makes a file of a fuzz crate run the baselines on these specimens.
#[macro_export]
macro_rules! baselines {
    ($specimens:path) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            $crate::baselines::program::fuzz($specimens, bytes)
        });

        #[cfg(not(fuzzing))]
        #[cfg_attr(not(test), unsafe(no_mangle))]
        extern "C" fn main() -> ::std::ffi::c_int {
            $crate::baselines::program::main($specimens());
            0
        }
    };
}
