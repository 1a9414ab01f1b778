//! ROSS's three modes.

use opfuzz::rollback::models::queueing::Node;
use opfuzz::rollback::models::{Phold, QueueingNetwork};
use opfuzz::rollback::{Lp, Mode, Simulation};

use crate::{MODES, Scripted};

fn net_events(lps: usize, end: f64, mode: Mode) -> u64 {
    let model = Phold { lps, end, mean: 2.0, ..Phold::default() };
    Simulation::new(&model).run(mode).unwrap().events
}

#[test]
fn phold_has_as_many_events_as_in_ross() {
    for mode in MODES {
        assert_eq!(net_events(8, 1000.0, mode), 4016);
        assert_eq!(net_events(1024, 100.0, mode), 50742);
    }
}

#[test]
#[ignore = "24 million events: run with --release"]
fn long_runs_of_phold_have_as_many_events_as_in_ross() {
    for mode in [Mode::Sequential, Mode::RollbackCheck] {
        assert_eq!(net_events(8, 1e6, mode), 3_999_934);
        assert_eq!(net_events(1024, 8000.0, mode), 4_096_805);
        assert_eq!(net_events(65536, 128.0, mode), 4_168_130);
    }
}

#[test]
fn the_check_changes_neither_states_nor_output() {
    let run = |mode| {
        let (model, mut output) = (QueueingNetwork::default(), String::new());
        let finished = Simulation::new(&model).output(|text| output += text).run(mode).unwrap();
        (finished.states, output)
    };
    let (states, output) = run(Mode::Sequential);
    let Node::Client(client) = &states[0] else { panic!("clients come first") };
    assert!(client.served > 100 && client.refused > 0, "{client:?}");
    assert_eq!(client.submitted, client.served + client.refused + client.open.len() as u64);
    let reported = output.lines().filter(|line| line.starts_with("job 0.")).count() as u64;
    assert_eq!(reported, client.served + client.refused);
    assert!(output.lines().last().unwrap().starts_with("station 4: "));
    assert_eq!(run(Mode::RollbackCheck), (states, output));

    let (states, output) = run(Mode::UndoAll);
    assert_eq!((&states[0], output.as_str()), (&Node::Client(Default::default()), ""));
}

#[test]
fn events_run_by_time_then_priority_and_after_their_parents() {
    let init = |lp: &mut Lp<char>| {
        lp.send(0, 10.0, 'x');
        lp.send(0, f64::INFINITY, 'x');
        lp.send_with_priority(1, 2.0, 0.0, 'f');
        lp.send(0, 1.0, 'e');
        lp.send_with_priority(1, 1.0, 0.5, 'b');
        lp.send_with_priority(0, 1.0, 0.25, 'a');
    };
    let forward = |name, lp: &mut Lp<char>| {
        if name == 'b' {
            lp.send_with_priority(0, 0.0, 0.2, 'd');
            lp.send_with_priority(0, 0.0, 0.1, 'c');
        }
    };
    for mode in [Mode::Sequential, Mode::RollbackCheck] {
        assert_eq!(Scripted { init, forward }.run(mode).unwrap(), "abcdef");
    }
}

#[test]
fn the_order_of_ties_is_fixed_by_the_seeds() {
    let init = |lp: &mut Lp<char>| ('a'..='z').for_each(|name| lp.send(0, 1.0, name));
    let model = Scripted { init, forward: |_, _| {} };
    let order = |seed, mode| {
        let mut order = String::new();
        Simulation::new(&model).seeds([seed; 4]).output(|text| order += text).run(mode).unwrap();
        order
    };
    assert_eq!(order(1, Mode::Sequential), order(1, Mode::RollbackCheck));
    assert_ne!(order(1, Mode::Sequential), order(2, Mode::Sequential));
}

#[test]
fn an_endless_run_can_be_stopped() {
    let model = Phold { end: f64::INFINITY, ..Phold::default() };
    for mode in MODES {
        let finished = Simulation::new(&model).progress(|at| at.events < 2000).run(mode).unwrap();
        assert_eq!((finished.events, finished.complete), (2048, false));
    }
}
