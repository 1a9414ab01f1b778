//! Asks the final handler whether something that an undo left behind would show in the results.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;

use super::diff::{Change, Diff};
use super::guard::{self, Patience};
use super::stage::Stage;
use super::{files, globals};

/// Whether the final handler of LP `index` gives other results than it would without `changes`.
pub fn shows_in_results(stage: &Stage, index: usize, diff: &Diff, changes: &[&Change]) -> bool {
    let (lp, kind) = stage.lp(index);
    let results = || {
        let arguments = [lp.state as usize, &raw const *lp as usize, 0, 0];
        in_another_process(|| guard::call(kind.handlers.finish, arguments, Patience::Event).is_ok())
    };
    let Some(with) = (kind.handlers.finish != 0).then(results).flatten() else { return false };
    let without = diff.while_reverted(changes, results);
    // A handler that prints the time of day differs from itself.
    without.is_some_and(|without| without != with) && results() == Some(with)
}

/// All that `work` prints or writes, and the globals that it leaves, unless it fails.
fn in_another_process(work: impl FnOnce() -> bool) -> Option<Vec<u8>> {
    let (mut reader, mut writer) = io::pipe().ok()?;
    files::flush();
    // SAFETY: there is one thread, and the new process ends without returning.
    let child = unsafe { libc::fork() };
    if child == 0 {
        guard::start_ticking();
        files::divert(writer.as_raw_fd());
        let has_returned = work();
        files::flush();
        _ = writer.write_all(&globals::contents());
        // SAFETY: as above.
        unsafe { libc::_exit(i32::from(!has_returned)) };
    }
    drop(writer);
    let (mut results, mut status) = (Vec::new(), -1);
    _ = reader.read_to_end(&mut results);
    // SAFETY: it waits for the process that it has made.
    (child > 0 && unsafe { libc::waitpid(child, &raw mut status, 0) } == child && status == 0)
        .then_some(results)
}
