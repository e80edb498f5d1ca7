//! The part of a model's state space that has been explored: its states and their steps.

pub(crate) mod graph;
pub(super) mod lists;
pub(crate) mod store;
pub(crate) mod traversal;
