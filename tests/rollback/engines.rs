//! The two fuzzed engines, on sound models and on chosen schedules.

use std::cell::Cell;
use std::rc::Rc;

use opfuzz::rollback::TimeWarpStep::{self, Commit, Deliver, DeliverAll};
use opfuzz::rollback::models::{Phold, QueueingNetwork};
use opfuzz::rollback::{Event, Lp, Model, Projection, Reversibility, Setup, TimeWarp};
use opfuzz::{Harness, Run, Target};

use crate::{Scripted, search};

#[test]
fn the_library_models_pass_and_reach_every_situation() {
    let summaries = [
        search(Reversibility::new(Phold::choose), 200),
        search(Reversibility::new(QueueingNetwork::choose), 200),
        search(TimeWarp::new(Phold::choose), 300),
        search(TimeWarp::new(QueueingNetwork::choose), 300),
    ];
    for summary in &summaries {
        summary.assert_passed();
        assert!(summary.missed().is_empty(), "{summary}");
    }
}

#[test]
fn small_cases_pass() {
    let reversibility = Harness::new("test", Reversibility::new(QueueingNetwork::choose));
    for harness in [reversibility, Harness::new("test", TimeWarp::new(Phold::choose))] {
        harness.without_case_files().cases(3000).exhaust().unwrap().assert_passed();
    }
}

/// `a` at time 1 on LP 0 sends `b` for time 2 to LP 1. There `c`, at time 3, sends `d` back.
const CROSSING: Scripted = Scripted {
    init: |lp| {
        lp.send(0, 1.0, 'a');
        lp.send(1, 3.0, 'c');
    },
    forward: |name, lp| match name {
        'a' => lp.send(1, 1.0, 'b'),
        'c' => lp.send(0, 1.0, 'd'),
        _ => {}
    },
};

fn run(lp: u16, events: u16) -> TimeWarpStep {
    TimeWarpStep::Run { lp, events }
}

fn trace(model: Scripted, steps: &[TimeWarpStep]) -> Vec<String> {
    let mut run = Run::recorded();
    TimeWarp::new(move |_| model).run(&Setup::default(), steps, &mut run).unwrap();
    run.events().iter().map(|event| format!("{} {}", event.lane, event.action)).collect()
}

#[test]
fn a_straggler_rolls_back_its_lp_and_an_anti_message_the_next() {
    let steps = [
        run(1, 1),
        run(0, 1),
        Deliver { from: 1, to: 0, messages: 1, events: 1 },
        Commit(9),
        DeliverAll,
    ];
    let expected = [
        "LP 1 runs 'c' at time 3",
        "LP 0 runs 'a' at time 1",
        "LP 0 gets 'd' at time 4 from LP 1",
        "LP 0 runs 'd' at time 4",
        // `b` is in flight, so global virtual time is 2.
        "LP 0 commits 'a' at time 1",
        "LP 1 gets a straggler from LP 0: 'b' at time 2",
        "LP 1 undoes 'c' at time 3",
        "LP 0 gets an anti-message from LP 1 for 'd' at time 4",
        "LP 0 undoes 'd' at time 4",
        "LP 1 runs 'b' at time 2",
        "LP 1 commits 'b' at time 2",
        "LP 1 reruns 'c' at time 3",
        "LP 0 gets 'd' at time 4 from LP 1",
        "LP 1 commits 'c' at time 3",
        "LP 0 runs 'd' at time 4",
        "LP 0 commits 'd' at time 4",
    ];
    assert_eq!(trace(CROSSING, &steps), expected);
}

#[test]
fn messages_between_two_lps_keep_their_order() {
    let model = Scripted::new(|name, lp| {
        if name == 'a' {
            lp.send(1, 2.0, 'b');
            lp.send(1, 1.0, 'c');
        }
    });
    let trace = trace(model, &[run(0, 1), Deliver { from: 0, to: 1, messages: 1, events: 1 }]);
    assert!(trace[1].contains("gets 'b'") && trace[2].contains("runs 'b'"), "{trace:?}");
}

#[test]
fn a_model_that_is_not_deterministic_is_caught() {
    thread_local!(static STARTS: Cell<u32> = const { Cell::new(0) });
    let init = |lp: &mut Lp<char>| {
        STARTS.set(STARTS.get() + 1);
        lp.send(0, f64::from(1 + STARTS.get() % 2), 'a');
    };
    let summary = search(TimeWarp::new(move |_| Scripted { init, forward: |_, _| {} }), 10);
    assert_eq!(summary.violations[0].violation.law, "rollback.sequential");
}

/// A model that wraps foreign code with globals relies on this.
#[test]
fn only_one_model_exists_at_a_time() {
    struct Exclusive(Rc<()>);
    impl Model for Exclusive {
        type State = Rc<()>;
        type Message = ();
        type Undo = ();

        fn lps(&self) -> usize {
            1
        }
        fn init(&self, lp: &mut Lp<()>) -> Rc<()> {
            lp.send(0, 1.0, ());
            self.0.clone()
        }
        fn forward(&self, _: &mut Rc<()>, _: &mut Event<()>, _: &mut Lp<()>) {}
        fn reverse(&self, _: &mut Rc<()>, _: &mut Event<()>, _: &mut Lp<()>) {}
    }
    let globals = Rc::new(());
    let target = Reversibility::new(move |_| {
        assert_eq!(Rc::strong_count(&globals), 1, "an earlier model or state is alive");
        Exclusive(globals.clone())
    });
    search(target.checkpoints(Projection(|_: &Rc<()>| ())), 20).assert_passed();
}

/// Passes a ball once a second, and forgets to undo its count from time 5,000 on.
struct Tiring {
    head_start: u64,
}

impl Model for Tiring {
    type State = u32;
    type Message = ();
    type Undo = ();

    fn lps(&self) -> usize {
        2
    }

    fn head_start(&self) -> u64 {
        self.head_start
    }

    fn init(&self, lp: &mut Lp<()>) -> u32 {
        if lp.id() == 0 {
            lp.send(1, 1.0, ());
        }
        0
    }

    fn forward(&self, passes: &mut u32, _: &mut Event<()>, lp: &mut Lp<()>) {
        *passes += 1;
        lp.send(1 - lp.id(), 1.0, ());
    }

    fn reverse(&self, passes: &mut u32, _: &mut Event<()>, lp: &mut Lp<()>) {
        *passes -= u32::from(lp.now() < 5000.0);
    }
}

#[test]
fn a_head_start_reaches_a_late_fault() {
    let with = |head_start| search(TimeWarp::new(move |_| Tiring { head_start }), 20);
    with(500).assert_passed();
    let finding = &with(4999).violations[0];
    assert_eq!(finding.violation.law, "rollback.undo");
    assert_eq!(finding.trace.resolved[0].action, "4,999 events in order");
}
