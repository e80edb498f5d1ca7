//! Models, and the searches of their products with automata.
//!
//! To check a system that is written in Rust, implement [`Model`].

#[cfg(test)]
pub(crate) mod arbitrary;
pub(crate) mod bindings;
pub(crate) mod budget;
pub(crate) mod export;
pub(crate) mod graph;
pub(crate) mod model;
pub(crate) mod models;
pub(crate) mod monitor;
pub(crate) mod options;
pub(crate) mod path;
pub(crate) mod probes;
pub(crate) mod query;
pub(crate) mod replay;
pub(crate) mod rows;
pub(crate) mod run;
pub(crate) mod saved;
pub(crate) mod search;
mod store;
pub(crate) mod successors;
mod threads;
pub(crate) mod walk;

#[cfg(feature = "stateright")]
pub use models::rust::Stateright;
pub use models::rust::{Model, Step, Steps, Value, Variables};
pub use options::Fairness;
pub use run::Run;
