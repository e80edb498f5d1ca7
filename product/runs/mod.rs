//! Runs of a model: shortening what a search has found, replaying it, and showing it.
//!
//! Nothing here decides an answer. It starts from a run that exists, and gives a run.

mod columns;
pub(crate) mod deadlock;
pub(super) mod lasso;
pub(crate) mod replay;
pub(crate) mod run;
pub(super) mod shortcut;
pub(super) mod simulation;
pub(crate) mod statements;
mod table;
pub(super) mod thinning;
pub(crate) mod walk;
