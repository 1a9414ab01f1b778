//! Runs `opfuzz membership` as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A folder to work in, which is also the command's temporary folder.
pub struct Desk(TempDir);

pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

pub fn own_script(dialect: &str) -> String {
    format!("{ROOT}/src/membership/sql/scripts/{dialect}.sql")
}

pub fn zoo_script(dialect: &str, name: &str) -> String {
    format!("{ROOT}/zoo/sql/{dialect}/{name}.sql")
}

#[track_caller]
pub fn wait_until(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !done() {
        assert!(Instant::now() < deadline, "waited for a minute");
        sleep(Duration::from_millis(20));
    }
}

pub fn interrupt(child: Child) -> Ran {
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    Ran::of(child)
}

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path()).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    pub fn write<'a>(&self, name: &'a str, content: impl AsRef<[u8]>) -> &'a str {
        fs::write(self.path().join(name), content).unwrap();
        name
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_opfuzz"));
        command.arg("membership").args(arguments).current_dir(self.path());
        command.env("TMPDIR", self.path()).env("OPFUZZ_SEED", "1");
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn start(&self, arguments: &[&str]) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.start(arguments))
    }

    /// Searches until one of `laws`, which "or" separates, is broken, and returns that violation.
    #[track_caller]
    pub fn find(&self, laws: &str, arguments: &[&str]) -> Value {
        let log = self.path().join("progress");
        let mut command = self.command(&[arguments, &["--json", "--time", "60"]].concat());
        let child = command.stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
        let found = |law| fs::read_to_string(&log).unwrap().contains(&format!("found {law}"));
        wait_until(|| laws.split(" or ").any(found));
        let report = interrupt(child).exits(1).json();
        let violations = report["violations"].as_array().unwrap();
        violations.iter().find(|v| laws.contains(v["law"].as_str().unwrap())).unwrap().clone()
    }

    /// Each of the zoo's scripts breaks the law on its first line, in a short case that replays.
    pub fn catch_the_zoo(&self, url: &str, dialect: &str) {
        let scripts = fs::read_dir(format!("{ROOT}/zoo/sql/{dialect}")).unwrap();
        let mut laws = Vec::new();
        for path in scripts.map(|entry| entry.unwrap().path()) {
            let text = fs::read_to_string(&path).unwrap();
            let law = text["-- ".len()..].split(':').next().unwrap();
            let timeout = if law == "membership.returns" { "0.3" } else { "10" };
            let (own, fault) = (own_script(dialect), path.to_str().unwrap());
            let store = [url, "--sql", &own, "--sql", fault, "--timeout", timeout];
            println!("{fault}");
            let violation = self.find(law, &store);
            let is_race = violation["cause"] == "race";
            assert!(is_race || violation["steps"].as_array().unwrap().len() <= 4, "{violation}");
            let case = violation["case_file"].as_str().unwrap();
            self.run(&[&store[..], &["--time", "60", "--replay", case]].concat()).exits(1);
            self.run(&[url, "--time", "0.1", "--replay", case]).exits(0);
            laws.push(law.to_owned());
        }
        assert!(["g20", "g21"].iter().all(|race| laws.contains(&format!("membership.{race}"))));
    }
}

impl Ran {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Self { status: output.status.code(), out, err }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.out, self.err);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text), "{}\n{}", self.out, self.err);
        self
    }

    /// It ended with status 2, and one line that holds `cause`.
    #[track_caller]
    pub fn refuses(self, cause: &str) -> Self {
        let ran = self.exits(2);
        assert!(ran.err.lines().count() == 1 && ran.err.contains(cause), "{}", ran.err);
        ran
    }

    /// It passed, with no guarantee blocked and all three searches made.
    #[track_caller]
    pub fn passes(self) -> Value {
        let report = self.exits(0).json();
        let guarantees = report["guarantees"].as_array().unwrap();
        assert_eq!(guarantees.iter().filter(|tested| tested["standing"] == "ok").count(), 23);
        assert!(report["searches"].as_array().unwrap().iter().all(|search| search["cases"] != 0));
        report
    }
}
