//! Turns a subject's panic into a violation, without printing it.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::{Law, Outcome};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Calls `action`, and reports a panic in it as a violation of [`Law::PANIC`].
///
/// The harness does this around every run. A target needs it only to act after a panic, or to
/// tell whose code panicked.
pub fn catch_panic<T>(action: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    install_hook();
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(action));
    CATCHING.set(outer);
    result.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let message = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("(no message)");
        let location = LOCATION.take();
        let place = if location.is_empty() { "another thread" } else { &location };
        Err(Law::PANIC.broken_at(place, format!("panicked at {place}:\n{message}")))
    })
}

/// Panics elsewhere, such as in other tests, still reach the hook that was there before.
fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location() {
            Some(at) if CATCHING.get() => LOCATION.set(format!("{}:{}", at.file(), at.line())),
            _ => previous(info),
        }));
    });
}
