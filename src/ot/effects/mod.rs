//! Effects documents: an OT type with moves, within and between documents, that satisfies TP2.
//!
//! A document is a sequence of slots, each a character and a flag that says whether it is present.
//! Slots are never removed, and an [`Op`] counts all of them. Of concurrent moves of a character
//! one wins, a delete follows a moved character, and text typed concurrently inside a moved range
//! stays where it was typed.
//!
//! ```
//! use opfuzz::ot::effects::{Documents, Op};
//!
//! let mut docs = Documents::new(["red fox", ""]);
//! let mut moving = docs.move_text(0, 0..3, 1, 0)?;
//! let mut deleting = docs.delete(0, 1..2)?;
//!
//! docs.apply(&moving)?;
//! Op::transform_pair(&mut moving, &mut deleting);
//! docs.apply(&deleting)?;
//! assert_eq!(docs.texts(), [" fox", "rd"]);
//! # Ok::<(), opfuzz::ot::effects::Error>(())
//! ```

mod documents;
mod interval;
mod marks;
mod op;
mod runs;
mod slots;
mod subject;
mod transform;

pub use documents::Documents;
pub use interval::{Interval, Position};
pub use op::Op;
pub use subject::Effects;

/// Why an operation was refused. Whatever refused it has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It contradicts itself.
    #[error("malformed operation: {0}")]
    Malformed(&'static str),
    /// It names a document that is not in the set.
    #[error("there is no document {0}")]
    NoDocument(usize),
    /// It reaches past the end of a document.
    #[error("position {position} is past the end of document {doc}, at {end}")]
    OutOfRange {
        /// The document.
        doc: usize,
        /// The position that was asked for.
        position: usize,
        /// The last position that there is.
        end: usize,
    },
    /// Of two operations, the second cannot be combined or exchanged with the first.
    #[error("the second operation {0}")]
    Incompatible(&'static str),
}
