//! What a translator keeps, when the same formulas are checked on many models.

use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;

use crate::automata::automaton::Automaton;
use crate::automata::reduce::Effort;
use crate::automata::relations::Relations;
use crate::base::Limit;
use crate::ltl::Formula;

#[derive(Debug, Default)]
pub(super) struct Memory {
    pub automata: Results<(Formula, Effort, Relations), Automaton>,
    pub invariance: Results<Formula, Option<bool>>,
}

#[derive(Debug)]
pub(super) struct Results<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Results<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Results<K, V> {
    /// Other threads are not held up while it computes.
    pub(super) fn get(
        &self,
        key: K,
        compute: impl FnOnce() -> Result<V, Limit>,
    ) -> Result<V, Limit> {
        let results = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = results().get(&key).cloned();
        known.map_or_else(
            || compute().inspect(|value| drop(results().insert(key, value.clone()))),
            Ok,
        )
    }
}
