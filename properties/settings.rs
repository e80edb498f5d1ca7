//! The settings of `check`, as a suite or the flags give them.

use std::num::NonZeroUsize;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

use super::quantity;
use crate::product::model::Reduction;
use crate::product::model::log::Columns;
use crate::product::options::{Cycles, Order, Storage, Strategy};
use crate::product::tuning::Tuning;

/// What becomes of a property that holds for no real reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Vacuity {
    /// It is not looked for.
    Off,
    /// It is reported, and passes.
    Warn,
    /// A vacuous property fails.
    #[default]
    Deny,
    /// A property with any part that does not matter fails.
    Strict,
}

/// More threads than this only wait for each other.
const MOST_THREADS: usize = 64;

/// `None` stands for the default.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub vacuity: Option<Vacuity>,
    pub cycles: Option<Cycles>,
    pub search: Option<Order>,
    pub threads: Option<NonZeroUsize>,
    pub reduce: Option<bool>,
    #[serde(deserialize_with = "count")]
    pub max_states: Option<usize>,
    #[serde(deserialize_with = "bytes")]
    pub max_memory: Option<usize>,
    #[serde(deserialize_with = "duration")]
    pub timeout: Option<Duration>,
    pub bitstate: Option<bool>,
    pub seed: Option<u64>,
    pub witness: Option<bool>,
    /// Only the command line sets it.
    #[serde(skip)]
    pub columns: Columns,
    /// Likewise. With it, each failing step and deadlock gets a run, up to this many for a check.
    #[serde(skip)]
    pub all_runs: Option<NonZeroUsize>,
    /// Only tests set it.
    #[serde(skip)]
    pub tuning: Option<Tuning>,
}

impl Settings {
    /// These settings, with those of `fallback` where they are silent.
    pub(crate) fn or(self, fallback: Self) -> Self {
        Self {
            vacuity: self.vacuity.or(fallback.vacuity),
            cycles: self.cycles.or(fallback.cycles),
            search: self.search.or(fallback.search),
            threads: self.threads.or(fallback.threads),
            reduce: self.reduce.or(fallback.reduce),
            max_states: self.max_states.or(fallback.max_states),
            max_memory: self.max_memory.or(fallback.max_memory),
            timeout: self.timeout.or(fallback.timeout),
            bitstate: self.bitstate.or(fallback.bitstate),
            seed: self.seed.or(fallback.seed),
            witness: self.witness.or(fallback.witness),
            columns: self.columns,
            all_runs: self.all_runs,
            tuning: self.tuning.or(fallback.tuning),
        }
    }

    pub(crate) fn reduction(&self) -> Reduction {
        if self.reduce == Some(false) { Reduction::None } else { Reduction::Steps }
    }

    pub(crate) fn strategy(&self) -> Strategy {
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok());
        Strategy {
            cycles: self.cycles.unwrap_or_default(),
            order: self.search.unwrap_or_default(),
            storage: if self.bitstate == Some(true) { Storage::Bitstate } else { Storage::Exact },
            threads: threads.map_or(1, NonZeroUsize::get).min(MOST_THREADS),
            seed: self.seed.unwrap_or_default(),
            tuning: self.tuning.unwrap_or_default(),
        }
    }
}

fn count<'de, D: Deserializer<'de>>(from: D) -> Result<Option<usize>, D::Error> {
    quantity::deserialize(from, quantity::count)
}

fn bytes<'de, D: Deserializer<'de>>(from: D) -> Result<Option<usize>, D::Error> {
    quantity::deserialize(from, quantity::bytes)
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    quantity::deserialize(from, quantity::duration)
}
