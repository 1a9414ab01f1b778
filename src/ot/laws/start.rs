//! The document that a case starts from.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::edits::{Edit, LARGEST};
use super::judge::Judge;
use crate::ot::OtType;
use crate::{Draws, Outcome, catch_panic};

/// How the first document is made from the empty one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Start {
    /// First, this many edits are tried, and those that enlarge the document are kept.
    pub grow: u16,
    /// What those edits are drawn from.
    pub seed: u16,
    /// Then these edits are made.
    pub edits: Vec<Draws>,
}

impl<'a> Arbitrary<'a> for Start {
    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let [count, scale]: [u8; 2] = u.arbitrary()?;
        let grow = match scale {
            0xe0..=0xe3 => u16::from(count),
            0xc0..=0xdf => u16::from(count % 32),
            _ => u16::from(count % 4),
        };
        Ok(Self { grow, seed: u.arbitrary()?, edits: Vec::new() })
    }

    fn size_hint(_depth: usize) -> (usize, Option<usize>) {
        (4, Some(4))
    }
}

impl Start {
    /// The starts of the exhaustive driver: up to two of the generator's plainest edits.
    pub(in crate::ot) fn small() -> impl Iterator<Item = Self> {
        (0..3).map(|count| Self { edits: vec![Draws::default(); count], ..Self::default() })
    }
}

/// The draws of one try at growing. Case files depend on this function.
fn growth_draws(seed: u16, attempt: u16) -> Draws {
    let then = if seed == 0 { 0 } else { seed.wrapping_add(attempt) };
    Draws::arbitrary_take_rest(Unstructured::new(&then.to_le_bytes())).unwrap_or_default()
}

impl<T: OtType> Judge<'_, T> {
    /// The first document, and a `Start` for it that lists the edits, if they are few.
    pub fn start(&mut self, start: &Start) -> Outcome<(T::Doc, Start)> {
        const MOST_LISTED: usize = 32;
        self.run.describe(|| "while the first document was made".into());
        let mut doc = self.ot.create();
        let (mut size, mut listed) = (self.ot.size(&doc), Vec::new());
        let grown = (0..start.grow).map(|attempt| (growth_draws(start.seed, attempt), true));
        for (draws, must_grow) in grown.chain(start.edits.iter().map(|d| (d.clone(), false))) {
            let Some(edit) = self.generate(&doc, 0, &draws)? else { continue };
            let new_size = self.ot.size(&edit.after);
            if must_grow && new_size <= size {
                continue;
            }
            // Any fault in it is left for a step to show, where the report can.
            if new_size > LARGEST || !self.applies(&doc, &edit) {
                break;
            }
            (doc, size) = (edit.after, new_size);
            listed.extend(self.run.is_recording().then_some(edit.draws));
        }
        let few = listed.len() <= MOST_LISTED;
        Ok((doc, if few { Start { grow: 0, seed: 0, edits: listed } } else { start.clone() }))
    }

    fn applies(&self, doc: &T::Doc, edit: &Edit<T>) -> bool {
        let mut doc = doc.clone();
        catch_panic(|| Ok(self.ot.apply(&mut doc, &edit.op).is_ok() && doc == edit.after))
            .unwrap_or(false)
    }
}
