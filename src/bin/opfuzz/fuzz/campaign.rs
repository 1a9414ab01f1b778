//! Keeps an engine running for a turn, while [`Triage`] explains what it finds.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use opfuzz::Summary;
use opfuzz::entry::{Job, Request, STUCK, short_hash, write_whole};
use opfuzz::printable::one_line;

use super::Options;
use super::cpu::CpuClock;
use super::triage::Triage;
use crate::engine::{Engine, Plan};
use crate::process::{Group, POLL, interrupts};
use crate::progress::Progress;
use crate::project::Project;
use crate::runner::{Binary, Mailbox, fatal_case};

pub struct Campaign<'a> {
    project: &'a Project,
    options: &'a Options,
    corpus: PathBuf,
    mailbox: Mailbox,
    triage: Triage,
    progress: Progress,
    cpu: CpuClock,
    cpu_to_failure: Option<f64>,
    first_seed: u32,
    processes_started: u32,
}

impl<'a> Campaign<'a> {
    pub fn new(project: &'a Project, options: &'a Options) -> Result<Self> {
        let request =
            Request { keep_going: options.keep_going, ..options.common.request(project)? };
        let folder = |kind| project.folder.join(kind).join(&options.common.target);
        Ok(Self {
            project,
            options,
            corpus: options.corpus.clone().unwrap_or_else(|| folder("corpus")),
            mailbox: Mailbox::new(Request { job: Job::Fuzz, ..request.clone() })?,
            triage: Triage::new(request, folder("artifacts")),
            progress: Progress::new(options.time),
            cpu: CpuClock::start(),
            cpu_to_failure: None,
            first_seed: options.seed.unwrap_or_else(|| fastrand::u32(1..1 << 31)),
            processes_started: 0,
        })
    }

    /// Takes none of the search's time.
    pub fn build(&mut self, engine: &dyn Engine) -> Result<PathBuf> {
        let build = || engine.build(self.project, &self.options.common.target);
        self.cpu.pause(|| self.progress.pause(build))
    }

    /// Has this uninstrumented build do the shrinking, where it shows the same fault.
    pub fn shrink_with(&mut self, binary: &Path) {
        self.triage.plain = Some(binary.into());
    }

    pub fn is_over(&self) -> bool {
        interrupts() > 0
            || self.options.time.is_some_and(|time| self.progress.elapsed() >= time)
            || !self.options.keep_going && self.cpu_to_failure.is_some()
    }

    pub fn turn(&mut self, engine: &dyn Engine, binary: &Path, length: Duration) -> Result<()> {
        let scratch = tempfile::tempdir_in(&self.mailbox.request.folder)?;
        let (corpus, log) = (&self.corpus.clone(), &self.mailbox.request.folder.join("log"));
        fs::create_dir_all(corpus).with_context(|| format!("cannot make {}", corpus.display()))?;
        let (limits, jobs) = (self.mailbox.request.limits, self.options.jobs);
        let plan = &Plan { binary, corpus, scratch: scratch.path(), limits, jobs };
        self.watch(engine, plan, log, self.progress.elapsed().saturating_add(length))?;

        for input in engine.new_inputs(plan) {
            let content = fs::read(input)?;
            write_whole(&corpus.join(short_hash(&content)), &content)?;
        }
        self.explain(engine, plan)
    }

    fn explain(&mut self, engine: &dyn Engine, plan: &Plan) -> Result<()> {
        let (finds, cpu) = (self.mailbox.request.finds(), self.cpu.seconds());
        let found = !finds.is_empty();
        self.triage.take(plan.binary, finds, engine.crashes(plan), &self.progress)?;
        if found || !self.triage.findings.is_empty() {
            self.cpu_to_failure.get_or_insert(cpu);
        }
        Ok(())
    }

    fn start(
        &mut self,
        engine: &dyn Engine,
        plan: &Plan,
        log: &Path,
        process: u32,
    ) -> Result<(Group, u32)> {
        let seed = self.first_seed.wrapping_add(self.processes_started);
        self.processes_started += 1;
        let log = File::options().create(true).append(true).open(log)?;
        let mut command = engine.command(plan, process, seed);
        let request = Request { seed: Some(seed.into()), ..self.mailbox.request.clone() };
        Ok((Group::start(command.stdout(log.try_clone()?).stderr(log), &request)?, seed))
    }

    fn watch(&mut self, engine: &dyn Engine, plan: &Plan, log: &Path, end: Duration) -> Result<()> {
        let processes =
            (0..engine.prepare(plan)?).map(|index| self.start(engine, plan, log, index));
        let mut processes = processes.collect::<Result<Vec<_>>>()?;
        let mut at_end = None;
        while !self.is_over() {
            // The turn goes on until each process has finished another case: one may be in a hang.
            if self.progress.elapsed() >= end {
                let cases = |&(_, seed): &(_, u32)| {
                    (seed, self.mailbox.of_seed(seed.into()).map(|s| s.cases))
                };
                let now: Vec<_> = processes.iter().map(cases).collect();
                if at_end.get_or_insert_with(|| now.clone()).iter().zip(&now).all(|(a, b)| a != b) {
                    break;
                }
            }
            sleep((self.progress.elapsed() / 8).clamp(POLL / 2, 4 * POLL));
            let statuses = processes.iter_mut().map(|(group, _)| group.exit_status());
            let statuses = statuses.collect::<Result<Vec<_>>>()?;
            if !self.options.keep_going && !self.mailbox.request.finds().is_empty() {
                break;
            }
            let ended: Vec<_> = (0..).zip(statuses).filter_map(|(i, s)| Some((i, s?))).collect();
            for &(index, status) in &ended {
                self.mailbox.total().map(drop)?;
                if !engine.saves_crashes() {
                    self.recover(plan, processes[index].1, status)?;
                }
                // A case that is stuck only once was slow, on a busy machine.
                let is_excused = interrupts() > 0 || status.code() == Some(STUCK);
                if engine.crashes(plan).is_empty() && !is_excused {
                    show_end(log);
                    bail!("the engine stopped ({status}); its last lines are above");
                }
            }
            self.explain(engine, plan)?;
            // libFuzzer ends at each crash, and so does a random search.
            for (index, _) in ended {
                processes[index] = self.start(engine, plan, log, index as u32)?;
            }
            self.progress.update(|| self.triage.added_to(self.mailbox.total().unwrap_or_default()));
        }
        Ok(())
    }

    /// Repeats the random search that ended its process, for the case that did it.
    fn recover(&self, plan: &Plan, seed: u32, status: ExitStatus) -> Result<()> {
        let Some(so_far) = self.mailbox.of_seed(seed.into()) else { return Ok(()) };
        let request = Request { job: Job::Search, ..self.mailbox.request.clone() };
        if let Some(repeat) = fatal_case(Binary::Quiet(plan.binary), request, &so_far)? {
            let kind = if status.code() == Some(STUCK) { "timeout" } else { "crash" };
            fs::copy(repeat.request.last_case(), plan.scratch.join(format!("{kind}-{seed}")))?;
        }
        Ok(())
    }

    pub fn conclude(self) -> Result<Summary> {
        let mut summary = self.triage.conclude(self.mailbox.total()?)?;
        summary.seed = Some(self.first_seed.into());
        summary.seconds = self.progress.elapsed().as_secs_f64();
        summary.cpu_seconds = Some(self.cpu.seconds());
        summary.cpu_seconds_to_failure = self.cpu_to_failure.filter(|_| !self.options.keep_going);
        if summary.target.is_empty() {
            summary.target.clone_from(&self.options.common.target);
        }
        Ok(summary)
    }
}

fn show_end(log: &Path) {
    let log = fs::read(log).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let lines: Vec<_> = log.lines().collect();
    lines[lines.len().saturating_sub(20)..].iter().for_each(|line| eprintln!("{}", one_line(line)));
}
