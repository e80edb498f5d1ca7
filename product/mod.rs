//! Models, and the searches of their products with automata.
//!
//! To check a system that is written in Rust, implement [`Model`]. To check one while it runs,
//! feed its events to a [`Monitor`].

// Each module uses only those on later lines:
//
//   searcher   answers tasks: which search runs when, and on which graph
//   conformance  follows a log through a model
//   bindings   a model at each level of reduction
//   runs       shortens, replays and describes a run that has been found
//   hunt       dives and bitstate search, which can find a run but never rule one out
//   search     the exhaustive searches, which alone can say that there is none
//   monitor    follows a formula along one finite run
//   query      an automaton with assumptions and fairness, as the searches read it
//   relations  what a query or a monitor may take for granted about related atoms
//   space      the states and edges explored so far
//   model      the interface to models, beside budget, doubt, options, threads and tuning

#[cfg(test)]
pub(crate) mod arbitrary;
pub(crate) mod bindings;
pub(crate) mod budget;
pub(crate) mod conformance;
pub(crate) mod doubt;
mod hunt;
pub(crate) mod model;
pub(crate) mod monitor;
pub(crate) mod options;
pub(crate) mod query;
pub(crate) mod relations;
pub(crate) mod runs;
mod search;
pub(crate) mod searcher;
pub(crate) mod space;
pub(crate) mod threads;
pub(crate) mod tuning;

#[cfg(feature = "stateright")]
pub use self::model::rust::Stateright;
pub use self::model::rust::{Model, Step, Steps, Value, Variables};
pub use self::monitor::{Monitor, MonitorVerdict};
pub use model::Transfer;
pub use model::log::AtEnd;
pub use options::{Cycles, Fairness, Order};
pub use runs::run::{Run, RunStep};
pub use runs::simulation::Simulation;
pub use runs::statements::StepStatement;
