//! Runs that were found on similar models, which may answer a task without a search.

use std::sync::{Mutex, PoisonError};

use super::Searcher;
use super::task::Goal;
use crate::base::Result;
use crate::product::model::path::{End, Path};
use crate::product::model::successors::Outcome;
use crate::product::model::{BoundModel, Reduction};
use crate::product::runs::replay::closed;
use crate::product::runs::walk::Walker;
use crate::product::space::graph::Flaw;

#[derive(Default)]
pub(crate) struct KnownRuns(Mutex<Vec<Path>>);

impl KnownRuns {
    pub(super) fn add(&self, path: Path) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(path);
    }
}

/// Where the choices of `path` lead in `model`, and how the last ends, if it has them all.
fn walked<'m>(model: &'m dyn BoundModel, path: &Path) -> Result<Option<(Walker<'m>, Outcome)>> {
    let (mut walker, mut outcome) = (Walker::new(model)?, Outcome::Done);
    for &choice in &path.choices {
        if choice.0 as usize >= walker.choices().len() {
            return Ok(None);
        }
        outcome = walker.advance(choice)?;
    }
    Ok(Some((walker, outcome)))
}

impl Searcher<'_, '_> {
    /// Whether one of the known runs is a run of this model too, and reaches `goal`.
    pub(super) fn has_known_run(&self, goal: &Goal) -> Result<bool> {
        let Some(KnownRuns(paths)) = self.known else { return Ok(false) };
        for path in paths.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            let model = self.bindings.model(Reduction::Data)?;
            let Some((mut end, outcome)) = walked(model, path)? else { continue };
            let is_answer = match goal {
                Goal::Flaw(Flaw::Failure) => outcome != Outcome::Done,
                _ if outcome == Outcome::Fault => false,
                Goal::Flaw(Flaw::Deadlock) => end.deadlock()?.is_some(),
                Goal::Run(_) if path.end == End::Stops && end.choices().len() > 0 => false,
                // An error means that a later turn of the loop lacks one of its steps.
                Goal::Run(query) => match closed(model, path) {
                    Ok(Some(closed)) if closed == *path => self.confirms(query, path)?,
                    _ => false,
                },
            };
            if is_answer {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
