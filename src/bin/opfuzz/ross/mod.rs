//! `opfuzz ross`

mod compile;
mod diagnostics;
mod headers;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail};
use opfuzz::Summary;
use opfuzz::entry::Request;
use opfuzz::printable::{clipped, counted};
use opfuzz::rollback::ross::{DEFAULT_TIME, JOB_VARIABLE, Job, Reply};

use crate::process::{self, Group};
use crate::progress::Progress;
use compile::Build;

/// Models often allocate far more than they touch.
const DEFAULT_MEBIBYTES: u64 = 8192;
/// What Rust says as it gives up.
const OUT_OF_MEMORY: &str = "memory allocation of";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Options {
    /// The model's C files, one of which has `main`
    #[arg(required = true, value_name = "FILE.c")]
    files: Vec<PathBuf>,
    /// Look for headers here too
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Link with a library
    #[arg(short = 'l', value_name = "LIBRARY")]
    link: Vec<String>,
    /// Leave a field out of every comparison: `name`, `outer.name` or `type.name`
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Stop after this long [default: 3, or the model's end with --synch]
    #[arg(long, value_name = "SECONDS", value_parser = crate::seconds)]
    time: Option<Duration>,
    /// Run a saved case, or a folder of them
    #[arg(long, value_name = "FILE", conflicts_with_all = ["time", "seed"])]
    replay: Option<PathBuf>,
    /// Check each memory access, and catch undefined behaviour
    #[arg(long)]
    sanitize: bool,
    /// Seed the search [default: fresh]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The C compiler [default: $CC, or else clang, cc or gcc]
    #[arg(long, value_name = "PROGRAM")]
    cc: Option<String>,
    /// Show all that the model prints
    #[arg(long)]
    show_output: bool,
    /// Draw the first fault as a self-contained page
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    /// An event's handler that runs longer is a hang [default: 1]
    #[arg(long, value_name = "SECONDS", value_parser = crate::seconds)]
    timeout: Option<Duration>,
    /// A model that allocates more is a violation
    #[arg(long, value_name = "MIB", default_value_t = DEFAULT_MEBIBYTES, value_parser = clap::value_parser!(u64).range(16..))]
    memory: u64,
    /// The model's own options. With --synch=1, 4 or 6, only that mode runs
    #[arg(last = true, value_name = "MODEL OPTIONS")]
    arguments: Vec<String>,
}

impl Options {
    /// The first file's name, up to its first dot.
    fn name(&self) -> String {
        let name = self.files[0].file_name().unwrap_or_default().to_string_lossy();
        name.split('.').find(|part| !part.is_empty()).unwrap_or("model").into()
    }

    fn runs_one_mode(&self) -> bool {
        let synch = self.arguments.iter().rev().find_map(|word| word.strip_prefix("--synch="));
        matches!(synch, Some("1" | "4" | "6"))
    }

    fn replay_command(&self, case: &Path, is_sanitized: bool) -> Option<String> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut words = vec!["opfuzz".to_owned(), "ross".into()];
        words.extend(self.files.iter().map(|file| text(file)));
        let mut add = |flag: &str, value: String| words.extend([flag.into(), value]);
        self.include.iter().for_each(|folder| add("-I", text(folder)));
        for (flag, values) in [("-D", &self.define), ("-l", &self.link), ("--ignore", &self.ignore)]
        {
            values.iter().for_each(|value| add(flag, value.clone()));
        }
        self.cc.iter().for_each(|compiler| add("--cc", compiler.clone()));
        self.timeout.iter().for_each(|time| add("--timeout", time.as_secs_f64().to_string()));
        if self.memory != DEFAULT_MEBIBYTES {
            add("--memory", self.memory.to_string());
        }
        add("--replay", text(case));
        words.extend(is_sanitized.then(|| "--sanitize".into()));
        words.extend((!self.arguments.is_empty()).then(|| "--".into()));
        words.extend(self.arguments.iter().cloned());
        let is_plain =
            |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "=-_./".contains(c));
        let quoted = |word: String| match is_plain(&word) && !word.is_empty() {
            true => Some(word),
            false => shlex::try_quote(&word).ok().map(String::from),
        };
        Some(words.into_iter().map(quoted).collect::<Option<Vec<_>>>()?.join(" "))
    }
}

/// What the model's process has said.
#[derive(Default)]
struct Heard {
    summary: Summary,
    net_events: Option<u64>,
    printed: String,
    has_helped: bool,
    /// `None` if it has died.
    end: Option<Result<(), String>>,
}

pub fn run(options: &Options, json: bool) -> Result<ExitCode> {
    if let Some(case) = &options.replay {
        case.metadata().with_context(|| case.display().to_string())?;
    }
    let mut heard = Heard::default();
    let mut log = attempt(options, options.sanitize, json, &mut heard)?;
    if heard.end.is_none() && !options.sanitize && !log.contains(OUT_OF_MEMORY) {
        eprintln!("the model's process has died; trying again with --sanitize");
        log = attempt(options, true, json, &mut heard)?;
    }
    let Heard { mut summary, net_events, printed, has_helped, end } = heard;
    printed.lines().for_each(|line| eprintln!("model: {}", clipped(line, 200)));
    let death = || match log.contains(OUT_OF_MEMORY) {
        true => {
            Err("the engine is out of memory: use fewer LPs or events, or raise --memory".into())
        }
        false => Err(format!(
            "the model has damaged or ended its process. {}",
            log.lines().last().unwrap_or_default()
        )),
    };
    match end.unwrap_or_else(death) {
        Err(error) if summary.violations.is_empty() => {
            bail!("{}", error.replace("\n  ", ", ").replace('\n', "; "))
        }
        Err(error) => summary.notes.push(error),
        Ok(()) if has_helped => return Ok(ExitCode::SUCCESS),
        Ok(()) => {}
    }
    summary.target = options.name();
    crate::print(&if json {
        as_json(&summary, net_events)?
    } else {
        conclusion(&summary, net_events)
    });
    options.html.as_ref().map(|path| crate::html::write(&summary, path)).transpose()?;
    Ok(summary.exit_code())
}

fn as_json(summary: &Summary, net_events: Option<u64>) -> Result<String> {
    let mut object = serde_json::to_value(summary)?;
    if let Some(events) = net_events {
        object["net_events"] = events.into();
    }
    Ok(object.to_string())
}

/// What follows the reports, which were printed as they came.
fn conclusion(summary: &Summary, net_events: Option<u64>) -> String {
    let text = summary.to_string();
    match (net_events, text.split_once("\n\nviolated: ")) {
        (Some(events), _) => {
            let rest = text.split_once('\n').map_or("", |(_, rest)| rest);
            format!("\t{:50} {events:11}\n{rest}", "Net Events Processed")
        }
        (None, Some((counts, _))) => {
            format!("{counts}\n{} found", counted(summary.violations.len() as u64, "violation"))
        }
        (None, None) => text,
    }
}

/// Compiles the model and runs it. Gives what its process wrote to standard error.
fn attempt(options: &Options, sanitize: bool, json: bool, heard: &mut Heard) -> Result<String> {
    let folder = tempfile::Builder::new().prefix("opfuzz-ross-").tempdir()?;
    let build = Build { sanitize, for_speed: options.runs_one_mode() && options.replay.is_none() };
    let job = Job {
        library: compile::compile(options, build, folder.path())?,
        arguments: [&[options.name()], &options.arguments[..]].concat(),
        ignore: options.ignore.clone(),
        time: options.time,
        seed: options.seed.unwrap_or_else(|| fastrand::u32(1..).into()),
        timeout: options.timeout.unwrap_or(DEFAULT_TIMEOUT),
        mebibytes: options.memory,
        show_output: options.show_output,
        replay: options.replay.clone(),
        artifacts: Path::new("artifacts").join(options.name()),
        replies: folder.path().join("replies"),
    };
    let log = folder.path().join("log");
    File::create(&job.replies)?;
    let (mut replies, mut line) = (BufReader::new(File::open(&job.replies)?), String::new());
    let mut command = Command::new(env::current_exe()?);
    command.env(JOB_VARIABLE, serde_json::to_string(&job)?).env("RUST_BACKTRACE", "0");
    command
        .stdout(if json { io::stderr().into() } else { Stdio::inherit() })
        .stderr(File::create(&log)?);
    let mut child = Group::start(&mut command, &Request::default())?;
    let time = options.time.unwrap_or(DEFAULT_TIME);
    let mut progress =
        (!build.for_speed && options.replay.is_none()).then(|| Progress::new(Some(time)));
    loop {
        let has_ended = child.exit_status()?.is_some();
        while replies.read_line(&mut line)? > 0 && line.ends_with('\n') {
            match serde_json::from_str(&std::mem::take(&mut line))? {
                Reply::Progress(mut summary) => {
                    summary.violations = std::mem::take(&mut heard.summary.violations);
                    heard.summary = summary;
                }
                Reply::Found(mut finding) => {
                    let case = finding.case_file.as_ref();
                    finding.replay = case.and_then(|case| options.replay_command(case, sanitize));
                    let known = &mut heard.summary.violations;
                    if options.replay.is_none()
                        && known.iter().any(|f| f.violation.same_fault(&finding.violation))
                    {
                        continue;
                    }
                    if !json {
                        let show = || [&finding.to_string(), ""].into_iter().for_each(crate::print);
                        progress.as_ref().map_or_else(show, |progress| progress.suspend(show));
                    }
                    known.push(finding);
                }
                Reply::NetEvents(events) => heard.net_events = Some(events),
                Reply::Printed(text) => heard.printed = text,
                Reply::Helped => heard.has_helped = true,
                Reply::Done => heard.end = Some(Ok(())),
                Reply::Failed(error) => heard.end = Some(Err(error)),
            }
        }
        if process::interrupts() > 0 && !has_ended {
            heard.end =
                Some(if heard.summary.cases > 0 { Ok(()) } else { Err("interrupted".into()) });
            heard.summary.notes.push("interrupted".into());
        }
        if has_ended || process::interrupts() > 0 {
            return Ok(String::from_utf8_lossy(&fs::read(log)?).into());
        }
        progress.iter_mut().for_each(|progress| progress.update(|| heard.summary.clone()));
        thread::sleep(process::POLL);
    }
}
