//! Clients of one server, as in Jupiter, ShareDB and ot.js. It needs TP1 only.
//!
//! ```
//! use opfuzz::Harness;
//! use opfuzz::ot::server::Server;
//! use opfuzz::ot::text::Text;
//!
//! Harness::new("text", Server::new(Text)).cases(100).check()?.assert_passed();
//! # Ok::<(), opfuzz::Error>(())
//! ```

mod client;
mod system;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::OtType;
use super::laws::edits::{rarely, small_draws};
use super::laws::judge::Judge;
use super::laws::rules::{Rule, Rules};
use super::laws::{Start, TRANSFORMS};
use crate::{Case, CaseOf, Draws, Error, Outcome, Run, Situation, SmallCases, Summary, Target};
use system::{SITUATIONS, System};

/// The laws that a client and a server can break.
const RULES: &[Rule] = &[
    Rule::Generator,
    Rule::Error,
    Rule::WellFormed,
    Rule::Apply,
    Rule::Convergence,
    Rule::Arguments,
    Rule::Compose,
    Rule::Intention,
];

/// The `ot_server` target.
///
/// The server puts operations in one order. Each client has at most one in flight, and composes
/// its later edits into a buffer. The case decides when each message arrives, and when
/// connections drop and operations are sent again.
#[derive(Debug)]
pub struct Server<T> {
    ot: T,
    rules: Rules,
}

impl<T: OtType> Server<T> {
    /// Runs `ot` on the protocol. Without `compose`, a client sends its edits one by one.
    pub fn new(ot: T) -> Self {
        Self { ot, rules: Rules::default() }
    }

    /// Turns off the law with this name, which may be any of [`laws::all`](super::laws::all).
    pub fn without(mut self, law: &str) -> Result<Self, Error> {
        self.rules.turn(law, false).map(|()| self)
    }
}

/// What a case of [`Server`] starts from.
#[derive(Clone, Debug, Default, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    /// The first document.
    pub start: Start,
    /// Whether to look for changed arguments even if no other law fails.
    #[arbitrary(with = rarely)]
    pub watch: bool,
    /// How many clients there are beyond two, up to six in all.
    pub more_clients: u8,
    /// Whether a committed operation wins a tie with one that arrives later.
    pub committed_wins: bool,
}

/// A step of [`Server`]. If `client` cannot take it, the next client that can does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs)]
pub enum Step {
    /// A client edits its document, and sends the edit unless one is in flight.
    Edit { client: u16, draws: Draws },
    /// The server receives a client's oldest message.
    Upload { client: u16 },
    /// A client receives the next committed operation, or the acknowledgement of its own.
    Download { client: u16 },
    /// A connection drops, and what the client had sent on it is lost.
    Disconnect { client: u16 },
    /// A client connects if it has to, and sends its operation in flight again.
    Resend { client: u16 },
}

impl<'a> Arbitrary<'a> for Step {
    /// As if derived, but with fewer faults of the network than edits and deliveries.
    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let (kind, client) = (u.arbitrary::<u32>()? >> 28, u.arbitrary()?);
        Ok(match kind {
            0..6 => {
                let rest = Unstructured::new(u.bytes(u.len())?);
                Self::Edit { client, draws: Draws::arbitrary_take_rest(rest)? }
            }
            6..9 => Self::Upload { client },
            9..14 => Self::Download { client },
            14 => Self::Disconnect { client },
            _ => Self::Resend { client },
        })
    }
}

impl Step {
    fn client(&self) -> u16 {
        let (Self::Edit { client, .. }
        | Self::Upload { client }
        | Self::Download { client }
        | Self::Disconnect { client }
        | Self::Resend { client }) = self;
        *client
    }

    fn by(&self, client: u16) -> Self {
        match self {
            Self::Edit { draws, .. } => Self::Edit { client, draws: draws.clone() },
            Self::Upload { .. } => Self::Upload { client },
            Self::Download { .. } => Self::Download { client },
            Self::Disconnect { .. } => Self::Disconnect { client },
            Self::Resend { .. } => Self::Resend { client },
        }
    }
}

impl<T: OtType> Target for Server<T> {
    type Setup = Setup;
    type Step = Step;

    fn run(&self, setup: &Setup, steps: &[Step], run: &mut Run) -> Outcome {
        Judge::try_case((&self.ot, &self.rules), setup.watch, run, |judge| {
            let (doc, start) = judge.start(&setup.start)?;
            let more_clients = setup.more_clients % 5;
            let clients = 2 + usize::from(more_clients);
            judge.run.weigh(more_clients.into());
            judge.run.restate_setup(|| Setup { start, more_clients, ..*setup });
            judge.run.describe(|| {
                let winner = if setup.committed_wins { "earlier" } else { "later" };
                let doc = self.ot.show_doc(&doc);
                format!("start {doc}, {clients} clients, the {winner} commit wins ties")
            });
            let mut system = System::new(judge, doc, clients, setup.committed_wins);
            for (index, step) in steps.iter().enumerate() {
                if !system.judge.affords(index) {
                    return Ok(());
                }
                system.take(index, step)?;
            }
            system.settle()
        })
    }

    fn situations(&self) -> Vec<Situation> {
        [&self.rules.situations(RULES)[..], &[TRANSFORMS], SITUATIONS, &self.ot.situations()]
            .concat()
    }

    fn notes(&self, summary: &Summary) -> Vec<String> {
        self.rules.notes(RULES, summary)
    }

    fn small_cases(&self) -> Option<SmallCases<Setup, Step>> {
        let of_client = |client| {
            let edits = small_draws().take(6).map(move |draws| Step::Edit { client, draws });
            edits.chain([
                Step::Upload { client },
                Step::Download { client },
                Step::Disconnect { client },
                Step::Resend { client },
            ])
        };
        let setups = Start::small().map(|start| Setup { start, ..Setup::default() }).collect();
        let steps = (0..2).flat_map(of_client).collect();
        Some(SmallCases { setups, steps, depth: 4, merge_states: false })
    }

    /// Makes the first edit part of the starting document, or leaves out a client.
    fn simplify(&self, Case { setup, steps }: &CaseOf<Self>) -> Vec<CaseOf<Self>> {
        let mut simpler = Vec::new();
        if let [Step::Edit { draws, .. }, rest @ ..] = &steps[..] {
            let mut setup = setup.clone();
            setup.start.edits.push(draws.clone());
            simpler.push(Case { setup, steps: rest.to_vec() });
        }
        if let more @ 1..5 = setup.more_clients {
            simpler.extend((0..2 + u16::from(more)).map(|gone| {
                let others = steps.iter().filter(|step| step.client() != gone);
                let renumbered =
                    |step: &Step| step.by(step.client() - u16::from(step.client() > gone));
                let setup = Setup { more_clients: more - 1, ..setup.clone() };
                Case { setup, steps: others.map(renumbered).collect() }
            }));
        }
        simpler
    }
}
