//! From installing opfuzz to a mended fault, in a user's own crate.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

/// Each kind's first target, and a one-line fault for its subject.
const KINDS: [(&str, &str, &str, &str); 4] = [
    ("ot", "ot_laws", "if *at >= other", "if *at > other"),
    ("crdt", "crdt_convergence", "total.max(*known)", "total"),
    (
        "rollback",
        "rollback_timewarp",
        "depot.heaviest = event.undo;",
        "depot.heaviest = event.message;",
    ),
    ("membership", "membership_protocol", "!is_current || ", "false && !is_current || "),
];

fn write_crate(folder: &Path, name: &str) {
    fs::create_dir_all(folder.join("src")).unwrap();
    let manifest =
        format!("[package]\nname = \"{name}\" # ours\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("src/lib.rs"), "").unwrap();
}

/// Runs a program in a user's crate. It builds where the repository does, to share dependencies.
fn in_crate(folder: &Path, program: impl AsRef<Path>, words: &str) -> Ran {
    let mut command = command(program, words);
    run(command
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", format!("{ROOT}/target/user"))
        .env_remove("RUSTC_BOOTSTRAP"))
}

fn install(home: &Path, source: &str) -> PathBuf {
    in_crate(
        home,
        "cargo",
        &format!("install --debug --locked --root {} {source}", home.display()),
    )
    .exits(0);
    home.join("bin/opfuzz")
}

fn every_kind_works(home: &Path, binary: &Path, dependency: &str) {
    for (kind, target, right, wrong) in KINDS {
        let folder = &home.join(format!("my {kind}"));
        write_crate(folder, &format!("my-{kind}"));
        in_crate(folder, binary, &format!("init {kind}")).exits(0);
        assert!(fs::read_to_string(folder.join("fuzz/Cargo.toml")).unwrap().contains(dependency));
        in_crate(folder, binary, &format!("fuzz {target} --time 3")).exits(0);

        let subject = folder.join(format!("fuzz/subjects/{kind}.rs"));
        let sound = fs::read_to_string(&subject).unwrap();
        fs::write(&subject, sound.replace(right, wrong)).unwrap();
        let Ran { out, .. } =
            in_crate(folder, binary, &format!("fuzz {target} --time 60")).exits(1);
        let case = out.lines().find_map(|line| line.strip_prefix("case")).unwrap().trim();
        assert!(out.contains("violated: ") && out.lines().count() < 30, "{out}");
        let Ran { out, .. } = in_crate(folder, "cargo", &format!("test {target}")).exits(101);
        assert!(out.contains(case) && out.contains(": 1 case,"), "{out}");

        fs::write(&subject, sound).unwrap();
        let Ran { err, .. } = in_crate(folder, "cargo", "test").exits(0);
        assert!(!err.contains("warning"), "{err}");
    }
}

#[test]
fn installed_from_the_package() {
    let home = tempfile::tempdir().unwrap();
    run(&mut command("cargo", "package --package opfuzz --no-verify --allow-dirty")).exits(0);
    let name = format!("opfuzz-{}", env!("CARGO_PKG_VERSION"));
    in_crate(home.path(), "tar", &format!("xf {ROOT}/target/package/{name}.crate")).exits(0);
    let binary = install(home.path(), &format!("--path {name}"));
    every_kind_works(home.path(), &binary, &name);
}

#[test]
fn installed_from_git() {
    let home = tempfile::tempdir().unwrap();
    let binary = install(home.path(), &format!("--git file://{ROOT} opfuzz"));
    every_kind_works(home.path(), &binary, "git = \"file://");
}

#[test]
fn it_joins_a_workspace_and_a_fuzz_crate_and_overwrites_nothing() {
    let root = tempfile::tempdir().unwrap();
    let (root, member) = (root.path(), &root.path().join("crates/a"));
    fs::write(root.join("Cargo.toml"), "[workspace]\nmembers = [\"crates/*\"]\nresolver = \"2\"\n")
        .unwrap();
    write_crate(member, "a");
    let opfuzz = |folder, words| in_crate(folder, env!("CARGO_BIN_EXE_opfuzz"), words);
    assert!(opfuzz(root, "init ot").exits(2).err.contains("workspace's root"));

    opfuzz(member, "init ot").exits(0);
    fs::write(member.join("fuzz/subjects/ot.rs"), "mine").unwrap();
    opfuzz(member, "init crdt --oss-fuzz --clusterfuzzlite").exits(0);
    assert!(
        opfuzz(member, "init ot --json").json()["files"]
            .as_object()
            .unwrap()
            .values()
            .all(|what| what == "kept")
    );
    assert_eq!(fs::read_to_string(member.join("fuzz/subjects/ot.rs")).unwrap(), "mine");
    assert!(fs::read_to_string(member.join("Cargo.toml")).unwrap().contains("# ours"));
    assert!(
        fs::read_to_string(root.join("oss-fuzz/build.sh"))
            .unwrap()
            .contains("crates/a/fuzz/package.sh")
    );
    assert_eq!(opfuzz(member, "list").exits(0).out, "crdt_convergence\not_laws\not_server\n");
    in_crate(root, "cargo", "check --package a-fuzz --bin crdt_convergence").exits(0);
}
