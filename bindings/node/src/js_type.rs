//! A JavaScript type in the ottypes shape, as an [`OtType`].

use std::cell::Cell;
use std::fmt::{self, Debug};
use std::rc::Rc;

use opfuzz::ot::{OtError, OtResult, OtType, Side};
use opfuzz::{Choices, Draws};
use serde::Deserialize;
use serde_json::Value;

use crate::host::{Handle, Host, Request, add};

/// The handle of `undefined`.
const UNDEFINED: Handle = 0;

pub struct Doc {
    handle: Handle,
    /// Whether nothing else has this handle, so that `apply` may consume it without a copy.
    sole: Cell<bool>,
    host: Rc<Host>,
}

impl Clone for Doc {
    fn clone(&self) -> Self {
        self.sole.set(false);
        Self { handle: self.handle, sole: Cell::new(false), host: self.host.clone() }
    }
}

impl PartialEq for Doc {
    fn eq(&self, other: &Self) -> bool {
        let equal = || self.host.call(Request::Equal, &[self.handle, other.handle]);
        self.handle == other.handle || self.host.or_stray("serialize", equal()) == Some(1)
    }
}

impl Debug for Doc {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&show(&self.host, Request::ShowDoc, self.handle))
    }
}

fn show(host: &Host, request: Request, handle: Handle) -> String {
    host.read(request, &[handle]).map_or_else(|error| error.to_string(), |text| text.to_string())
}

/// Whether `text` has these characters, in this order.
fn is_within(mut characters: impl Iterator<Item = char>, text: &str) -> bool {
    let mut rest = text.chars();
    characters.all(|wanted| rest.any(|character| character == wanted))
}

/// Whether an edit may have deleted more than one character.
fn deletes_several(before: &str, after: &str) -> bool {
    let kept = before.chars().zip(after.chars()).take_while(|(old, new)| old == new).count();
    let spared = before.chars().enumerate().filter(|&(index, _)| index != kept);
    !is_within(spared.map(|(_, character)| character), after)
}

/// What is known of the type before it runs.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Traits {
    pub tp2: bool,
    /// Whether positions in its text count code points, and not UTF-16 units.
    code_points: bool,
    /// Whether it is taken for text without the user's word.
    guesses_text: bool,
    /// Whether its edits can be made again only by keeping them, so that draws must not change.
    pub taped: bool,
}

/// How one case is played.
#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// The first document, unless it is the empty one.
    pub origin: Option<Handle>,
    pub thorough: bool,
    pub recording: bool,
    /// Whether JavaScript keeps copies of arguments, to see if they change.
    pub watched: bool,
    /// Whether a changed argument is known not to be the fault.
    pub cleared: bool,
    /// Set once an edit has put characters in another order.
    pub moves: bool,
    /// Set once an edit has deleted several characters.
    pub cuts: bool,
    /// The operation that was generated last, with its undo data if it has any.
    pub fresh: Handle,
}

#[derive(Clone)]
pub struct JsType {
    pub host: Rc<Host>,
    traits: Traits,
    case: Rc<Cell<Manner>>,
}

impl JsType {
    pub fn new(host: Rc<Host>, traits: Traits) -> Self {
        Self { host, traits, case: Rc::default() }
    }

    pub fn begin(&self, manner: Manner) {
        self.case.set(manner);
    }

    /// Many simple types let a deleted range take with it what another site typed inside. That
    /// loses characters by design, so it breaks intention only if the user asked for that law.
    pub fn may_swallow_text(&self) -> bool {
        self.traits.guesses_text && self.case.get().cuts
    }

    fn doc(&self, handle: Handle) -> Doc {
        Doc { handle, sole: Cell::new(false), host: self.host.clone() }
    }

    /// Passes in the cases that make the costly checks.
    fn if_thorough(&self) -> OtResult {
        if self.case.get().thorough { Ok(()) } else { Err(OtError::Unsupported) }
    }

    /// JavaScript keeps what was written, to read it back. The laws get only a way to show it.
    fn written(&self, request: Request, handle: Handle) -> OtResult<Value> {
        self.if_thorough()?;
        let text = self.host.read(request, &[handle])?.to_string();
        Ok(serde_json::from_str(&text).unwrap_or(Value::String(text)))
    }

    fn characters(&self, request: Request, handle: Handle) -> Option<String> {
        let units = self.if_thorough().and_then(|()| self.host.read(request, &[handle]));
        let units = self.host.or_stray("text", units)?;
        // Half of a pair stands for itself, in a private-use plane: edits may split pairs.
        let half = |unit: u16| char::from_u32(0xf0000 + u32::from(unit)).unwrap_or_default();
        Some(if self.traits.code_points {
            let decoded = char::decode_utf16(units.iter().copied());
            decoded.map(|c| c.unwrap_or_else(|lone| half(lone.unpaired_surrogate()))).collect()
        } else {
            units.iter().map(|&unit| char::from_u32(unit.into()).unwrap_or(half(unit))).collect()
        })
    }

    /// The characters that an edit may have typed: all that occur in its strings.
    fn typed(&self, before: &Doc, op: Handle, after: &Doc) -> Option<String> {
        let typed = self.characters(Request::Typed, op)?;
        let (before, after) = (self.text(before)?, self.text(after)?);
        let moves = !is_within(after.chars().filter(|&c| !typed.contains(c)), &before);
        let cuts = deletes_several(&before, &after);
        self.case.update(|case| Manner {
            moves: case.moves || moves,
            cuts: case.cuts || cuts,
            ..case
        });
        Some(typed)
    }

    fn rewrite(&self, request: Request, first: &mut Handle, second: &mut Handle) -> OtResult {
        *first = self.host.call(request, &[*first, *second])?;
        *second = *first + 1;
        Ok(())
    }

    fn crosses(&self) -> bool {
        self.case.get().thorough && self.host.serves(Request::TransformX)
    }
}

impl OtType for JsType {
    type Doc = Doc;
    type Op = Handle;

    fn create(&self) -> Doc {
        let made = self.host.call(Request::Create, &[self.case.get().origin.unwrap_or(UNDEFINED)]);
        self.doc(self.host.or_stray("create", made).unwrap_or(UNDEFINED))
    }

    fn generate(&self, doc: &Doc, choices: &mut Choices) -> (Handle, Doc) {
        self.try_generate(doc, choices).unwrap_or_else(|_| (UNDEFINED, doc.clone()))
    }

    fn try_generate(&self, doc: &Doc, choices: &mut Choices) -> OtResult<(Handle, Doc)> {
        let op = self.host.generate(doc.handle, choices.draws())?;
        let after = self.doc(op + 1);
        self.case.update(|case| Manner { fresh: op, ..case });
        let resolved = match (self.case.get().recording, self.traits.taped) {
            (false, _) => Draws::default(),
            (true, true) => choices.draws().clone(),
            (true, false) => Draws::new(self.host.read(Request::Picks, &[])?.iter().copied()),
        };
        choices.conclude(resolved, &self.typed(doc, op, &after).unwrap_or_default());
        Ok((op, after))
    }

    fn apply(&self, doc: &mut Doc, &op: &Handle) -> OtResult {
        doc.handle = self.host.call(Request::Apply, &[doc.handle, op, doc.sole.get().into()])?;
        doc.sole.set(true);
        Ok(())
    }

    fn transform(&self, &op: &Handle, &other: &Handle, side: Side) -> OtResult<Handle> {
        add(&self.host.tally.transforms, 1);
        self.host.call(Request::Transform, &[op, other, side as u32])
    }

    fn transform_pair(&self, left: &mut Handle, right: &mut Handle) -> OtResult {
        add(&self.host.tally.transforms, 2);
        let request = if self.crosses() { Request::TransformX } else { Request::TransformBoth };
        self.rewrite(request, left, right)
    }

    fn compose(&self, &first: &Handle, &second: &Handle) -> OtResult<Handle> {
        self.host.call(Request::Compose, &[first, second])
    }

    fn transpose(&self, first: &mut Handle, second: &mut Handle) -> OtResult {
        self.rewrite(Request::Transpose, first, second)
    }

    fn tp2(&self) -> bool {
        self.traits.tp2
    }

    fn prune(&self, &transformed: &Handle, &other: &Handle, side: Side) -> OtResult<Handle> {
        self.host.call(Request::Prune, &[transformed, other, side as u32])
    }

    fn invert(&self, &op: &Handle) -> OtResult<Handle> {
        self.host.call(Request::Invert, &[op])
    }

    fn invert_with_doc(&self, &op: &Handle, doc: &Doc) -> OtResult<Handle> {
        self.host.call(Request::InvertWithDoc, &[op, doc.handle])
    }

    fn make_invertible(&self, &op: &Handle, doc: &Doc) -> OtResult<Handle> {
        let made = self.host.call(Request::MakeInvertible, &[op, doc.handle])?;
        self.case.update(|case| Manner {
            fresh: if case.fresh == op { made } else { case.fresh },
            ..case
        });
        Ok(made)
    }

    fn shatter(&self, &op: &Handle) -> OtResult<Vec<Handle>> {
        if op != self.case.get().fresh {
            self.if_thorough()?;
        }
        let first = self.host.call(Request::Shatter, &[op])?;
        Ok((first..self.host.call(Request::Length, &[])?).collect())
    }

    fn normalize(&self, &op: &Handle) -> OtResult<Handle> {
        self.if_thorough()?;
        self.host.call(Request::Normalize, &[op])
    }

    fn diff(&self, from: &Doc, to: &Doc) -> OtResult<Handle> {
        self.host.call(Request::Diff, &[from.handle, to.handle])
    }

    fn diff_both(&self, from: &Doc, to: &Doc) -> OtResult<(Handle, Handle)> {
        self.host.call(Request::DiffX, &[from.handle, to.handle]).map(|back| (back, back + 1))
    }

    fn serialize(&self, doc: &Doc) -> OtResult<Value> {
        self.written(Request::Serialize, doc.handle)
    }

    fn deserialize(&self, _: Value) -> OtResult<Doc> {
        self.host.call(Request::Deserialize, &[]).map(|handle| self.doc(handle))
    }

    fn serialize_op(&self, &op: &Handle) -> OtResult<Value> {
        self.written(Request::SerializeOp, op)
    }

    fn deserialize_op(&self, _: Value) -> OtResult<Handle> {
        self.host.call(Request::DeserializeOp, &[])
    }

    fn same_op(&self, &a: &Handle, &b: &Handle) -> Option<bool> {
        self.host.call(Request::SameOp, &[a, b]).ok().map(|same| same == 1)
    }

    fn transform_cursor(&self, cursor: usize, &op: &Handle, own: bool) -> OtResult<usize> {
        self.if_thorough()?;
        Ok(self.host.call(Request::TransformCursor, &[cursor as u32, op, own.into()])? as usize)
    }

    fn transform_presence(&self, presence: &Value, &op: &Handle) -> OtResult<Option<Value>> {
        let arguments = [self.host.hold(presence.to_string())?, op];
        let moved = self.host.read(Request::TransformPresence, &arguments)?;
        Ok(serde_json::from_str(&moved.to_string())?)
    }

    fn presences(&self, doc: &Doc) -> Vec<(Value, String)> {
        let listed = self.if_thorough().and_then(|()| {
            let text = self.host.read(Request::Presences, &[doc.handle])?;
            Ok(serde_json::from_str(&text.to_string())?)
        });
        self.host.or_stray("presences", listed).unwrap_or_default()
    }

    fn size(&self, doc: &Doc) -> usize {
        let size = self.host.call(Request::Size, &[doc.handle]).unwrap_or(0) as usize;
        self.host.tally.largest.update(|largest| largest.max(size));
        size
    }

    #[inline]
    fn validate(&self, &op: &Handle) -> OtResult {
        self.if_thorough()?;
        self.host.call(Request::Validate, &[op]).map(drop)
    }

    fn text(&self, doc: &Doc) -> Option<String> {
        self.characters(Request::Text, doc.handle)
    }

    /// Which characters an operation moves cannot be seen from outside, so any may have been.
    fn moved(&self, doc: &Doc, _: &Handle) -> String {
        self.case.get().moves.then(|| self.text(doc)).flatten().unwrap_or_default()
    }

    fn show_op(&self, &op: &Handle) -> String {
        show(&self.host, Request::ShowOp, op)
    }

    fn show_function<'a>(&self, name: &'a str) -> &'a str {
        match name {
            "transform_pair" if self.crosses() => "transformX",
            "transform_pair" => "transform",
            "invert_with_doc" => "invertWithDoc",
            "make_invertible" => "makeInvertible",
            "diff_both" => "diffX",
            "serialize_op" => "serializeOp",
            "deserialize_op" => "deserializeOp",
            "transform_cursor" => "transformCursor",
            "transform_presence" => "transformPresence",
            _ => name,
        }
    }

    fn changed_an_argument(&self) -> Option<bool> {
        let Manner { watched, cleared, .. } = self.case.get();
        (watched || cleared).then(|| watched && self.host.call(Request::Changed, &[]) == Ok(1))
    }
}
