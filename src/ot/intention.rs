//! A model of what editors meant, which knows nothing of operations or of transformation.
//!
//! It sees only the text before and after each edit, at the site that made it. A character that
//! [`Choices`](crate::Choices) handed out once is followed by its value: it must be present
//! unless someone deleted it, once only, and in the order in which every editor saw it. Of other
//! characters it demands only that none goes missing.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::shared_laws::INTENTION;
use crate::Outcome;

/// Edits are numbered from 0 in the order in which they are recorded.
pub type EditId = usize;

/// Stands for the starting text, which every editor has seen.
const START: EditId = usize::MAX;

#[derive(Debug, Default)]
struct Character {
    /// Whether its value is known to stand for one character only.
    followed: bool,
    /// The edit that created it, then those that moved it.
    placed_by: SmallVec<EditId, 2>,
    /// How each edit changed the number of characters with this value.
    changes: SmallVec<(EditId, isize), 2>,
}

#[derive(Debug)]
struct View {
    edit: EditId,
    text: String,
}

/// The model. Record each edit as it is made, then check any site's text.
#[derive(Debug, Default)]
pub struct Intention {
    characters: FxHashMap<char, Character>,
    /// The starting text, then the text after each edit.
    views: Vec<View>,
    /// For each edit, which earlier ones its author had applied.
    saw: Vec<Vec<bool>>,
}

impl Intention {
    /// Starts from `text`. Of its characters, those in `issued` came from the case's alphabet.
    pub fn new(text: String, issued: &[char]) -> Self {
        let mut model = Self::default();
        model.note(START, "", text, issued);
        model
    }

    /// Records an edit that took its author's text from `before` to `after`. `issued` is what the
    /// alphabet handed out for it, and `saw` tells which earlier edits the author had applied.
    pub fn edit(
        &mut self,
        before: &str,
        after: String,
        issued: &[char],
        moved: &str,
        saw: impl Fn(EditId) -> bool,
    ) -> EditId {
        let edit = self.saw.len();
        self.saw.push((0..edit).map(saw).collect());
        self.note(edit, before, after, issued);
        for value in moved.chars() {
            if let Some(character) = self.characters.get_mut(&value)
                && character.placed_by.last() != Some(&edit)
            {
                character.placed_by.push(edit);
            }
        }
        edit
    }

    fn note(&mut self, edit: EditId, before: &str, after: String, issued: &[char]) {
        for &value in issued {
            let is_new = !self.characters.contains_key(&value);
            let character = self.characters.entry(value).or_default();
            character.followed = is_new;
            character.placed_by.push(edit);
        }
        for (value, change) in count_changes(before, &after) {
            let character = self.characters.entry(value).or_default();
            let created_here = change == 1 && character.placed_by[..] == [edit];
            character.followed &= change == -1 || created_here;
            character.changes.push((edit, change));
        }
        self.views.push(View { edit, text: after });
    }

    /// Whether `later`'s author had applied `edit`, or `later` is `edit`.
    fn knew(&self, later: EditId, edit: EditId) -> bool {
        edit == START || edit == later || later != START && edit < later && self.saw[later][edit]
    }

    /// Checks the text of `holder`, which has applied the edits for which `applied` is true.
    pub fn check(&self, holder: &str, text: &str, applied: impl Fn(EditId) -> bool) -> Outcome {
        let applied = |edit| edit == START || applied(edit);
        let fault =
            self.check_counts(text, &applied).and_then(|()| self.check_order(text, &applied));
        fault.map_err(|fault| INTENTION.broken(format!("{holder} holds {text:?}\n{fault}")))
    }

    fn check_counts(&self, text: &str, applied: &impl Fn(EditId) -> bool) -> Result<(), String> {
        let counts: FxHashMap<char, isize> = count_changes("", text).collect();
        let unknown = counts.keys().filter(|value| !self.characters.contains_key(value));
        if let Some(value) = unknown.min() {
            return Err(format!("{value:?} is there, but nobody typed it"));
        }
        let faults = self.characters.iter().filter_map(|(&value, character)| {
            let changes = character.changes.iter().filter(|(edit, _)| applied(*edit));
            // Two sites may delete the same character, so this is only a lower bound.
            let least: isize = changes.map(|(_, change)| change).sum();
            let count = counts.get(&value).copied().unwrap_or(0);
            let fault = match count {
                _ if count < least => "is lost: it was typed, and nobody deleted it",
                _ if !character.followed || count <= least.max(0) => return None,
                1 => "is there, though it was deleted",
                _ => "is duplicated",
            };
            Some((value, fault))
        });
        faults.min().map_or(Ok(()), |(value, fault)| Err(format!("{value:?} {fault}")))
    }

    fn check_order(&self, text: &str, applied: &impl Fn(EditId) -> bool) -> Result<(), String> {
        let mut places = self.places(text, applied);
        for View { edit, text: view } in self.views.iter().filter(|view| applied(view.edit)) {
            // The last character that must be where this editor saw it, and since then those that
            // are there only if one of several concurrent moves won.
            let mut anchor: Option<(char, usize)> = None;
            let mut contested = SmallVec::<(char, usize, EditId), 8>::new();
            let mut lost = SmallVec::<(char, EditId), 8>::new();
            for value in view.chars() {
                let Some(place) = places.get(&value) else { continue };
                let Some(by) = self.only_placement_seen(*edit, place) else { continue };
                if let Some((previous, _)) = anchor.filter(|&(_, index)| index > place.index) {
                    if !place.contested {
                        return Err(format!(
                            "{value:?} is before {previous:?}, but an editor left them the other \
                             way round, in {view:?}, and nobody has moved either since"
                        ));
                    }
                    lost.push((value, by));
                } else if place.contested {
                    contested.push((value, place.index, by));
                } else {
                    let passed = contested.drain(..).filter(|&(_, index, _)| index > place.index);
                    lost.extend(passed.map(|(value, _, by)| (value, by)));
                    anchor = Some((value, place.index));
                }
            }
            for (value, by) in lost {
                let Some(place) = places.get_mut(&value) else { continue };
                place.latest.retain(|candidate| *candidate != by);
                if place.latest.is_empty() {
                    return Err(format!(
                        "{value:?} is at none of the places to which it was moved"
                    ));
                }
            }
        }
        Ok(())
    }

    fn places<'a>(
        &'a self,
        text: &str,
        applied: &impl Fn(EditId) -> bool,
    ) -> FxHashMap<char, Place<'a>> {
        let place = |(index, value): (usize, char)| {
            let all = &self.characters.get(&value).filter(|c| c.followed)?.placed_by;
            let overridden =
                |edit| all.iter().any(|&e| e != edit && applied(e) && self.knew(e, edit));
            let latest: SmallVec<_, _> =
                all.iter().copied().filter(|&edit| applied(edit) && !overridden(edit)).collect();
            Some((value, Place { index, contested: latest.len() > 1, latest, all }))
        };
        text.chars().enumerate().filter_map(place).collect()
    }

    /// The one of a character's latest placements at which `viewer` must have seen it, if any.
    fn only_placement_seen(&self, viewer: EditId, place: &Place) -> Option<EditId> {
        if let [created] = place.all {
            return Some(*created);
        }
        let seen = || place.all.iter().filter(|&&edit| self.knew(viewer, edit));
        let mut latest = place.latest.iter().copied();
        latest.find(|&by| self.knew(viewer, by) && seen().all(|&edit| self.knew(by, edit)))
    }
}

/// Where a followed character is in the text under test.
struct Place<'a> {
    index: usize,
    all: &'a [EditId],
    /// The placements that no later one overrides, and that the text has not ruled out.
    latest: SmallVec<EditId, 2>,
    contested: bool,
}

/// How many more of each character `after` has than `before`, where that is not zero.
fn count_changes(before: &str, after: &str) -> impl Iterator<Item = (char, isize)> + use<> {
    let same = |(old, new): &(u8, u8)| old == new;
    let mut head = before.bytes().zip(after.bytes()).take_while(same).count();
    while !before.is_char_boundary(head) {
        head -= 1;
    }
    let (before, after) = (&before[head..], &after[head..]);
    let mut tail = before.bytes().rev().zip(after.bytes().rev()).take_while(same).count();
    while !before.is_char_boundary(before.len() - tail) {
        tail -= 1;
    }
    let mut changes = FxHashMap::<char, isize>::default();
    changes.reserve((after.len() - tail) / 2);
    for (text, change) in [(after, 1), (before, -1)] {
        text[..text.len() - tail].chars().for_each(|c| *changes.entry(c).or_default() += change);
    }
    changes.into_iter().filter(|&(_, change)| change != 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Failure;

    /// What is wrong with `merged` as the result of concurrent edits of "abcd".
    fn fault(edits: &[(&str, &str, &str)], merged: &str) -> Option<String> {
        let chars = |text: &str| text.chars().collect::<Vec<_>>();
        let mut model = Intention::new("abcd".into(), &chars("abcd"));
        for (after, issued, moved) in edits {
            model.edit("abcd", after.to_string(), &chars(issued), moved, |_| false);
        }
        let Failure::Violation(violation) = model.check("it", merged, |_| true).err()? else {
            unreachable!()
        };
        violation.detail.lines().nth(1).map(String::from)
    }

    #[test]
    fn each_kind_of_fault_is_named() {
        let edits = [("axbcd", "x", ""), ("aybd", "y", "")];
        assert_eq!(fault(&edits, "axybd"), None);
        assert_eq!(fault(&edits, "ayxbd"), None);
        for (merged, expected) in [
            ("axbd", "'y' is lost"),
            ("axyybd", "'y' is duplicated"),
            ("axybcd", "'c' is there, though"),
            ("axybdq", "'q' is there, but nobody"),
            ("aybxd", "'b' is before 'x'"),
        ] {
            assert!(fault(&edits, merged).unwrap().starts_with(expected), "{merged}");
        }
    }

    #[test]
    fn either_of_two_moves_may_win_but_one_must() {
        let edits = [("bacd", "", "a"), ("bcda", "", "a")];
        assert_eq!(fault(&edits, "bacd"), None);
        assert_eq!(fault(&edits, "bcda"), None);
        assert!(fault(&edits, "bcad").unwrap().contains("none of the places"));
        assert!(fault(&edits, "abcd").unwrap().contains("none of the places"));
    }

    #[test]
    fn repeated_characters_are_only_counted() {
        let edits = [("abcda", "a", ""), ("bcd", "", ""), ("bcd", "", "")];
        assert_eq!(fault(&edits, "bcda"), None);
        assert!(fault(&[("aabcd", "", "")], "abcd").unwrap().starts_with("'a' is lost"));
    }
}
