//! `opfuzz membership`

mod exec;
mod secrets;
mod wire;

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use opfuzz::Summary;
use opfuzz::membership::{Audit, Profile, Provider, Report};
use opfuzz::printable::one_line;
use serde_json::{Map, Value};

use crate::process::interrupts;
use crate::progress::Progress;
use crate::{html, print};
use exec::Host;
use secrets::without_passwords;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Options {
    /// postgres://, mysql://, mariadb:// or sqlite: [default: a temporary SQLite file]
    // A list, because clap's error for a second one would show its password.
    #[arg(value_name = "URL")]
    urls: Vec<String>,
    /// A script in Orleans's form, loaded in the order given [default: opfuzz's own]
    #[arg(long, value_name = "FILE")]
    sql: Vec<PathBuf>,
    /// Test the provider that this shell command starts, over JSON lines
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["urls", "sql"])]
    exec: Option<String>,
    /// What the store can hold, as JSON. It overrides fields of the default
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Search for this long, apart from shrinking [default: 20]
    #[arg(long, value_name = "SECONDS", value_parser = crate::seconds)]
    time: Option<Duration>,
    /// Run a case file, or a folder of them, and search no further
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    /// Repeat the random histories of an earlier run [default: fresh]
    #[arg(long, value_name = "N", conflicts_with = "replay")]
    seed: Option<u64>,
    /// How long a call may take [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = crate::seconds)]
    timeout: Option<Duration>,
    /// Where case files go
    #[arg(long, value_name = "DIR", default_value = "artifacts/membership")]
    artifacts: PathBuf,
    /// Draw the first violation as a self-contained page
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
}

/// A store that is ready to be tested.
struct Subject {
    name: String,
    /// The arguments that choose it, without passwords.
    arguments: Vec<String>,
    provider: Provider,
    profile: Profile,
    notes: Vec<String>,
}

pub fn run(options: &Options, json: bool) -> Result<ExitCode> {
    checked(options, json).map_err(|error| anyhow!(without_passwords(&format!("{error:#}"))))
}

fn checked(options: &Options, json: bool) -> Result<ExitCode> {
    ensure!(options.urls.len() <= 1, "give one URL, and --sql before each script");
    let overrides = options.profile.as_deref().map(read_profile).transpose()?.unwrap_or_default();
    if let Some(path) = &options.replay {
        path.metadata().with_context(|| path.display().to_string())?;
    }
    let report = match &options.exec {
        Some(command) => on_host(options, command, overrides)?,
        None => on_database(options, overrides)?,
    };
    print(&match (json, &options.replay) {
        (true, _) => serde_json::to_string(&report)?,
        (false, Some(_)) => report.summary.to_string(),
        (false, None) => report.to_string(),
    });
    let drawn = options.html.as_ref().map(|path| html::write(&report.summary, path));
    let undrawn = drawn.and_then(Result::err).map(|error| format!("{error:#}"));
    for error in report.error.iter().chain(&undrawn) {
        eprintln!("error: {}", one_line(error));
    }
    Ok(if undrawn.is_some() { 2 } else { report.status() }.into())
}

#[cfg(feature = "sql")]
fn on_database(options: &Options, overrides: Map<String, Value>) -> Result<Report> {
    let url = options.urls.first().map_or("sqlite:", String::as_str);
    let database = opfuzz::membership::Database::create(url, &options.sql, || interrupts() > 0)?;
    let subject = Subject {
        name: database.product().into(),
        arguments: options.urls.iter().map(|_| database.url().into()).collect(),
        provider: database.provider(),
        profile: database.profile(),
        notes: database.notes().into(),
    };
    let audited = audit(options, subject, overrides, || interrupts() > 0);
    let Err(left) = database.remove() else { return audited };
    let mut report = audited.map_err(|error| anyhow!("{error:#}; {left}"))?;
    let errors: Vec<_> = report.error.take().into_iter().chain([left.to_string()]).collect();
    report.error = Some(errors.join("; "));
    Ok(report)
}

#[cfg(not(feature = "sql"))]
fn on_database(_: &Options, _: Map<String, Value>) -> Result<Report> {
    anyhow::bail!("this opfuzz was built without its `sql` feature, and has only --exec")
}

fn on_host(options: &Options, command: &str, overrides: Map<String, Value>) -> Result<Report> {
    let host = Host::start(command)?;
    let name = without_passwords(command);
    let (provider, link) = (host.provider(), host.link());
    let arguments = vec!["--exec".into(), name.clone()];
    let subject =
        Subject { name, arguments, provider, profile: Profile::default(), notes: Vec::new() };
    let stop = move || interrupts() > 0 || link.fault().is_some();
    let report = audit(options, subject, overrides, stop);
    match (report, host.link().fault()) {
        (Ok(mut report), Some(fault)) if !report.summary.violations.is_empty() => {
            report.error = Some(without_passwords(&fault));
            Ok(report)
        }
        (_, Some(fault)) => Err(anyhow!(fault)),
        (report, None) => report,
    }
}

fn audit(
    options: &Options,
    subject: Subject,
    overrides: Map<String, Value>,
    stop: impl Fn() -> bool + Send + Sync + 'static,
) -> Result<Report> {
    let mut profile = overridden(subject.profile, overrides)?;
    profile.cleanup &= subject.profile.cleanup;
    let provider =
        subject.provider.profile(profile).timeout(options.timeout.unwrap_or(DEFAULT_TIMEOUT));
    let mut audit = Audit::new(subject.name, provider)
        .artifacts(&options.artifacts)
        .replay_command(replay_command(options, subject.arguments))
        .stop_when(stop);
    if let Some(time) = options.time {
        audit = audit.time(time);
    }
    if let Some(seed) = options.seed {
        audit = audit.seed(seed);
    }
    let mut report = Report::default();
    match &options.replay {
        Some(path) => report.summary = audit.replay(path)?,
        None => {
            report = audit.progress(shown(options.time.unwrap_or(Audit::DEFAULT_TIME))).run()?
        }
    }
    report.summary.notes.splice(..0, subject.notes);
    Ok(report)
}

/// Shows the progress, and each violation as soon as it is found.
fn shown(time: Duration) -> impl Fn(&Summary) {
    let (progress, told) = (RefCell::new(Progress::new(Some(time))), Cell::new(0));
    move |summary| {
        for finding in summary.violations.iter().skip(told.replace(summary.violations.len())) {
            let (law, cause) = (&finding.violation.law, &finding.violation.cause);
            progress.borrow().say(&one_line(&format!("found {law}: {cause}")));
        }
        progress.borrow_mut().update(|| summary.clone());
    }
}

/// The fields that a profile file sets.
fn read_profile(path: &Path) -> Result<Map<String, Value>> {
    let read = || {
        let mut bytes = Vec::new();
        File::open(path)?.take(1 << 20).read_to_end(&mut bytes)?;
        let fields: Map<_, _> = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?;
        overridden(Profile::default(), fields.clone()).map(|_| fields)
    };
    read().with_context(|| path.display().to_string())
}

fn overridden(profile: Profile, overrides: Map<String, Value>) -> Result<Profile> {
    let mut fields: Map<_, _> = serde_json::from_value(serde_json::to_value(profile)?)?;
    fields.extend(overrides);
    let profile: Profile = serde_json::from_value(fields.into())?;
    profile.validate().map(|()| profile).map_err(|cause| anyhow!(cause))
}

/// This command again, but for its passwords, up to the case file.
fn replay_command(options: &Options, subject: Vec<String>) -> String {
    let mut words = vec!["opfuzz".into(), "membership".into()];
    words.extend(subject);
    let files = options.sql.iter().map(|path| ("--sql", path));
    for (flag, path) in files.chain(options.profile.iter().map(|path| ("--profile", path))) {
        words.extend([flag.into(), path.to_string_lossy().into()]);
    }
    if let Some(timeout) = options.timeout {
        words.extend(["--timeout".into(), timeout.as_secs_f64().to_string()]);
    }
    words.push("--replay".into());
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
