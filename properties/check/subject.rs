//! A model or a log that is to be checked.

use crate::base::Limits;
use crate::models::promela::Promela;
use crate::models::{LoadedModel, Origin, System};
use crate::product::budget::Budget;
use crate::product::model::{ModelSource, OwnChecks};
use crate::properties::suite::{ModelEntry, Reader, Suite};

/// A model or a log, with its entry in the suite.
#[derive(Clone)]
pub(crate) struct Subject<'a> {
    pub entry: ModelEntry,
    /// The path, defines and kind that it was read with. Flags may have overridden the entry's.
    pub origin: Origin,
    pub system: System<'a>,
    /// The same as `system`, if that can be mutated.
    pub promela: Option<&'a Promela>,
    /// Whether its never claims came from a separate file. They are then checked unless skipped.
    pub has_given_claims: bool,
}

impl<'a> Subject<'a> {
    pub(crate) fn of(model: &'a LoadedModel, entry: ModelEntry) -> Self {
        let (origin, has_given_claims) = (model.origin.clone(), model.has_given_claims);
        Self { entry, origin, system: model.system(), promela: model.promela(), has_given_claims }
    }

    pub(super) fn own_checks(&self) -> OwnChecks {
        self.system.states().map(ModelSource::own_checks).unwrap_or_default()
    }

    /// Its part of `whole`, if it is to start now and run without a pause.
    pub(super) fn budget(&self, whole: &Budget) -> Budget {
        let limits = self.entry.timeout.into_iter().fold(whole.limits.clone(), Limits::timeout);
        whole.part(limits, self.entry.max_states, self.entry.max_memory)
    }

    pub(super) fn reader<'r>(&'r self, suite: &'r Suite) -> Reader<'r> {
        suite.reader(&self.entry, self.system.names(), &self.origin.defines)
    }
}
