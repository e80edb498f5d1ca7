//! Running a model by choices that are made one at a time.

use std::fmt;

use super::deadlock::deadlock_summary;
use super::run::{Run, RunStep, push_step};
use super::walk::Walker;
use crate::base::terminal::counted;
use crate::base::{Error, Result};
use crate::product::model::{BoundModel, Choice};

/// A run that grows by one chosen step at a time. The first choice is that of an initial state.
///
/// ```
/// use lariat::models::Loader;
///
/// let model = Loader::new().parse("coin.pml", "bit up; init { if :: up = 0 :: up = 1 fi; assert(up) }")?;
/// let run = model.simulate(|mut simulation| {
///     while simulation.choices() > 0 {
///         simulation.take(0)?;
///     }
///     assert!(simulation.has_failed());
///     Ok(simulation.finish())
/// })?;
/// assert_eq!(run.prefix()[1].text(), Some("up = 0"));
/// # Ok::<(), lariat::Error>(())
/// ```
pub struct Simulation<'m> {
    walker: Walker<'m>,
    steps: Vec<RunStep>,
    /// The failed assertion, run-time error or deadlock that has ended the run, in words.
    failure: Option<String>,
}

impl<'m> Simulation<'m> {
    pub(crate) fn new(model: &'m dyn BoundModel) -> Result<Self> {
        Ok(Self { walker: Walker::new(model)?, steps: Vec::new(), failure: None })
    }

    /// How many steps there are to choose from. There is none once the run has ended or failed.
    pub fn choices(&self) -> usize {
        if self.has_failed() { 0 } else { self.walker.choices().len() }
    }

    /// What the step at this position, from 0, would do.
    pub fn preview(&mut self, choice: usize) -> Result<RunStep> {
        Ok(self.walker.preview(self.choice(choice)?)?.step)
    }

    /// Takes the step at this position, from 0.
    pub fn take(&mut self, choice: usize) -> Result<&RunStep> {
        let (taken, number) = (self.walker.take(self.choice(choice)?)?, self.steps.len());
        self.failure = match taken.problem {
            Some(problem) => Some(format!("{} at step {number}", problem.text)),
            None => self.walker.deadlock()?.map(|waiting| deadlock_summary(number, &waiting)),
        };
        Ok(push_step(&mut self.steps, taken.step))
    }

    /// The steps so far.
    pub fn steps(&self) -> &[RunStep] {
        &self.steps
    }

    /// Whether the run has ended in a failed assertion, a run-time error or a deadlock.
    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// The run, with how it ends as its summary.
    pub fn finish(self) -> Run {
        let ending = if self.choices() == 0 { "the run ends" } else { "stopped" };
        let length = counted(self.steps.len().saturating_sub(1) as u64, "step");
        let summary = self.failure.unwrap_or_else(|| format!("{ending} after {length}"));
        Run { prefix: self.steps, summary, ..Run::default() }
    }

    fn choice(&self, position: usize) -> Result<Choice> {
        let count = self.choices();
        let choice = self.walker.choices().take(count).nth(position);
        choice.ok_or_else(|| {
            Error::new(format!("there is no step at position {position}, among {count} choices"))
        })
    }
}

impl fmt::Debug for Simulation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("steps", &self.steps).finish_non_exhaustive()
    }
}
