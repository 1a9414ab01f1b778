//! The two laws of undo, for things that have no clock: an editor's history, a game's saves.

use std::collections::VecDeque;
use std::fmt::Debug;

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use super::check::{Differences, same};
use super::laws;
use super::optimistic::amount;
use crate::printable::counted;
use crate::{Alphabet, Choices, Draws, Event, Law, Outcome, Run, Situation, SmallCases, Target};

/// Anything with do and undo.
///
/// ```
/// use opfuzz::rollback::{Recorded, UndoRedo, Undoable};
/// use opfuzz::{Choices, Harness};
///
/// #[derive(Default)]
/// struct Game {
///     score: usize,
///     saves: Vec<usize>,
/// }
///
/// impl Undoable for Game {
///     type State = usize;
///     type Action = usize;
///
///     fn state(&self) -> usize {
///         self.score
///     }
///     fn generate(&self, choices: &mut Choices) -> usize {
///         choices.below(10)
///     }
///     fn apply(&mut self, points: &usize) -> Recorded {
///         self.saves.push(self.score);
///         self.score += points;
///         Recorded::Entry
///     }
///     fn undo(&mut self) {
///         self.score = self.saves.pop().unwrap();
///     }
/// }
///
/// Harness::new("game", UndoRedo::new(|_| Game::default())).cases(100).test();
/// ```
pub trait Undoable {
    /// What an undo must restore.
    type State: PartialEq + Debug;
    /// Something to do.
    type Action: Debug;

    /// A copy of the current state, which shares nothing with it.
    fn state(&self) -> Self::State;

    /// Chooses an action that is legal now.
    fn generate(&self, choices: &mut Choices) -> Self::Action;

    /// Does `action`, and says how the history has taken it.
    fn apply(&mut self, action: &Self::Action) -> Recorded;

    /// Undoes the latest entry of the history. It is called only if there is one.
    fn undo(&mut self);

    /// Does again the entry that was undone last, which `actions` made.
    fn redo(&mut self, actions: &[Self::Action]) {
        for action in actions {
            self.apply(action);
        }
    }

    /// The most entries that the history holds. It forgets the oldest.
    fn limit(&self) -> usize {
        usize::MAX
    }
}

/// How a history has taken an action. All but `Nothing` end the chance to redo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recorded {
    /// As an entry of its own.
    Entry,
    /// As part of the latest entry, so that one undo takes back both.
    Merged,
    /// As the opposite of the latest entry, which is removed.
    Annulled,
    /// Not at all: it has changed nothing.
    Nothing,
}

/// The fuzz target that does, undoes and redoes in any order. After the last step, it undoes all
/// that it can and redoes it.
pub struct UndoRedo<U>(Box<dyn Fn(&mut Choices) -> U>);

/// A step of [`UndoRedo`]. A count of 0 or above 1,024 stands for a small one.
#[derive(Arbitrary, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum UndoRedoStep {
    /// Generates an action and does it.
    Do(Draws),
    /// Undoes this many entries.
    Undo(u16),
    /// Redoes this many.
    Redo(u16),
}

impl<U: Undoable> UndoRedo<U> {
    /// Checks the subjects that `make` chooses, each with an empty history.
    pub fn new(make: impl Fn(&mut Choices) -> U + 'static) -> Self {
        Self(Box::new(make))
    }
}

const UNDONE: Situation = Situation::new("an action is undone");
const DEEP: Situation = Situation::new("4 or more actions are undone in a row");
const REDONE: Situation = Situation::new("an action is redone");
const UNDONE_AGAIN: Situation = Situation::new("a redone action is undone");
const BRANCHED: Situation = Situation::new("a new action follows an undo");

struct Entry<U: Undoable> {
    actions: Vec<U::Action>,
    before: U::State,
    after: U::State,
    was_redone: bool,
}

impl<U: Undoable> Entry<U> {
    fn name(&self) -> String {
        self.actions.iter().map(|action| format!("{action:?}")).collect::<Vec<_>>().join(" + ")
    }
}

/// The subject, beside what its history should hold.
struct Session<'r, U: Undoable> {
    subject: U,
    done: VecDeque<Entry<U>>,
    undone: Vec<Entry<U>>,
    run: &'r mut Run,
}

fn require<S: PartialEq + Debug>(
    law: Law,
    (expected, actual): (&S, &S),
    signs: (&str, &str),
    heading: impl FnOnce() -> String,
) -> Outcome {
    if same(expected, actual) {
        return Ok(());
    }
    let mut differences = Differences::default();
    differences.state(&format!("{expected:#?}"), &format!("{actual:#?}"));
    Err(differences.broken(law, "", &heading(), signs))
}

impl<U: Undoable> Session<'_, U> {
    /// Records a call of the subject, makes it, and gives the state that it led to.
    fn call<T>(
        &mut self,
        line: impl FnOnce() -> String,
        call: impl FnOnce(&mut U) -> T,
    ) -> (T, U::State) {
        self.run.weigh(1);
        let line = self.run.record(|| Event::new(line()));
        let (result, state) = (call(&mut self.subject), self.subject.state());
        self.run.observe(line, || format!("{state:?}"));
        (result, state)
    }

    fn apply(&mut self, action: U::Action) -> Outcome {
        let before = self.subject.state();
        let (recorded, after) = self.call(|| format!("do {action:?}"), |it| it.apply(&action));
        if recorded == Recorded::Nothing {
            let heading = || format!("{action:?} cannot be undone, but has changed the state");
            return require(laws::UNDO, (&before, &after), ("before", "after"), heading);
        }
        self.run.reach_times(BRANCHED, (!self.undone.is_empty()).into());
        self.undone.clear();
        let latest = if recorded == Recorded::Entry { None } else { self.done.pop_back() };
        match (recorded, latest) {
            (Recorded::Entry, _) => {
                self.done.push_back(Entry {
                    actions: vec![action],
                    before,
                    after,
                    was_redone: false,
                });
                if self.done.len() > self.subject.limit() {
                    self.done.pop_front();
                }
            }
            (Recorded::Merged, Some(mut latest)) => {
                latest.actions.push(action);
                self.done.push_back(Entry { after, ..latest });
            }
            (_, Some(latest)) => {
                let heading = || format!("{action:?} has annulled {}", latest.name());
                require(laws::UNDO, (&latest.before, &after), ("before both", "after"), heading)?;
            }
            (_, None) => {
                let detail = format!("{action:?} is `{recorded:?}`, but the history was empty");
                return Err(laws::UNDO.broken_at("empty history", detail));
            }
        }
        Ok(())
    }

    fn undo(&mut self) -> Outcome<bool> {
        let Some(entry) = self.done.pop_back() else { return Ok(false) };
        let depth = self.undone.len() + 1;
        self.run.reach(UNDONE);
        self.run.reach_times(DEEP, (depth == 4).into());
        self.run.reach_times(UNDONE_AGAIN, entry.was_redone.into());
        self.run.state((depth.min(8), self.done.len().min(8), entry.actions.len().min(4)));
        let ((), state) = self.call(|| format!("undo {}", entry.name()), U::undo);
        let heading = || format!("undid {}, {} deep", entry.name(), counted(depth as u64, "undo"));
        require(laws::UNDO, (&entry.before, &state), ("before it", "after undoing it"), heading)?;
        self.undone.push(entry);
        Ok(true)
    }

    fn redo(&mut self) -> Outcome<bool> {
        let Some(entry) = self.undone.pop() else { return Ok(false) };
        self.run.reach(REDONE);
        let ((), state) =
            self.call(|| format!("redo {}", entry.name()), |it| it.redo(&entry.actions));
        let heading = || format!("redid {}", entry.name());
        require(laws::REDO, (&entry.after, &state), ("the first time", "this time"), heading)?;
        self.done.push_back(Entry { was_redone: true, ..entry });
        Ok(true)
    }

    fn repeat(&mut self, times: u16, act: fn(&mut Self) -> Outcome<bool>) -> Outcome<u16> {
        let mut done = 0;
        while done < times && act(self)? {
            done += 1;
        }
        Ok(done)
    }
}

impl<U: Undoable> Target for UndoRedo<U> {
    type Setup = Draws;
    type Step = UndoRedoStep;

    fn run(&self, setup: &Draws, steps: &[UndoRedoStep], run: &mut Run) -> Outcome {
        use UndoRedoStep::{Do, Redo, Undo};
        let alphabet = &mut Alphabet::default();
        let mut choices = Choices::new(setup, alphabet, 0);
        let subject = self.0(&mut choices);
        run.restate_setup(|| choices.resolved());
        run.describe(|| format!("start {:?}", subject.state()));
        let mut session = Session { subject, done: VecDeque::new(), undone: Vec::new(), run };
        for (index, step) in steps.iter().enumerate() {
            let resolved = match step {
                Do(draws) => {
                    let mut choices = Choices::new(draws, alphabet, 0);
                    let action = session.subject.generate(&mut choices);
                    session.run.restate(index, || Do(choices.resolved()));
                    session.apply(action)?;
                    continue;
                }
                Undo(times) => Undo(session.repeat(amount(*times), Session::undo)?),
                Redo(times) => Redo(session.repeat(amount(*times), Session::redo)?),
            };
            match resolved {
                Undo(0) | Redo(0) => session.run.idle(index),
                resolved => session.run.restate(index, || resolved),
            }
        }
        session.repeat(u16::MAX, Session::undo)?;
        session.repeat(u16::MAX, Session::redo).map(drop)
    }

    fn situations(&self) -> Vec<Situation> {
        vec![UNDONE, DEEP, REDONE, UNDONE_AGAIN, BRANCHED]
    }

    fn small_cases(&self) -> Option<SmallCases<Draws, UndoRedoStep>> {
        use UndoRedoStep::{Do, Redo, Undo};
        let actions = (0..3).flat_map(|a| (0..2).map(move |b| Do(Draws::new([a, b]))));
        let steps = actions.chain([Undo(1), Redo(1)]).collect();
        Some(SmallCases { setups: vec![Draws::default()], steps, depth: 5, merge_states: false })
    }
}
