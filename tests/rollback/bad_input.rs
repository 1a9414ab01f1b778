//! What a model may not ask for is a named violation on every engine.

use opfuzz::Failure;
use opfuzz::rollback::models::Phold;
use opfuzz::rollback::{Lp, Mode, Reversibility, Simulation, TimeWarp};

use crate::{MODES, Scripted, search, violation};

#[track_caller]
fn assert_breaks(law: &str, words: &str, model: Scripted) {
    let summaries = [
        search(Reversibility::new(move |_| model), 100),
        search(TimeWarp::new(move |_| model), 100),
    ];
    let fuzzed =
        summaries.map(|mut summary| summary.violations.pop().expect("a finding").violation);
    for found in MODES.map(|mode| violation(model.run(mode))).into_iter().chain(fuzzed) {
        assert!(found.law == law && found.detail.contains(words), "{found:?}");
    }
}

#[test]
fn a_negative_or_nan_delay() {
    let words = "'b' was sent to LP 1 with the delay -1\n\
        in the forward handler of LP 0, for 'a' at time 1";
    assert_breaks("rollback.delay", words, Scripted::new(|_, lp| lp.send(1, -1.0, 'b')));
    assert_breaks("rollback.delay", "NaN", Scripted::new(|_, lp| lp.send(1, f64::NAN, 'b')));
    let in_init = Scripted { init: |lp| lp.send(1, -1.0, 'b'), forward: |_, _| {} };
    assert_breaks("rollback.delay", "in the init handler of LP 0", in_init);
}

#[test]
fn an_unknown_destination() {
    let model = Scripted::new(|_, lp| lp.send(2, 1.0, 'b'));
    assert_breaks("rollback.destination", "to LP 2 in a model of 2 LPs", model);
    // Not taken for LP 0 by a narrowing cast.
    let model = Scripted::new(|_, lp| lp.send(usize::MAX / 2 + 1, 1.0, 'b'));
    assert_breaks("rollback.destination", "in a model of 2 LPs", model);
}

#[test]
fn a_priority_out_of_range() {
    let model = Scripted::new(|_, lp| lp.send_with_priority(1, 1.0, f32::NAN, 'b'));
    assert_breaks("rollback.priority", "priority NaN", model);
}

#[test]
fn an_endless_chain_of_zero_delays() {
    let chains: [fn(char, &mut Lp<char>); 3] = [
        |_, lp| lp.send(1 - lp.id(), 0.0, 'b'),
        |_, lp| (0..50).for_each(|_| lp.send(0, 0.0, 'b')),
        // The delays halve until they are too small to move the clock.
        |_, lp| lp.send(0, (2.0 - lp.now()) / 2.0, 'b'),
    ];
    for forward in chains {
        assert_breaks("rollback.progress", "more than 1,000 events", Scripted::new(forward));
    }
}

#[test]
fn chains_that_end_are_allowed_at_every_instant() {
    let model = Scripted::new(|name, lp| {
        if name == 'a' {
            (0..1000).for_each(|_| lp.send(1, 0.0, 'b'));
            lp.send(0, 1.0, 'a');
        }
    });
    assert_eq!(model.run(Mode::RollbackCheck).unwrap().len(), 9 * 1001);
}

#[test]
fn a_suspension_that_nothing_rolls_back() {
    let model = Scripted::new(|_, lp| lp.suspend("stuck"));
    assert_breaks("rollback.suspension", "LP 0 suspended itself on 'a' at time 1: stuck", model);
    let in_init = Scripted { init: |lp| lp.suspend("early"), forward: |_, _| {} };
    assert_breaks("rollback.handler", "only a forward handler", in_init);
}

#[test]
fn a_missing_stream_or_a_draw_that_would_never_end() {
    assert_breaks("panic", "no stream 1", Scripted::new(|_, lp| _ = lp.stream(1)));
    assert_breaks("panic", "never end", Scripted::new(|_, lp| _ = lp.stream(0).geometric(0.0)));
    assert_breaks("panic", "never end", Scripted::new(|_, lp| _ = lp.stream(0).poisson(1e3)));
    assert_breaks(
        "panic",
        "shape NaN",
        Scripted::new(|_, lp| _ = lp.stream(0).gamma(f64::NAN, 1.0)),
    );
}

#[test]
fn a_model_that_cannot_be_run_is_an_error() {
    let models = [
        Phold { end: f64::NAN, ..Phold::default() },
        Phold { lps: usize::MAX, ..Phold::default() },
    ];
    for model in models {
        let outcome = Simulation::new(&model).run(Mode::Sequential);
        assert!(matches!(outcome, Err(Failure::Infrastructure(_))), "{outcome:?}");
    }
}

#[test]
fn a_model_with_no_events_is_not_a_pass() {
    let empty = Phold { lps: 0, ..Phold::default() };
    assert_eq!(Simulation::new(&empty).run(Mode::RollbackCheck).unwrap().events, 0);
    assert!(search(TimeWarp::new(move |_| empty.clone()), 20).is_vacuous());
}
