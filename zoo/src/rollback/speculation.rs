//! CODES 56085591: an assertion fires on a state that only speculation reaches.

use opfuzz::rollback::{Event, Lp, Model};

/// LP 0 ships parcels to LP 2, and has LP 1 bill it for each. A bill is always due after its
/// parcel, but under speculation it can run first.
pub struct Billing {
    /// Asserts that the parcel has come, where it should suspend.
    pub faulty: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Message {
    Ship,
    Notice,
    Parcel,
    Bill,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Account {
    pub unbilled: u32,
}

impl Model for Billing {
    type State = Account;
    type Message = Message;
    type Undo = ();

    fn lps(&self) -> usize {
        3
    }

    fn end_time(&self) -> f64 {
        500.0
    }

    fn kind(&self, lp: usize) -> &str {
        ["shop", "office", "customer"][lp]
    }

    fn init(&self, lp: &mut Lp<Message>) -> Account {
        if lp.id() == 0 {
            lp.send(0, 1.0, Message::Ship);
        }
        Account::default()
    }

    fn forward(&self, account: &mut Account, event: &mut Event<Message>, lp: &mut Lp<Message>) {
        match event.message {
            Message::Ship => {
                lp.send(2, 1.0, Message::Parcel);
                lp.send(1, 1.0, Message::Notice);
                let pause = lp.stream(0).exponential(2.0);
                lp.send(0, pause, Message::Ship);
            }
            Message::Notice => lp.send(2, 1.0, Message::Bill),
            Message::Parcel => account.unbilled += 1,
            Message::Bill if account.unbilled == 0 && !self.faulty => {
                lp.suspend("no parcel to bill")
            }
            Message::Bill => {
                assert!(account.unbilled > 0, "no parcel to bill");
                account.unbilled -= 1;
            }
        }
    }

    fn reverse(&self, account: &mut Account, event: &mut Event<Message>, lp: &mut Lp<Message>) {
        match event.message {
            Message::Ship => lp.stream(0).reverse(1),
            Message::Notice => {}
            Message::Parcel => account.unbilled -= 1,
            Message::Bill => account.unbilled += 1,
        }
    }
}
