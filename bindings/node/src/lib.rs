//! The addon of the npm package: opfuzz's OT targets, run on a type that lives in JavaScript.

mod campaign;
mod cases;
mod host;
mod hosted;
mod js_type;

use napi::{Env, Error, Result};
use napi_derive::napi;

use campaign::{Campaign, Conclusion, Settings};
use host::{Callbacks, Host};

/// Replays the case file `saved` of a target, or else searches. Takes [`Settings`] and returns a
/// [`Conclusion`], both as JSON.
#[napi(catch_unwind)]
pub fn run(env: Env, callbacks: Callbacks, settings: String) -> Result<String> {
    fn reason(error: impl ToString) -> Error {
        Error::from_reason(error.to_string())
    }
    let settings: Settings = serde_json::from_str(&settings).map_err(reason)?;
    let host = Host::new(env, callbacks, &settings.requests);
    let conclusion: Conclusion =
        Campaign::new(host, settings).and_then(Campaign::run).map_err(reason)?;
    serde_json::to_string(&conclusion).map_err(reason)
}
