//! Sound CRDTs raise no alarm, under their own guarantee or any stronger one.

use opfuzz::Harness;
use opfuzz::crdt::{Convergence, Delivery, Replica};
use opfuzz_zoo::crdt::{counter::Counter, map::Map, set::Set, text::Text};

const ORDERS: [Delivery; 3] = [Delivery::ANY_ORDER, Delivery::FIFO, Delivery::CAUSAL];

/// `OPFUZZ_CASES` makes the searches longer.
fn passes<R: Replica + 'static>(create: fn(u64) -> R, delivery: Delivery, cases: u64) {
    let cases = std::env::var("OPFUZZ_CASES").map_or(cases, |text| text.parse().unwrap());
    let harness = Harness::new("sound", Convergence::new(create).delivery(delivery));
    let summary = harness.without_case_files().seed(1).cases(cases).check().unwrap();
    summary.assert_passed();
    assert!(summary.missed().is_empty(), "{summary}");
}

#[test]
fn a_counter_passes_when_nothing_arrives_twice() {
    for order in ORDERS {
        passes(|_| Counter::default(), order.exactly_once(), 2000);
    }
}

#[test]
fn a_map_passes_on_every_network() {
    for delivery in ORDERS.into_iter().chain(ORDERS.map(Delivery::exactly_once)) {
        passes(|id| Map::new(id, None), delivery, 2000);
    }
}

#[test]
fn a_set_passes_under_causal_delivery() {
    passes(|id| Set::new(id, None), Delivery::CAUSAL, 2000);
}

#[test]
fn a_text_passes_in_any_order() {
    for order in ORDERS {
        passes(|id| Text::new(id, None), order, 1000);
    }
}

#[test]
fn the_exhaustive_driver_tells_a_sound_map_from_one_with_no_tie_break() {
    use opfuzz_zoo::crdt::map::Fault;
    let exhaust = |fault| {
        let harness = Harness::new("map", Convergence::new(move |id| Map::new(id, fault)));
        harness.without_case_files().cases(20_000).exhaust().unwrap()
    };
    exhaust(None).assert_passed();
    assert_eq!(exhaust(Some(Fault::NoTieBreak)).violations[0].steps.len(), 2);
}
