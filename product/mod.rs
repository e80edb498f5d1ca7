//! Models, and the searches of their products with automata.

pub(crate) mod model;
pub(crate) mod models;
pub(crate) mod options;
pub(crate) mod run;
pub(crate) mod successors;
