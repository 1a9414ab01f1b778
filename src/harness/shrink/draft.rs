//! A case in pieces, so that a changed copy parses only what has changed.

use std::any::Any;
use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use serde_json::Value;

use super::tree::{self, Leaf};
use crate::harness::record::Record;
use crate::harness::subject::{JsonCase, Runnable, Subject};

/// A setup or a step.
pub struct Piece {
    pub json: Value,
    typed: Box<dyn Any>,
    /// Its hash, its count of values, and their magnitude.
    measures: OnceCell<(u64, usize, u128)>,
    leaves: OnceCell<Vec<Leaf>>,
}

impl Piece {
    /// `None` if `json` is not of the type that belongs at `index` of a draft.
    pub fn parse(subject: &dyn Subject, index: usize, json: Value) -> Option<Rc<Self>> {
        let typed = if index == 0 { subject.parse_setup(&json) } else { subject.parse_step(&json) };
        let (measures, leaves) = Default::default();
        Some(Rc::new(Self { typed: typed?, json, measures, leaves }))
    }

    fn measures(&self) -> (u64, usize, u128) {
        *self.measures.get_or_init(|| {
            let (mut values, mut magnitude) = (0, 0);
            tree::visit(&self.json, &mut |_, _, value| {
                values += 1;
                magnitude += u128::from(tree::magnitude(value));
            });
            (FxBuildHasher.hash_one(&self.json), values, magnitude)
        })
    }

    pub fn hash(&self) -> u64 {
        self.measures().0
    }

    pub fn leaves(&self) -> &[Leaf] {
        self.leaves.get_or_init(|| tree::leaves(&self.json))
    }
}

/// What the shrinker minimises, most important first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub weight: u64,
    pub steps: usize,
    values: usize,
    magnitude: u128,
}

impl Size {
    /// About how many plain steps it is worth. One step may do the work of many.
    pub fn bulk(self) -> usize {
        self.steps.max(self.weight as usize / 3)
    }

    /// Whether its fault can be sought without large values, which are slow.
    pub fn is_small(self) -> bool {
        self.steps <= 6 && self.magnitude < 100
    }

    /// All but the magnitude of its values.
    pub fn shape(self) -> (u64, usize, usize) {
        (self.weight, self.steps, self.values)
    }

    /// The part that a reader notices first.
    pub fn length(self) -> (u64, usize) {
        (self.weight, self.steps)
    }
}

/// The setup, and then the steps.
#[derive(Clone)]
pub struct Draft(pub Vec<Rc<Piece>>);

impl Draft {
    pub fn parse(subject: &dyn Subject, case: JsonCase) -> Option<Self> {
        let pieces = [case.setup].into_iter().chain(case.steps).enumerate();
        pieces
            .map(|(index, json)| Piece::parse(subject, index, json))
            .collect::<Option<_>>()
            .map(Self)
    }

    pub fn to_json(&self) -> JsonCase {
        let steps = self.0[1..].iter().map(|piece| piece.json.clone()).collect();
        JsonCase { setup: self.0[0].json.clone(), steps }
    }

    pub fn runnable<'a>(&self, subject: &'a dyn Subject) -> Box<dyn Runnable + 'a> {
        subject.assemble(&*self.0[0].typed, &mut self.0[1..].iter().map(|piece| &*piece.typed))
    }

    pub fn steps(&self) -> usize {
        self.0.len() - 1
    }

    pub fn size(&self, weight: u64) -> Size {
        let measures = || self.0.iter().map(|piece| piece.measures());
        let (values, magnitude) = (measures().map(|m| m.1).sum(), measures().map(|m| m.2).sum());
        Size { weight, steps: self.steps(), values, magnitude }
    }

    pub fn fingerprint(&self) -> u64 {
        let mix = |hash: u64, piece: &Rc<Piece>| FxBuildHasher.hash_one((hash, piece.hash()));
        self.0.iter().fold(0, mix)
    }

    /// With the setup and steps that its run resolved to. `None` if those are no different.
    pub fn restated(&self, subject: &dyn Subject, record: &Record) -> Option<Self> {
        let mut pieces: Vec<_> = self.0.iter().cloned().map(Some).collect();
        let setup = record.setup.iter().map(|setup| (0, Some(setup)));
        let steps = record.steps.iter().map(|(index, step)| (index + 1, step.as_ref()));
        let mut changed = false;
        for (index, json) in setup.chain(steps) {
            let Some(slot) = pieces.get_mut(index) else { continue };
            if slot.as_ref().map(|piece| &piece.json) != json {
                *slot = json.and_then(|json| Piece::parse(subject, index, json.clone()));
                changed = true;
            }
        }
        (changed && pieces[0].is_some()).then(|| Self(pieces.into_iter().flatten().collect()))
    }

    /// The index of the piece and the path in it, for each leaf that is `wanted`.
    pub fn places(&self, wanted: impl Fn(&Leaf) -> bool) -> Vec<(usize, Vec<usize>)> {
        let pieces = self.0.iter().enumerate();
        let leaves = pieces.flat_map(|(i, piece)| piece.leaves().iter().map(move |leaf| (i, leaf)));
        leaves.filter(|(_, leaf)| wanted(leaf)).map(|(i, leaf)| (i, leaf.path.clone())).collect()
    }

    pub fn get(&self, index: usize, path: &[usize]) -> Option<&Value> {
        tree::get(&self.0.get(index)?.json, path)
    }

    /// `None`, with nothing changed, if there is no such place or `value` cannot stand there.
    pub fn set(
        &mut self,
        subject: &dyn Subject,
        (index, path): (usize, &[usize]),
        value: Value,
    ) -> Option<()> {
        let mut json = self.0.get(index)?.json.clone();
        *tree::get_mut(&mut json, path)? = value;
        self.0[index] = Piece::parse(subject, index, json)?;
        Some(())
    }
}
