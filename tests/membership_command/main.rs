//! `opfuzz membership` on SQLite, and on a provider in Python.

mod exec;
mod support;

use std::fs;
use std::net::TcpListener;

use support::*;

const BRIEFLY: [&str; 3] = ["--json", "--time", "0.1"];

/// A case to load scripts for: an insert, a vote and a cleanup.
const CASE: &str = r#"{"format": 1, "setup": {}, "steps": [{"insert": {"fields": 18}},
    {"update": {"status": "dead", "votes": {"add": {"voter": 0, "time": 1}}}},
    {"cleanup": {"handle": 0, "cutoff": null}}]}"#;

/// Loads the conforming script and then `more`, and replays a case.
fn load(desk: &Desk, more: impl AsRef<[u8]>) -> Ran {
    let (more, case) = (desk.write("more.sql", more), desk.write("case.json", CASE));
    desk.run(&["--sql", &own_script("sqlite"), "--sql", more, "--replay", case])
}

fn redefined(key: &str, text: &str) -> String {
    format!("\n\nREPLACE INTO OrleansQuery VALUES ('{key}', '{text}');")
}

#[test]
fn with_no_url_it_passes_and_leaves_nothing_behind() {
    let desk = Desk::new();
    let report = desk.run(&BRIEFLY).passes();
    assert_eq!(report["guarantees"].as_array().unwrap().len(), 29);
    assert_eq!(desk.files(), [""; 0].map(std::path::PathBuf::from));
}

#[test]
fn the_faulty_scripts_are_caught_and_replay() {
    Desk::new().catch_the_zoo("sqlite:", "sqlite");
}

#[test]
fn one_fault_hides_no_other() {
    let faults = ["careless-cleanup", "cleared-votes-kept", "delete-leaves-rows"];
    let scripts = [own_script("sqlite")].into_iter().chain(faults.map(|f| zoo_script("sqlite", f)));
    let scripts: Vec<_> = scripts.map(|script| format!("--sql={script}")).collect();
    let arguments: Vec<_> = scripts.iter().map(String::as_str).chain(BRIEFLY).collect();
    let report = Desk::new().run(&arguments).exits(1).json();
    let found = report["violations"].as_array().unwrap().iter();
    let found: Vec<_> = found.map(|v| format!("{} {}", v["law"], v["cause"])).collect();
    for (law, cause) in [
        ("g02", "votes"),
        ("g25", "live row removed"),
        ("g25", "start time"),
        ("g25", "vote"),
        ("g26", "not deleted"),
    ] {
        let fault = format!("\"membership.{law}\" \"{cause}\"");
        assert_eq!(found.iter().filter(|&found| *found == fault).count(), 1, "{found:?}");
    }
    // Its scenario has a cleanup on its way.
    assert_eq!(report["guarantees"][23]["law"], "membership.g24");
    assert_eq!(report["guarantees"][23]["standing"], "ok");
}

#[test]
fn a_missing_cleanup_is_named_and_the_rest_runs() {
    let desk = Desk::new();
    let less = desk.write("less.sql", "DELETE FROM OrleansQuery WHERE QueryKey LIKE 'Cleanup%'");
    let ran = desk.run(&["--sql", &own_script("sqlite"), "--sql", less, "--time", "0.1"]).exits(0);
    ran.says("lacks CleanupDefunctSiloEntriesKey").says("skipped   G25").says("ok        G26");
    load(&desk, "DELETE FROM OrleansQuery WHERE QueryKey LIKE 'Update%'")
        .refuses("lacks UpdateMembershipKey, UpdateIAmAlivetimeKey");
}

#[test]
fn cleanup_goes_row_by_row_where_the_catalogue_can() {
    let delete = "DELETE FROM silos WHERE cluster = @DeploymentId AND address = @Address
        AND port = @Port AND generation = @Generation AND votes IS @SuspectTimes
        AND started = @StartTime AND heartbeat = @IAmAliveTime";
    let (desk, idle) = (Desk::new(), redefined("CleanupDefunctSiloEntriesKey", "SELECT 1"));
    load(&desk, &idle).exits(1).says("is still there");
    load(&desk, idle + &redefined("CleanupDefunctSiloEntryKey", delete)).exits(0);
}

#[test]
fn scripts_load_as_they_are_really_saved() {
    let desk = Desk::new();
    let plain = fs::read_to_string(own_script("sqlite")).unwrap();
    let remarks = "/* it's; @Port */ SELECT ''@Port;'' WHERE 0; -- it's; @Status\n";
    let remarks = remarks.replace("it's", "it''s");
    let plain = plain.replace("    SELECT changes()", &format!("{remarks}SELECT changes()"));
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    let latin1 = [b"-- caf\xe9\r", plain.trim_end().trim_end_matches(';').as_bytes()].concat();
    for saved in [utf16, windows.into_bytes(), latin1] {
        let (script, case) = (desk.write("saved.sql", saved), desk.write("case.json", CASE));
        desk.run(&["--sql", script, "--replay", case]).exits(0).says("cleanup before");
    }
}

#[test]
fn an_error_in_a_script_names_its_file_and_line() {
    let desk = Desk::new();
    load(&desk, "SELECT 1;\r\n\r\nSELEC 2;").refuses("more.sql: line 3: near \"SELEC\"");
    load(&desk, "\nSELECT 'a;").refuses("more.sql: line 2: a string starts here and never ends");
    load(&desk, redefined("MembershipReadAllKey", "SELEC 1"))
        .refuses("more.sql: line 3: in MembershipReadAllKey: near \"SELEC\"");
    load(&desk, redefined("MembershipReadAllKey", "SELECT @Port"))
        .refuses("@Port is not among its parameters");
    load(&desk, "DROP TABLE OrleansQuery").refuses("cannot read the catalogue OrleansQuery");
    desk.run(&["--sql", "absent.sql"]).refuses("absent.sql: No such file");
    assert_eq!(desk.files().len(), 2);
}

#[test]
fn a_query_that_answers_wrongly_is_a_violation() {
    let desk = Desk::new();
    load(&desk, redefined("InsertMembershipKey", "SELECT 1, 2"))
        .exits(1)
        .says("InsertMembershipKey must return one integer");
    load(&desk, "DROP VIEW membership").exits(1).says("no such table: membership");
}

#[test]
fn a_file_that_exists_is_not_touched() {
    let desk = Desk::new();
    let (mine, case) = (desk.write("mine.db", "precious"), desk.write("case.json", CASE));
    desk.run(&["sqlite://mine.db", "--replay", case]).exits(0);
    load(&desk, "ATTACH 'mine.db' AS mine; VACUUM INTO 'copy.db'").exits(0).says("ATTACH, VACUUM");
    load(&desk, redefined("UpdateIAmAlivetimeKey", "ATTACH ''mine.db'' AS mine"))
        .refuses("outside the scratch database");
    assert_eq!(fs::read(desk.path().join(mine)).unwrap(), b"precious");
    assert_eq!(desk.files().len(), 3);
}

#[test]
fn ctrl_c_removes_the_database_even_within_a_script_or_a_call() {
    let endless = zoo_script("sqlite", "endless-heartbeat");
    let count = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n";
    let desk = Desk::new();
    for script in [&endless, desk.write("count.sql", count)] {
        let child = desk.start(&["--sql", &own_script("sqlite"), "--sql", script]);
        wait_until(|| desk.files().len() == 2);
        std::thread::sleep(std::time::Duration::from_millis(300));
        interrupt(child).exits(2);
        assert_eq!(desk.files().len(), 1);
    }
}

#[test]
fn a_profile_overrides_single_fields() {
    let desk = Desk::new();
    let case = desk.write("case.json", CASE);
    let run = |json: &str| desk.run(&["--profile", desk.write("p.json", json), "--replay", case]);
    run("\u{feff}{\"max_votes\": 2}").exits(0);
    run(r#"{"role_name": true}"#).exits(1).says("role_name: expected");
    run(r#"{"roles": true}"#).refuses("p.json: unknown field `roles`");
    run(r#"{"time_precision": 3}"#).refuses("p.json: the profile's time_precision is 3");
}

#[test]
fn a_bad_url_or_a_refused_connection_gets_one_line_and_shows_no_password() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (desk, here) = (Desk::new(), format!("127.0.0.1:{port}"));
    for (arguments, cause) in [
        (format!("postgres://user:hunter2@{here}/x"), "Connection refused"),
        (format!("mysql://user@{here}/x?password=hunter2"), "Connection refused"),
        (format!("oracle://user:hunter2@{here}"), "bad URL: it must start with"),
        ("Host=x;Password=hunter2".into(), "bad URL: it must start with"),
        (format!("postgres://user:hunter2/x@{here}"), "percent-encode"),
        (format!("postgres://{here}/hunter2@{here}"), "percent-encode"),
        (format!("postgres://user:hunter2@{here}?sslmode=maybe"), "bad URL"),
        (format!("sqlite: postgres://user:hunter2@{here}"), "give one URL"),
        (format!("--sql postgres://user:hunter2@{here}"), "No such file"),
        ("sqlite:absent/x.db".into(), "cannot make a folder in ./absent"),
    ] {
        let arguments: Vec<_> = arguments.split(' ').chain(["--json"]).collect();
        let ran = desk.run(&arguments).refuses(cause);
        assert!(!(ran.out + &ran.err).contains("hunter2"), "{arguments:?}");
    }
}
