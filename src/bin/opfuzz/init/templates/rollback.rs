//! The simulation model under test. It starts as parcels that depots pass to each other.

use opfuzz::Choices;
use opfuzz::rollback::{Event, Lp, Model};

// CHANGE: your model's parameters.
pub struct Subject {
    depots: usize,
}

// CHANGE: choose them for one case. Take every decision from `choices`.
pub fn model(choices: &mut Choices) -> Subject {
    Subject {
        depots: 1 + choices.below(4),
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Depot {
    handled: u32,
    heaviest: usize,
}

impl Model for Subject {
    // CHANGE: the state of one LP, what an event carries, and what it saves for undoing itself.
    type State = Depot;
    type Message = usize;
    type Undo = usize;

    fn lps(&self) -> usize {
        self.depots
    }

    // CHANGE: the first state and the first events.
    fn init(&self, lp: &mut Lp<usize>) -> Depot {
        lp.send(lp.id(), 1.0, 0);
        Depot::default()
    }

    // CHANGE: your event handler. Draw from the LP's streams only.
    fn forward(&self, depot: &mut Depot, event: &mut Event<usize, usize>, lp: &mut Lp<usize>) {
        depot.handled += 1;
        event.undo = depot.heaviest;
        depot.heaviest = depot.heaviest.max(event.message);
        let to = lp.stream(0).below(self.depots);
        let weight = lp.stream(0).below(100);
        let delay = lp.stream(0).exponential(1.0);
        lp.send(to, delay, weight);
    }

    // CHANGE: its reverse. Undo the state and the draws; sent events are cancelled for you.
    fn reverse(&self, depot: &mut Depot, event: &mut Event<usize, usize>, lp: &mut Lp<usize>) {
        depot.handled -= 1;
        depot.heaviest = event.undo;
        lp.stream(0).reverse(3);
    }
}
