//! Turning a search's path into a run for the user: replayed on the unreduced model, evaluated
//! against its formula, and summed up in a sentence.

use serde_json::Value;

use crate::base::terminal::counted;
use crate::base::{Place, Result, abridged};
use crate::ltl::Formula;
use crate::ltl::evaluate::Lasso;
use crate::product::budget::Budget;
use crate::product::doubt::Doubt;
use crate::product::model::path::{Path, unrepeatable};
use crate::product::model::probes::ProbeId;
use crate::product::model::{BoundModel, Probe, Statement, StepOption, Truth};
use crate::product::options::Fairness;
use crate::product::query::QueryScope;
use crate::product::runs::deadlock::{MOST_NAMED, deadlock_summary, waiting};
use crate::product::runs::replay::{Replay, replay};
use crate::product::runs::run::{Recording, Run};
use crate::product::space::graph::Flaw;
use crate::properties::explain::blame;
use crate::properties::solver::Word;
use crate::properties::suite::Reading;

/// How many of the options that a loop passes over are named, and in how many characters.
const MOST_OPTIONS: usize = 3;
const LONGEST_OPTION: usize = 80;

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
    pub scope: QueryScope<'a>,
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
            let own = meaning.as_atom().and_then(|atom| self.scope.probes.id(atom));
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
            true => blame(&reading.formula, &Word::new(letters, loop_start(&replay))).reason,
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
                (self.scope.probes.name(probe).to_owned(), value.into())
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
                format!("`{}` has no value: {doubt}", self.scope.probes.name(probe))
            }
            _ if states == 0 => doubt.to_string(),
            _ => format!("nothing was found in {}, but {doubt}", counted(states as u64, "state")),
        }
    }

    fn walk(&self, path: &Path) -> Result<Replay> {
        let mut replay = replay(self.model, self.scope.probes.all().len(), path, self.budget)?;
        let atom = |probe: &Probe| match probe {
            Probe::Atom { atom, .. } => Some(atom.to_string()),
            _ => None,
        };
        let atoms = self.scope.probes.all().iter().filter_map(atom).collect();
        replay.run.recording = Some(Recording { path: replay.path.clone(), atoms });
        Ok(replay)
    }

    /// The replay, if the direct evaluator agrees that it is a fair, assumed run of `sought`.
    fn confirmed(&self, sought: &Formula, path: &Path) -> Result<Replay> {
        let replay = self.walk(path)?;
        let (QueryScope { assumptions, fairness, fair, .. }, neglect) =
            (self.scope, &replay.neglect);
        let whole = Formula::all([assumptions.whole().clone(), sought.clone()]);
        let is_fair = neglect.process.as_ref().is_none_or(|(needed, _)| *needed > fairness)
            && !neglect.statements.iter().any(|statement| fair.contains(statement));
        if is_fair && self.on_lasso(&replay, |lasso| lasso.satisfies(&whole)) {
            return Ok(replay);
        }
        Err(unrepeatable()
            .note("if they do, this is a fault in Lariat: `--no-reduce` may avoid it"))
    }

    fn on_lasso<T>(&self, replay: &Replay, read: impl FnOnce(Lasso) -> T) -> T {
        let atom = |atom: &str, at: usize| {
            self.scope.probes.id(atom).is_some_and(|probe| replay.truth(at, probe) == Truth::True)
        };
        read(Lasso { prefix: loop_start(replay), len: replay.len, atom: &atom })
    }

    fn loop_notes(&self, replay: &Replay) -> Vec<String> {
        let unfair = replay.neglect.process.as_ref().map(|(needed, process)| {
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
        let notes = unfair.into_iter().chain(passed_over(&replay.neglect.options)).chain(stop);
        notes.chain((!replay.closes).then(|| drifts.to_owned())).collect()
    }
}

/// Notes on the options that a loop never takes, and on how to be fair to them.
fn passed_over(options: &[StepOption]) -> Vec<String> {
    let note =
        |StepOption { statement: Statement { process, place, text }, label, .. }: &StepOption| {
            let what = abridged(
                if text.is_empty() { label.as_deref().unwrap_or_default() } else { text },
                LONGEST_OPTION,
            );
            let process = process.as_ref().map(|name| format!(" in `{name}`")).unwrap_or_default();
            let line =
                place.as_ref().map(|it| format!(" at line {}", it.line())).unwrap_or_default();
            let advice = match label {
                Some(label) if label.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) => {
                    format!("`--fair {label}`")
                }
                Some(label) => format!("`--fair` with the name {label:?}"),
                None => "with a label before it, `--fair LABEL`".to_owned(),
            };
            format!(
                "the loop keeps passing over `{what}`{process}{line}; {advice} leaves such runs out"
            )
        };
    let more = options.len().saturating_sub(MOST_OPTIONS);
    let more =
        (more > 0).then(|| format!("it passes over {} too", counted(more as u64, "other option")));
    options.iter().take(MOST_OPTIONS).map(note).chain(more).collect()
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
