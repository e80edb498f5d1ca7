//! The tableaux: from a formula to a first automaton, before any reduction.

pub(super) mod gpvw;
mod obligations;
pub(super) mod recurrence;
mod renewal;
pub(super) mod steps;
mod tableau;

use super::graph::Graph;
use super::terms::{Lowered, Terms};
use super::work::Bounds;
use crate::base::Limit;

/// The tableau that a translation starts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// GPVW's expansion, with states keyed by their obligations and acceptance on edges.
    #[default]
    Tuned,
    /// Gerth, Peled, Vardi and Wolper's tableau as published.
    Gpvw,
}

impl Algorithm {
    pub(super) fn tableau(
        self,
        terms: &mut Terms,
        formula: &Lowered,
        bounds: Bounds,
    ) -> Result<Graph, Limit> {
        match self {
            Self::Tuned => tableau::build(terms, formula, bounds),
            Self::Gpvw => gpvw::build(terms, formula, bounds, None),
        }
    }
}
