//! Turning an amount of work into a number of states, so that shortening takes about as long on a
//! model with costly steps as on any other.

use super::walk::Walker;
use crate::base::Result;
use crate::product::model::BoundModel;
use crate::product::model::path::Path;

/// How many states of a path are measured, among how many of its first.
const SAMPLES: usize = 16;
const MOST_WALKED: usize = 1000;

/// The [work](crate::product::model::Stepper::work) of expanding a typical state of some model.
#[derive(Clone, Copy)]
pub(in crate::product) struct Pace(usize);

impl Pace {
    /// Judging by the states along `path`.
    pub(in crate::product) fn along(model: &dyn BoundModel, path: &Path) -> Result<Self> {
        let choices = &path.choices[..path.choices.len().min(MOST_WALKED)];
        let (mut walker, mut stepper, mut works) =
            (Walker::new(model)?, model.stepper(), Vec::new());
        for (at, &choice) in choices.iter().enumerate() {
            walker.advance(choice)?;
            // An odd distance keeps the samples from falling in step with a loop of two.
            if at % (choices.len().div_ceil(SAMPLES) | 1) == 0 {
                works.push(stepper.work(walker.state())?);
            }
        }
        let mean = works.iter().sum::<usize>() / works.len().max(1);
        Ok(Self(mean.max(1) * model.step_cost()))
    }

    /// How many states can be expanded with this much work.
    pub(in crate::product) fn states(self, work: usize) -> usize {
        work.div_ceil(self.0)
    }
}
