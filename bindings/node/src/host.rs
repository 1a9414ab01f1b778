//! The line to JavaScript. Values stay there, and cross as their indexes in a table.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use napi::Env;
use napi::bindgen_prelude::{FnArgs, FunctionRef, Utf16String};
use napi_derive::napi;
use opfuzz::Draws;
use opfuzz::ot::{OtError, OtResult};

/// A value's index in the table, which is emptied for each case.
pub type Handle = u32;

type Numbers = FnArgs<(u32, u32, u32, u32)>;

/// The ways into `lib/machine.js`.
#[napi(object, object_to_js = false)]
pub struct Callbacks {
    /// Serves a request whose answer is a number.
    pub call: FunctionRef<Numbers, i32>,
    /// Serves one whose answer is text.
    pub read: FunctionRef<Numbers, Option<Utf16String>>,
    /// Takes a document, a style and the picks, which are cheapest to pass as a string.
    pub generate: FunctionRef<FnArgs<(u32, u32, Utf16String)>, i32>,
    /// Puts a string in the table.
    pub hold: FunctionRef<String, i32>,
}

macro_rules! requests {
    ($($request:ident)*) => {
        /// Each is served by the function of that name in `lib/requests.js`, if the type allows.
        #[derive(Clone, Copy, Debug)]
        pub enum Request { $($request),* }

        const REQUESTS: &[&str] = &[$(stringify!($request)),*];
    };
}

requests! {
    Begin Forget Changed Thrown Picks Create Walk Size Equal ShowDoc ShowOp
    Apply Transform TransformBoth TransformX Compose Transpose Prune Validate SameOp
    Invert InvertWithDoc MakeInvertible Shatter Length Normalize Diff DiffX
    Serialize Deserialize SerializeOp DeserializeOp
    Text Typed TransformCursor Presences TransformPresence
}

const THREW: i32 = -1;
const CONFLICT: i32 = -2;
const UNSUPPORTED: i32 = -3;

/// What a search has asked of the type.
#[derive(Default)]
pub struct Tally {
    pub edits: Cell<u64>,
    pub transforms: Cell<u64>,
    pub calls: Cell<u64>,
    /// The largest size of a document since this was last taken.
    pub largest: Cell<usize>,
}

pub fn add(counter: &Cell<u64>, count: u64) {
    counter.set(counter.get() + count);
}

pub struct Host {
    env: Env,
    callbacks: Callbacks,
    /// By request, the number under which JavaScript serves it.
    served: Vec<Option<u32>>,
    pub tally: Tally,
    /// Set by the first case that fails.
    pub failed: Cell<bool>,
    /// Set when the caller's arguments turn out to be unusable, or the thread is told to stop.
    pub abandoned: Cell<bool>,
    /// The first exception of this case from a function that has no way to return an error.
    pub stray: RefCell<Option<(&'static str, OtError)>>,
}

impl Host {
    pub fn new(env: Env, callbacks: Callbacks, served: &[String]) -> Rc<Self> {
        let number = |request| served.iter().position(|name| name.eq_ignore_ascii_case(request));
        Rc::new(Self {
            env,
            callbacks,
            served: REQUESTS.iter().map(|request| number(request).map(|n| n as u32)).collect(),
            tally: Tally::default(),
            failed: Cell::new(false),
            abandoned: Cell::new(false),
            stray: RefCell::new(None),
        })
    }

    pub fn serves(&self, request: Request) -> bool {
        self.served[request as usize].is_some()
    }

    /// Runs `body`, and then frees what the engine kept for its calls.
    pub fn scoped<R>(&self, body: impl FnOnce() -> R) -> Option<R> {
        self.env.run_in_scope(|| Ok(body())).ok().filter(|_| !self.abandoned.get())
    }

    /// Node ends only the call that is running when time is up, so no other may follow it.
    fn require_open(&self) -> OtResult<()> {
        if self.abandoned.get() { Err(self.abandon()) } else { Ok(()) }
    }

    fn numbers(&self, request: Request, arguments: &[u32]) -> OtResult<Numbers> {
        self.require_open()?;
        let code = self.served[request as usize].ok_or(OtError::Unsupported)?;
        let argument = |index| arguments.get(index).copied().unwrap_or(0);
        Ok((code, argument(0), argument(1), argument(2)).into())
    }

    #[inline]
    pub fn call(&self, request: Request, arguments: &[u32]) -> OtResult<u32> {
        let numbers = self.numbers(request, arguments)?;
        add(&self.tally.calls, 1);
        self.answer(self.callbacks.call.borrow_back(&self.env).and_then(|call| call.call(numbers)))
    }

    pub fn read(&self, request: Request, arguments: &[u32]) -> OtResult<Utf16String> {
        let numbers = self.numbers(request, arguments)?;
        match self.callbacks.read.borrow_back(&self.env).and_then(|read| read.call(numbers)) {
            Ok(Some(text)) => Ok(text),
            Ok(None) if !matches!(request, Request::Thrown) => Err(self.thrown()),
            _ => Err(self.abandon()),
        }
    }

    /// Returns the operation's handle. The next is that of the expected document.
    pub fn generate(&self, doc: Handle, draws: &Draws) -> OtResult<Handle> {
        self.require_open()?;
        let (style, picks) = draws.parts();
        let arguments = (doc, style.into(), picks.to_vec().into()).into();
        add(&self.tally.edits, 1);
        self.answer(self.callbacks.generate.borrow_back(&self.env).and_then(|f| f.call(arguments)))
    }

    pub fn hold(&self, text: String) -> OtResult<Handle> {
        self.require_open()?;
        self.answer(self.callbacks.hold.borrow_back(&self.env).and_then(|hold| hold.call(text)))
    }

    fn answer(&self, answer: napi::Result<i32>) -> OtResult<u32> {
        match answer {
            Ok(number @ 0..) => Ok(number as u32),
            Ok(THREW) => Err(self.thrown()),
            Ok(CONFLICT) => Err(OtError::Conflict(self.thrown().to_string())),
            Ok(UNSUPPORTED) => Err(OtError::Unsupported),
            _ => Err(self.abandon()),
        }
    }

    fn thrown(&self) -> OtError {
        self.read(Request::Thrown, &[]).map_or_else(|error| error, OtError::failed)
    }

    fn abandon(&self) -> OtError {
        self.abandoned.set(true);
        OtError::failed("the run was abandoned")
    }

    /// For where an error cannot be returned: keeps what `function` threw for the end of the case.
    pub fn or_stray<R>(&self, function: &'static str, result: OtResult<R>) -> Option<R> {
        let keep = |error| {
            if error != OtError::Unsupported {
                self.stray.borrow_mut().get_or_insert((function, error));
            }
        };
        result.map_err(keep).ok()
    }
}
