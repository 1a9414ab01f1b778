//! Every call of the user's type goes through here, to be watched, exported and explained.

use serde_json::{Map, Value, json};

use super::edits::Edit;
use super::judge::{Judge, Stop, Tried, table};
use super::rules::{Rule, TRANSFORMS};
use crate::catch_panic;
use crate::ot::{OtError, OtResult, OtType, Side, shared_laws as shared};

/// An argument or a result.
pub enum Datum<'a, T: OtType> {
    Doc(&'a T::Doc),
    Op(&'a T::Op),
    Ops(&'a [T::Op]),
    /// The operations of these edits.
    Edits(&'a [Edit<T>]),
    Side(Side),
    Number(usize),
    Flag(bool),
    Json(Option<&'a Value>),
}

// Deriving these would demand them of `T`.
impl<T: OtType> Copy for Datum<'_, T> {}

impl<T: OtType> Clone for Datum<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Arguments by name.
pub type Arguments<'a, T> = [(&'static str, Datum<'a, T>)];

/// How to see what a function returned.
pub type Returned<T, R> = for<'r> fn(&'r R) -> Datum<'r, T>;

impl<T: OtType> Datum<'_, T> {
    /// The operations that it holds.
    pub fn ops(&self) -> impl Iterator<Item = &T::Op> {
        let (ops, edits): (&[T::Op], &[Edit<T>]) = match *self {
            Self::Op(op) => (std::slice::from_ref(op), &[]),
            Self::Ops(ops) => (ops, &[]),
            Self::Edits(edits) => (&[], edits),
            _ => (&[], &[]),
        };
        ops.iter().chain(edits.iter().map(|edit| &edit.op))
    }

    fn show(&self, ot: &T) -> String {
        match self {
            Self::Doc(doc) => ot.show_doc(doc),
            Self::Op(op) => ot.show_op(op),
            Self::Ops(_) | Self::Edits(_) => {
                self.ops().map(|op| ot.show_op(op)).collect::<Vec<_>>().join(", ")
            }
            Self::Side(side) => format!("{side:?}"),
            plain => plain.to_json(ot).to_string(),
        }
    }

    fn to_json(self, ot: &T) -> Value {
        match self {
            Self::Doc(doc) => ot.serialize(doc).unwrap_or_else(|_| self.show(ot).into()),
            Self::Op(op) => ot.serialize_op(op).unwrap_or_else(|_| self.show(ot).into()),
            Self::Ops(_) | Self::Edits(_) => {
                self.ops().map(|op| Datum::Op(op).to_json(ot)).collect()
            }
            Self::Side(Side::Left) => "left".into(),
            Self::Side(Side::Right) => "right".into(),
            Self::Number(number) => json!(number),
            Self::Flag(flag) => json!(flag),
            Self::Json(value) => json!(value),
        }
    }
}

impl<T: OtType> Judge<'_, T> {
    /// Calls `function`. An error in it breaks the law `blame`.
    #[inline]
    pub fn call<R>(
        &mut self,
        (name, blame): (&'static str, Rule),
        arguments: &Arguments<T>,
        function: impl FnOnce(&T) -> OtResult<R>,
        returned: Returned<T, R>,
    ) -> Tried<R> {
        let result = match self.is_careful() {
            true => self.call_with_care(name, arguments, function, returned)?,
            false => function(self.ot),
        };
        result.map_err(|error| match error {
            OtError::Unsupported if !matches!(name, "apply" | "transform" | "transform_pair") => {
                Stop::Lacking
            }
            OtError::Conflict(_) if name.starts_with("transform") => Stop::Refused,
            error => self.failed(name, blame, arguments, &error),
        })
    }

    #[cold]
    fn failed(&self, name: &str, blame: Rule, arguments: &Arguments<T>, error: &OtError) -> Stop {
        let name = self.ot.show_function(name);
        let detail = format!("{name} failed: {error}\n{}", self.show_arguments(arguments));
        self.broken_at(blame, if blame == Rule::Error { name } else { "" }, detail)
    }

    fn show_arguments(&self, arguments: &Arguments<T>) -> String {
        table(arguments.iter().map(|(name, datum)| (format!("  {name}"), datum.show(self.ot))))
    }

    #[inline(never)]
    fn call_with_care<R>(
        &mut self,
        name: &'static str,
        arguments: &Arguments<T>,
        function: impl FnOnce(&T) -> OtResult<R>,
        returned: Returned<T, R>,
    ) -> Tried<OtResult<R>> {
        let ot = self.ot;
        let show_all = || arguments.iter().map(|(_, datum)| datum.show(ot)).collect::<Vec<_>>();
        let before = self.watching.then(show_all);
        let result = catch_panic(|| Ok(function(ot))).map_err(|panic| {
            Stop::from(panic)
                .with_remark(|| format!("in {name}, given\n{}", self.show_arguments(arguments)))
        })?;
        if matches!(result, Err(OtError::Unsupported)) {
            return Ok(result);
        }
        if let Some(before) = before {
            self.run.reach(Rule::Arguments.situation());
            for (((argument, _), was), is) in arguments.iter().zip(before).zip(show_all()) {
                if was != is {
                    let name = ot.show_function(name);
                    let change = table([("  before", was), ("  after", is)]);
                    let detail = format!("{name} changed its argument `{argument}`\n{change}");
                    return Err(self.broken_at(Rule::Arguments, name, detail));
                }
            }
        }
        self.run.export(|| {
            let mut line = Map::from_iter([("call".into(), name.into())]);
            line.extend(arguments.iter().map(|(key, datum)| ((*key).into(), datum.to_json(ot))));
            match &result {
                Ok(value) => line.insert("result".into(), returned(value).to_json(ot)),
                Err(OtError::Conflict(why)) => line.insert("conflict".into(), json!(why)),
                Err(error) => line.insert("error".into(), error.to_string().into()),
            };
            line.into()
        });
        Ok(result)
    }

    /// Calls a function that makes an operation, which must be well formed.
    #[inline]
    pub fn make(
        &mut self,
        name: &'static str,
        arguments: &Arguments<T>,
        function: impl FnOnce(&T) -> OtResult<T::Op>,
    ) -> Tried<T::Op> {
        let op = self.call((name, Rule::Error), arguments, function, |op| Datum::Op(op))?;
        self.well_formed(name, arguments, &op)?;
        Ok(op)
    }

    /// As [`make`](Self::make), for several operations.
    pub fn make_all<Ops: AsRef<[T::Op]>>(
        &mut self,
        name: &'static str,
        arguments: &Arguments<T>,
        function: impl FnOnce(&T) -> OtResult<Ops>,
    ) -> Tried<Ops> {
        let ops =
            self.call((name, Rule::Error), arguments, function, |r| Datum::Ops(r.as_ref()))?;
        ops.as_ref().iter().try_for_each(|op| self.well_formed(name, arguments, op))?;
        Ok(ops)
    }

    #[inline]
    fn well_formed(&self, name: &str, arguments: &Arguments<T>, op: &T::Op) -> Tried {
        match shared::well_formed(self.ot, self.ot.show_function(name), op) {
            Err(failure) if self.is_on(Rule::WellFormed) => Err(Stop::from(failure)
                .with_remark(|| format!("given\n{}", self.show_arguments(arguments)))),
            _ => Ok(()),
        }
    }

    /// `doc` after `op`. If it does not apply, whatever made it has broken the law `blame`.
    #[inline]
    pub fn apply(&mut self, blame: Rule, doc: &T::Doc, op: &T::Op) -> Tried<T::Doc> {
        let apply = |ot: &T| {
            let mut doc = doc.clone();
            ot.apply(&mut doc, op).map(|()| doc)
        };
        let arguments = [("doc", Datum::Doc(doc)), ("op", Datum::Op(op))];
        self.call(("apply", blame), &arguments, apply, |doc| Datum::Doc(doc))
    }

    /// `doc` after each of `ops`.
    pub fn apply_all(&mut self, blame: Rule, doc: &T::Doc, ops: Datum<T>) -> Tried<T::Doc> {
        if let Datum::Ops([op]) = ops {
            return self.apply(blame, doc, op);
        }
        if self.run.is_exporting() {
            return ops.ops().try_fold(doc.clone(), |doc, op| self.apply(blame, &doc, op));
        }
        // With no copy between them, as in real use: the document may share data with an
        // operation, which a later one then changes.
        let apply = |ot: &T| {
            let mut doc = doc.clone();
            ops.ops().try_for_each(|op| ot.apply(&mut doc, op)).map(|()| doc)
        };
        let arguments = [("doc", Datum::Doc(doc)), ("ops", ops)];
        self.call(("apply", blame), &arguments, apply, |doc| Datum::Doc(doc))
    }

    pub fn transform(&mut self, op: &T::Op, other: &T::Op, side: Side) -> Tried<T::Op> {
        let arguments =
            [("op", Datum::Op(op)), ("other", Datum::Op(other)), ("side", Datum::Side(side))];
        let op = self.make("transform", &arguments, |ot| ot.transform(op, other, side))?;
        self.run.reach(TRANSFORMS);
        Ok(op)
    }

    /// Rewrites `op` and `other` to follow each other. `side` is that of `op`.
    #[inline]
    pub fn transform_both(&mut self, op: &mut T::Op, other: &mut T::Op, side: Side) -> Tried {
        const NAME: &str = "transform_pair";
        let (left, right) = if side == Side::Left { (op, other) } else { (other, op) };
        self.ot.notice(left, right, self.run);
        if self.is_careful() {
            [*left, *right] =
                self.rewrite(NAME, [("left", left), ("right", right)], T::transform_pair)?;
        } else {
            // Copies of the arguments are only for reports and exports.
            self.call(
                (NAME, Rule::Error),
                &[],
                |ot| ot.transform_pair(left, right),
                |()| Datum::Json(None),
            )?;
            self.well_formed(NAME, &[], left)?;
            self.well_formed(NAME, &[], right)?;
        }
        self.run.reach_times(TRANSFORMS, 2);
        Ok(())
    }

    /// Calls a function that rewrites two operations in place, on copies of them.
    pub fn rewrite(
        &mut self,
        name: &'static str,
        ops: [(&'static str, &T::Op); 2],
        function: fn(&T, &mut T::Op, &mut T::Op) -> OtResult,
    ) -> Tried<[T::Op; 2]> {
        self.make_all(name, &ops.map(|(name, op)| (name, Datum::Op(op))), |ot| {
            let [mut a, mut b] = ops.map(|(_, op)| op.clone());
            function(ot, &mut a, &mut b).map(|()| [a, b])
        })
    }

    pub fn compose(&mut self, first: &T::Op, second: &T::Op) -> Tried<T::Op> {
        let arguments = [("first", Datum::Op(first)), ("second", Datum::Op(second))];
        self.make("compose", &arguments, |ot| ot.compose(first, second))
    }

    /// `op` with undo data from `doc`.
    pub fn make_invertible(&mut self, op: &T::Op, doc: &T::Doc) -> Tried<T::Op> {
        let arguments = [("op", Datum::Op(op)), ("doc", Datum::Doc(doc))];
        self.make("make_invertible", &arguments, |ot| ot.make_invertible(op, doc))
    }
}
