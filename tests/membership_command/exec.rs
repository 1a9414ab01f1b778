//! `--exec`, with the example in Python.

use std::fs;

use crate::BRIEFLY;
use crate::support::*;

const COMMAND: [&str; 2] = ["--exec", "python3 provider.py"];

/// A desk with the example on it, in which one text is replaced.
fn example(old: &str, new: &str) -> Desk {
    let text = fs::read_to_string(format!("{ROOT}/examples/membership_provider.py")).unwrap();
    assert!(text.contains(old));
    let desk = Desk::new();
    desk.write("provider.py", text.replacen(old, new, 1));
    desk
}

#[test]
fn the_example_passes() {
    example("", "").run(&[&COMMAND[..], &BRIEFLY].concat()).passes();
}

#[test]
fn calls_overlap_so_a_race_is_found_and_replays() {
    let desk = example("# An await here", "await asyncio.sleep(0.001)  #");
    let violation = desk.find("membership.g20", &COMMAND);
    let replay = violation["replay"].as_str().unwrap();
    assert!(replay.starts_with("opfuzz membership --exec 'python3 provider.py' --replay "));
    let words = shlex::split(replay).unwrap();
    let arguments: Vec<_> = words[2..].iter().map(String::as_str).collect();
    desk.run(&arguments).exits(1).says("violated: membership.g20");
}

#[test]
fn an_exception_is_a_violation_and_an_infrastructure_error_is_not() {
    let heartbeat = "clusters[self.id].entries[address][\"heartbeat\"] = time";
    let violation = example(heartbeat, "raise ValueError('no')").find("membership.g06", &COMMAND);
    assert_eq!(violation["detail"], "heartbeat failed: ValueError('no')");
    let ran = example(heartbeat, "raise OSError('cut')").run(&[&COMMAND[..], &BRIEFLY].concat());
    let report = ran.exits(2).json();
    assert_eq!(report["error"], "G06 was not tested: heartbeat: cut");
    assert_eq!(report["guarantees"][5]["standing"], "unknown");
    assert_eq!(report["guarantees"][9]["standing"], "ok");
}

#[test]
fn a_provider_that_breaks_the_protocol_gets_one_line() {
    let desk = Desk::new();
    for (command, cause) in [
        ("read -r _", "the provider ended; the last call was connect"),
        ("echo Listening; cat", "the provider wrote `Listening`"),
        (r#"echo '{"id": 99}'; sleep 600"#, "no request with that id is waiting"),
        ("cat", "the provider's result for read_all is malformed"),
    ] {
        desk.run(&["--exec", command]).refuses(cause);
    }
}

#[test]
fn a_password_that_the_provider_writes_is_not_shown_or_saved() {
    let heartbeat = "clusters[self.id].entries[address][\"heartbeat\"] = time";
    let desk = example(heartbeat, "raise ValueError('postgres://ann:hunter2@db')");
    let violation = desk.find("membership.g06", &COMMAND);
    assert_eq!(violation["detail"], "heartbeat failed: ValueError('postgres://ann@db')");
    let case = desk.path().join(violation["case_file"].as_str().unwrap());
    assert!(!fs::read_to_string(case).unwrap().contains("hunter2"));

    desk.write("log", format!("postgres://ann:{}@db\n", "hunter2".repeat(40)));
    desk.run(&["--exec", "cat log; cat"]).refuses("the provider wrote `postgres://ann@db`");
}
