//! What the types with a text form share.

use std::fmt::Display;

/// Text that is not what it should be. It prints the text and what is wrong with it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed {what} {text:?}: {cause}")]
pub struct ParseError {
    what: &'static str,
    text: String,
    cause: String,
}

impl ParseError {
    pub(super) fn new(what: &'static str, text: &str, cause: impl Display) -> Self {
        Self { what, text: text.into(), cause: cause.to_string() }
    }
}

/// Derives `Debug`, and the conversions that serde uses, from `Display` and `FromStr`.
macro_rules! as_text {
    ($type:ty) => {
        impl Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                Display::fmt(self, f)
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> String {
                value.to_string()
            }
        }

        impl TryFrom<String> for $type {
            type Error = ParseError;

            fn try_from(text: String) -> Result<Self, ParseError> {
                text.parse()
            }
        }
    };
}
