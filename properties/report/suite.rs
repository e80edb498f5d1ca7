//! What a report keeps of the suite that it comes from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A suite's file and its named atoms, without which a reader could not make sense of a formula.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SuiteOutline {
    pub(crate) file: String,
    pub(crate) atoms: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) model_atoms: BTreeMap<String, BTreeMap<String, String>>,
}

impl SuiteOutline {
    /// Its path, as it was given.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The definition of each named atom. A name may end in parameters, as `waiting(i)` does.
    pub fn atoms(&self) -> &BTreeMap<String, String> {
        &self.atoms
    }

    /// By the name of a model, the definitions that win over those on that model.
    pub fn model_atoms(&self) -> &BTreeMap<String, BTreeMap<String, String>> {
        &self.model_atoms
    }
}
