//! A model with its probes bound, at each level of reduction that some check asks for.

use std::sync::OnceLock;

use super::model::path::{End, Path};
use super::model::probes::Probes;
use super::model::{BoundModel, Choice, ModelSource, Reduction};
use super::runs::walk::Walker;
use crate::base::Result;

/// Binds each level when it is first needed.
pub(crate) struct Bindings<'s> {
    source: &'s dyn ModelSource,
    pub probes: &'s Probes,
    strongest: Reduction,
    models: [OnceLock<Box<dyn BoundModel + 's>>; Reduction::LEVELS],
}

impl<'s> Bindings<'s> {
    pub(crate) fn new(source: &'s dyn ModelSource, probes: &'s Probes, most: Reduction) -> Self {
        let strongest = most.min(source.strongest_reduction());
        Self { source, probes, strongest, models: Default::default() }
    }

    /// The level to use for a check that allows reductions up to `allows`.
    pub(super) fn level(&self, allows: Reduction) -> Reduction {
        allows.min(self.strongest)
    }

    /// The model at that level.
    pub(crate) fn model(&self, allows: Reduction) -> Result<&dyn BoundModel> {
        let level = self.level(allows);
        let cell = &self.models[level as usize];
        if let Some(model) = cell.get() {
            return Ok(&**model);
        }
        let model = self.source.bind(self.probes.all(), level)?;
        Ok(&**cell.get_or_init(|| model))
    }

    /// The steps of the unreduced model that a path of the model at `level` stands for.
    pub(super) fn unfolded(&self, level: Reduction, path: Path) -> Result<Path> {
        if level < Reduction::FairSteps {
            return Ok(path);
        }
        let mut walker = Walker::new(self.model(level)?)?;
        let (mut choices, mut end) = (Vec::<Choice>::new(), path.end);
        for (at, &choice) in path.choices.iter().enumerate() {
            choices.extend(walker.unfold(choice)?);
            walker.advance(choice)?;
            if path.end == (End::Loops { from: at }) {
                end = End::Loops { from: choices.len() - 1 };
            }
        }
        Ok(Path { choices, end })
    }
}
