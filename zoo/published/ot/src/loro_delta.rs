use loro_delta::text_delta::TextDelta;
use opfuzz::Choices;
use opfuzz::ot::text::{Part, Text};
use opfuzz::ot::{OtError, OtResult, OtType, Side};

/// loro-delta's text deltas, which count bytes. It is handed text in pieces of up to this many
/// characters: 32 always fit in one of its chunks.
pub struct LoroDelta(pub usize);

impl LoroDelta {
    fn push<'a>(&self, delta: &'a mut TextDelta, text: &str) -> &'a mut TextDelta {
        let chars: Vec<_> = text.chars().collect();
        chars
            .chunks(self.0)
            .fold(delta, |all, piece| all.push_str_insert(&String::from_iter(piece)))
    }
}

impl OtType for LoroDelta {
    type Doc = String;
    type Op = TextDelta;

    fn create(&self) -> String {
        String::new()
    }

    fn generate(&self, doc: &String, choices: &mut Choices) -> (TextDelta, String) {
        let ((op, expected), mut delta) = (Text.generate(doc, choices), TextDelta::new());
        let mut old = doc.chars();
        let mut bytes = |chars| old.by_ref().take(chars).map(char::len_utf8).sum();
        for part in op.parts() {
            match part {
                Part::Retain(chars) => delta.push_retain(bytes(chars), ()),
                Part::Insert(text) => self.push(&mut delta, text),
                Part::Delete(text) => delta.push_delete(bytes(text.chars().count())),
            };
        }
        (delta, expected)
    }

    fn apply(&self, doc: &mut String, op: &TextDelta) -> OtResult {
        let mut rope = TextDelta::new();
        self.push(&mut rope, doc).compose(op);
        *doc = rope.try_to_string().ok_or(OtError::failed("past the end"))?;
        Ok(())
    }

    fn transform(&self, op: &TextDelta, other: &TextDelta, side: Side) -> OtResult<TextDelta> {
        Ok(op.transform(other, side == Side::Left))
    }

    fn compose(&self, first: &TextDelta, second: &TextDelta) -> OtResult<TextDelta> {
        let mut both = first.clone();
        both.compose(second);
        Ok(both)
    }

    fn transform_cursor(&self, cursor: usize, op: &TextDelta, own: bool) -> OtResult<usize> {
        Ok(op.transform_pos(cursor, own))
    }

    fn cursor_at(&self, doc: &String, chars: usize) -> usize {
        doc.chars().take(chars).map(char::len_utf8).sum()
    }

    fn text(&self, doc: &String) -> Option<String> {
        Some(doc.clone())
    }
}
