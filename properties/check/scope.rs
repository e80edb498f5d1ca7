//! Which runs count for a check, with the assumptions read.

use crate::base::{Excerpt, Result, gathered};
use crate::ltl::Formula;
use crate::product::Fairness;
use crate::properties::suite::{Reader, Reading, Restrictions};

/// The default is that of `assert` and `deadlock`: every run counts.
#[derive(Default)]
pub(super) struct Scope {
    pub written: Restrictions,
    /// One for each of the written ones.
    pub assumptions: Vec<Reading>,
}

impl Scope {
    pub(super) fn read(written: Restrictions, reader: &Reader) -> Result<Self> {
        let assumptions = gathered(written.assumptions.iter().map(|text| reader.formula(text)))?;
        Ok(Self { written, assumptions })
    }

    pub(super) fn fairness(&self) -> Fairness {
        self.written.fairness.unwrap_or_default()
    }

    pub(super) fn fair(&self) -> &[Excerpt] {
        &self.written.fair
    }

    /// The assumptions in the model's own terms.
    pub(super) fn meanings(&self) -> Vec<Formula> {
        self.assumptions.iter().map(Reading::meaning).collect()
    }

    pub(super) fn assumed(&self) -> Formula {
        Formula::all(self.meanings())
    }
}
