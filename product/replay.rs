//! Walking a search's path on the unreduced model, to show it and to make sure of it.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{Choice, Model, Statement, Truth};
use super::options::Fairness;
use super::path::{End, Path, trimmed, unrepeatable};
use super::run::{Run, RunStep};
use super::successors::ProcessId;
use super::walk::Walker;
use crate::ltl::text::Result;

/// How many turns of a loop are tried for the variables that no check reads to repeat too.
const MOST_TURNS: usize = 8;

pub(crate) struct Replay {
    pub run: Run,
    /// As it was walked, which can take several turns of the loop.
    pub path: Path,
    /// The probes after each step of the run.
    pub truths: Vec<Vec<Truth>>,
    /// What went wrong in the last step, if it failed.
    pub problem: Option<Statement>,
    /// Where the processes wait, if the run ends in a deadlock.
    pub deadlock: Option<Vec<Statement>>,
    /// A process that the loop neglects, and the weakest fairness that forbids it.
    pub starved: Option<(Fairness, String)>,
    /// Whether the loop returns to the same state, and not just to one that no check can tell
    /// from it.
    pub closes: bool,
}

/// How a loop treats the processes.
#[derive(Default)]
struct Schedule {
    steps: usize,
    /// In how many states of the loop each process can move, and its name.
    enabled: BTreeMap<ProcessId, (usize, Option<String>)>,
    moved: BTreeSet<ProcessId>,
}

pub(crate) fn replay(model: &dyn Model, probes: usize, path: &Path) -> Result<Replay> {
    let closed = closed(model, path)?;
    let (closes, path) = (closed.is_some(), closed.unwrap_or_else(|| path.clone()));
    let prefix = if let End::Loops { from } = path.end { from + 1 } else { path.choices.len() };
    let mut walker = Walker::new(model)?;
    let (mut steps, mut truths) = (Vec::new(), Vec::new());
    let (mut problem, mut schedule) = (None, Schedule::default());
    for (at, &choice) in path.choices.iter().enumerate() {
        if at >= prefix {
            schedule.note(&mut walker, choice)?;
        }
        let told = walker.take(choice)?;
        steps.push(told.step);
        problem = told.problem;
        truths.push(walker.truths(probes)?);
    }
    if path.end == End::Stops {
        if walker.choices().len() > 0 {
            return Err(unrepeatable());
        }
        steps.push(RunStep::default());
        truths.push(walker.truths(probes)?);
    }
    let cycle = steps.split_off(prefix);
    let run = Run { prefix: steps, cycle, ..Run::default() };
    let (deadlock, starved) = (walker.deadlock()?, schedule.starved());
    Ok(Replay { run, path, truths, problem, deadlock, starved, closes })
}

/// The path with as many turns of its loop as make the whole state repeat, if few do.
fn closed(model: &dyn Model, path: &Path) -> Result<Option<Path>> {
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

impl Schedule {
    fn note(&mut self, walker: &mut Walker, taken: Choice) -> Result<()> {
        self.steps += 1;
        let mut counted = BTreeSet::new();
        for choice in walker.choices() {
            let team = walker.team(choice);
            self.moved.extend(team.iter().filter(|_| choice == taken));
            if let Some(&mover) = team.first().filter(|&&mover| counted.insert(mover)) {
                let (count, name) = self.enabled.entry(mover).or_default();
                if *count == 0 {
                    *name = walker.describe(choice)?.statement.process;
                }
                *count += 1;
            }
        }
        Ok(())
    }

    fn starved(self) -> Option<(Fairness, String)> {
        let idle = self.enabled.into_iter().filter(|(process, _)| !self.moved.contains(process));
        let (process, (count, name)) = idle.min_by_key(|(_, (count, _))| *count < self.steps)?;
        let fairness = if count == self.steps { Fairness::Weak } else { Fairness::Strong };
        Some((fairness, name.unwrap_or_else(|| format!("process {}", process.0))))
    }
}
