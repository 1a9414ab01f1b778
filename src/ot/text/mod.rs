//! ot/text
