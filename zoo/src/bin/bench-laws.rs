//! Measures the transforms that `ot_laws` checks on the text type in a CPU second, or with
//! `--memory`, the memory that a long search takes.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use cpu_time::ProcessTime;
use opfuzz::ot::laws::{self, Laws, TRANSFORMS};
use opfuzz::ot::server::Server;
use opfuzz::ot::text::{Part, Text, TextOp};
use opfuzz::ot::{OtResult, OtType, Side};
use opfuzz::{Choices, Error, Harness, Target};

/// The checks that ot-fuzzer makes of a type with `compose`.
const OT_FUZZER: [&str; 6] =
    ["ot.generator", "ot.error", "ot.well_formed", "ot.apply", "ot.convergence", "ot.compose"];
/// Those that it adds for `invert`, which ot-text does not have.
const UNDO: [&str; 2] = ["ot.invert", "ot.invert_transformed"];
const CPU_TIME: Duration = Duration::from_secs(2);

fn only<T: OtType>(ot: T, wanted: &[&str]) -> Result<Laws<T>, Error> {
    let mut others = laws::all().filter(|law| !wanted.contains(&law.name));
    others.try_fold(Laws::new(ot), |laws, law| laws.without(law.name))
}

fn measure(name: &str, target: impl Target + 'static) -> Result<(), Error> {
    let started = ProcessTime::now();
    let harness = Harness::new(name, target).seed(1).cases(u64::MAX).without_case_files();
    let summary = harness.progress(move |_| started.elapsed() < CPU_TIME).check()?;
    let rate = |count: u64| count as f64 / started.elapsed().as_secs_f64();
    let (transforms, steps) = (rate(summary.reached(TRANSFORMS)), rate(summary.steps));
    summary.assert_passed();
    println!("  {name:30}{transforms:>10.0} transforms {steps:>9.0} steps a CPU second");
    Ok(())
}

/// Text under another generator, whose work it measures.
#[derive(Clone)]
struct Workload {
    start: &'static str,
    generate: fn(&str, &mut Choices) -> (TextOp, String),
    /// Edits, bytes of their documents, and parts of their operations.
    totals: Rc<Cell<[usize; 3]>>,
}

/// Edits of the size that ot-text's tests make: about 11 parts, in about 100 ASCII characters.
fn busy_edit(doc: &str, choices: &mut Choices) -> (TextOp, String) {
    const WORDS: [&str; 4] = ["so ", "many ", "small ", "changes "];
    let (mut parts, mut expected) = (Vec::with_capacity(16), String::with_capacity(doc.len() + 64));
    let mut rest = doc;
    for _ in 0..3 + choices.below(7) {
        let (kept, after) = rest.split_at((1 + choices.below(6)).min(rest.len()));
        let draw = choices.below(8);
        // Mostly inserts in a short document, and mostly deletes in a long one.
        let inserts = (choices.below(4) == 3) == (doc.len() > 95);
        let (word, (deleted, beyond)) =
            (WORDS[draw / 2], after.split_at(after.len().min(2 + draw)));
        parts.extend([
            Part::Retain(kept.len()),
            if inserts { Part::Insert(word) } else { Part::Delete(deleted) },
        ]);
        expected.extend([kept, if inserts { word } else { "" }]);
        rest = if inserts { after } else { beyond };
    }
    (parts.into_iter().collect(), expected + rest)
}

impl OtType for Workload {
    type Doc = String;
    type Op = TextOp;

    fn create(&self) -> String {
        self.start.into()
    }

    fn generate(&self, doc: &String, choices: &mut Choices) -> (TextOp, String) {
        let ([edits, bytes, parts], (op, after)) =
            (self.totals.get(), (self.generate)(doc, choices));
        self.totals.set([edits + 1, bytes + doc.len(), parts + op.parts().count()]);
        (op, after)
    }

    fn apply(&self, doc: &mut String, op: &TextOp) -> OtResult {
        Text.apply(doc, op)
    }

    fn transform(&self, op: &TextOp, other: &TextOp, side: Side) -> OtResult<TextOp> {
        Text.transform(op, other, side)
    }

    fn transform_pair(&self, left: &mut TextOp, right: &mut TextOp) -> OtResult {
        Text.transform_pair(left, right)
    }

    fn compose(&self, first: &TextOp, second: &TextOp) -> OtResult<TextOp> {
        Text.compose(first, second)
    }

    fn invert(&self, op: &TextOp) -> OtResult<TextOp> {
        Text.invert(op)
    }

    fn size(&self, doc: &String) -> usize {
        Text.size(doc)
    }
}

impl Workload {
    fn measure(&self, name: &str) -> Result<(), Error> {
        println!("{name}");
        measure("ot-fuzzer's laws for ot-text", only(self.clone(), &OT_FUZZER)?)?;
        measure("and its undo laws", only(self.clone(), &[&OT_FUZZER[..], &UNDO].concat())?)?;
        let [edits, bytes, parts] = self.totals.get().map(|total| total as f64);
        println!(
            "  mean document {:.0} bytes, operation {:.1} parts",
            bytes / edits,
            parts / edits
        );
        Ok(())
    }
}

/// The most memory that the process has held, where the system says.
fn peak_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim().into()
}

fn measure_growth() -> Result<(), Error> {
    let generate = |doc: &str, choices: &mut Choices| {
        let text = choices.text();
        (TextOp::from_iter([Part::Insert(&text)]), text + doc)
    };
    println!("a generator that only inserts");
    for cases in [2_000, 20_000] {
        let laws = Laws::new(Workload { start: "", generate, totals: Rc::default() });
        Harness::new("growth", laws).seed(1).cases(cases).check()?.assert_passed();
        println!("  peak memory after {cases} cases: {}", peak_memory());
    }
    Ok(())
}

fn main() -> Result<(), Error> {
    if std::env::args().any(|argument| argument == "--memory") {
        return measure_growth();
    }
    let start = "Each case starts from this sentence, so that even its first edits have enough text to work on.";
    let like_ot_text = Workload { start, generate: busy_edit, totals: Rc::default() };
    like_ot_text.measure("documents and operations like ot-text's")?;

    let generate = |doc: &str, choices: &mut Choices| Text.generate(&doc.into(), choices);
    Workload { start: "", generate, totals: Rc::default() }.measure("Text's own generator")?;
    measure("every law", Laws::new(Text))?;
    measure("ot_server", Server::new(Text))
}
