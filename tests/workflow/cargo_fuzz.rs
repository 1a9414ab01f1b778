//! cargo-fuzz's own commands on opfuzz targets.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::*;

const QUICK_BUILD: &str = "--sanitizer none -O --debug-assertions";

#[test]
fn a_plain_run_passes_and_leaves_git_clean() {
    let status = || run(&mut command("git", "status --porcelain")).out;
    let before = status();
    let Ran { err, .. } =
        run(&mut command("cargo", "fuzz run ot_convergence -- -max_total_time=3")).exits(0);
    assert!(err.contains("no violation found"), "{err}");
    assert_eq!(status(), before);
}

#[test]
fn a_failing_run_ends_at_the_report_and_tmin_shortens_its_artifact() {
    for subject in FAULTS {
        let cargo_fuzz = |verb: &str, words: &str| {
            let target = family(subject);
            let words = format!("fuzz {verb} {QUICK_BUILD} --fuzz-dir zoo/fuzz {target} {words}");
            run(command("cargo", &words).env("OPFUZZ_SUBJECT", subject))
        };
        _ = fs::remove_dir_all(Path::new(ROOT).join("zoo/fuzz/corpus"));
        let Ran { err, .. } = cargo_fuzz("run", "-- -max_total_time=120 -seed=1").exits(1);
        assert!(err.lines().rev().take(50).any(|line| line.contains("violated: ")), "{err}");

        // cargo-fuzz lists the case file among the artifacts too.
        let artifact = |err: &str, kind| {
            let name = err.split_whitespace().rfind(|word| word.contains(kind)).unwrap();
            Path::new(ROOT).join(name.trim_matches('\''))
        };
        let found = artifact(&err, "/crash-");
        // One more step, so that there is surely something to remove. Some steps hide the fault.
        let padded = found.with_extension("padded");
        let still_fails = |filler: u8| {
            let input = [fs::read(&found).unwrap(), vec![0xf7], vec![filler; 50]];
            fs::write(&padded, input.concat()).unwrap();
            run(on_zoo(subject, "replay", "").arg(&padded)).status == Some(1)
        };
        assert!((0..0xf0).step_by(0x11).any(still_fails), "{subject}");
        let Ran { err, .. } =
            cargo_fuzz("tmin", &format!("--runs 300 {}", padded.display())).exits(0);
        let smaller = artifact(&err, "/minimized-from-");
        assert!(fs::read(&smaller).unwrap().len() < fs::read(padded).unwrap().len());
        run(on_zoo(subject, "replay", "").arg(smaller)).exits(1);
    }
}

#[test]
fn cmin_fmt_and_coverage_work_on_every_target() {
    for target in run(&mut opfuzz("list")).out.lines() {
        // cmin replaces the folder that it is given.
        let scratch = tempfile::tempdir_in(Path::new(ROOT).join("target")).unwrap();
        let corpus = scratch.path().join("corpus");
        fs::create_dir(&corpus).unwrap();
        let inputs = fs::read_dir(Path::new(ROOT).join("corpus").join(target)).unwrap();
        let inputs = inputs.map(|entry| entry.unwrap().path());
        let kept = inputs.filter(|path| path.to_string_lossy().contains("/seed-"));
        let seed = kept.max_by_key(|path| path.metadata().unwrap().len()).unwrap();
        for copy in ["a", "b"] {
            fs::copy(&seed, corpus.join(copy)).unwrap();
        }
        let cargo_fuzz = |words: String, input: &Path| {
            run(command("cargo", &format!("fuzz {words} {target}")).arg(input)).exits(0)
        };

        cargo_fuzz(format!("cmin {QUICK_BUILD}"), &corpus);
        assert_eq!(fs::read_dir(&corpus).unwrap().count(), 1, "{target}");
        let Ran { err, .. } = cargo_fuzz(format!("fmt {QUICK_BUILD}"), &seed);
        assert!(err.contains("  1  "), "{target}: {err}");

        // Only LLVM tools as new as rustc can merge its profiles, and Debian has none.
        let tools = tempfile::tempdir().unwrap();
        let merger = tools.path().join("llvm-profdata");
        fs::write(&merger, "#!/bin/sh\ntouch \"$5\"\n").unwrap();
        fs::set_permissions(&merger, Permissions::from_mode(0o755)).unwrap();
        let profiles = Path::new(ROOT).join("fuzz/coverage").join(target).join("raw");
        _ = fs::remove_dir_all(&profiles);
        let coverage = "coverage --sanitizer none --dev --target-dir target/coverage --llvm-path";
        cargo_fuzz(format!("{coverage} {}", tools.path().display()), &corpus);
        let profile = fs::read_dir(profiles).unwrap().next().unwrap().unwrap();
        assert!(profile.metadata().unwrap().len() > 10_000, "{target}");
    }
}
