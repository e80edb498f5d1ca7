//! Shortening a lasso by leaving steps out. A depth-first search, or a chain of merged steps, lets
//! processes move that have no part in the loop. Each shorter candidate is walked on the model, and
//! kept only if it closes and still answers the query.

use std::collections::BTreeSet;

use super::acceptance::answers;
use super::turn::{Turn, WINDOWS};
use crate::base::Result;
use crate::product::model::path::{End, Path, trimmed};
use crate::product::model::successors::{Outcome, Successors};
use crate::product::model::{BoundModel, Choice, Stepper};
use crate::product::query::Query;
use crate::product::space::lists::ListSet;

struct Thinner<'a> {
    model: &'a dyn BoundModel,
    stepper: Box<dyn Stepper + 'a>,
    probes: usize,
    query: &'a Query,
    /// How many more states all attempts together may expand.
    work: usize,
    /// The best lasso so far, and its steps as turns.
    path: Path,
    turns: Vec<Turn>,
}

/// Tries `path`, which must have a loop, without each process, and then without each window of
/// steps.
pub(in crate::product) fn thinned_lasso(
    model: &dyn BoundModel,
    probes: usize,
    query: &Query,
    path: Path,
    work: usize,
) -> Result<Path> {
    let stepper = model.stepper();
    let mut given = path.choices.clone().into_iter();
    let mut thinner = Thinner { model, stepper, probes, query, work, path, turns: Vec::new() };
    // The first attempt follows the path as it is, to learn its turns.
    thinner.attempt(|_| given.next().map(|choice| choice.0 as usize))?;
    for mover in thinner.turns.iter().map(|turn| turn.mover).collect::<BTreeSet<_>>() {
        let stem = thinner.turns.len().saturating_sub(thinner.path.loop_len());
        for part in [0..usize::MAX, stem..usize::MAX, 0..stem] {
            if thinner.without(|at, turn| turn.mover == mover && part.contains(&at))? {
                break;
            }
        }
    }
    for width in WINDOWS {
        // From the back, since the loop matters most.
        let mut end = thinner.turns.len();
        while end > width && thinner.work > 0 {
            let is_shorter = thinner.without(|at, _| (end - width..end).contains(&at))?;
            end =
                thinner.turns.len().min(end - if is_shorter { width } else { Turn::shift(width) });
        }
    }
    Ok(thinner.path)
}

impl Thinner<'_> {
    /// Tries the path without the turns that `is_dropped` picks, and without any that become
    /// impossible. True if that gives a better one.
    fn without(&mut self, is_dropped: impl Fn(usize, Turn) -> bool) -> Result<bool> {
        let mut kept = Turn::kept(&self.turns, is_dropped).into_iter();
        self.attempt(|successors| kept.find_map(|turn| turn.among(successors)))
    }

    /// Walks the steps that `pick` chooses. Where a state comes again, that closes a lasso. The first
    /// such lasso and the last are tried.
    fn attempt(&mut self, mut pick: impl FnMut(&Successors) -> Option<usize>) -> Result<bool> {
        let (mut turns, mut choices, mut closings) = (Vec::new(), Vec::new(), Vec::new());
        let (mut successors, mut seen, mut firsts) =
            (Successors::default(), ListSet::default(), vec![]);
        self.stepper.steps_from(None, &mut successors)?;
        while let Some(at) = pick(&successors) {
            let step = successors.steps.get(at).filter(|step| step.outcome != Outcome::Fault);
            let Some(step) = step.filter(|_| self.work > 0) else { return Ok(false) };
            let state = successors.target(step).to_vec();
            match firsts.get(seen.intern(trimmed(&state)) as usize) {
                Some(&from) => closings.push((from, choices.len())),
                None => firsts.push(choices.len()),
            }
            turns.push(Turn::of(&successors, at));
            choices.push(Choice(at as u32));
            successors.clear();
            self.stepper.steps_from(Some(&state), &mut successors)?;
            self.work -= 1;
        }
        if self.turns.is_empty() {
            self.turns.clone_from(&turns);
        }
        for &(from, last) in closings.first().into_iter().chain(closings.iter().skip(1).last()) {
            let path = Path { choices: choices[..=last].to_vec(), end: End::Loops { from } };
            if path.weight() < self.path.weight()
                && answers(self.model, self.probes, self.query, &path)?
            {
                turns.truncate(last + 1);
                (self.path, self.turns) = (path, turns);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
