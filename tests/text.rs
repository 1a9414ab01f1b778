//! The text type, against fixed values and against a list of characters.

use opfuzz::ot::text::Part::{Delete, Insert, Retain};
use opfuzz::ot::text::{Mismatch, Text, TextOp};
use opfuzz::ot::{OtType, Side};
use opfuzz::{Alphabet, Choices, Draws};
use serde_json::json;

#[test]
fn operations_are_canonical() {
    let parts =
        [Retain(1), Retain(2), Insert(""), Insert("a"), Insert("😀"), Delete("b"), Retain(4)];
    let op = TextOp::from_iter(parts);
    assert_eq!(op.parts().collect::<Vec<_>>(), [Retain(3), Insert("a😀"), Delete("b")]);
    let written = json!([{ "retain": 3 }, { "insert": "a😀" }, { "delete": "b" }]);
    assert_eq!(serde_json::to_value(&op).unwrap(), written);
    assert_eq!(serde_json::from_value::<TextOp>(written).unwrap(), op);
}

#[test]
fn an_operation_for_another_text_is_an_error() {
    let far = TextOp::from_iter([Retain(usize::MAX), Retain(1), Insert("x")]);
    assert_eq!(far.apply("é"), Err(Mismatch::PastTheEnd(usize::MAX)));
    let beyond = TextOp::from_iter([Retain(2), Insert("x")]);
    assert_eq!(beyond.apply("😀"), Err(Mismatch::PastTheEnd(2)));
    let (insert, delete) = (TextOp::from_iter([Insert("a")]), TextOp::from_iter([Delete("b")]));
    assert_eq!(delete.apply("a"), Err(Mismatch::OtherText("b".into())));
    assert_eq!(insert.compose(&delete), Err(Mismatch::OtherText("b".into())));
    assert_eq!(far.transform(&insert, Side::Left), far);
}

#[test]
fn the_left_insert_goes_first_and_an_insert_splits_a_delete() {
    let [x, y] = ["x", "y"].map(|text| TextOp::from_iter([Retain(1), Insert(text)]));
    assert_eq!(x.transform(&y, Side::Left).apply("ayb").unwrap(), "axyb");
    assert_eq!(x.transform(&y, Side::Right).apply("ayb").unwrap(), "ayxb");
    let split = TextOp::from_iter([Delete("é😀")]).transform(&x, Side::Left);
    assert_eq!(split, TextOp::from_iter([Delete("é"), Retain(1), Delete("😀")]));
}

#[test]
fn only_the_authors_cursor_passes_text_inserted_at_it() {
    let op = TextOp::from_iter([Retain(1), Insert("xy"), Retain(1), Delete("cd")]);
    let moved = |own| (0..=5).map(|cursor| op.transform_cursor(cursor, own)).collect::<Vec<_>>();
    assert_eq!(moved(false), [0, 1, 4, 4, 4, 5]);
    assert_eq!(moved(true), [0, 3, 4, 4, 4, 5]);
}

#[test]
fn apply_agrees_with_a_list_of_characters() {
    let (mut rng, mut alphabet) = (fastrand::Rng::with_seed(1), Alphabet::default());
    let mut doc = String::new();
    for _ in 0..2000 {
        let draws = Draws::new((0..40).map(|_| rng.u16(..)));
        let (op, _) = Text.generate(&doc, &mut Choices::new(&draws, &mut alphabet, 0));
        let (mut old, mut expected) = (doc.chars(), String::new());
        for part in op.parts() {
            match part {
                Retain(chars) => expected.extend(old.by_ref().take(chars)),
                Insert(text) => expected += text,
                Delete(text) => assert!(text.chars().all(|c| old.next() == Some(c))),
            }
        }
        expected.extend(old);
        doc = op.apply(&doc).unwrap();
        assert_eq!(doc, expected);
    }
}
