//! Reversible simulation: checks that a model's reverse handlers undo its forward handlers.
//!
//! Implement [`Model`]. Then [`Simulation`] runs it to its end in one of ROSS's modes,
//! [`Reversibility`] undoes its events to any depth, and [`TimeWarp`] runs it under an optimistic
//! scheduler whose every choice is the fuzzer's. For do and undo with no clock, see [`Undoable`].
//!
//! ```
//! use opfuzz::Harness;
//! use opfuzz::rollback::{Event, Lp, Model, TimeWarp};
//!
//! /// Each LP passes a ball to another, and remembers its longest wait.
//! struct Catch {
//!     players: usize,
//! }
//!
//! impl Model for Catch {
//!     type State = f64;
//!     type Message = ();
//!     type Undo = f64;
//!
//!     fn lps(&self) -> usize {
//!         self.players
//!     }
//!     fn init(&self, lp: &mut Lp<()>) -> f64 {
//!         lp.send(lp.id(), 1.0, ());
//!         0.0
//!     }
//!     fn forward(&self, longest: &mut f64, event: &mut Event<(), f64>, lp: &mut Lp<()>) {
//!         let (to, wait) = (lp.stream(0).below(self.players), lp.stream(0).exponential(1.0));
//!         event.undo = *longest;
//!         *longest = longest.max(wait);
//!         lp.send(to, wait, ());
//!     }
//!     fn reverse(&self, longest: &mut f64, event: &mut Event<(), f64>, lp: &mut Lp<()>) {
//!         *longest = event.undo;
//!         lp.stream(0).reverse(2);
//!     }
//! }
//!
//! let target = TimeWarp::new(|choices| Catch { players: 2 + choices.below(3) });
//! Harness::new("catch", target).cases(100).test();
//! ```

mod agenda;
mod check;
mod checkpoints;
pub mod laws;
mod lp;
mod model;
pub mod models;
mod optimistic;
mod order;
mod queue;
mod random;
mod reversibility;
#[cfg(all(feature = "ross", target_os = "linux", target_env = "gnu"))]
#[doc(hidden)]
pub mod ross;
mod simulation;
mod time_warp;
mod undo_redo;
mod world;

pub use checkpoints::{After, Checkpoints, Cloned, Comparison, Projection};
pub use lp::Lp;
pub use model::{Bits, Event, Model};
pub use optimistic::{Setup, situations};
pub use random::{Dictation, Draw, Stream};
pub use reversibility::{Reversibility, ReversibilityStep};
pub use simulation::{Finished, Mode, Progress, Simulation};
pub use time_warp::{TimeWarp, TimeWarpStep};
pub use undo_redo::{Recorded, UndoRedo, UndoRedoStep, Undoable};
