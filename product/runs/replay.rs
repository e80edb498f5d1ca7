//! Walking a search's path on the unreduced model, to confirm it and to describe its steps.

use super::run::{Run, RunStep, push_step};
use super::schedule::{Neglect, Schedule};
use super::walk::Walker;
use crate::base::Result;
use crate::product::budget::Budget;
use crate::product::model::path::{End, Path, trimmed, unrepeatable};
use crate::product::model::probes::ProbeId;
use crate::product::model::{BoundModel, Choice, Statement, Truth};

/// A loop found on a reduced model may change variables that no check reads. Up to this many turns
/// of it are tried for those to repeat too.
const MOST_TURNS: usize = 8;

/// Roughly what a described step takes in memory and in a report, and what each changed byte of the
/// state adds to that.
const STEP_BYTES: usize = 1200;
const CHANGE_BYTES: usize = 192;

pub(crate) struct Replay {
    /// With as many steps from its end as the budget has room for.
    pub run: Run,
    /// As it was walked, which can take several turns of the loop.
    pub path: Path,
    /// How many steps the run has, including those that `run` leaves out.
    pub len: usize,
    /// The values of all probes after the first step, then after the second, and so on.
    truths: Vec<Truth>,
    /// What went wrong in the last step, if it failed.
    pub problem: Option<Statement>,
    /// The first of the described steps that failed, and what went wrong in it.
    pub first_problem: Option<(usize, Statement)>,
    /// Where the processes wait, if the run ends in a deadlock.
    pub deadlock: Option<Vec<Statement>>,
    pub neglect: Neglect,
    /// Whether the loop returns to the same state, and not just to one that no check can tell
    /// from it.
    pub closes: bool,
}

impl Replay {
    pub(crate) fn truth(&self, step: usize, probe: ProbeId) -> Truth {
        self.truths[step * (self.truths.len() / self.len) + probe.0]
    }
}

pub(crate) fn replay(
    model: &dyn BoundModel,
    probes: usize,
    path: &Path,
    budget: &Budget,
) -> Result<Replay> {
    let closed = closed(model, path)?;
    let (closes, path) = (closed.is_some(), closed.unwrap_or_else(|| path.clone()));
    let prefix = if let End::Loops { from } = path.end { from + 1 } else { path.choices.len() };
    let len = path.choices.len() + usize::from(path.end == End::Stops);
    let mut walker = Walker::new(model)?;
    let (mut truths, mut changed_bytes) = (vec![Truth::Undefined; len * probes], Vec::new());
    let mut schedule = Schedule::new(path.loop_len());
    for at in 0..len {
        if let Some(&choice) = path.choices.get(at) {
            if at >= prefix {
                schedule.note(&mut walker, choice)?;
            }
            changed_bytes.push(u32::try_from(walker.changed_bytes(choice)).unwrap_or(u32::MAX));
            walker.advance(choice)?;
        } else if walker.choices().len() > 0 {
            return Err(unrepeatable());
        }
        walker.probe(&mut truths[at * probes..][..probes])?;
    }
    let (deadlock, neglect) = (walker.deadlock()?, schedule.neglect());
    let (mut run, problems) =
        described(model, &path.choices, prefix, first_described(&changed_bytes, budget))?;
    run.cycle.extend((path.end == End::Stops).then(RunStep::default));
    let problem =
        problems.last().filter(|it| it.0 + 1 == path.choices.len()).map(|it| it.1.clone());
    let first_problem = problems.into_iter().next();
    Ok(Replay { run, path, len, truths, problem, first_problem, deadlock, neglect, closes })
}

/// The first step from which on the run fits in the budget, given how much each step changes. The
/// last step always fits.
fn first_described(changed_bytes: &[u32], budget: &Budget) -> usize {
    let sizes =
        changed_bytes.iter().skip(1).rev().map(|&it| STEP_BYTES + CHANGE_BYTES * it as usize);
    let mut room = budget.room_for_run(sizes.clone().sum());
    let fitting =
        sizes.take_while(|size| room.checked_sub(*size).inspect(|it| room = *it).is_some());
    changed_bytes.len() - fitting.count().max(1)
}

/// Describes the first step, the last of the prefix, and all from `first` on. Also returns those
/// of them that failed.
fn described(
    model: &dyn BoundModel,
    choices: &[Choice],
    prefix: usize,
    first: usize,
) -> Result<(Run, Vec<(usize, Statement)>)> {
    let (mut walker, mut run, mut problems) = (Walker::new(model)?, Run::default(), Vec::new());
    for (at, &choice) in choices.iter().enumerate() {
        if at == 0 || at + 1 == prefix || at >= first {
            let taken = walker.take(choice)?;
            push_step(if at < prefix { &mut run.prefix } else { &mut run.cycle }, taken.step);
            problems.extend(taken.problem.map(|it| (at, it)));
        } else {
            walker.advance(choice)?;
        }
    }
    Ok((run, problems))
}

/// The path with as many turns of its loop as make the whole state repeat, if few do.
pub(in crate::product) fn closed(model: &dyn BoundModel, path: &Path) -> Result<Option<Path>> {
    let End::Loops { from } = path.end else { return Ok(Some(path.clone())) };
    let (prefix, cycle) = path.choices.split_at(from + 1);
    let mut walker = Walker::new(model)?;
    let mut starts: Vec<Vec<u64>> = Vec::new();
    for turns in 0..=MOST_TURNS {
        for &choice in if turns == 0 { prefix } else { cycle } {
            walker.advance(choice)?;
        }
        if let Some(earlier) = starts.iter().position(|start| start == trimmed(walker.state())) {
            let end = End::Loops { from: from + earlier * cycle.len() };
            return Ok(Some(Path { choices: [prefix, &cycle.repeat(turns)].concat(), end }));
        }
        starts.push(trimmed(walker.state()).to_vec());
    }
    Ok(None)
}
