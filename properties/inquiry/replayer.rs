//! Turning a search's path into a run for the user: replayed on the unreduced model, evaluated
//! against its formula, and summed up in a sentence.

use serde_json::Value;

use crate::base::terminal::counted;
use crate::base::{Place, Result};
use crate::ltl::Formula;
use crate::ltl::evaluate::Lasso;
use crate::product::budget::Budget;
use crate::product::doubt::Doubt;
use crate::product::model::path::{Path, unrepeatable};
use crate::product::model::probes::{ProbeId, Probes};
use crate::product::model::{BoundModel, Probe, Truth};
use crate::product::options::Fairness;
use crate::product::runs::deadlock::{MOST_NAMED, deadlock_summary, waiting};
use crate::product::runs::replay::{Replay, replay};
use crate::product::runs::run::{Recording, Run};
use crate::product::space::graph::Flaw;
use crate::properties::explain::blame;
use crate::properties::solver::Word;
use crate::properties::suite::Reading;

/// A run as the user sees it.
pub(crate) struct Shown {
    pub run: Run,
    pub notes: Vec<String>,
    /// The statement that fails, or at which the first process of a deadlock waits.
    pub error_place: Option<Place>,
}

/// Replays the paths that searches find, and refuses one that is not what the search claims.
#[derive(Clone, Copy)]
pub(crate) struct Replayer<'a> {
    /// The model without any reduction.
    pub model: &'a dyn BoundModel,
    pub probes: &'a Probes,
    pub assumed: &'a Formula,
    pub fairness: Fairness,
    pub budget: &'a Budget,
}

impl Replayer<'_> {
    /// A run that ends in a failed assertion, a run-time error or a deadlock.
    pub(crate) fn flaw(&self, flaw: Flaw, path: &Path) -> Result<Shown> {
        let mut replay = self.walk(path)?;
        let last = replay.run.prefix_end();
        let statements = match flaw {
            Flaw::Failure => replay.problem.map(|problem| vec![problem]),
            Flaw::Deadlock => replay.deadlock,
        };
        let statements = statements.ok_or_else(unrepeatable)?;
        replay.run.summary = match flaw {
            Flaw::Failure => format!("{} at step {last}", statements[0].text),
            Flaw::Deadlock => deadlock_summary(last, &statements),
        };
        let notes = statements.iter().skip(MOST_NAMED).map(waiting).collect();
        Ok(Shown {
            run: replay.run,
            notes,
            error_place: statements.into_iter().find_map(|it| it.place),
        })
    }

    /// A run that satisfies `sought`, with the atoms of `reading`, and notes on its loop.
    pub(crate) fn formula(
        &self,
        reading: &Reading,
        sought: &Formula,
        path: &Path,
    ) -> Result<Shown> {
        let mut replay = self.confirmed(sought, path)?;
        let numbers: Vec<_> = replay.run.numbered().map(|(number, _)| number).collect();
        let mut letters = vec![std::collections::BTreeSet::new(); numbers.len()];
        for atom in reading.formula.atoms() {
            let meaning = reading.expanded(&Formula::atom(atom));
            let values = self.on_lasso(&replay, |lasso| lasso.values(&meaning));
            let own = meaning.as_atom().and_then(|atom| self.probes.id(atom));
            let shown = |&at: &usize| match own.map(|probe| replay.truth(at, probe)) {
                Some(Truth::Undefined) => Value::Null,
                _ => values.at(at).into(),
            };
            let shown: Vec<_> = numbers.iter().map(shown).collect();
            let steps = replay.run.prefix.iter_mut().chain(&mut replay.run.cycle);
            for ((step, letter), shown) in steps.zip(&mut letters).zip(shown) {
                letter.extend((shown == true).then(|| atom.to_owned()));
                step.atoms.insert(atom.to_owned(), shown);
            }
        }
        replay.run.summary = match replay.run.is_whole() {
            true => {
                blame(&reading.formula, &Word { prefix: loop_start(&replay), steps: letters })
                    .reason
            }
            false => format!("the end of a run of {} steps is shown", replay.len - 1),
        };
        let notes = self.loop_notes(&replay);
        Ok(Shown { run: replay.run, notes, error_place: None })
    }

    /// A run of a claim or of a check on labels. Its steps show the probes in `shown`.
    pub(crate) fn labelled(
        &self,
        sought: &Formula,
        shown: &[ProbeId],
        path: &Path,
        summary: impl Fn(&Run) -> String,
    ) -> Result<Shown> {
        let mut replay = self.confirmed(sought, path)?;
        let numbers: Vec<_> = replay.run.numbered().map(|(number, _)| number).collect();
        let mut run = std::mem::take(&mut replay.run);
        for (step, at) in run.prefix.iter_mut().chain(&mut run.cycle).zip(numbers) {
            let entry = |&probe: &ProbeId| {
                let truth = replay.truth(at, probe);
                let value = (truth != Truth::Undefined).then_some(truth == Truth::True);
                (self.probes.name(probe).to_owned(), value.into())
            };
            step.atoms.extend(shown.iter().map(entry));
        }
        replay.run = run;
        replay.run.summary = summary(&replay.run);
        let notes = self.loop_notes(&replay);
        Ok(Shown { run: replay.run, notes, error_place: None })
    }

    /// The note that explains an unknown verdict, after a search of `states` states.
    pub(crate) fn doubt(&self, doubt: Doubt, states: usize) -> String {
        match doubt {
            Doubt::Undefined(probe) => {
                format!("`{}` has no value: {doubt}", self.probes.name(probe))
            }
            _ if states == 0 => doubt.to_string(),
            _ => format!("nothing was found in {}, but {doubt}", counted(states as u64, "state")),
        }
    }

    fn walk(&self, path: &Path) -> Result<Replay> {
        let mut replay = replay(self.model, self.probes.all().len(), path, self.budget)?;
        let atom = |probe: &Probe| match probe {
            Probe::Atom { atom, .. } => Some(atom.to_string()),
            _ => None,
        };
        let atoms = self.probes.all().iter().filter_map(atom).collect();
        replay.run.recording = Some(Recording { path: replay.path.clone(), atoms });
        Ok(replay)
    }

    /// The replay, if the direct evaluator agrees that it is a fair, assumed run of `sought`.
    fn confirmed(&self, sought: &Formula, path: &Path) -> Result<Replay> {
        let replay = self.walk(path)?;
        let whole = Formula::all([self.assumed.clone(), sought.clone()]);
        let is_fair = replay.starved.as_ref().is_none_or(|(needed, _)| *needed > self.fairness);
        if is_fair && self.on_lasso(&replay, |lasso| lasso.satisfies(&whole)) {
            return Ok(replay);
        }
        Err(unrepeatable()
            .note("if they do, this is a fault in Lariat: `--no-reduce` may avoid it"))
    }

    fn on_lasso<T>(&self, replay: &Replay, read: impl FnOnce(Lasso) -> T) -> T {
        let atom = |atom: &str, at: usize| {
            self.probes.id(atom).is_some_and(|probe| replay.truth(at, probe) == Truth::True)
        };
        read(Lasso { prefix: loop_start(replay), len: replay.len, atom: &atom })
    }

    fn loop_notes(&self, replay: &Replay) -> Vec<String> {
        let unfair = replay.starved.as_ref().map(|(needed, process)| {
            let (when, flag) = match needed {
                Fairness::Weak => ("all the time", "weak"),
                _ => ("again and again", "strong"),
            };
            format!(
                "the loop is unfair: `{process}` could move {when} and never does; \
                 `--fairness {flag}` leaves such runs out"
            )
        });
        let stop = replay
            .deadlock
            .as_ref()
            .map(|waiting| deadlock_summary(replay.run.prefix_end(), waiting));
        let drifts = "variables that no check reads differ from one turn of the loop to the next";
        unfair.into_iter().chain(stop).chain((!replay.closes).then(|| drifts.to_owned())).collect()
    }
}

/// The step at which the cycle starts. A run without one may go on in any way, so it is evaluated
/// as if its last state repeated.
fn loop_start(replay: &Replay) -> usize {
    (replay.run.prefix_end() + 1).min(replay.len - 1)
}

/// The summary of a run that a never claim matches.
pub(crate) fn claim_summary(run: &Run) -> String {
    match run.prefix_end() {
        last if run.cycle.is_empty() => format!("the claim is matched at step {last}"),
        start => format!("the claim accepts the run that loops after step {start}"),
    }
}
