//! What [`fuzz_target!`](crate::fuzz_target) expands to. Not a stable interface.

#[cfg(unix)]
mod isolated;
#[cfg(all(fuzzing, feature = "libfuzzer", not(any(feature = "afl", feature = "honggfuzz"))))]
pub mod libfuzzer;
#[cfg(all(fuzzing, any(feature = "afl", feature = "honggfuzz")))]
mod persistent;
mod random;
mod request;
mod runner;
mod worker;

use std::path::Path;

pub use super::case_file::{short_hash, write_whole};
pub use super::drivers::shortest_name;
use super::summary::print_result;
use super::{Harness, Target};
pub use request::{Job, Limits, REQUEST_VARIABLE, Reply, Request};
pub use runner::STUCK;

/// Makes a file of a fuzz crate into a fuzz target.
///
/// Built by cargo-fuzz, cargo-afl or cargo-hfuzz, it is a target for that engine. Built by plain
/// cargo, it serves `opfuzz check`, `replay` and `shrink`. The argument is a [`Target`], or a [`Harness`]
/// to give it a name other than the file's.
///
/// ```text
/// #![no_main]
/// opfuzz::fuzz_target!(opfuzz::ot::Convergence::new(MyType));
/// ```
#[macro_export]
macro_rules! fuzz_target {
    ($target:expr $(,)?) => {
        fn __opfuzz_harness() -> $crate::Harness {
            let (name, folder) = (env!("CARGO_BIN_NAME"), env!("CARGO_MANIFEST_DIR"));
            $crate::entry::harness($target, name, folder)
        }
        $crate::__entry_point!(__opfuzz_harness);
    };
}

#[cfg(not(all(fuzzing, feature = "libfuzzer", not(any(feature = "afl", feature = "honggfuzz")))))]
#[doc(hidden)]
#[macro_export]
macro_rules! __entry_point {
    ($harness:ident) => {
        // The file says `no_main`, as libFuzzer needs, so this is the C entry point.
        #[cfg_attr(not(test), unsafe(no_mangle))]
        extern "C" fn main() -> ::std::ffi::c_int {
            $crate::entry::main($harness).into()
        }
    };
}

/// The `main` of every build but libFuzzer's. Returns the exit status.
pub fn main(harness: fn() -> Harness) -> u8 {
    let request = runner::serve_unless_fuzzing(harness);
    #[cfg(all(fuzzing, any(feature = "afl", feature = "honggfuzz")))]
    persistent::run(harness, &request);
    match request {
        Some(request) => random::run(harness(), request),
        None => print_result(harness().check()),
    }
}

/// What `fuzz_target!` accepts.
pub trait IntoHarness {
    /// The harness, called `name` unless it has a name.
    fn into_harness(self, name: &str) -> Harness;
}

impl<T: Target + 'static> IntoHarness for T {
    fn into_harness(self, name: &str) -> Harness {
        Harness::new(name, self)
    }
}

impl IntoHarness for Harness {
    fn into_harness(self, _name: &str) -> Harness {
        self
    }
}

/// The harness of the binary `name` in the fuzz crate at `folder`.
pub fn harness(target: impl IntoHarness, name: &str, folder: &str) -> Harness {
    let harness = target.into_harness(name).replay_command(format!("opfuzz replay {name}"));
    let artifacts = Path::new(folder).join("artifacts").join(harness.name());
    // A binary that was moved to another machine writes where it runs.
    if Path::new(folder).is_dir() { harness.artifacts(artifacts) } else { harness }
}
