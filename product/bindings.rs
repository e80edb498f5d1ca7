//! A model with its probes bound, at each level of reduction that some check asks for.

use std::sync::OnceLock;

use hashbrown::HashMap;

use super::model::path::{End, Path, trimmed};
use super::model::probes::Probes;
use super::model::symmetry::Lifter;
use super::model::{BoundModel, Choice, ModelSource, Reduction};
use super::runs::walk::Walker;
use crate::base::Result;

/// The most steps of a lifted loop. Going round until the real state recurs can multiply its length.
const LONGEST_LIFTED_LOOP: usize = 1 << 22;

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

    /// The steps of the unreduced model that a path of the model at `level` stands for. `None` if it
    /// cannot be lifted.
    pub(super) fn unfolded(&self, level: Reduction, path: Path) -> Result<Option<Path>> {
        if let Some(mut lifter) = self.model(level)?.lifter() {
            return lifted(&mut *lifter, &path);
        }
        if level < Reduction::FairSteps {
            return Ok(Some(path));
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
        Ok(Some(Path { choices, end }))
    }
}

/// A stored loop may end in a state that is only symmetric to its start, so it is gone round until
/// the real state recurs.
fn lifted(lifter: &mut dyn Lifter, path: &Path) -> Result<Option<Path>> {
    let (mut stretch, cycle) = path.choices.split_at(path.choices.len() - path.loop_len());
    let (mut choices, mut starts, mut most) = (Vec::new(), HashMap::new(), None);
    loop {
        for &choice in std::mem::replace(&mut stretch, cycle) {
            if !lifter.take(choice, &mut choices)? {
                return Ok(None);
            }
        }
        if cycle.is_empty() {
            return Ok(Some(Path { choices, end: path.end }));
        }
        if let Some(from) = starts.insert(trimmed(lifter.state()).to_vec(), choices.len() - 1) {
            return Ok(Some(Path { choices, end: End::Loops { from } }));
        }
        if choices.len() > *most.get_or_insert(choices.len() + LONGEST_LIFTED_LOOP) {
            return Ok(None);
        }
    }
}
