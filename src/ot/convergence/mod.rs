//! The multi-site simulation: sites edit, exchange operations in any causal order, and must agree.

mod case;
mod editing;
mod network;
mod simplify;

use std::cell::OnceCell;

pub use case::{Algorithm, Setup, Step, classic_case};

use super::control::{Control, Factorise, Peers, Streams, Transformer};
use super::shared_laws::{REFUSED, settle};
use super::{Checked, OtError, OtResult, OtType};
use crate::{
    Alphabet, CaseOf, Choices, Draws, Event, Outcome, Run, Situation, SmallCases, Summary, Target,
    catch_panic, pick,
};
use editing::Editor;
use network::Network;

/// The target that runs a type on two to nine sites, with no server. The type must satisfy TP2.
///
/// A type with [`transpose`](OtType::transpose) runs under all three control algorithms, and any
/// other under [`Peers`].
pub struct Convergence<T: OtType> {
    ty: T,
    control: Option<Named<T>>,
    document_checks: bool,
    can_transpose: OnceCell<bool>,
    can_compose: OnceCell<bool>,
}

/// The peer algorithm is slow on longer cases, so it gets them only if there is no other.
const MAX_PEER_STEPS: usize = 80;

/// A control algorithm, chosen at run time.
struct Named<T: OtType> {
    name: &'static str,
    new: fn(usize) -> Box<dyn Control<T>>,
    situations: fn() -> Vec<Situation>,
}

impl<T: OtType + 'static> Named<T> {
    fn of<C: Control<T> + 'static>(name: &'static str) -> Self {
        Self { name, new: |sites| Box::new(C::new(sites)), situations: C::situations }
    }

    fn built_in(algorithm: Algorithm) -> Self {
        match algorithm {
            Algorithm::Factorise => Self::of::<Factorise<T>>("Factorise"),
            Algorithm::Streams => Self::of::<Streams<T>>("streams"),
            Algorithm::Peers => Self::of::<Peers<T>>("peers"),
        }
    }
}

impl<T: OtType + 'static> Convergence<T> {
    /// Tests `ty`.
    pub fn new(ty: T) -> Self {
        Self {
            ty,
            control: None,
            document_checks: true,
            can_transpose: OnceCell::new(),
            can_compose: OnceCell::new(),
        }
    }

    /// Uses only the control algorithm `C`, which reports call `name`.
    pub fn with_control<C: Control<T> + 'static>(self, name: &'static str) -> Self {
        Self { control: Some(Named::of::<C>(name)), ..self }
    }

    /// Uses only this one of the library's control algorithms.
    pub fn only(self, algorithm: Algorithm) -> Self {
        Self { control: Some(Named::built_in(algorithm)), ..self }
    }

    /// Compares documents only at the end of a case, and skips the laws of apply, compose and
    /// intention. Those read the whole document at each edit, which very long cases cannot afford.
    pub fn without_document_checks(self) -> Self {
        Self { document_checks: false, ..self }
    }

    /// Whether the type has the optional function that `call` calls. It may well fail or panic
    /// on such a pair; that answers too.
    fn has(&self, call: impl FnOnce(T::Op, T::Op) -> OtResult) -> bool {
        let probe = catch_panic(|| {
            let (draws, mut alphabet) = (Draws::default(), Alphabet::default());
            let choices = &mut Choices::new(&draws, &mut alphabet, 0);
            let (first, doc) = self.ty.generate(&self.ty.create(), choices);
            Ok((first, self.ty.generate(&doc, choices).0))
        });
        probe.is_ok_and(|(a, b)| catch_panic(|| Ok(call(a, b))) != Ok(Err(OtError::Unsupported)))
    }

    fn can_transpose(&self) -> bool {
        *self
            .can_transpose
            .get_or_init(|| self.has(|mut a, mut b| self.ty.transpose(&mut a, &mut b)))
    }

    fn can_compose(&self) -> bool {
        *self.can_compose.get_or_init(|| self.has(|a, b| self.ty.compose(&a, &b).map(drop)))
    }

    fn control(&self, wanted: Algorithm) -> Named<T> {
        match &self.control {
            Some(own) => Named { ..*own },
            None => Named::built_in(if self.can_transpose() { wanted } else { Algorithm::Peers }),
        }
    }

    fn simulate(&self, setup: &Setup, steps: &[Step], run: &mut Run) -> Checked {
        let too_long = setup.control == Algorithm::Peers && steps.len() > MAX_PEER_STEPS;
        let algorithm = if too_long { Algorithm::Streams } else { setup.control };
        let (sites, control) = (setup.site_count(), self.control(algorithm));
        // Before the start: the first call probes the generator, which may count its edits.
        let composes = self.can_compose();
        run.describe(|| format!("{sites} sites, {}", control.name));
        let mut editor = Editor::new(&self.ty, self.document_checks);
        let (doc, start) = editor.start(&setup.start, run)?;
        run.describe(|| {
            format!("start {}, {sites} sites, {}", self.ty.show_doc(&doc), control.name)
        });
        run.restate_setup(|| Setup { sites: sites as u16, control: algorithm, start });

        let with = Transformer::new(&self.ty, run);
        let mut network = Network::new(editor, doc, sites, (control.new)(sites), with, composes);
        for (index, step) in steps.iter().enumerate() {
            let distinct = |a, b| case::pair(a, b, sites);
            let restated = match *step {
                Step::Edit { site, .. } | Step::Composite { site, .. } => {
                    network.edit(index, pick(site, sites), step.parts())?;
                    continue;
                }
                Step::Send { from, to } => {
                    let (from, to) = distinct(from, to);
                    network
                        .send(from, to)?
                        .then_some(Step::Send { from: from as u16, to: to as u16 })
                }
                Step::Sync { a, b } => {
                    let (a, b) = distinct(a, b);
                    network.sync(a, b)?.then_some(Step::Sync { a: a as u16, b: b as u16 })
                }
                Step::Disconnect { a, b } => {
                    let (a, b) = distinct(a, b);
                    network
                        .disconnect(a, b)
                        .then_some(Step::Disconnect { a: a as u16, b: b as u16 })
                }
            };
            match restated {
                Some(step) => network.run().restate(index, || step),
                None => network.run().idle(index),
            }
        }
        network.run().record(|| Event::new("all sites exchange everything"));
        network.finish()
    }
}

impl<T: OtType + 'static> Target for Convergence<T> {
    type Setup = Setup;
    type Step = Step;

    fn run(&self, setup: &Setup, steps: &[Step], run: &mut Run) -> Outcome {
        let result = self.simulate(setup, steps, run);
        settle(result, run)
    }

    fn situations(&self) -> Vec<Situation> {
        let mut all = vec![Transformer::<T>::TRANSFORMS];
        let controls =
            Algorithm::ALL.into_iter().flat_map(|algorithm| (self.control(algorithm).situations)());
        for situation in network::SITUATIONS.into_iter().chain(controls).chain(self.ty.situations())
        {
            if !all.contains(&situation) {
                all.push(situation);
            }
        }
        all
    }

    fn notes(&self, summary: &Summary) -> Vec<String> {
        let passed = summary.violations.is_empty();
        let never = |situation| passed && self.document_checks && summary.reached(situation) == 0;
        let notes = [
            (
                passed && !self.can_compose(),
                "no operations were composed; implement `compose` to check ot.compose",
            ),
            (
                never(network::INTENTION_CHECKED),
                "intention was not checked; implement `text` for a type that is text",
            ),
            (
                passed && self.control.is_none() && !self.can_transpose(),
                "only the peer algorithm ran; implement `transpose` for Factorise and streams",
            ),
            (
                summary.reached(REFUSED) * 3 > summary.cases,
                "many cases ended early, at a conflict that the type refused",
            ),
        ];
        notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into()).collect()
    }

    fn max_steps(&self) -> usize {
        if self.can_transpose() { 300 } else { MAX_PEER_STEPS }
    }

    /// Three sites, a one-edit start, and edits whose first three decisions vary.
    fn small_cases(&self) -> Option<SmallCases<Setup, Step>> {
        let draws = (0..12).map(|n| Draws::new([n % 3, n / 3 % 2, n / 6]));
        let edits =
            (0..3).flat_map(|site| draws.clone().map(move |draws| Step::Edit { site, draws }));
        let sends =
            (0..3).flat_map(|from| [1, 2].map(|by| Step::Send { from, to: (from + by) % 3 }));
        let controls = if self.control.is_none() && self.can_transpose() { 3 } else { 1 };
        let setup = |&control| Setup { sites: 3, control, start: vec![Draws::default()] };
        let setups = Algorithm::ALL[..controls].iter().map(setup).collect();
        Some(SmallCases {
            setups,
            steps: edits.chain(sends).collect(),
            depth: 4,
            merge_states: false,
        })
    }

    fn simplify(&self, case: &CaseOf<Self>) -> Vec<CaseOf<Self>> {
        simplify::simpler(case)
    }
}
