//! Models, and the searches of their products with automata.

#[cfg(test)]
pub(crate) mod arbitrary;
pub(crate) mod bindings;
pub(crate) mod budget;
pub(crate) mod graph;
pub(crate) mod model;
pub(crate) mod models;
pub(crate) mod options;
pub(crate) mod path;
pub(crate) mod probes;
pub(crate) mod query;
pub(crate) mod replay;
pub(crate) mod run;
pub(crate) mod saved;
pub(crate) mod search;
mod store;
pub(crate) mod successors;
mod threads;
pub(crate) mod walk;
