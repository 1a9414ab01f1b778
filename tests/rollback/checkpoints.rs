//! States that are neither `Clone` nor `PartialEq`, and the hooks for them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use opfuzz::rollback::models::Phold;
use opfuzz::rollback::{
    After, Checkpoints, Comparison, Event, Lp, Mode, Model, Projection, Reversibility, Simulation,
    TimeWarp,
};

use crate::{search, violation};

/// Counts events behind a pointer, and forgets to undo that if it is `faulty`.
#[derive(Clone, Copy)]
struct Airport {
    faulty: bool,
}

#[derive(Debug, Default)]
struct Runway {
    landed: Rc<RefCell<u32>>,
    /// Never undone, and never read.
    handler_calls: u32,
}

impl Model for Airport {
    type State = Runway;
    type Message = ();
    type Undo = ();

    fn lps(&self) -> usize {
        2
    }

    fn end_time(&self) -> f64 {
        50.0
    }

    fn init(&self, lp: &mut Lp<()>) -> Runway {
        lp.send(lp.id(), 1.0 + lp.id() as f64, ());
        Runway::default()
    }

    fn forward(&self, runway: &mut Runway, _: &mut Event<()>, lp: &mut Lp<()>) {
        *runway.landed.borrow_mut() += 1;
        runway.handler_calls += 1;
        lp.send(1 - lp.id(), 1.5, ());
    }

    fn reverse(&self, runway: &mut Runway, _: &mut Event<()>, _: &mut Lp<()>) {
        *runway.landed.borrow_mut() -= u32::from(!self.faulty);
    }

    fn print_state(&self, runway: &Runway) -> String {
        format!("{} down", runway.landed.borrow())
    }

    fn print_event(&self, runway: &Runway, (): &()) -> String {
        format!("landing ({})", self.print_state(runway))
    }
}

/// Counts the checkpoints that have been saved and not cleaned.
#[derive(Clone, Default)]
struct Hooks(Rc<Cell<i64>>);

impl Checkpoints<Airport> for Hooks {
    type Checkpoint = u32;

    fn save(&self, runway: &Runway) -> u32 {
        self.0.set(self.0.get() + 1);
        *runway.landed.borrow()
    }

    fn compare(&self, saved: &u32, runway: &Runway, _: After) -> bool {
        *saved == *runway.landed.borrow()
    }

    fn clean(&self, _: &mut u32) {
        self.0.set(self.0.get() - 1);
    }

    fn print(&self, _: &Airport, saved: &u32) -> String {
        format!("planes = {saved}")
    }
}

#[test]
fn each_checkpoint_is_cleaned_once_whether_or_not_the_run_fails() {
    for faulty in [false, true] {
        let (model, hooks) = (Airport { faulty }, Hooks::default());
        for mode in [Mode::UndoAll, Mode::RollbackCheck] {
            assert_eq!(
                Simulation::new(&model).checkpoints(hooks.clone()).run(mode).is_err(),
                faulty
            );
        }
        let summary = search(TimeWarp::new(move |_| model).checkpoints(hooks.clone()), 50);
        assert_eq!(summary.status(), u8::from(faulty), "{summary}");
        assert_eq!(hooks.0.get(), 0);
    }
}

#[test]
fn reports_use_the_printing_hooks() {
    let target = Reversibility::new(|_| Airport { faulty: true }).checkpoints(Hooks::default());
    let report = search(target, 50).violations[0].to_string();
    for words in ["runs landing (0 down) at time 1", "  1 down\n", "- planes: 0\n  + planes: 1"] {
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn a_projection_sees_behind_a_pointer_and_leaves_out_the_rest() {
    let run = |faulty| {
        let landed = Projection(|runway: &Runway| *runway.landed.borrow());
        Simulation::new(&Airport { faulty }).checkpoints(landed).run(Mode::RollbackCheck)
    };
    assert!(run(false).unwrap().notes.is_empty());
    assert_eq!(violation(run(true)).law, "rollback.undo");
}

#[test]
fn a_comparison_decides_what_is_equal() {
    let model = Phold { end: 10.0, ..Phold::default() };
    let run = |equal| {
        let comparison = Comparison(move |_: &u64, _: &u64| equal);
        Simulation::new(&model).checkpoints(comparison).run(Mode::RollbackCheck)
    };
    assert!(run(true).is_ok());
    assert!(violation(run(false)).detail.contains("compare as different, but print alike"));
}
