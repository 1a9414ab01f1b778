//! A bar on a terminal, and an occasional line elsewhere.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use opfuzz::Summary;
use opfuzz::printable::{counted, grouped};

const BAR_INTERVAL: Duration = Duration::from_millis(250);
const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: Option<ProgressBar>,
    started: Instant,
    due: Duration,
}

impl Progress {
    pub fn new(time: Option<Duration>) -> Self {
        let bar = io::stderr().is_terminal().then(|| {
            let (bar, template) = match time {
                Some(time) => {
                    (ProgressBar::new(time.as_millis() as u64), "{bar:20} {elapsed} {wide_msg}")
                }
                None => (ProgressBar::no_length(), "{elapsed} {wide_msg}"),
            };
            bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        });
        let due = if bar.is_some() { BAR_INTERVAL } else { LINE_INTERVAL };
        Self { bar, started: Instant::now(), due }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Does `action` with the bar hidden and the clock stopped.
    pub fn pause<T>(&mut self, action: impl FnOnce() -> T) -> T {
        let paused = Instant::now();
        let result = self.suspend(action);
        self.started += paused.elapsed();
        self.bar.iter().for_each(|bar| bar.clone().with_elapsed(self.elapsed()).tick());
        result
    }

    pub fn say(&self, line: &str) {
        match &self.bar {
            Some(bar) => bar.println(line),
            None => eprintln!("{:>5} s  {line}", self.elapsed().as_secs()),
        }
    }

    /// Takes the bar away while `action` prints.
    pub fn suspend<T>(&self, action: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(action),
            None => action(),
        }
    }

    /// Calls `summary` only when there is something to show.
    pub fn update(&mut self, summary: impl FnOnce() -> Summary) {
        let elapsed = self.elapsed();
        if elapsed < self.due {
            return;
        }
        let summary = summary();
        let message = format!(
            "{}, {}/s, {} of {} situations, {}",
            counted(summary.cases, "case"),
            grouped((summary.cases as f64 / elapsed.as_secs_f64()) as u64),
            summary.situations.len() - summary.missed().len(),
            summary.situations.len(),
            counted(summary.violations.len() as u64, "violation"),
        );
        if let Some(bar) = &self.bar {
            bar.set_position(elapsed.as_millis() as u64);
            bar.set_message(message);
            self.due = elapsed + BAR_INTERVAL;
        } else {
            self.say(&message);
            self.due = elapsed + LINE_INTERVAL.max(elapsed / 4);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
