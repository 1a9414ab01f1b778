//! The command line, the engines and their own tools, as a user meets them.
//!
//! These share folders and builds: run them with `--test-threads=1`, as `.ci/full` does.

mod cargo_fuzz;
mod commands;
mod engines;
mod init;
mod page;
mod support;
