//! Runs of a model: shortening what a search has found, replaying it, and showing it.
//!
//! Nothing here can rule a run out. It starts from a run that exists, and tests it or gives another.

pub(super) mod acceptance;
mod columns;
pub(crate) mod deadlock;
pub(crate) mod executed;
mod fair_loop;
pub(super) mod lasso;
pub(super) mod loops;
pub(super) mod pace;
mod region;
pub(crate) mod replay;
pub(crate) mod run;
pub(crate) mod schedule;
pub(super) mod shortcut;
pub(super) mod simulation;
pub(crate) mod statements;
mod table;
pub(super) mod thinning;
pub(crate) mod tour;
mod turn;
pub(crate) mod walk;
