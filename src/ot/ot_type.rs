//! The trait that the author of an OT type implements.

use std::fmt::{self, Debug, Display, Write};

use serde_json::Value;

use crate::{Choices, Run, Situation};

/// Which of two concurrent operations wins a tie, such as two inserts at one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The operation being transformed goes first. Among peers, it is the lower site's.
    Left,
    /// The other goes first.
    Right,
}

/// Why a function of an [`OtType`] gave no result. `?` turns any error into [`OtError::Failed`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OtError {
    /// The type does not have this optional function. Checks that need it are skipped.
    Unsupported,
    /// The type refuses to transform this pair, and is allowed to.
    Conflict(String),
    /// Anything else. On a legal call, it is a violation.
    Failed(String),
}

/// The result of a function of an [`OtType`].
pub type OtResult<T = ()> = Result<T, OtError>;

impl OtError {
    /// [`OtError::Failed`], from anything that prints.
    pub fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl<E: std::error::Error> From<E> for OtError {
    fn from(error: E) -> Self {
        Self::failed(error)
    }
}

impl Display for OtError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unsupported => f.write_str("not implemented"),
            Self::Conflict(cause) => write!(f, "conflict: {cause}"),
            Self::Failed(cause) => f.write_str(cause),
        }
    }
}

/// An OT type: documents, operations on them, and how concurrent operations are reconciled.
///
/// Four functions are required. Each of the others brings more checks. A function that is known
/// only at run time can return [`OtError::Unsupported`], as the defaults do.
pub trait OtType {
    /// A document.
    type Doc: Clone + PartialEq + Debug;
    /// An operation.
    type Op: Clone + Debug;

    /// The empty document.
    fn create(&self) -> Self::Doc;

    /// Makes an operation that is valid for `doc`, and the document that it should produce.
    /// Work that document out without `apply`, or faults in `apply` will go unseen.
    fn generate(&self, doc: &Self::Doc, choices: &mut Choices) -> (Self::Op, Self::Doc);

    /// As [`generate`](OtType::generate), for a generator that can fail without a panic.
    fn try_generate(
        &self,
        doc: &Self::Doc,
        choices: &mut Choices,
    ) -> OtResult<(Self::Op, Self::Doc)> {
        Ok(self.generate(doc, choices))
    }

    /// Applies `op` to `doc`.
    fn apply(&self, doc: &mut Self::Doc, op: &Self::Op) -> OtResult;

    /// Rewrites `op` to follow `other`, where both were made for the same document. Also known
    /// as inclusion transformation, or IT.
    fn transform(&self, op: &Self::Op, other: &Self::Op, side: Side) -> OtResult<Self::Op>;

    /// Rewrites each to follow the other; `left` wins ties. Also known as DualIT.
    fn transform_pair(&self, left: &mut Self::Op, right: &mut Self::Op) -> OtResult {
        let new_left = self.transform(left, right, Side::Left)?;
        *right = self.transform(right, left, Side::Right)?;
        *left = new_left;
        Ok(())
    }

    /// One operation with the effect of `first` and then `second`. Also known as Merge.
    fn compose(&self, _first: &Self::Op, _second: &Self::Op) -> OtResult<Self::Op> {
        Err(OtError::Unsupported)
    }

    /// Given concurrent operations, with `second` already transformed to follow `first`, rewrites
    /// both so that `second` comes first. Factorise and streams need it.
    fn transpose(&self, _first: &mut Self::Op, _second: &mut Self::Op) -> OtResult {
        Err(OtError::Unsupported)
    }

    /// Whether the type claims TP2: an operation is rewritten alike whichever way round two others
    /// were applied. Peers need it; clients of one server do not.
    fn tp2(&self) -> bool {
        false
    }

    /// Undoes a transform: given what `transform(op, other, side)` returned, gives `op` back.
    fn prune(&self, _transformed: &Self::Op, _other: &Self::Op, _side: Side) -> OtResult<Self::Op> {
        Err(OtError::Unsupported)
    }

    /// The operation that undoes `op`.
    fn invert(&self, _op: &Self::Op) -> OtResult<Self::Op> {
        Err(OtError::Unsupported)
    }

    /// The operation that undoes `op`, which was made for `doc`.
    fn invert_with_doc(&self, _op: &Self::Op, _doc: &Self::Doc) -> OtResult<Self::Op> {
        Err(OtError::Unsupported)
    }

    /// Adds to `op`, from the `doc` that it was made for, what [`invert`](OtType::invert) needs.
    fn make_invertible(&self, _op: &Self::Op, _doc: &Self::Doc) -> OtResult<Self::Op> {
        Err(OtError::Unsupported)
    }

    /// Splits `op` into operations that, applied in order, have its effect.
    fn shatter(&self, _op: &Self::Op) -> OtResult<Vec<Self::Op>> {
        Err(OtError::Unsupported)
    }

    /// The canonical form of `op`.
    fn normalize(&self, _op: &Self::Op) -> OtResult<Self::Op> {
        Err(OtError::Unsupported)
    }

    /// An operation that turns `from` into `to`.
    fn diff(&self, _from: &Self::Doc, _to: &Self::Doc) -> OtResult<Self::Op> {
        Err(OtError::Unsupported)
    }

    /// An operation that turns `to` into `from`, and one that turns `from` into `to`. Also known as
    /// `diffX`.
    fn diff_both(&self, _from: &Self::Doc, _to: &Self::Doc) -> OtResult<(Self::Op, Self::Op)> {
        Err(OtError::Unsupported)
    }

    /// A document as JSON. Exports use it too.
    fn serialize(&self, _doc: &Self::Doc) -> OtResult<Value> {
        Err(OtError::Unsupported)
    }

    /// Reads what [`serialize`](OtType::serialize) wrote.
    fn deserialize(&self, _json: Value) -> OtResult<Self::Doc> {
        Err(OtError::Unsupported)
    }

    /// An operation as JSON. Exports use it too.
    fn serialize_op(&self, _op: &Self::Op) -> OtResult<Value> {
        Err(OtError::Unsupported)
    }

    /// Reads what [`serialize_op`](OtType::serialize_op) wrote.
    fn deserialize_op(&self, _json: Value) -> OtResult<Self::Op> {
        Err(OtError::Unsupported)
    }

    /// Whether two operations are identical, for types that keep them in a canonical form. TP2,
    /// `prune` and `normalize` are then held to equal operations, and not only to equal effects.
    fn same_op(&self, _a: &Self::Op, _b: &Self::Op) -> Option<bool> {
        None
    }

    /// Where a cursor in the [`text`](OtType::text) is after `op`. If `own`, the cursor is that of
    /// the operation's author, and may go anywhere in the text.
    fn transform_cursor(&self, _cursor: usize, _op: &Self::Op, _own: bool) -> OtResult<usize> {
        Err(OtError::Unsupported)
    }

    /// The cursor that follows the first `chars` characters of the text, for types whose cursors
    /// count something else, such as bytes or UTF-16 units.
    fn cursor_at(&self, _doc: &Self::Doc, chars: usize) -> usize {
        chars
    }

    /// Where a presence, such as the path of a selected node, is after `op`; `None` if it is gone.
    fn transform_presence(&self, _presence: &Value, _op: &Self::Op) -> OtResult<Option<Value>> {
        Err(OtError::Unsupported)
    }

    /// Every presence that is valid in `doc`, each with a name for what it points at. A thing keeps
    /// its name through edits, and no new thing takes it: [`Choices::id`] gives such names.
    fn presences(&self, _doc: &Self::Doc) -> Vec<(Value, String)> {
        Vec::new()
    }

    /// Roughly how many bytes `doc` takes, so that some documents can be grown and none without
    /// limit. The default measures its `Debug` form.
    fn size(&self, doc: &Self::Doc) -> usize {
        let mut length = Length(0);
        _ = write!(length, "{doc:?}");
        length.0
    }

    /// Checks that an operation is well formed. It is called on each one that is stored or
    /// rewritten.
    fn validate(&self, _op: &Self::Op) -> OtResult {
        Ok(())
    }

    /// The visible text, for types that are text at heart. It turns on the law of intention: no
    /// character is lost, duplicated or reordered. The generator must then take the text that it
    /// inserts from [`Choices`], by which characters are told apart.
    fn text(&self, _doc: &Self::Doc) -> Option<String> {
        None
    }

    /// The characters of `doc` that a freshly generated `op` moves. Intention lets only those
    /// change their order.
    fn moved(&self, _doc: &Self::Doc, _op: &Self::Op) -> String {
        String::new()
    }

    /// An operation, as reports show it.
    fn show_op(&self, op: &Self::Op) -> String {
        format!("{op:?}")
    }

    /// A document, as reports show it.
    fn show_doc(&self, doc: &Self::Doc) -> String {
        format!("{doc:?}")
    }

    /// What reports call a function of this trait, for an adapter whose users know other names.
    fn show_function<'a>(&self, name: &'a str) -> &'a str {
        name
    }

    /// Whether a function has changed an argument in this case, for an adapter that can tell
    /// cheaply. A case is then played again to find the call if, and only if, one has.
    fn changed_an_argument(&self) -> Option<bool> {
        None
    }

    /// The situations that [`notice`](OtType::notice) can reach.
    fn situations(&self) -> Vec<Situation> {
        Vec::new()
    }

    /// Marks what is interesting about two concurrent operations that are about to be transformed.
    fn notice(&self, _left: &Self::Op, _right: &Self::Op, _run: &mut Run) {}
}

/// Counts what is written to it.
struct Length(usize);

impl Write for Length {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text.len();
        Ok(())
    }
}
