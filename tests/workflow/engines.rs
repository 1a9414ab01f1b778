//! `opfuzz fuzz` under each engine, and each engine's own command.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::*;

/// Each engine alone, and the default, which is none.
const SEARCHES: [&str; 4] = ["libfuzzer", "afl", "honggfuzz", ""];

fn fuzz_command(subject: &str, engine: &str, words: &str) -> Command {
    let option = if engine.is_empty() { "" } else { "--engine" };
    on_zoo(subject, "fuzz", &format!("{option} {engine} --json {words}"))
}

fn fuzz(subject: &str, engine: &str, words: &str) -> Ran {
    run(&mut fuzz_command(subject, engine, words))
}

fn binary(engine: &str, target: &str) -> String {
    match engine {
        "libfuzzer" => format!("{ROOT}/target/{}/release/{target}", host()),
        "afl" => format!("{ROOT}/target/afl/release/{target}"),
        _ => format!("{ROOT}/target/honggfuzz/{}/release/{target}", host()),
    }
}

#[test]
fn each_engine_finds_a_fault_of_each_family_and_the_result_reproduces_under_all() {
    let mut cases = Vec::new();
    for engine in SEARCHES {
        for subject in FAULTS {
            let found = fuzz(subject, engine, "--time 120").violation();
            assert!(steps(&found) <= 8, "{found}");
            let again =
                run(on_zoo(subject, "shrink", "--json").arg(path(&found["artifact"]))).violation();
            assert_eq!(again["law"], found["law"]);
            cases.push((subject, again));
        }
    }
    for (engine, (subject, found)) in
        ENGINES.iter().flat_map(|engine| cases.iter().map(move |case| (engine, case)))
    {
        let (mut target, case) =
            (command(binary(engine, family(subject)), ""), path(&found["case_file"]));
        target.env("OPFUZZ_SUBJECT", subject).arg(&case).stdin(fs::File::open(&case).unwrap());
        let Ran { status, err, .. } = run(&mut target);
        let signature = format!("assertion failed: {} FuzzerHash=", found["law"].as_str().unwrap());
        assert!(status != Some(0) && err.contains(&signature), "{engine}: {err}");
    }
}

#[test]
fn every_target_runs_clean_under_each_engine() {
    for engine in ENGINES {
        for target in run(&mut opfuzz("list")).out.lines() {
            let summary =
                run(&mut opfuzz(&format!("fuzz {target} --engine {engine} --time 4 --json")))
                    .exits(0)
                    .json();
            assert!(summary["cases"].as_u64() > Some(10), "{engine}: {summary}");
        }
    }
}

#[test]
fn keeping_going_reports_each_fault_once() {
    for engine in SEARCHES {
        let summary = fuzz("two-laws", engine, "--keep-going --jobs 2 --time 5").exits(1).json();
        let mut found: Vec<_> = summary["violations"]
            .as_array()
            .unwrap()
            .iter()
            .map(|v| v["steps"].to_string())
            .collect();
        found.sort();
        assert_eq!(
            found,
            [0, 128].map(|value| json!(["arm", {"fire": value}]).to_string()),
            "{engine}"
        );
    }
}

#[test]
fn hangs_and_crashes_are_finds() {
    for engine in SEARCHES {
        for (hazard, law) in
            [("hang", "hang"), ("abort", "crash"), ("stack", "crash"), ("memory", "memory")]
        {
            let found = fuzz(hazard, engine, "--timeout 1 --time 60").violation();
            assert_eq!((found["law"].as_str(), steps(&found)), (Some(law), 2), "{engine}");
        }
    }
}

#[test]
fn by_default_the_engine_gets_its_turn_and_extends_the_corpus() {
    let corpus = tempfile::tempdir().unwrap();
    let mut search = fuzz_command("harmless", "", "--time 2 --corpus");
    let summary = run(search.arg(corpus.path())).exits(0).json();
    assert!(corpus.path().read_dir().unwrap().count() > 1);
    assert!(summary["cpu_seconds"].as_f64() > Some(0.0), "{summary}");
}

/// The processes that carry this value in their environment.
fn processes_marked(mark: &str) -> usize {
    let environments = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| fs::read(entry.ok()?.path().join("environ")).ok());
    environments.filter(|environment| String::from_utf8_lossy(environment).contains(mark)).count()
}

/// Starts an endless search, and waits until it has saved both of its subject's faults.
fn start_until_found(engine: &str, mark: &str) -> Child {
    let saved = Path::new(ROOT).join("zoo/hazards/artifacts/two-laws");
    _ = fs::remove_dir_all(&saved);
    let mut search = fuzz_command("two-laws", engine, "--keep-going --jobs 2");
    let mut child = search.env("MARK", mark).stdout(Stdio::piped()).spawn().unwrap();
    while fs::read_dir(&saved).map_or(0, Iterator::count) < 2 {
        assert!(child.try_wait().unwrap().is_none());
        sleep(Duration::from_millis(200));
    }
    child
}

#[test]
fn ctrl_c_keeps_the_finds_and_leaves_no_process() {
    for engine in SEARCHES {
        let mark = format!("interrupted-{engine}-{}", std::process::id());
        let child = start_until_found(engine, &mark);
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        let output = child.wait_with_output().unwrap();
        let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (output.status.code(), summary["violations"].as_array().unwrap().len()),
            (Some(1), 2)
        );
        assert_eq!(processes_marked(&mark), 0, "{engine}");
    }
}

#[test]
fn a_kill_leaves_no_process_either() {
    for engine in SEARCHES {
        let mark = format!("killed-{engine}-{}", std::process::id());
        let mut child = start_until_found(engine, &mark);
        child.kill().and_then(|()| child.wait()).unwrap();
        let gone = (0..150).any(|_| {
            sleep(Duration::from_millis(200));
            processes_marked(&mark) == 0
        });
        assert!(gone, "{engine}");
    }
}

#[test]
fn the_engines_own_commands_leave_a_case_file() {
    let scratch = tempfile::tempdir().unwrap();
    let (scratch, saved) =
        (scratch.path().display(), Path::new(ROOT).join("zoo/hazards/artifacts/two-laws"));
    let afl = format!(
        "cargo afl build --release --no-default-features --features afl --target-dir ../../target/afl &&
         mkdir {scratch}/in && echo > {scratch}/in/empty &&
         AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_BENCH_UNTIL_CRASH=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 \
         cargo afl fuzz -i {scratch}/in -o {scratch}/out -V 120 ../../target/afl/release/hazard"
    );
    let honggfuzz = format!(
        "CARGO_TARGET_DIR={ROOT}/target/honggfuzz HFUZZ_WORKSPACE={scratch} \
         HFUZZ_BUILD_ARGS='--no-default-features --features honggfuzz' \
         HFUZZ_RUN_ARGS='-n 1 --run_time 120 --exit_upon_crash -v' cargo hfuzz run hazard"
    );
    for script in [afl, honggfuzz] {
        _ = fs::remove_dir_all(&saved);
        let mut shell = command("sh", "-c");
        run(shell
            .arg(script)
            .current_dir(format!("{ROOT}/zoo/hazards"))
            .env("OPFUZZ_SUBJECT", "two-laws"))
        .exits(0);
        run(on_zoo("two-laws", "shrink", "").arg(&saved)).exits(1);
    }
}

#[test]
fn a_missing_engine_gets_the_commands_that_install_it() {
    // Cargo finds its subcommands on the path and in its home.
    let cargo = Path::new(env!("CARGO"));
    let empty = tempfile::tempdir().unwrap();
    for (engine, install) in
        [("afl", "cargo install cargo-afl"), ("honggfuzz", "cargo install honggfuzz")]
    {
        let mut search = on_zoo("harmless", "fuzz", &format!("--engine {engine}"));
        search.env("PATH", cargo.parent().unwrap()).env("CARGO_HOME", empty.path());
        assert!(run(&mut search).exits(2).err.contains(install));
    }
}
