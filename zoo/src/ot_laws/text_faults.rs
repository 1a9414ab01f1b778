//! Plain text, with one function wrong.

use opfuzz::ot::text::{Part, Text, TextOp};
use opfuzz::ot::{OtError, OtResult, OtType, Side};

use super::text::{Parts, SOUND, diff, length, shatter};

pub(super) fn rewritten<'a>(
    op: &'a TextOp,
    change: impl FnMut(Part<&'a str>) -> Part<&'a str>,
) -> TextOp {
    op.parts().map(change).collect()
}

pub(super) fn deletes(op: &TextOp) -> impl Iterator<Item = &str> {
    op.parts().filter_map(|part| if let Part::Delete(text) = part { Some(text) } else { None })
}

fn is_empty(op: &TextOp) -> bool {
    op.parts().next().is_none()
}

pub const GENERATOR_PASSES_THE_END: Parts = Parts {
    generate: |doc, choices| {
        let (at, word) = (choices.position(doc.len() + 1), choices.word());
        let (head, tail) = doc.split_at(at.min(doc.len()));
        (TextOp::from_iter([Part::Retain(at), Part::Insert(&word)]), [head, &word, tail].concat())
    },
    ..SOUND
};

pub const APPLY_DROPS_CARRIAGE_RETURNS: Parts =
    Parts { apply: |doc, op| Ok(op.apply(doc)?.replace('\r', "")), ..SOUND };

/// Only a large document shows it.
pub const APPLY_SKIPS_LARGE_DOCUMENTS: Parts = Parts {
    apply: |doc, op| Ok(if doc.len() > 5_000 { doc.into() } else { op.apply(doc)? }),
    ..SOUND
};

pub const TIE_IGNORES_SIDE: Parts =
    Parts { transform: |op, other, _| Ok(op.transform(other, Side::Left)), ..SOUND };

/// Takes the other's inserts to be as long as they are in UTF-16.
pub const TRANSFORM_COUNTS_UTF16: Parts = Parts {
    transform: |op, other, side| {
        let widened = other.parts().map(|part| match part {
            Part::Retain(chars) => Part::Retain(chars),
            Part::Insert(text) => Part::Insert("?".repeat(text.encode_utf16().count())),
            Part::Delete(text) => Part::Delete(text.into()),
        });
        Ok(op.transform(&widened.collect(), side))
    },
    ..SOUND
};

/// Keeps the length of the other's inserts in six bits.
pub const TRANSFORM_CLIPS_LONG_INSERTS: Parts = Parts {
    transform: |op, other, side| {
        let clipped = rewritten(other, |part| match part {
            Part::Insert(text) => {
                Part::Insert(text.char_indices().nth(63).map_or(text, |(end, _)| &text[..end]))
            }
            part => part,
        });
        Ok(op.transform(&clipped, side))
    },
    ..SOUND
};

/// Converges, by having each site undo its own edit and ignore the other's.
pub const DROPS_BOTH_EDITS: Parts = Parts { transform: |_, other, _| Ok(other.inverse()), ..SOUND };

/// Converges, but the left edit overwrites the right one whenever both delete.
pub const LEFT_OVERWRITES: Parts = Parts {
    transform: |op, other, side| match (deletes(op).next().and(deletes(other).next()), side) {
        (None, _) => Ok(op.transform(other, side)),
        (_, Side::Left) => Ok(other.inverse().compose(op)?),
        (_, Side::Right) => Ok(TextOp::default()),
    },
    ..SOUND
};

/// Each half is right, but the pair gives ties to the other side.
pub const PAIR_DISAGREES: Parts =
    Parts { transform_pair: Some(|left, right| Text.transform_pair(right, left)), ..SOUND };

pub const TRANSFORM_REJECTS_EMPTY: Parts = Parts {
    transform: |op, other, side| match is_empty(other) {
        true => Err(OtError::failed("an operation has at least one part")),
        false => Ok(op.transform(other, side)),
    },
    ..SOUND
};

/// Its operations may delete in one place only, which transform forgets.
pub const TRANSFORM_SPLITS_DELETES: Parts = Parts {
    generate: |doc, choices| {
        let (op, _) = Text.generate(&doc.into(), choices);
        let first = shatter(&op, length).into_iter().next().unwrap_or_default();
        let expected = first.apply(doc).expect("the first piece fits the document");
        (first, expected)
    },
    validate: |op| match deletes(op).count() {
        0 | 1 => Ok(()),
        _ => Err(OtError::failed("it deletes in several places")),
    },
    compose: |_, _| Err(OtError::Unsupported),
    ..SOUND
};

fn compose_unless(first: &TextOp, second: &TextOp, lose_second: bool) -> OtResult<TextOp> {
    Ok(if lose_second { first.clone() } else { first.compose(second)? })
}

/// Takes an empty result, of typing something and deleting it, for no result.
pub const COMPOSE_CANNOT_CANCEL: Parts =
    Parts { compose: |a, b| compose_unless(a, b, is_empty(&a.compose(b)?)), ..SOUND };

/// Its generator inserts single letters, and its compose handles nothing longer on the right.
pub const COMPOSE_ONLY_APPENDS: Parts = Parts {
    generate: |doc, choices| {
        let (at, letter) = (choices.position(doc.len()), choices.letter().to_string());
        let op = TextOp::from_iter([Part::Retain(at), Part::Insert(&letter)]);
        (op, [&doc[..at], &letter, &doc[at..]].concat())
    },
    compose: |a, b| compose_unless(a, b, shatter(b, length).len() > 1),
    ..SOUND
};

/// Composing with an empty operation gives an empty one. Its generator makes none.
pub const COMPOSE_FORGETS_BEFORE_EMPTY: Parts = Parts {
    generate: |doc, choices| match choices.one_in(2) && !doc.is_empty() {
        true => (TextOp::from_iter([Part::Delete(&doc[..1])]), doc[1..].into()),
        false => (COMPOSE_ONLY_APPENDS.generate)(doc, choices),
    },
    compose: |a, b| Ok(if is_empty(b) { b.clone() } else { a.compose(b)? }),
    ..SOUND
};

pub const INVERT_LOSES_DELETED_TEXT: Parts = Parts {
    invert: |op| {
        let placeholders = op.parts().map(|part| match part {
            Part::Retain(chars) => Part::Retain(chars),
            Part::Insert(text) => Part::Delete(text.into()),
            Part::Delete(text) => Part::Insert(" ".repeat(length(text))),
        });
        placeholders.collect()
    },
    ..SOUND
};

/// Undoes only the first place that an operation edits.
fn invert_first_place(op: &TextOp) -> TextOp {
    shatter(op, length).first().map(TextOp::inverse).unwrap_or_default()
}

/// Operations with several places come only from transform.
pub const INVERT_MISSES_SPLIT_DELETES: Parts =
    Parts { invert: invert_first_place, validate: SOUND.validate, ..TRANSFORM_SPLITS_DELETES };

/// Operations with several places come only from compose.
pub const INVERT_MISSES_COMPOSED: Parts =
    Parts { invert: invert_first_place, generate: COMPOSE_ONLY_APPENDS.generate, ..SOUND };

/// Reads deleted text from the start of the document, wherever it was.
pub const INVERT_READS_THE_WRONG_PLACE: Parts = Parts {
    invert_with_doc: |op, doc| {
        rewritten(&op.inverse(), |part| match part {
            Part::Insert(text) => Part::Insert(doc.get(..text.len()).unwrap_or(text)),
            part => part,
        })
    },
    ..SOUND
};

pub const SHATTER_FORGETS_INSERTS: Parts = Parts { shatter: |op| shatter(op, |_| 0), ..SOUND };

pub const NORMALIZE_TRIMS_BLANKS: Parts = Parts {
    normalize: |op| {
        rewritten(op, |part| match part {
            Part::Insert(text) if text.trim().is_empty() => Part::Retain(0),
            part => part,
        })
    },
    ..SOUND
};

pub const DIFF_ENDS_OVERLAP: Parts = Parts { diff: |from, to| diff(from, to, false), ..SOUND };

pub const DIFF_BOTH_SWAPPED: Parts =
    Parts { diff_both: |from, to| (SOUND.diff_both)(to, from), ..SOUND };

pub const SERIALIZE_STOPS_AT_NUL: Parts =
    Parts { serialize: |doc| doc.split('\0').next().into(), ..SOUND };

/// Writes the length of a retain in one byte.
pub const WIRE_WRAPS_RETAINS: Parts = Parts {
    serialize_op: |op| {
        Text.serialize_op(&rewritten(op, |part| match part {
            Part::Retain(chars) => Part::Retain(chars % 256),
            part => part,
        }))
    },
    ..SOUND
};

pub const CURSOR_SEES_ONE_EDIT: Parts = Parts {
    transform_cursor: |cursor, op, own| match own {
        true => 0,
        false => shatter(op, length).first().map_or(cursor, |op| op.transform_cursor(cursor, own)),
    },
    ..SOUND
};

pub const CURSOR_COUNTS_BYTES: Parts = Parts {
    transform_cursor: |cursor, op, own| {
        shatter(op, length).iter().fold(cursor, |cursor, piece| {
            let moved = piece.transform_cursor(cursor, own);
            match piece.parts().last() {
                Some(Part::Insert(text)) if moved > cursor => cursor + text.len(),
                _ => moved,
            }
        })
    },
    ..SOUND
};

/// Text without tombstones cannot have TP2.
pub const CLAIMS_TP2: Parts = Parts { tp2: true, ..SOUND };
pub const CLAIMS_TP2_WITHOUT_COMPOSE: Parts =
    Parts { compose: |_, _| Err(OtError::Unsupported), ..CLAIMS_TP2 };
