//! A counter whose operations are shared and mutable, as they are in JavaScript.

use std::cell::RefCell;
use std::rc::Rc;

use opfuzz::Choices;
use opfuzz::ot::{OtResult, OtType, Side};

#[derive(Clone, Copy, PartialEq)]
pub enum Counter {
    Sound,
    /// Compose appends to its first argument, which other laws then trip over.
    ComposesInPlace,
    /// Transform sorts the other operation, which changes no document.
    SortsTheOther,
}

type Additions = Rc<RefCell<Vec<usize>>>;

impl OtType for Counter {
    type Doc = usize;
    type Op = Additions;

    fn create(&self) -> usize {
        0
    }

    fn generate(&self, doc: &usize, choices: &mut Choices) -> (Additions, usize) {
        let (a, b) = (choices.below(10), choices.below(10));
        (Rc::new(vec![a, b].into()), doc + a + b)
    }

    fn apply(&self, doc: &mut usize, op: &Additions) -> OtResult {
        *doc += op.borrow().iter().sum::<usize>();
        Ok(())
    }

    fn transform(&self, op: &Additions, other: &Additions, _: Side) -> OtResult<Additions> {
        if *self == Self::SortsTheOther {
            other.borrow_mut().sort_unstable();
        }
        Ok(Rc::new(RefCell::clone(op)))
    }

    fn compose(&self, first: &Additions, second: &Additions) -> OtResult<Additions> {
        let in_place = *self == Self::ComposesInPlace;
        let both = if in_place { first.clone() } else { Rc::new(RefCell::clone(first)) };
        both.borrow_mut().extend(second.borrow().iter());
        Ok(both)
    }

    fn show_op(&self, op: &Additions) -> String {
        format!("add {:?}", op.borrow())
    }
}
