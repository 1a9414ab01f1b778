//! Effects documents, against a model with one entry for each character and by their stated rules.

mod model;

use fastrand::Rng;
use model::Model;
use opfuzz::ot::effects::{Documents, Effects, Error, Interval, Op, Position};
use opfuzz::ot::{OtType, Side};
use opfuzz::{Alphabet, Choices, Draws};

/// Makes related operations on small documents, where they overlap often.
struct Maker(Rng, Alphabet);

impl Maker {
    fn atom(&mut self, docs: &mut Documents) -> Op {
        let draws = Draws::new((0..8).map(|_| self.0.u16(256..0xf000)));
        let (op, after) = Effects.generate(docs, &mut Choices::new(&draws, &mut self.1, 0));
        *docs = after;
        op
    }

    fn composite(&mut self, docs: &Documents) -> Op {
        let mut docs = docs.clone();
        (0..self.0.usize(1..=4))
            .fold(Op::default(), |op, _| op.merge(&self.atom(&mut docs)).unwrap())
    }
}

fn after(docs: &Documents, ops: &[&Op]) -> Documents {
    let mut docs = docs.clone();
    ops.iter().for_each(|op| docs.apply(op).unwrap());
    docs
}

/// Calls `check` on two concurrent operations that have already been through a third.
fn for_random_pairs(check: impl Fn(&Documents, Op, Op)) {
    for seed in 0..4000 {
        let maker = &mut Maker(Rng::with_seed(seed), Alphabet::default());
        let docs = Documents::new(["012345", "67", ""]);
        let [a, b, c] = [(); 3].map(|()| maker.composite(&docs));
        check(&after(&docs, &[&c]), a.transform(&c, Side::Left), b.transform(&c, Side::Right));
    }
}

#[test]
fn apply_agrees_with_the_model() {
    for_random_pairs(|docs, a, _| {
        assert_eq!(after(docs, &[&a]).slots(), Model::of(&a).apply(docs.slots()))
    });
}

#[test]
fn transformation_agrees_with_the_model_and_converges() {
    for_random_pairs(|docs, a, b| {
        let (mut new_a, mut new_b) = (a.clone(), b.clone());
        Op::transform_pair(&mut new_a, &mut new_b);
        assert_eq!(
            (Model::of(&new_a), Model::of(&new_b)),
            Model::dual_it(&Model::of(&a), &Model::of(&b))
        );
        assert_eq!((&new_a, &new_b), (&a.transform(&b, Side::Left), &b.transform(&a, Side::Right)));
        assert_eq!(after(docs, &[&a, &new_b]), after(docs, &[&b, &new_a]));
    });
}

#[test]
fn transposition_undoes_transformation_and_coalesces_again() {
    for_random_pairs(|_, a, b| {
        let (mut first, mut second) = (a.clone(), b.transform(&a, Side::Right));
        Op::transpose(&mut first, &mut second).unwrap();
        assert_eq!((first, second), (a.transform(&b, Side::Left), b));
    });
}

#[test]
fn merging_transformed_operations_keeps_their_effect() {
    for_random_pairs(|docs, a, b| {
        let b = b.transform(&a, Side::Right);
        assert_eq!(after(docs, &[&a.merge(&b).unwrap()]), after(docs, &[&a, &b]));
    });
}

#[test]
fn a_transposition_of_dependent_operations_is_refused_and_changes_nothing() {
    let mut refused = 0;
    for seed in 0..2000 {
        let maker = &mut Maker(Rng::with_seed(seed), Alphabet::default());
        let docs = Documents::new(["0123", "4", ""]);
        let a = maker.composite(&docs);
        let b = maker.composite(&after(&docs, &[&a]));
        let (mut first, mut second) = (a.clone(), b.clone());
        if Op::transpose(&mut first, &mut second).is_ok() {
            assert_eq!(after(&docs, &[&second, &first]), after(&docs, &[&a, &b]));
        } else {
            assert_eq!((first, second), (a, b));
            refused += 1;
        }
    }
    assert!((200..1800).contains(&refused), "{refused}");
}

#[test]
fn operations_and_documents_survive_json() {
    for_random_pairs(|docs, a, _| {
        let json = serde_json::to_string(&(docs, &a)).unwrap();
        assert_eq!(serde_json::from_str::<(Documents, Op)>(&json).unwrap(), (docs.clone(), a));
    });
}

fn merged(docs: &Documents, left: Op, right: Op) -> Vec<String> {
    after(docs, &[&left, &right.transform(&left, Side::Right)]).texts()
}

#[test]
fn conflicts_end_as_documented() -> Result<(), Error> {
    let docs = &Documents::new(["abcd", "x"]);
    let away = || docs.move_text(0, 1..3, 1, 1);
    assert_eq!(merged(docs, docs.insert(0, 1, "L")?, docs.insert(0, 1, "R")?), ["aLRbcd", "x"]);
    assert_eq!(merged(docs, away()?, docs.move_text(0, 2..4, 0, 0)?), ["da", "xbc"]);
    assert_eq!(merged(docs, away()?, docs.delete(0, 0..2)?), ["d", "xc"]);
    assert_eq!(merged(docs, away()?, docs.insert(0, 2, "!")?), ["a!d", "xbc"]);
    Ok(())
}

#[test]
fn a_long_interval_stays_one_entry() -> Result<(), Error> {
    let docs = Documents::new(["x".repeat(100_000)]);
    let moving = docs.move_text(0, 10..90_000, 0, 0)?;
    assert_eq!(moving.intervals().len(), 1);
    assert_eq!(moving.transform(&docs.insert(0, 500, "y")?, Side::Left).intervals().len(), 2);
    Ok(())
}

#[test]
fn bad_operations_are_refused_and_change_nothing() {
    let at = |doc, slot| Position { doc, slot };
    let create = |doc, slot, text: &str| Interval::Create { at: at(doc, slot), text: text.into() };
    let shift = |from, to, rank| Interval::Move { from: at(0, from), to: at(0, to), len: 1, rank };
    let delete = |doc, slot, len| Interval::Delete { at: at(doc, slot), len };
    let docs = Documents::new(["abc"]);
    for (intervals, expected) in [
        (vec![create(0, 0, "")], "empty"),
        (vec![delete(0, u32::MAX, u32::MAX)], "2^31"),
        (vec![shift(2, 0, u32::MAX - 1)], "2^31"),
        (vec![create(0, 0, "xy"), create(0, 1, "z")], "overlap"),
        (vec![shift(2, 0, 0), shift(2, 1, 0)], "same rank"),
        (vec![shift(2, 0, 0), delete(0, 0, 1)], "destination"),
        (vec![create(0, 0, "x"), create(0, 5, "y")], "past the end"),
        (vec![create(0, 0, "x"), delete(0, 3, 2)], "past the end"),
        (vec![create(0, 0, "x"), delete(1, 0, 1)], "no document 1"),
    ] {
        let mut copy = docs.clone();
        let error = Op::new(intervals).and_then(|op| copy.apply(&op)).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(copy, docs);
    }
    assert!(docs.delete(0, 2..4).is_err() && docs.insert(0, 4, "x").is_err());
    assert!(
        serde_json::from_str::<Op>(r#"[{"delete":{"at":{"doc":0,"slot":0},"len":0}}]"#).is_err()
    );
}

#[test]
fn arbitrary_intervals_never_cause_a_panic() {
    let rng = &mut Rng::with_seed(1);
    let mut random_op = || {
        let count = rng.usize(1..4);
        let interval = |_| {
            let [at, to] = [(); 2].map(|()| Position { doc: rng.u32(..5) / 4, slot: rng.u32(..8) });
            match (rng.u8(..4), rng.u32(1..4)) {
                (0, len) => Interval::Create { at, text: "x".repeat(len as usize) },
                (1, len) => Interval::Delete { at, len },
                (_, len) => Interval::Move { from: at, to, len, rank: rng.u32(..3) },
            }
        };
        Op::new((0..count).map(interval).collect::<Vec<_>>())
    };
    let docs = Documents::new(["abcdef"]);
    for _ in 0..30_000 {
        let (Ok(mut a), Ok(mut b)) = (random_op(), random_op()) else { continue };
        let mut results: Vec<_> =
            a.merge(&b).into_iter().chain([a.transform(&b, Side::Left)]).collect();
        results.extend(Op::transpose(&mut a, &mut b).map_or(vec![], |()| vec![a, b]));
        for op in results {
            op.validate().unwrap();
            let mut copy = docs.clone();
            assert!(copy.apply(&op).is_ok() || copy == docs);
        }
    }
}
