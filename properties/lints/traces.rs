//! Testing a property on its example traces, those under `accepts` and `rejects` in the suite.

use super::error;
use crate::base::{Excerpt, Result};
use crate::ltl::atom::Arithmetic;
use crate::ltl::{Formula, Trace};
use crate::product::runs::run::{Run, RunStep};
use crate::properties::explain::blame;
use crate::properties::report::CheckResult;
use crate::properties::solver::{Letter, Letters, Solver, Word};
use crate::properties::suite::{Property, Reading};

pub(super) struct Example {
    pub word: Word,
    pub should_hold: bool,
    text: Excerpt,
}

/// Reads the property's examples. `known` has the atoms that a trace may name.
///
/// Kinds of model compute differently: `n / 2` is rounded in some and not in others. A trace is
/// read under each of `arithmetics`, and gives one example for each different result.
pub(super) fn read(
    property: &Property,
    reading: &Reading,
    known: &Formula,
    solver: &Solver,
    arithmetics: &[Arithmetic],
) -> Result<Vec<Example>> {
    let accepts = property.accepts.iter().map(|text| (text, true));
    let mut examples = Vec::new();
    for (text, should_hold) in accepts.chain(property.rejects.iter().map(|text| (text, false))) {
        let mut words = Vec::new();
        for &arithmetic in arithmetics {
            let trace = Trace::read(text, arithmetic)?;
            trace.check_names(known).map_err(|error| error.or_at(text.whole()))?;
            trace.check_values(&reading.expanded(&reading.formula))?;
            solver.theory.check_trace(&trace, text)?;
            let real = trace.has_fraction().then(|| solver.theory.over_reals());
            let theory = real.as_ref().unwrap_or(solver.theory);
            let word = Letters::along(theory, &solver.limits, &trace, text, &reading.formula)?;
            words.extend((!words.contains(&word)).then_some(word));
        }
        let example = |word| Example { word, should_hold, text: text.clone() };
        examples.extend(words.into_iter().map(example));
    }
    Ok(examples)
}

impl Example {
    /// If the property gives the wrong verdict on this example, adds an error to `result`, and
    /// the example as its next counterexample or witness.
    pub(super) fn test(&self, reading: &Reading, result: &mut CheckResult) {
        if self.word.satisfies(&reading.formula) == self.should_hold {
            return;
        }
        let (code, message) = if self.should_hold {
            ("trace-rejected", "the property rejects a trace that it should accept")
        } else {
            ("trace-accepted", "the property accepts a trace that it should reject")
        };
        let blame = blame(&reading.formula, &self.word);
        let step = self.word.step_at(blame.position);
        let mut label = format!("decided at step {}, counting from 0", blame.position);
        if step != blame.position {
            label += &format!(", a repeat of step {step}");
        }
        let (first, more) = match self.should_hold {
            true => (&mut result.counterexample, &mut result.more_counterexamples),
            false => (&mut result.witness, &mut result.more_witnesses),
        };
        let run = self.run(&reading.formula.atoms(), &blame.reason);
        if first.is_none() {
            *first = Some(run)
        } else {
            more.push(run)
        }
        let error = error(code, message).at(self.text.whole()).label(label).note(blame.reason);
        result.findings.push(error.into());
    }

    fn run(&self, atoms: &[&str], summary: &str) -> Run {
        let step = |letter: &Letter| RunStep {
            atoms: atoms
                .iter()
                .map(|&atom| (atom.to_owned(), letter.contains(atom).into()))
                .collect(),
            ..RunStep::default()
        };
        let (prefix, cycle) = self.word.steps.split_at(self.word.prefix);
        let [prefix, cycle] = [prefix, cycle].map(|letters| letters.iter().map(step).collect());
        Run { prefix, cycle, summary: summary.to_owned(), ..Run::default() }
    }
}
