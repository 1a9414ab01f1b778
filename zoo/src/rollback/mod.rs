//! Faulty models, each beside its repair, and sound ones that look faulty.

mod blind_spots;
mod deep;
pub mod editor;
mod histories;
mod misuse;
mod sound;
mod speculation;
mod toy;

use std::fmt::Debug;
use std::rc::Rc;

use opfuzz::rollback::{Mode, Model, Reversibility, Simulation, TimeWarp, UndoRedo};
use opfuzz::{Choices, Harness, Outcome};

use crate::baselines::{Bare, Classic, rollback_check, shared};
use crate::{Expected, Specimen};
use editor::{Editor, Fault};
use speculation::Billing;
use toy::Toy;

/// One model on each engine.
pub struct Engines {
    pub reversibility: Harness,
    pub time_warp: Harness,
    /// Runs it to its end, with three LPs, and gives the notes.
    pub simulate: Box<dyn Fn(Mode) -> Outcome<Vec<String>>>,
    bare: [Rc<dyn Bare>; 2],
    classic: Classic,
}

impl Engines {
    fn of<M: Model<State: Clone + PartialEq> + 'static>(
        name: &str,
        make: impl Fn(Option<&mut Choices>) -> M + Copy + 'static,
    ) -> Self {
        let name = format!("rollback-{name}");
        let simulate = move |mode| {
            let model = make(None);
            Simulation::new(&model).output(|_| {}).run(mode).map(|finished| finished.notes)
        };
        let (reversibility, undoing) = shared(&name, Reversibility::new(move |c| make(Some(c))));
        let (time_warp, warping) = shared(&name, TimeWarp::new(move |c| make(Some(c))));
        Self {
            reversibility,
            time_warp,
            simulate: Box::new(simulate),
            bare: [undoing, warping],
            classic: rollback_check(make(None)),
        }
    }

    fn of_toy<S: Clone + PartialEq + Debug + Default + 'static, U: Default + 'static>(
        name: &str,
        toy: impl Fn() -> Toy<S, U> + Copy + 'static,
    ) -> Self {
        Self::of(name, move |choices| match choices {
            Some(choices) => toy().sized(choices),
            None => toy(),
        })
    }
}

/// The weakest engine that finds a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    RollbackCheck,
    Reversibility,
    TimeWarp,
}

/// A fault and its repair.
pub struct Pair {
    pub faulty: Engines,
    pub repaired: Engines,
    pub needs: Needs,
    pub expected: Expected,
}

fn pair<S: Clone + PartialEq + Debug + Default + 'static, U: Default + 'static>(
    name: &str,
    toy: fn(bool) -> Toy<S, U>,
    needs: Needs,
    laws: &'static [&'static str],
    most_steps: usize,
) -> Pair {
    let [faulty, repaired] = [true, false].map(|faulty| Engines::of_toy(name, move || toy(faulty)));
    Pair { faulty, repaired, needs, expected: Expected { laws, most_steps } }
}

const UNDO: &[&str] = &["rollback.undo"];
const REDO: &[&str] = &["rollback.redo"];
const SEQUENTIAL_OR_UNDO: &[&str] = &["rollback.sequential", "rollback.undo", "rollback.redo"];
const SEQUENTIAL: &[&str] = &["rollback.sequential"];

pub fn pairs() -> Vec<Pair> {
    use Needs::{Reversibility as Deep, RollbackCheck as Check, TimeWarp as Warp};
    let [faulty, repaired] =
        [true, false].map(|faulty| Engines::of("speculative-assert", move |_| Billing { faulty }));
    vec![
        pair("counter", histories::counter, Check, UNDO, 2),
        pair("saved-zero", histories::saved_zero, Check, UNDO, 2),
        pair("retested-condition", histories::retested_condition, Check, UNDO, 2),
        pair("map-entry", histories::map_entry, Check, UNDO, 1),
        pair("list-order", histories::list_order, Check, UNDO, 2),
        pair("queued-item", histories::queued_item, Check, UNDO, 2),
        pair("wrong-field", histories::wrong_field, Check, UNDO, 2),
        pair("assumed-flag", histories::assumed_flag, Check, UNDO, 1),
        pair("draw-not-reversed", histories::draw_not_reversed, Check, UNDO, 1),
        pair("draw-reversed-twice", histories::draw_reversed_twice, Check, UNDO, 2),
        pair("later-stream", histories::later_stream, Check, UNDO, 1),
        pair("block-not-freed", histories::block_not_freed, Check, UNDO, 1),
        pair("float-sum", histories::float_sum, Check, UNDO, 2),
        pair("second-rollback", histories::second_rollback, Deep, UNDO, 4),
        pair("changed-message", blind_spots::changed_message, Check, REDO, 2),
        pair("sent-event", blind_spots::sent_event, Check, REDO, 2),
        pair("cached-normal", blind_spots::cached_normal, Check, UNDO, 1),
        pair("one-deep", blind_spots::one_deep, Deep, UNDO, 2),
        pair("shared-pointer", blind_spots::shared_pointer, Deep, SEQUENTIAL, 2),
        pair("late-commit-reads", blind_spots::late_commit_reads, Deep, SEQUENTIAL, 2),
        pair("late-commit-erased", blind_spots::late_commit_erased, Deep, SEQUENTIAL, 3),
        pair("rare-branch", blind_spots::rare_branch, Deep, UNDO, 2),
        pair("rare-band", blind_spots::rare_band, Deep, UNDO, 2),
        pair("stale-after-straggler", blind_spots::stale_after_straggler, Warp, SEQUENTIAL, 4),
        pair("cancelled-event", blind_spots::cancelled_event, Warp, SEQUENTIAL, 6),
        Pair {
            faulty,
            repaired,
            needs: Warp,
            expected: Expected { laws: &["panic"], most_steps: 3 },
        },
        pair("negative-delay", misuse::negative_delay, Check, &["rollback.delay"], 2),
        pair("nan-delay", misuse::nan_delay, Check, &["rollback.delay"], 2),
        pair(
            "unknown-destination",
            misuse::unknown_destination,
            Check,
            &["rollback.destination"],
            2,
        ),
        pair("wild-priority", misuse::wild_priority, Check, &["rollback.priority"], 2),
        pair("real-suspension", misuse::real_suspension, Check, &["rollback.suspension"], 2),
        pair("endless-chain", misuse::endless_chain, Check, &["rollback.progress"], 3),
        pair("reverse-sends", misuse::reverse_sends, Check, &["rollback.handler"], 1),
    ]
}

/// Faults that need a deep rollback, a full queue, a long run or a rare draw.
pub fn deep_pairs() -> Vec<Pair> {
    use Needs::{Reversibility as Deep, TimeWarp as Warp};
    vec![
        pair("ring-of-16", |faulty| deep::ring(faulty, 16), Deep, SEQUENTIAL_OR_UNDO, 4),
        pair("ring-of-256", |faulty| deep::ring(faulty, 256), Deep, SEQUENTIAL_OR_UNDO, 6),
        pair("fifth-rollback", deep::fifth_rollback, Deep, UNDO, 12),
        pair("twelfth-rollback", deep::twelfth_rollback, Deep, UNDO, 30),
        pair("full-queue", deep::full_queue, Deep, UNDO, 4),
        pair("count-in-a-byte", deep::count_in_a_byte, Deep, UNDO, 4),
        pair("after-warm-up", deep::after_warm_up, Deep, UNDO, 4),
        pair("narrow-band", deep::narrow_band, Deep, UNDO, 4),
        pair("third-retry", deep::third_retry, Deep, UNDO, 6),
        pair("rare-then-rare", deep::rare_then_rare, Deep, UNDO, 6),
        pair("page-of-commits", deep::page_of_commits, Deep, SEQUENTIAL_OR_UNDO, 6),
        pair("eighth-cancellation", deep::eighth_cancellation, Warp, SEQUENTIAL, 16),
    ]
}

/// Sound models that a careless check would blame, or that a faulty engine would break.
pub fn sound_models() -> Vec<Engines> {
    vec![
        Engines::of_toy("commit-writes-state", sound::commit_writes_state),
        Engines::of_toy("relies-on-zeroed-bits", sound::relies_on_zeroed_bits),
        Engines::of_toy("reallocates", sound::reallocates),
        Engines::of_toy("holds-nan", sound::holds_nan),
        Engines::of_toy("counts-commits", sound::counts_commits),
    ]
}

pub fn specimens() -> Vec<Specimen> {
    let models = pairs().into_iter().chain(deep_pairs()).map(|pair| {
        let Engines { reversibility, time_warp, bare: [undoing, warping], classic, .. } =
            pair.faulty;
        let (harness, bare) = match pair.needs {
            Needs::TimeWarp => (time_warp, warping),
            _ => (reversibility, undoing),
        };
        Specimen { harness, expected: pair.expected, bare, classic: Some(classic) }
    });
    let editor = |fault| UndoRedo::new(move |choices| Editor::choose(choices, Some(fault)));
    let editors = [
        Specimen::new("rollback-editor-merge-order", editor(Fault::MergeOrder), REDO, 3),
        Specimen::new("rollback-editor-byte-offset", editor(Fault::ByteOffset), UNDO, 3),
    ];
    models.chain(editors).collect()
}
