//! The loop and the checks of ot-fuzzer 1.3.1, in Rust, which is far quicker than the original.

use fastrand::Rng;
use opfuzz::ot::{OtError, OtResult, OtType, Side};
use opfuzz::{Alphabet, Choices, catch_panic};

use super::classic::{Classic, random, uniform_draws};

const ITERATIONS: usize = 2000;
const EDITS: usize = 10;

/// 2,000 iterations, each of ten edits among three sites, on a document that carries over.
pub fn ot_fuzzer<T: OtType + 'static>(ot: T) -> Classic {
    random(move |rng| {
        let (mut doc, alphabet) = (ot.create(), &mut Alphabet::default());
        for iteration in 1..=ITERATIONS {
            let mut round = Round { ot: &ot, start: &doc, rng, alphabet };
            let Ok(Ok(next)) = catch_panic(|| Ok(round.play())) else {
                return Some(iteration * EDITS);
            };
            doc = next;
        }
        None
    })
}

struct Round<'a, T: OtType> {
    ot: &'a T,
    start: &'a T::Doc,
    rng: &'a mut Rng,
    alphabet: &'a mut Alphabet,
}

struct Site<T: OtType> {
    ops: Vec<T::Op>,
    doc: T::Doc,
}

/// A check that needs a function which the type lacks is skipped.
fn if_supported(check: impl FnOnce() -> OtResult) -> OtResult {
    check().or_else(|error| if error == OtError::Unsupported { Ok(()) } else { Err(error) })
}

fn require(holds: bool) -> OtResult {
    holds.then_some(()).ok_or(OtError::Failed(String::new()))
}

impl<T: OtType> Round<'_, T> {
    fn play(&mut self) -> OtResult<T::Doc> {
        let mut sites = [(); 3].map(|()| Site::<T> { ops: Vec::new(), doc: self.start.clone() });
        for _ in 0..EDITS {
            let site = &mut sites[self.rng.usize(..3)];
            let (op, after) = self.generate(&site.doc);
            site.ops.push(self.ot.make_invertible(&op, &site.doc).unwrap_or(op));
            site.doc = after;
        }
        sites.iter().try_for_each(|site| self.check_alone(site))?;
        let [client, third, server] = sites;
        if_supported(|| self.check_composed(&client, &third, &server))?;
        if_supported(|| self.check_prune())?;
        self.check_grid(&client, &server)?;
        Ok(client.doc)
    }

    fn generate(&mut self, doc: &T::Doc) -> (T::Op, T::Doc) {
        self.ot.generate(doc, &mut Choices::new(&uniform_draws(self.rng), self.alphabet, 0))
    }

    fn after(&self, doc: &T::Doc, ops: &[T::Op]) -> OtResult<T::Doc> {
        let mut doc = doc.clone();
        ops.iter().try_for_each(|op| self.ot.apply(&mut doc, op)).map(|()| doc)
    }

    fn leads(&self, from: &T::Doc, ops: &[T::Op], to: &T::Doc) -> OtResult {
        require(self.after(from, ops)? == *to)
    }

    fn undoes(&self, from: &T::Doc, ops: &[T::Op], to: &T::Doc) -> OtResult {
        let inverses = ops.iter().rev().map(|op| self.ot.invert(op));
        if_supported(|| self.leads(from, &inverses.collect::<OtResult<Vec<_>>>()?, to))
    }

    fn same(&self, a: &T::Op, b: &T::Op) -> OtResult {
        require(self.ot.same_op(a, b).unwrap_or_else(|| format!("{a:?}") == format!("{b:?}")))
    }

    fn both_ways(&self, left: &T::Op, right: &T::Op) -> OtResult<(T::Op, T::Op)> {
        let ot = self.ot;
        Ok((ot.transform(left, right, Side::Left)?, ot.transform(right, left, Side::Right)?))
    }

    fn check_alone(&self, Site { ops, doc }: &Site<T>) -> OtResult {
        let (ot, start) = (self.ot, self.start);
        self.leads(start, ops, doc)?;
        if_supported(|| {
            let pieces = ops.iter().map(|op| ot.shatter(op)).collect::<OtResult<Vec<_>>>()?;
            self.leads(start, &pieces.concat(), doc)
        })?;
        self.undoes(doc, ops, start)?;
        if_supported(|| self.leads(start, &[ot.diff(start, doc)?], doc))?;
        if_supported(|| {
            let (back, forth) = ot.diff_both(start, doc)?;
            self.leads(doc, &[back], start).and(self.leads(start, &[forth], doc))
        })
    }

    fn composed(&self, site: &Site<T>) -> OtResult<Option<T::Op>> {
        let Some((first, rest)) = site.ops.split_first() else { return Ok(None) };
        let all = rest.iter().try_fold(first.clone(), |all, op| self.ot.compose(&all, op))?;
        self.leads(self.start, std::slice::from_ref(&all), &site.doc).map(|()| Some(all))
    }

    fn check_composed(&self, client: &Site<T>, third: &Site<T>, server: &Site<T>) -> OtResult {
        let (ot, third) = (self.ot, self.composed(third)?);
        let Some((c, s)) = self.composed(client)?.zip(self.composed(server)?) else {
            return Ok(());
        };
        let (s_after, c_after) = self.both_ways(&s, &c)?;
        let merged = self.after(&server.doc, std::slice::from_ref(&c_after))?;
        self.leads(&client.doc, std::slice::from_ref(&s_after), &merged)?;
        if !ot.tp2() {
            return Ok(());
        }
        let stepwise =
            client.ops.iter().try_fold(s.clone(), |s, c| ot.transform(&s, c, Side::Left));
        self.same(&stepwise?, &s_after)?;
        let Some(third) = third else { return Ok(()) };
        let past = |first, second| ot.transform(&third, &ot.compose(first, second)?, Side::Left);
        self.same(&past(&c, &s_after)?, &past(&s, &c_after)?)
    }

    fn check_prune(&mut self) -> OtResult {
        let (op, other) = (self.generate(self.start).0, self.generate(self.start).0);
        [Side::Left, Side::Right].into_iter().try_for_each(|side| {
            self.same(&op, &self.ot.prune(&self.ot.transform(&op, &other, side)?, &other, side)?)
        })
    }

    fn check_grid(&self, client: &Site<T>, server: &Site<T>) -> OtResult {
        let (mut theirs, mut own) = (server.ops.clone(), client.ops.clone());
        for s in &mut theirs {
            for c in &mut own {
                (*s, *c) = self.both_ways(s, c)?;
            }
        }
        let merged = self.after(&server.doc, &own)?;
        self.leads(&client.doc, &theirs, &merged)?;
        self.undoes(&merged, &own, &server.doc)
    }
}
