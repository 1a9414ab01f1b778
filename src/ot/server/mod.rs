//! ot/server
