//! `opfuzz membership` on real servers. `.ci/databases` starts them, and runs one test at a time.

#[path = "../membership_command/support.rs"]
#[allow(dead_code)]
mod support;

use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;
use std::{env, fs};

use sqlx::{AssertSqlSafe, Connection, MySqlConnection, PgConnection, Row};
use support::*;
use url::Url;

struct Server {
    name: &'static str,
    dialect: &'static str,
    url: String,
}

fn servers() -> [Server; 2] {
    let servers = [("postgres", "postgresql", "POSTGRES_URL"), ("mysql", "mysql", "MYSQL_URL")];
    servers.map(|(name, dialect, variable)| Server {
        name,
        dialect,
        url: env::var(variable).expect("run .ci/databases"),
    })
}

impl Server {
    /// Runs this server's statement of the two, and returns the first column.
    fn ask(&self, [postgres, mysql]: [&str; 2]) -> Vec<String> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let answer = runtime.block_on(async {
            sqlx::Result::<_>::Ok(if self.name == "postgres" {
                let mut to = PgConnection::connect(&format!("{}/postgres", self.url)).await?;
                let rows = sqlx::raw_sql(AssertSqlSafe(postgres)).fetch_all(&mut to).await?;
                rows.iter().map(|row| row.get_unchecked(0)).collect()
            } else {
                let mut to = MySqlConnection::connect(&self.url).await?;
                let rows = sqlx::raw_sql(AssertSqlSafe(mysql)).fetch_all(&mut to).await?;
                rows.iter().map(|row| row.get_unchecked(0)).collect()
            })
        });
        answer.unwrap()
    }

    fn scratch_databases(&self) -> usize {
        let names = self.ask(["SELECT datname FROM pg_database", "SHOW DATABASES"]);
        names.iter().filter(|name| name.starts_with("opfuzz_")).count()
    }

    /// The connections to a scratch database.
    fn sessions(&self) -> Vec<String> {
        self.ask([
            "SELECT pid FROM pg_stat_activity WHERE datname LIKE 'opfuzz%'",
            "SELECT id FROM information_schema.processlist WHERE db LIKE 'opfuzz%'",
        ])
    }

    fn cut(&self, session: &str) {
        let kill =
            format!("BEGIN NOT ATOMIC DECLARE EXIT HANDLER FOR 1094 DO 0; KILL {session}; END");
        self.ask([&format!("SELECT pg_terminate_backend({session})"), &kill]);
    }
}

#[test]
fn our_scripts_pass_and_their_database_is_dropped() {
    let desk = Desk::new();
    let all = r#"{"unicode_names": true, "time_precision": 10000}"#;
    for server in servers() {
        let profile = desk.write("profile.json", all);
        desk.run(&[&server.url, "--json", "--time", "5", "--profile", profile]).passes();
        assert_eq!(server.scratch_databases(), 0);
    }
}

#[test]
fn the_faulty_scripts_are_caught_and_replay() {
    for server in servers() {
        Desk::new().catch_the_zoo(&server.url, server.dialect);
        assert_eq!(server.scratch_databases(), 0);
    }
}

#[test]
fn row_count_is_fresh_in_each_call() {
    let [_, mysql] = servers();
    let scripts = [own_script("mysql"), zoo_script("mysql", "refusal-raises-version")];
    let arguments = [&mysql.url, "--sql", &scripts[0], "--sql", &scripts[1], "--time", "1"];
    Desk::new().run(&arguments).exits(1).says("ok        G11").says("1 violation found");
}

#[test]
fn cut_connections_and_a_crash_raise_no_alarm() {
    for server in servers() {
        let desk = Desk::new();
        let child = desk.start(&[&server.url, "--json", "--time", "15"]);
        wait_until(|| server.sessions().len() >= 3);
        for cut in 0..40 {
            let sessions = server.sessions();
            sessions.iter().cycle().skip(cut).take(1).for_each(|session| server.cut(session));
            sleep(Duration::from_millis(150));
        }
        let mut crash = Command::new(format!("{ROOT}/.ci/databases"));
        assert!(
            crash.args(["--crash", server.name]).stdout(Stdio::null()).status().unwrap().success()
        );
        let report = Ran::of(child).passes();
        assert!(report["notes"].to_string().contains("the infrastructure failed"), "{report}");
        assert_eq!(server.scratch_databases(), 0);
    }
}

#[test]
fn ctrl_c_drops_the_database_even_within_a_script() {
    let desk = Desk::new();
    for (server, wait) in servers().iter().zip(["SELECT pg_sleep(600)", "SELECT SLEEP(600)"]) {
        let child = desk.start(&[&server.url, "--sql", desk.write("wait.sql", wait)]);
        wait_until(|| server.sessions().len() == 1);
        interrupt(child).refuses("stopped while the scripts were loading");
        assert_eq!((server.scratch_databases(), server.sessions().len()), (0, 0));
    }
}

#[test]
fn a_dump_of_another_database_leaves_that_alone() {
    let (desk, [postgres, mysql]) = (Desk::new(), servers());
    let create = "CREATE DATABASE shop";
    postgres.ask([create, ""]);
    mysql.ask(["", &format!("{create}; CREATE TABLE shop.clusters AS SELECT 'mine' AS id")]);
    let heads = [
        "DROP DATABASE shop; CREATE DATABASE shop;\n\\connect shop\nCREATE TABLE t (a text);
         ALTER TABLE t OWNER TO absent; COPY t FROM stdin;\nit's;\n\\.\n",
        "/*!40000 DROP DATABASE IF EXISTS `shop`*/; CREATE DATABASE shop; USE `shop`;
         DROP TABLE IF EXISTS clusters;",
    ];
    for (server, head) in [&postgres, &mysql].into_iter().zip(heads) {
        let script = fs::read_to_string(own_script(server.dialect)).unwrap();
        let dump = desk.write("dump.sql", format!("\u{feff}{head}{script}").replace('\n', "\r\n"));
        let url = format!("{}/shop", server.url);
        desk.run(&[&url, "--sql", dump, "--time", "0.1"]).exits(0).says("DROP DATABASE");
    }
    let reaching = desk.write("reaching.sql", "DO 1;\nDELETE FROM shop.clusters");
    desk.run(&[&mysql.url, "--sql", reaching]).refuses("reaching.sql: line 2: the database `shop`");
    assert_eq!(mysql.ask(["", "SELECT id FROM shop.clusters; DROP DATABASE shop"]), ["mine"]);
    postgres.ask(["DROP DATABASE shop", ""]);
}

#[test]
fn what_the_server_refuses_gets_one_line() {
    let desk = Desk::new();
    for server in servers() {
        server.ask([
            "CREATE USER guest PASSWORD 'hunter2'",
            "CREATE USER guest IDENTIFIED BY 'hunter2'",
        ]);
        let mut url = Url::parse(&server.url).unwrap();
        url.set_username("guest").unwrap();
        for (password, cause) in
            [("hunter2", "cannot create a scratch database"), ("hunter22", "cannot connect to")]
        {
            url.set_password(Some(password)).unwrap();
            assert!(!desk.run(&[url.as_str()]).refuses(cause).err.contains("hunter2"));
        }
        server.ask(["DROP USER guest"; 2]);
        let typo = desk.write("typo.sql", "SELECT 1;\nSELEC 2;");
        desk.run(&[&server.url, "--sql", typo]).refuses("typo.sql: line 2: ");
        let typo =
            "UPDATE OrleansQuery SET QueryText = 'SELEC 2' WHERE QueryKey = 'UpdateMembershipKey'";
        let scripts = ["--sql", &own_script(server.dialect), "--sql", desk.write("typo.sql", typo)];
        desk.run(&[&[server.url.as_str()], &scripts[..]].concat())
            .refuses("typo.sql: line 1: in UpdateMembershipKey: ");
        assert_eq!(server.scratch_databases(), 0);
    }
}

#[test]
fn a_report_has_no_password_and_replays_with_one_from_the_environment() {
    let faults = [("votes-in-local-time", "membership.g25"), ("missing-commit", "membership.g01")];
    for (server, (fault, law)) in servers().iter().zip(faults) {
        let (desk, url) = (Desk::new(), Url::parse(&server.url).unwrap());
        let (own, fault) = (own_script(server.dialect), zoo_script(server.dialect, fault));
        let violation = desk.find(law, &[&server.url, "--sql", &own, "--sql", &fault]);
        let case = fs::read_to_string(desk.path().join(violation["case_file"].as_str().unwrap()));
        let password = url.password().unwrap();
        assert!(!format!("{violation}{}", case.unwrap()).contains(password));
        let words = shlex::split(violation["replay"].as_str().unwrap()).unwrap();
        let mut replay = desk.command(&words[2..].iter().map(String::as_str).collect::<Vec<_>>());
        let replay = replay.env("PGPASSWORD", password).env("MYSQL_PWD", password);
        Ran::of(replay.spawn().unwrap()).exits(1).says(law);
    }
}

#[test]
fn the_url_sets_tls_and_the_sessions_options() {
    let (desk, [postgres, _]) = (Desk::new(), servers());
    let zoned = fs::read_to_string(zoo_script("postgresql", "votes-in-local-time")).unwrap();
    let script = desk.write("local.sql", zoned.replace("ALTER DATABASE", "--"));
    let url = format!("{}?sslmode=require&options=-c%20TimeZone%3DAsia/Tokyo", postgres.url);
    desk.find("membership.g25", &[&url, "--sql", &own_script("postgresql"), "--sql", script]);
    desk.run(&[&format!("{}?sslmode=verify-full", postgres.url)]).refuses("certificate");
}
