//! The laws about cursors and presence.

use std::cmp::Ordering;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::calls::Datum;
use super::edits::Edit;
use super::judge::{Judge, Stop, Tried, table};
use super::rules::Rule;
use super::single::Link;
use crate::Outcome;
use crate::ot::OtType;

/// About as many cursors and presences are tried in a large document, besides those at an edit.
const SAMPLES: usize = 24;

impl<T: OtType> Link<'_, T> {
    /// Checks cursors and presence across this operation, which stands for `edits`.
    pub fn check_positions(&self, judge: &mut Judge<T>, edits: &[Edit<T>]) -> Outcome {
        judge.check(Rule::Cursor, |judge| self.check_cursors(judge, edits))?;
        judge.check(Rule::Presence, |judge| self.check_presences(judge))?;
        Ok(())
    }

    fn moved_cursor(&self, judge: &mut Judge<T>, cursor: usize, own: bool) -> Tried<usize> {
        let arguments = [
            ("cursor", Datum::Number(cursor)),
            ("op", Datum::Op(self.op)),
            ("own", Datum::Flag(own)),
        ];
        let transform = |ot: &T| ot.transform_cursor(cursor, self.op, own);
        judge.call(("transform_cursor", Rule::Error), &arguments, transform, |&n| Datum::Number(n))
    }

    fn check_cursors(&self, judge: &mut Judge<T>, edits: &[Edit<T>]) -> Tried {
        let ot = judge.ot;
        // Before the costly part, find out whether there is such a function.
        self.moved_cursor(judge, ot.cursor_at(self.before, 0), false)?;
        let chars = |doc| ot.text(doc).map(|text| text.chars().collect::<Vec<_>>());
        let (old, new) = chars(self.before).zip(chars(self.after)).ok_or(Stop::Lacking)?;
        let befores = [self.before].into_iter().chain(edits.iter().map(|edit| &edit.after));
        let moves = befores.zip(edits).any(|(doc, edit)| !ot.moved(doc, &edit.op).is_empty());
        let fresh: FxHashSet<_> =
            edits.iter().flat_map(|edit| judge.issued(&edit.issued)).copied().collect();
        let tracks = {
            let is_issued = judge.is_issued();
            Tracks::new(&old, &new, |c| is_issued(c) && !fresh.contains(c), moves)
        };

        let end = ot.cursor_at(self.after, new.len());
        for gap in tracks.gaps_to_try() {
            let cursor = ot.cursor_at(self.before, gap);
            let places = tracks.places(gap);
            let [low, high] = places.ends.map(|gap| ot.cursor_at(self.after, gap));
            for own in [false, true] {
                let moved = self.moved_cursor(judge, cursor, own)?;
                let (low, high, between) =
                    if own { (0, end, true) } else { (low, high, places.between) };
                let allowed =
                    moved == low || moved == high || between && (low..high).contains(&moved);
                judge.require(Rule::Cursor, allowed, || {
                    let landed =
                        (0..=new.len()).find(|&gap| ot.cursor_at(self.after, gap) == moved);
                    let landed =
                        landed.map_or("not a place in the text".into(), |gap| marked(&new, gap));
                    let wanted = match (low.cmp(&high), between) {
                        (Ordering::Equal, _) => format!("{low}  {}", marked(&new, places.ends[0])),
                        (_, true) => format!("from {low} to {high}"),
                        (_, false) => format!("{low} or {high}"),
                    };
                    table([
                        (
                            if own { "the author's cursor" } else { "the cursor" },
                            format!("{cursor}  {}", marked(&old, gap)),
                        ),
                        ("after", self.show(ot)),
                        ("must be", wanted),
                        ("but is", format!("{moved}  {landed}")),
                    ])
                })?;
            }
        }
        Ok(())
    }

    fn check_presences(&self, judge: &mut Judge<T>) -> Tried {
        let (ot, old) = (judge.ot, judge.ot.presences(self.before));
        if old.is_empty() {
            return Err(Stop::Lacking);
        }
        let new = ot.presences(self.after);
        let places = follow(old.iter().map(|(_, name)| name), new.iter().map(|(_, name)| name));
        for ((presence, name), place) in
            old.iter().zip(places).step_by(old.len().div_ceil(4 * SAMPLES))
        {
            let arguments = [("presence", Datum::Json(Some(presence))), ("op", Datum::Op(self.op))];
            let (call, transform) = (("transform_presence", Rule::Error), |ot: &T| {
                ot.transform_presence(presence, self.op)
            });
            let moved = judge.call(call, &arguments, transform, |p| Datum::Json(p.as_ref()))?;
            let wanted = place.map(|index| &new[index].0);
            let allowed = match (wanted, &moved) {
                (Some(_), _) => wanted == moved.as_ref(),
                (None, moved) => moved.as_ref().is_none_or(|p| new.iter().any(|(q, _)| p == q)),
            };
            judge.require(Rule::Presence, allowed, || {
                table([
                    ("the presence", format!("{presence}, at {name}")),
                    ("after", self.show(ot)),
                    ("must be", wanted.map_or("gone, or somewhere valid".into(), Value::to_string)),
                    ("but is", moved.map_or("gone".into(), |presence| presence.to_string())),
                ])
            })?;
        }
        Ok(())
    }
}

/// The new index of each old item, if it occurs once before and once after.
fn follow<K: Hash + Eq>(
    old: impl ExactSizeIterator<Item = K>,
    new: impl Iterator<Item = K>,
) -> Vec<Option<usize>> {
    let mut places = vec![None; old.len()];
    let mut unique = FxHashMap::default();
    unique.reserve(old.len().min(1024));
    for (index, item) in old.enumerate() {
        unique.entry(item).and_modify(|seen| *seen = None).or_insert(Some(index));
    }
    for (index, item) in new.enumerate() {
        let Some(seen) = unique.get_mut(&item) else { continue };
        if let Some(old) = *seen
            && places[old].replace(index).is_some()
        {
            (places[old], *seen) = (None, None);
        }
    }
    places
}

/// The text around a gap, with a bar in it.
fn marked(text: &[char], gap: usize) -> String {
    const CONTEXT: usize = 24;
    let (from, to) = (gap.saturating_sub(CONTEXT), text.len().min(gap + CONTEXT));
    let more = |cut: bool| if cut { "…" } else { "" };
    let around: String = text[from..gap].iter().chain(&['|']).chain(&text[gap..to]).collect();
    format!("{}{around:?}{}", more(from > 0), more(to < text.len()))
}

/// Where the characters of a text went, as far as they can be told apart.
struct Tracks {
    /// The old and the new gap after each character that can be followed, in the old order. The
    /// ends of the text count as characters.
    anchors: Vec<(usize, usize)>,
    moves: bool,
}

/// The gaps that a cursor may end in.
struct Places {
    ends: [usize; 2],
    between: bool,
}

impl Tracks {
    fn new(old: &[char], new: &[char], not_retyped: impl Fn(&char) -> bool, moves: bool) -> Self {
        let places = follow(old.iter().copied(), new.iter().copied()).into_iter().enumerate();
        let followed = places
            .filter_map(|(was, is)| Some((was + 1, is.filter(|_| not_retyped(&old[was]))? + 1)));
        let anchors: Vec<_> =
            [(0, 0)].into_iter().chain(followed).chain([(old.len() + 1, new.len() + 1)]).collect();
        let moves = moves || !anchors.is_sorted_by_key(|&(_, new)| new);
        Self { anchors, moves }
    }

    /// Every gap of a short text; of a long one, a sample and those at the edges of changes.
    fn gaps_to_try(&self) -> Vec<usize> {
        let len = self.anchors[self.anchors.len() - 1].0 - 1;
        let changes = self.anchors.windows(2).filter(|w| w[1].0 + w[0].1 != w[1].1 + w[0].0);
        let edges = changes.take(SAMPLES).flat_map(|w| [w[0].0, w[0].0 + 1, w[1].0 - 1, w[1].0]);
        let sample = (0..len).step_by(1 + len / SAMPLES).chain([len]);
        let mut gaps: Vec<_> = sample.chain(edges).filter(|&gap| gap <= len).collect();
        gaps.sort_unstable();
        gaps.dedup();
        gaps
    }

    /// A cursor stays between the nearest survivors on each side. If those were its neighbours it
    /// touches one of them, and does not land inside text that was inserted at it.
    fn places(&self, gap: usize) -> Places {
        let next = self.anchors.partition_point(|&(old, _)| old <= gap);
        let (left, right) = (self.anchors[next - 1], self.anchors[next]);
        let neighbours = right.0 == left.0 + 1;
        if self.moves && !neighbours {
            return Places { ends: [0, self.anchors[self.anchors.len() - 1].1 - 1], between: true };
        }
        Places { ends: [left.1, right.1 - 1], between: !neighbours }
    }
}
