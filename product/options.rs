//! The choices that steer a search.

use serde::{Deserialize, Serialize};

use super::tuning::Tuning;

/// Which runs of a model count, by how they treat its processes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Fairness {
    /// Every run counts.
    #[default]
    None,
    /// A process that stays enabled moves in the end.
    Weak,
    /// A process that is enabled infinitely often moves infinitely often.
    Strong,
}

/// How accepting cycles are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Cycles {
    /// Whichever suits each property.
    #[default]
    Auto,
    /// Nested depth-first search.
    Ndfs,
    /// Strongly connected components.
    Scc,
}

/// The order in which a model's states are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Order {
    /// Breadth first, with deep dives in between.
    #[default]
    Mixed,
    /// Depth first, on one thread.
    Dfs,
    /// Breadth first.
    Bfs,
}

/// How visited states are remembered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Storage {
    /// Each state is kept whole.
    #[default]
    Exact,
    /// A few bits for each state, so that some states are missed.
    Bitstate,
}

/// How to search. Only bitstate storage bears on the answers, by leaving more of them unknown.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strategy {
    pub cycles: Cycles,
    pub order: Order,
    pub storage: Storage,
    pub threads: usize,
    /// For the random order of dives.
    pub seed: u64,
    pub tuning: Tuning,
}

impl Default for Strategy {
    fn default() -> Self {
        let (cycles, order, storage, tuning) = Default::default();
        Self { cycles, order, storage, threads: 1, seed: 0, tuning }
    }
}
