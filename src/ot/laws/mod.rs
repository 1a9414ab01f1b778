//! ot/laws
