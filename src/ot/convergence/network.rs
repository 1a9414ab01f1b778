//! The sites of one simulation, and the laws that hold among them.

use super::Step;
use super::editing::{Editor, Made};
use crate::ot::control::{Control, Delivery, Entry, OpId, Transformer, VectorTime};
use crate::ot::shared_laws::{self, CONVERGENCE, well_formed};
use crate::ot::{Checked, OtType};
use crate::{Draws, Event, EventId, Law, Outcome, Run, Situation};

const CAUSALITY: Law = Law::new(
    "ot.causality",
    "a site must apply an operation once, and after all that its author had",
);
const HISTORY: Law = Law::new(
    "ot.history",
    "a site's history must hold as many operations as its vector time counts",
);
const DELIVERY: Law = Law::new(
    "ot.delivery",
    "a site that has sent all that it can must have nothing that its peer lacks",
);

const THREE_WAY: Situation =
    Situation::new("an operation arrives after concurrent ones of two other sites");
const CHAIN: Situation =
    Situation::new("an operation arrives whose predecessor was itself transformed");
const RELAYED: Situation = Situation::new("an operation arrives by way of a third site");
const PAIR_CHECKED: Situation = Situation::new("two sites agree while a third has more");
pub const SITUATIONS: [Situation; 4] = [THREE_WAY, CHAIN, RELAYED, PAIR_CHECKED];
pub const INTENTION_CHECKED: Situation = Situation::new("a check of intention");

pub struct Network<'a, T: OtType> {
    editor: Editor<'a, T>,
    control: Box<dyn Control<T>>,
    with: Transformer<'a, T>,
    composes: bool,
    sites: Vec<Site<T::Doc>>,
    /// Every operation, in the order of making.
    made: Vec<OpId>,
}

struct Site<Doc> {
    doc: Doc,
    time: VectorTime,
    /// The context of each operation made here.
    contexts: Vec<VectorTime>,
    /// How many of each site's operations had arrived when the last one needed transforming.
    last_transformed: Vec<u32>,
    /// Only when recording: what was applied here, and the event that shows it.
    applied: Vec<(OpId, String, EventId)>,
}

impl<'a, T: OtType> Network<'a, T> {
    pub fn new(
        editor: Editor<'a, T>,
        doc: T::Doc,
        sites: usize,
        control: Box<dyn Control<T>>,
        with: Transformer<'a, T>,
        composes: bool,
    ) -> Self {
        let site = |_| Site {
            doc: doc.clone(),
            time: VectorTime::new(sites),
            contexts: Vec::new(),
            last_transformed: vec![u32::MAX; sites],
            applied: Vec::new(),
        };
        Self {
            editor,
            control,
            with,
            composes,
            sites: (0..sites).map(site).collect(),
            made: Vec::new(),
        }
    }

    pub fn run(&mut self) -> &mut Run {
        self.with.run
    }

    /// Takes step `index`, an edit at site `at`.
    pub fn edit(&mut self, index: usize, at: usize, parts: &[Draws]) -> Checked {
        if parts.is_empty() {
            self.run().idle(index);
            return Ok(());
        }
        self.run().weigh(parts.len() as u64);
        let mut restated = Vec::new();
        let mut operations = parts.chunks(if self.composes { parts.len() } else { 1 });
        let result = operations.try_for_each(|parts| self.make(at, parts, &mut restated));
        self.run().restate(index, || {
            // Those after a failure were never read.
            restated.extend_from_slice(&parts[restated.len()..]);
            Step::edit(at, restated)
        });
        result
    }

    fn make(&mut self, at: usize, parts: &[Draws], restated: &mut Vec<Draws>) -> Checked {
        let made = self.editor.make(&mut self.sites[at].doc, at, parts, restated, self.with.run)?;
        made.into_iter().try_for_each(|made| self.publish(at, made))
    }

    fn publish(&mut self, at: usize, Made { op, event, change }: Made<T::Op>) -> Checked {
        let site = &mut self.sites[at];
        self.editor.intend(change, |edit| site.time.contains(self.made[edit]));
        let id = site.time.next(at);
        site.contexts.push(site.time.clone());
        site.time.add(id);
        if self.with.run.is_recording() {
            site.applied.push((id, self.editor.ty.show_op(&op), event));
        }
        self.made.push(id);
        self.control.local(id, op);
        Ok(self.check_history(at)?)
    }

    fn check_history(&self, at: usize) -> Outcome {
        let (held, time) = (self.control.history_len(at), &self.sites[at].time);
        HISTORY.require(held == time.total(), || {
            format!("site {at} holds {held} at time {:?}", time.counts())
        })
    }

    /// Passes one message, and says whether there was one.
    pub fn send(&mut self, from: usize, to: usize) -> Checked<bool> {
        let passed = self.deliver(from, to, false)?;
        if passed && self.editor.document_checks && self.sites[from].time == self.sites[to].time {
            self.compare(from, to)?;
        }
        Ok(passed)
    }

    /// `minor` is for the many messages of an exchange, which the report shows as one line.
    fn deliver(&mut self, from: usize, to: usize, minor: bool) -> Checked<bool> {
        let event = |action: String| Event { minor, ..Event::at(format!("site {to}"), action) };
        let delivery = self.control.send(from, to, &mut self.with).inspect_err(|_| {
            self.with.run.record(|| event(format!("receives from site {from}")));
        })?;
        match delivery {
            Delivery::Nothing => return Ok(false),
            Delivery::Acknowledgement => {
                self.run().record(|| event(format!("gets an acknowledgement from site {from}")));
            }
            Delivery::Duplicate(id) => {
                _ = self.run().record(|| event(format!("gets {id} again, from site {from}")))
            }
            Delivery::Apply(Entry { id, op }) => {
                let ty = self.editor.ty;
                let sent = self.sites[from].applied.iter().rfind(|(applied, ..)| *applied == id);
                let sent_by = sent.map(|&(.., event)| event);
                let arrival = self.run().record(|| {
                    let by = if id.site as usize == from {
                        String::new()
                    } else {
                        format!(" from site {from}")
                    };
                    Event { sent_by, ..event(format!("gets {id}{by}")) }
                });
                self.admit(id, from, to)?;
                well_formed(ty, "transform", &op)?;
                let site = &mut self.sites[to];
                shared_laws::apply(ty, &mut site.doc, &op)?;
                site.time.add(id);
                self.with.run.observe(arrival, || ty.show_doc(&site.doc));
                if self.with.run.is_recording() {
                    site.applied.push((id, ty.show_op(&op), arrival));
                }
            }
        }
        self.check_history(to)?;
        Ok(true)
    }

    /// Checks that `id` may arrive now, and marks what is interesting about it.
    fn admit(&mut self, id: OpId, from: usize, to: usize) -> Outcome {
        let (origin, time) = (id.site as usize, &self.sites[to].time);
        let context = self.sites.get(origin).and_then(|site| site.contexts.get(id.seq as usize));
        let Some(context) = context.filter(|c| !time.contains(id) && c.beyond(time) == 0) else {
            return Err(
                CAUSALITY.broken(format!("site {to}, at time {:?}, got {id}", time.counts()))
            );
        };
        let rivals =
            time.counts().iter().zip(context.counts()).filter(|(now, then)| now > then).count();
        let concurrent = time.beyond(context);
        let last_transformed = &mut self.sites[to].last_transformed[origin];
        let chained = concurrent > 0 && std::mem::replace(last_transformed, id.seq + 1) == id.seq;
        let run = &mut *self.with.run;
        for (situation, reached) in
            [(THREE_WAY, rivals > 1), (CHAIN, chained), (RELAYED, origin != from)]
        {
            run.reach_times(situation, reached.into());
        }
        run.state((rivals.min(4), (concurrent + 1).ilog2(), chained, origin != from, origin < to));
        Ok(())
    }

    /// Sends until nothing is left, and says whether anything was.
    fn drain(&mut self, from: usize, to: usize) -> Checked<bool> {
        // Far more than any algorithm needs; one that never stops must not hang the run.
        let (limit, mut messages) = (64 + 16 * self.made.len(), 0);
        while messages < limit && self.deliver(from, to, true)? {
            messages += 1;
        }
        let (sender, receiver) = (&self.sites[from].time, &self.sites[to].time);
        DELIVERY.require(sender.beyond(receiver) == 0, || {
            let [sender, receiver] = [sender, receiver].map(VectorTime::counts);
            format!("site {from} is at time {sender:?}, and site {to} only at {receiver:?}")
        })?;
        Ok(messages > 0)
    }

    /// Brings two sites to the same time and compares them. Says whether anything passed.
    pub fn sync(&mut self, a: usize, b: usize) -> Checked<bool> {
        self.run().record(|| Event::new(format!("sites {a} and {b} exchange everything")));
        let passed = self.drain(a, b)? | self.drain(b, a)?;
        if self.editor.document_checks {
            self.compare(a, b)?;
            let partial = self.sites[a].time.total() < self.made.len();
            self.run().reach_times(PAIR_CHECKED, (passed && partial).into());
        }
        Ok(passed)
    }

    pub fn disconnect(&mut self, a: usize, b: usize) -> bool {
        let broke = self.control.disconnect(a, b, self.with.run);
        if broke {
            self.run().record(|| Event::new(format!("sites {a} and {b} lose their connection")));
        }
        broke
    }

    /// Brings everything to every site, in a different order for each, and compares them all.
    pub fn finish(&mut self) -> Checked {
        let sites = self.sites.len();
        for to in 0..sites {
            for from in (1..sites).map(|offset| (to + offset) % sites) {
                if self.sites[from].time.beyond(&self.sites[to].time) > 0 {
                    self.drain(from, to)?;
                }
            }
        }
        (1..sites).try_for_each(|other| self.compare(0, other))?;
        if let Some(intention) = &self.editor.intention {
            self.with.run.reach_times(INTENTION_CHECKED, (!self.made.is_empty()).into());
            let text = self.editor.ty.text(&self.sites[0].doc).unwrap_or_default();
            intention.check("every site", &text, |_| true)?;
        }
        Ok(())
    }

    fn compare(&mut self, a: usize, b: usize) -> Outcome {
        CONVERGENCE.require(self.sites[a].doc == self.sites[b].doc, || {
            for &(.., event) in [a, b].iter().filter_map(|&site| self.sites[site].applied.last()) {
                self.with.run.blame(event);
            }
            format!("{}\n{}", self.account(a.min(b)), self.account(a.max(b)))
        })
    }

    /// A site's document, and the last few operations in the form in which it applied them.
    fn account(&self, at: usize) -> String {
        const SHOWN: usize = 6;
        let Site { doc, applied, .. } = &self.sites[at];
        let mut lines = vec![format!("site {at}  {}", self.editor.ty.show_doc(doc))];
        let hidden = applied.len().saturating_sub(SHOWN);
        lines.extend((hidden > 0).then(|| format!("    after {hidden} more")));
        lines.extend(applied[hidden..].iter().map(|(id, op, _)| format!("    {id} as  {op}")));
        lines.join("\n")
    }
}
