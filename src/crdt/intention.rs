//! Follows each character of a text from the edit that typed it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::clock::{Clock, Dot};

/// What the edits of a case meant, as read from their authors' texts before and after.
#[derive(Default)]
pub struct Intentions {
    /// `None` for a character that cannot be told from another.
    characters: BTreeMap<char, Option<Life>>,
    /// Set by a move or an undo, whose meaning beside a concurrent edit varies among CRDTs.
    abandoned: bool,
}

struct Life {
    typed: Update,
    deleted: Vec<Update>,
    /// The nearest characters that were followed, when it was typed.
    left: Option<char>,
    right: Option<char>,
}

/// An update, and its number in reports.
type Update = (Dot, usize);

/// The place of each character, or `None` if it occurs more than once.
fn places(text: &str) -> FxHashMap<char, Option<usize>> {
    let mut places = FxHashMap::default();
    for (place, c) in text.chars().enumerate() {
        places.entry(c).and_modify(|known| *known = None).or_insert(Some(place));
    }
    places
}

impl Intentions {
    pub fn abandon(&mut self) {
        self.abandoned = true;
    }

    fn life(&self, c: char) -> Option<&Life> {
        self.characters.get(&c)?.as_ref()
    }

    /// Learns from an edit whose generator was handed the characters `issued`.
    pub fn learn(&mut self, update: Update, issued: &[char], before: &str, after: &str) {
        let (old, new) = (places(before), places(after));
        for &c in issued {
            let life = Life { typed: update, deleted: Vec::new(), left: None, right: None };
            let typed_here = !old.contains_key(&c) && new.contains_key(&c);
            let entry = self.characters.entry(c).and_modify(|known| *known = None);
            entry.or_insert(typed_here.then_some(life));
        }
        for (&c, place) in &new {
            let typed_here = self.life(c).is_some_and(|life| life.typed == update);
            if place.is_none() || !old.contains_key(&c) && !typed_here {
                self.characters.insert(c, None);
            }
        }
        for c in old.keys().filter(|c| !new.contains_key(c)) {
            if let Some(Some(life)) = self.characters.get_mut(c) {
                life.deleted.push(update);
            }
        }
        let followed: Vec<char> = after.chars().filter(|&c| self.life(c).is_some()).collect();
        self.abandoned |= !followed.iter().filter_map(|c| *old.get(c)?).is_sorted();
        for (place, c) in followed.iter().enumerate().filter(|(_, c)| !old.contains_key(c)) {
            if let Some(Some(life)) = self.characters.get_mut(c) {
                life.left = place.checked_sub(1).map(|place| followed[place]);
                life.right = followed.get(place + 1).copied();
            }
        }
    }

    /// Checks the text of a replica that holds exactly `held`. Returns whether there was anything
    /// to check, or else the kind of fault and its description.
    pub fn check(&self, held: &Clock, text: &str) -> Result<bool, (&'static str, String)> {
        if self.abandoned {
            return Ok(false);
        }
        let (places, mut checked) = (places(text), false);
        let place = |c: char| self.life(c).and(*places.get(&c)?);
        for (&c, life) in &self.characters {
            let Some(life) = life.as_ref().filter(|life| held.contains(life.typed.0)) else {
                continue;
            };
            checked = true;
            let typed = life.typed.1;
            let deleted = life.deleted.iter().find(|(dot, _)| held.contains(*dot));
            let here = match (places.get(&c), deleted) {
                (None, Some(_)) => continue,
                (Some(Some(here)), None) => *here,
                (None, None) => {
                    return Err(("lost", format!("#{typed} typed {c:?} and nothing deleted it")));
                }
                (Some(_), Some((_, by))) => {
                    return Err(("revived", format!("#{by} deleted {c:?}")));
                }
                (Some(None), None) => {
                    return Err(("duplicated", format!("#{typed} typed {c:?} once")));
                }
            };
            if let Some(left) = life.left.filter(|&c| place(c).is_some_and(|left| left > here)) {
                return Err(("reordered", format!("#{typed} typed {c:?} after {left:?}")));
            }
            if let Some(right) = life.right.filter(|&c| place(c).is_some_and(|right| right < here))
            {
                return Err(("reordered", format!("#{typed} typed {c:?} before {right:?}")));
            }
        }
        Ok(checked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Judges `text` after these edits, each a text before, a text after and what was issued.
    fn verdict(edits: &[(&str, &str, &str)], text: &str) -> Result<bool, &'static str> {
        let (mut intentions, mut held) = (Intentions::default(), Clock::default());
        for (actor, (before, after, issued)) in edits.iter().enumerate() {
            let dot = Dot { actor, index: 0 };
            intentions.learn((dot, actor + 1), &Vec::from_iter(issued.chars()), before, after);
            held.add(dot);
        }
        intentions.check(&held, text).map_err(|(kind, _)| kind)
    }

    #[test]
    fn each_kind_of_fault_is_told_apart() {
        let edits = [("", "abc", "abc"), ("abc", "ac", ""), ("abc", "abxc", "x")];
        assert_eq!(verdict(&edits, "axc"), Ok(true));
        assert_eq!(verdict(&edits, "ac"), Err("lost"));
        assert_eq!(verdict(&edits, "abxc"), Err("revived"));
        assert_eq!(verdict(&edits, "axxc"), Err("duplicated"));
        assert_eq!(verdict(&edits, "acx"), Err("reordered"));
    }

    #[test]
    fn characters_that_cannot_be_told_apart_are_not_judged() {
        let replaced_by_itself = [("", "ab", "ab"), ("ab", "ab", "a"), ("ab", "ab", "a")];
        assert_eq!(verdict(&replaced_by_itself, "aab"), Ok(true));
        let pasted = [("", "ab", "ab"), ("ab", "aba", "")];
        assert_eq!(verdict(&pasted, "aba"), Ok(true));
    }

    #[test]
    fn a_move_ends_the_checks() {
        assert_eq!(verdict(&[("", "ab", "ab"), ("ab", "ba", "")], "ba"), Ok(false));
    }
}
