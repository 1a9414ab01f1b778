//! Plain text with a fault that needs a long insert, a full buffer, many overlaps or a rare value.

use opfuzz::Choices;
use opfuzz::ot::OtType;
use opfuzz::ot::text::{Part, Text, TextOp};

use super::text::{Parts, SOUND, length};
use super::text_faults::{deletes, rewritten};

fn inserts(op: &TextOp) -> impl Iterator<Item = &str> {
    op.parts().filter_map(|part| if let Part::Insert(text) = part { Some(text) } else { None })
}

fn without_last(text: &str) -> &str {
    text.char_indices().next_back().map_or(text, |(end, _)| &text[..end])
}

/// Reads the other operation into a buffer of 32 parts.
pub const TRANSFORM_BUFFER_FULL: Parts = Parts {
    transform: |op, other, side| Ok(op.transform(&other.parts().take(32).collect(), side)),
    ..SOUND
};

/// A delete can be cut into five pieces by the other's inserts, and no more.
pub const FIFTH_OVERLAP: Parts = Parts {
    transform: |op, other, side| {
        let right = op.transform(other, side);
        let most = deletes(op).count() + 4;
        let mut seen = 0;
        Ok(rewritten(&right, |part| match part {
            Part::Delete(text) => {
                seen += 1;
                if seen > most { Part::Retain(length(text)) } else { part }
            }
            part => part,
        }))
    },
    ..SOUND
};

/// Takes a fast path for two long inserts, which ignores the side.
pub const LONG_TIE: Parts = Parts {
    transform: |op, other, side| {
        let is_long = |op| inserts(op).any(|text| text.len() >= 256);
        let both = is_long(op) && is_long(other);
        Ok(op.transform(other, if both { opfuzz::ot::Side::Left } else { side }))
    },
    ..SOUND
};

/// Joining two inserts into one of exactly a chunk's 128 bytes loses its end.
pub const COMPOSE_FILLS_A_CHUNK: Parts = Parts {
    compose: |first, second| {
        let is_new = |text| inserts(first).chain(inserts(second)).all(|own| own != text);
        let composed = first.compose(second)?;
        Ok(rewritten(&composed, |part| match part {
            Part::Insert(text) if text.len() == 128 && is_new(text) => {
                Part::Insert(without_last(text))
            }
            part => part,
        }))
    },
    ..SOUND
};

/// Keeps the parts of a composition in a list of 48.
pub const COMPOSE_LIST_FULL: Parts = Parts {
    compose: |first, second| Ok(first.compose(second)?.parts().take(48).collect()),
    ..SOUND
};

/// The wire format has an escape at 1,023, which the writer forgets.
pub const WIRE_ESCAPE_VALUE: Parts = Parts {
    serialize_op: |op| {
        Text.serialize_op(&rewritten(op, |part| match part {
            Part::Retain(1023) => Part::Retain(0),
            part => part,
        }))
    },
    ..SOUND
};

/// The inverse of a delete of exactly one leaf, 512 characters, lacks the last.
pub const INVERT_WHOLE_LEAF: Parts = Parts {
    invert: |op| {
        rewritten(&op.inverse(), |part| match part {
            Part::Insert(text) if length(text) == 512 => Part::Insert(without_last(text)),
            part => part,
        })
    },
    ..SOUND
};

/// Saves in pages of 4,096 bytes, and drops a character that lies across the first boundary.
pub const SERIALIZE_SPLITS_A_PAGE: Parts = Parts {
    serialize: |doc| {
        let whole = |&(at, c): &(usize, char)| !(at < 4096 && at + c.len_utf8() > 4096);
        match doc.len() > 4096 {
            true => doc.char_indices().filter(whole).map(|(_, c)| c).collect::<String>().into(),
            false => doc.into(),
        }
    },
    ..SOUND
};

/// Joins a carriage return and a line feed that an edit brings together.
pub const APPLY_JOINS_LINE_ENDS: Parts =
    Parts { apply: |doc, op| Ok(op.apply(doc)?.replace("\r\n", "\n")), ..SOUND };

/// Types printable ASCII, a character at a time.
fn type_ascii(doc: &str, choices: &mut Choices) -> (TextOp, String) {
    let (at, len) = (choices.position(doc.len()), choices.length(12));
    let text: String = (0..len).map(|_| char::from(b' ' + choices.below(95) as u8)).collect();
    let op = TextOp::from_iter([Part::Retain(at), Part::Insert(&text)]);
    (op, [&doc[..at], &text, &doc[at..]].concat())
}

/// Saves as markup, and takes an entity in the text for one that it wrote itself.
pub const SERIALIZE_READS_AN_ENTITY: Parts = Parts {
    generate: type_ascii,
    serialize: |doc| {
        let (mut saved, mut rest) = (Vec::new(), doc.as_bytes());
        loop {
            let byte;
            (byte, rest) = match rest {
                [b'&', b'a', b'm', b'p', b';', rest @ ..] => (b'&', rest),
                [byte, rest @ ..] => (*byte, rest),
                [] => return String::from_utf8_lossy(&saved).into(),
            };
            saved.push(byte);
        }
    },
    ..SOUND
};
