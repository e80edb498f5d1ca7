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

/// How often a candidate repeats the loop, beyond the first time.
const MORE_TURNS: usize = 2;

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

/// Tries `path`, which must have a loop, without the end of its stem, then without each process, and
/// then without each window of steps.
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
    let stem = thinner.stem_len();
    for kept in [1, stem / 4, stem / 2] {
        if thinner.without(|at, _| (kept..stem).contains(&at))? {
            break;
        }
    }
    for mover in thinner.turns.iter().map(|turn| turn.mover).collect::<BTreeSet<_>>() {
        let stem = thinner.stem_len();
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
    fn stem_len(&self) -> usize {
        self.turns.len().saturating_sub(self.path.loop_len())
    }

    /// Tries the path without the turns that `is_dropped` picks, and without any that become
    /// impossible. True if that gives a better one.
    fn without(&mut self, is_dropped: impl Fn(usize, Turn) -> bool) -> Result<bool> {
        if self.work == 0 {
            return Ok(false);
        }
        // After another stem, the loop may take a few turns to settle.
        let turns = [&self.turns[..], &self.turns[self.stem_len()..].repeat(MORE_TURNS)].concat();
        let (stem, period) = (self.stem_len(), self.path.loop_len());
        let original = |at: usize| if at < stem { at } else { stem + (at - stem) % period };
        let mut kept = Turn::kept(&turns, |at, turn| is_dropped(original(at), turn)).into_iter();
        self.attempt(|successors| kept.find_map(|turn| turn.among(successors)))
    }

    /// Walks the steps that `pick` chooses, for as long as a better lasso could come of them. Where a
    /// state comes again, that closes one.
    fn attempt(&mut self, mut pick: impl FnMut(&Successors) -> Option<usize>) -> Result<bool> {
        let (mut turns, mut choices, mut tried) = (Vec::new(), Vec::new(), Vec::new());
        let (mut successors, mut seen) = (Successors::default(), ListSet::default());
        // For each state, where it came first and where last.
        let mut visits = Vec::<[usize; 2]>::new();
        self.stepper.steps_from(None, &mut successors)?;
        while let Some(at) = pick(&successors).filter(|_| choices.len() < self.path.weight()) {
            let step = successors.steps.get(at).filter(|step| step.outcome != Outcome::Fault);
            let Some(step) = step.filter(|_| self.work > 0) else { return Ok(false) };
            let (state, last) = (successors.target(step).to_vec(), choices.len());
            turns.push(Turn::of(&successors, at));
            choices.push(Choice(at as u32));
            let number = seen.intern(trimmed(&state)) as usize;
            visits.resize(visits.len().max(number + 1), [last; 2]);
            let [first, latest] = visits[number];
            visits[number][1] = last;
            // The next closings of the same length are mostly the same loop, begun a step later.
            for from in [latest, first].into_iter().filter(|&from| from < last) {
                let (length, end) = (last - from, End::Loops { from });
                if Path::weight_of(last + 1, length) >= self.path.weight()
                    || tried.contains(&length)
                {
                    continue;
                }
                tried.push(length);
                self.work = self.work.saturating_sub(last);
                let path = Path { choices: choices.clone(), end };
                if answers(self.model, self.probes, self.query, &path)? {
                    (self.path, self.turns) = (path, turns);
                    return Ok(true);
                }
            }
            successors.clear();
            self.stepper.steps_from(Some(&state), &mut successors)?;
            self.work = self.work.saturating_sub(1);
        }
        if self.turns.is_empty() && choices == self.path.choices {
            self.turns = turns;
        }
        Ok(false)
    }
}
