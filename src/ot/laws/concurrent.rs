//! The laws about operations made concurrently at two or three sites.

use std::slice;

use super::branch::Branch;
use super::calls::Datum;
use super::judge::{Judge, Tried, contrast, show_ops, table};
use super::rules::Rule;
use super::single::{Link, Origin};
use crate::Outcome;
use crate::ot::{OtType, Side};

/// Two branches, and the sides that they take: the lower site wins ties.
pub struct Pair<'a, T: OtType>(pub [&'a Branch<'a, T>; 2]);

const SIDES: [Side; 2] = [Side::Left, Side::Right];

/// How one site of a pair catches up with the other.
struct Leg<T: OtType> {
    /// The other site's operations, transformed.
    ops: Vec<T::Op>,
    /// The document after each.
    docs: Vec<T::Doc>,
}

impl<T: OtType> Leg<T> {
    fn end(&self) -> &T::Doc {
        self.docs.last().expect("a branch has an edit")
    }
}

/// Both legs of a pair.
pub struct Diamond<T: OtType>([Leg<T>; 2]);

impl<T: OtType> Diamond<T> {
    /// The document at which the legs meet.
    pub fn merged(&self) -> &T::Doc {
        self.0[0].end()
    }
}

impl<T: OtType> Judge<'_, T> {
    /// Rewrites two runs of operations to follow each other. `side` is that of `ops`.
    fn transform_runs(&mut self, ops: &mut [T::Op], others: &mut [T::Op], side: Side) -> Tried {
        for op in ops {
            others.iter_mut().try_for_each(|other| self.transform_both(op, other, side))?;
        }
        Ok(())
    }
}

impl<T: OtType> Pair<'_, T> {
    /// Each branch, with the other and the other's side.
    fn views(&self) -> [(&Branch<'_, T>, &Branch<'_, T>, Side); 2] {
        [0, 1].map(|own| (self.0[own], self.0[1 - own], SIDES[1 - own]))
    }

    /// Has each site apply what it `receives`, and requires them to meet.
    fn meet(&self, judge: &mut Judge<T>, receives: [Vec<T::Op>; 2]) -> Tried<Diamond<T>> {
        let mut legs = receives.map(|ops| Leg { docs: Vec::with_capacity(ops.len()), ops });
        for (branch, Leg { ops, docs }) in self.0.iter().zip(&mut legs) {
            for op in ops {
                let doc = judge.apply(Rule::Convergence, docs.last().unwrap_or(branch.end()), op);
                let place = || format!("site {} received that, transformed", branch.site);
                docs.push(doc.map_err(|stop| stop.with_remark(place))?);
            }
        }
        let ends = legs.each_ref().map(Leg::end);
        judge.require(Rule::Convergence, ends[0] == ends[1], || {
            let (ot, sites) = (judge.ot, self.0.map(|branch| branch.site));
            let received = sites.iter().zip(&legs);
            let received =
                received.map(|(n, leg)| (format!("site {n} receives"), show_ops(ot, &leg.ops)));
            let held = sites.iter().map(|n| format!("site {n} holds")).zip(contrast(ot, ends));
            table(received.chain(held))
        })?;
        Ok(Diamond(legs))
    }

    /// TP1, with every operation of one site transformed by every operation of the other.
    pub fn check_stepwise(&self, judge: &mut Judge<T>) -> Outcome<Option<Diamond<T>>> {
        let diamond = judge.attempt(Rule::Convergence, |judge| {
            let [mut left, mut right] = self.0.map(Branch::ops);
            judge.reconcile(|judge| judge.transform_runs(&mut left, &mut right, Side::Left))?;
            self.meet(judge, [right, left])
        })?;
        let Some(Diamond(legs)) = &diamond else { return Ok(None) };
        for (branch, Leg { ops, docs }) in self.0.iter().zip(legs) {
            let mut before = branch.end();
            for (op, after) in ops.iter().zip(docs) {
                Link { before, op, after, origin: Origin::Transformed }.check(judge)?;
                before = after;
            }
            let Some(own) = branch.whole() else { continue };
            judge.check(Rule::ComposeTransformed, |judge| {
                let all = ops.iter().try_fold(own.clone(), |all, op| judge.compose(&all, op))?;
                judge.leads(Rule::ComposeTransformed, (branch.base, before), &[all], |ot| {
                    let (own, ops) = (ot.show_op(own), show_ops(ot, ops));
                    format!("{own}, composed with the transformed {ops},")
                })
            })?;
        }
        Ok(diamond)
    }

    /// TP1, with each site's operations composed. It need not meet where the stepwise one does.
    pub fn check_composed(&self, judge: &mut Judge<T>) -> Outcome<Option<Diamond<T>>> {
        let [Some(left), Some(right)] = self.0.map(Branch::whole) else { return Ok(None) };
        judge.attempt(Rule::Convergence, |judge| {
            let receives = judge.reconcile(|judge| {
                let right_after = judge.transform(right, left, Side::Right)?;
                Ok([vec![right_after], vec![judge.transform(left, right, Side::Left)?]])
            });
            let composed = self.0.iter().any(|branch| branch.edits.len() > 1);
            receives.and_then(|receives| self.meet(judge, receives)).map_err(
                |stop| match composed {
                    false => stop,
                    true => stop.with_remark(|| {
                        let sent = self.0.iter().zip([left, right]);
                        table(sent.map(|(b, op)| {
                            (
                                format!("site {} composed its edits and sent", b.site),
                                judge.ot.show_op(op),
                            )
                        }))
                    }),
                },
            )
        })
    }

    /// The laws about the first operation of each site.
    pub fn check_first_edits(&self, judge: &mut Judge<T>) -> Outcome {
        let (base, [left, right]) = (self.0[0].base, self.0.map(|branch| &branch.edits[0]));
        judge.check(Rule::TransformPair, |judge| {
            let (mut new_left, mut new_right) = (left.op.clone(), right.op.clone());
            judge.transform_both(&mut new_left, &mut new_right, Side::Left)?;
            for (edit, other, paired, side) in
                [(left, right, new_left, Side::Left), (right, left, new_right, Side::Right)]
            {
                let alone = judge.transform(&edit.op, &other.op, side)?;
                let merged = judge.apply(Rule::Convergence, &other.after, &alone)?;
                judge.leads(Rule::TransformPair, (&other.after, &merged), &[paired], |ot| {
                    format!(
                        "where transform gives {}, what transform_pair gives",
                        ot.show_op(&alone)
                    )
                })?;
            }
            Ok(())
        })?;
        judge.check(Rule::Prune, |judge| {
            for (edit, other) in [(left, right), (right, left)] {
                for side in SIDES {
                    let transformed = judge.transform(&edit.op, &other.op, side)?;
                    let arguments = [
                        ("transformed", Datum::Op(&transformed)),
                        ("other", Datum::Op(&other.op)),
                        ("side", Datum::Side(side)),
                    ];
                    let prune = |ot: &T| ot.prune(&transformed, &other.op, side);
                    let pruned = judge.make("prune", &arguments, prune)?;
                    judge.leads(
                        Rule::Prune,
                        (base, &edit.after),
                        slice::from_ref(&pruned),
                        |ot| {
                            let [op, other] = [&edit.op, &other.op].map(|op| ot.show_op(op));
                            format!("{op}, transformed by {other} on the {side:?} and pruned,")
                        },
                    )?;
                    judge.same_op(Rule::Prune, ("generated", &edit.op), ("pruned", &pruned))?;
                }
            }
            Ok(())
        })?;
        judge.check(Rule::Transpose, |judge| {
            for (first, second, side) in [(left, right, Side::Right), (right, left, Side::Left)] {
                let follower = judge.transform(&second.op, &first.op, side)?;
                let in_order = [("first", &first.op), ("second", &follower)];
                let [now_last, now_first] = judge.rewrite("transpose", in_order, T::transpose)?;
                let merged = judge.apply(Rule::Convergence, &first.after, &follower)?;
                let what = |ot: &T, place: &str| {
                    let [first, second] = [&first.op, &follower].map(|op| ot.show_op(op));
                    format!("of {first} and {second}, transposed, the one that comes {place}")
                };
                judge.leads(Rule::Transpose, (base, &second.after), &[now_first], |ot| {
                    what(ot, "first")
                })?;
                judge.leads(Rule::Transpose, (&second.after, &merged), &[now_last], |ot| {
                    what(ot, "last")
                })?;
            }
            Ok(())
        })?;
        Ok(())
    }

    /// Under TP2, one site's whole work is transformed alike by the other's parts and their sum.
    pub fn check_transform_composed(&self, judge: &mut Judge<T>) -> Outcome {
        for (passed, moving, side) in self.views() {
            let (Some(op), Some(sum), 2..) = (moving.whole(), passed.whole(), passed.edits.len())
            else {
                continue;
            };
            judge.check(Rule::TransformComposed, |judge| {
                let stepwise = (passed.edits.iter())
                    .try_fold(op.clone(), |op, edit| judge.transform(&op, &edit.op, side))?;
                let at_once = judge.transform(op, sum, side)?;
                let ways = [&stepwise, &at_once].map(slice::from_ref);
                let names = || {
                    ["by each in turn", "by their composition"]
                        .map(|how| format!("past site {}'s edits, {how}", passed.site))
                };
                same_effect(judge, Rule::TransformComposed, passed.end(), moving, ways, names)?;
                judge.same_op(
                    Rule::TransformComposed,
                    ("in turn", &stepwise),
                    ("at once", &at_once),
                )
            })?;
        }
        Ok(())
    }

    /// TP2: the `third` site's operations pass this pair's by both legs of its `diamond`.
    pub fn check_tp2(
        &self,
        judge: &mut Judge<T>,
        diamond: &Diamond<T>,
        third: &Branch<T>,
    ) -> Outcome {
        judge.check(Rule::Tp2, |judge| {
            let mut ways = [third.ops(), third.ops()];
            for (((own, other, _), leg), ops) in
                self.views().into_iter().zip(&diamond.0).zip(&mut ways)
            {
                judge.transform_runs(ops, &mut own.ops(), side_of(third, own))?;
                judge.transform_runs(ops, &mut leg.ops.clone(), side_of(third, other))?;
            }
            self.agree(judge, diamond, third, &ways)
        })?;
        Ok(())
    }

    /// TP2 with each leg composed, which needs the `third` site on one side of both the others.
    pub fn check_tp2_composed(
        &self,
        judge: &mut Judge<T>,
        diamond: &Diamond<T>,
        third: &Branch<T>,
    ) -> Outcome {
        let ([side, other_side], wholes) =
            (self.0.map(|b| side_of(third, b)), self.0.map(Branch::whole));
        let (true, Some(op), [Some(left), Some(right)]) =
            (side == other_side, third.whole(), wholes)
        else {
            return Ok(());
        };
        if !judge.is_on(Rule::Tp2) {
            return Ok(());
        }
        judge.check(Rule::TransformComposed, |judge| {
            let mut pass = |own, leg: &Leg<T>| -> Tried<_> {
                let path = judge.compose(own, &leg.ops[0])?;
                Ok(vec![judge.transform(op, &path, side)?])
            };
            let ways = [pass(left, &diamond.0[0])?, pass(right, &diamond.0[1])?];
            self.agree(judge, diamond, third, &ways)?;
            judge.same_op(Rule::Tp2, ("one way", &ways[0][0]), ("the other", &ways[1][0]))
        })?;
        Ok(())
    }

    /// Requires the `third` site's work to do the same after both `ways` round the `diamond`.
    fn agree(
        &self,
        judge: &mut Judge<T>,
        diamond: &Diamond<T>,
        third: &Branch<T>,
        ways: &[Vec<T::Op>; 2],
    ) -> Tried {
        let names = || {
            self.views().map(|(first, second, _)| {
                format!("past site {} and then site {}", first.site, second.site)
            })
        };
        same_effect(judge, Rule::Tp2, diamond.merged(), third, [&ways[0], &ways[1]], names)
    }
}

fn side_of<T: OtType>(branch: &Branch<T>, other: &Branch<T>) -> Side {
    SIDES[usize::from(branch.site > other.site)]
}

/// Requires two transformed forms of a branch to do the same to `doc`.
fn same_effect<T: OtType>(
    judge: &mut Judge<T>,
    rule: Rule,
    doc: &T::Doc,
    branch: &Branch<T>,
    ways: [&[T::Op]; 2],
    names: impl FnOnce() -> [String; 2],
) -> Tried {
    let [one, other] = ways.map(Datum::Ops);
    let results = [judge.apply_all(rule, doc, one)?, judge.apply_all(rule, doc, other)?];
    judge.require(rule, results[0] == results[1], || {
        let (ot, site) = (judge.ot, branch.site);
        let rows = names().into_iter().zip(ways).zip(contrast(ot, results.each_ref()));
        let rows = rows.map(|((name, ops), result)| {
            (format!("  {name}"), format!("{} gives {result}", show_ops(ot, ops)))
        });
        format!("on {}, what site {site} did, transformed\n{}", ot.show_doc(doc), table(rows))
    })
}
