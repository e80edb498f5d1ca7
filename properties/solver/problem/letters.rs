//! Which values atoms can have together at one step.

use hashbrown::HashMap;

use super::{Answer, Problem};
use crate::base::{Error, Excerpt, Limit, Result};
use crate::ltl::syntax::Node;
use crate::ltl::{Bounded, Formula, Trace};
use crate::properties::solver::limits::SolverLimits;
use crate::properties::solver::theory::Theory;
use crate::properties::solver::word::{Letter, Word};

/// Its problem has each atom, and after it its negation, at a step late enough for every `prev`.
pub(crate) struct Letters<'a> {
    problem: Problem<'a>,
    numbers: HashMap<String, usize>,
    step: usize,
    answers: HashMap<Vec<usize>, Option<Word>>,
}

impl<'a> Letters<'a> {
    /// For the atoms of `formula`.
    pub(crate) fn new(theory: &'a Theory, limits: &SolverLimits, formula: &Formula) -> Self {
        let (atoms, step) = (formula.atom_occurrences(), theory.lookback(formula));
        let literals = atoms.iter().flat_map(|(_, atom)| [(*atom).clone(), atom.negated()]);
        let later = |it| Formula::new(Node::Bounded(Bounded::Next(step as u32), it));
        let problem = Problem::new(theory, limits, literals.map(later).collect());
        let numbers =
            atoms.iter().zip(0..).map(|((text, _), at)| ((*text).to_owned(), at)).collect();
        Self { problem, numbers, step, answers: HashMap::new() }
    }

    /// A word of one step at which these atoms have these values, if there can be such a step.
    pub(crate) fn with<'t>(
        &mut self,
        literals: impl IntoIterator<Item = (&'t str, bool)>,
    ) -> Result<Option<Word>, Limit> {
        let number = |(atom, value): (&str, bool)| 2 * self.numbers[atom] + usize::from(!value);
        let chosen: Vec<_> = literals.into_iter().map(number).collect();
        if let Some(known) = self.answers.get(&chosen) {
            return Ok(known.clone());
        }
        let answer = match self.problem.solve(&chosen)? {
            Answer::Run(word) => {
                let at = word.step_at(self.step);
                let assignments = vec![word.assignments.get(at).cloned().unwrap_or_default()];
                Some(Word { steps: vec![word.steps[at].clone()], prefix: 0, assignments, ..word })
            }
            Answer::Conflict(_) => None,
        };
        Ok(self.answers.entry(chosen).or_insert(answer).clone())
    }

    /// The same for a step at which exactly the atoms in `letter` are true.
    pub(crate) fn exactly(&mut self, letter: &Letter) -> Result<Option<Word>, Limit> {
        let mut atoms: Vec<_> = self.numbers.iter().map(|(atom, at)| (*at, atom.clone())).collect();
        atoms.sort_unstable();
        self.with(atoms.iter().map(|(_, atom)| (atom.as_str(), letter.contains(atom))))
    }

    /// The values of the formula's atoms along `trace`. An atom is true at a step only if the step
    /// says so or implies it, directly or through definitions. An error points at `text`.
    pub(crate) fn along(
        theory: &Theory,
        limits: &SolverLimits,
        trace: &Trace,
        text: &Excerpt,
        formula: &Formula,
    ) -> Result<Word> {
        let defined =
            theory.definitions.iter().flat_map(|(name, it)| [Formula::atom(name), it.clone()]);
        let relevant = Formula::all(defined.chain([formula.clone()]));
        let trace = trace.unrolled(relevant.lookback());
        let columns: Vec<_> =
            relevant.parsed_atoms().map(|(atom, _)| (&**atom, trace.settled(atom))).collect();
        let (mut letters, atoms) = (Letters::new(theory, limits, &relevant), formula.atoms());
        let letter = |(step, written): (usize, &crate::ltl::TraceStep)| {
            let given = columns.iter().filter_map(|(atom, values)| Some((*atom, values[step]?)));
            let given: Vec<_> = given.collect();
            let example = letters.with(given.iter().copied())?;
            // What values alone give is so, even where a model's arithmetic rounds or wraps.
            if example.is_none() && written.literals().next().is_some() {
                return Err(Error::at(text.whole(), format!("step {step} is impossible"))
                    .note("by their definitions and comparisons, its atoms exclude each other"));
            }
            let mut letter = Letter::new();
            for &atom in &atoms {
                let may_follow = example.as_ref().is_some_and(|it| it.steps[0].contains(atom));
                let denied = given.iter().copied().chain([(atom, false)]);
                if given.contains(&(atom, true)) || (may_follow && letters.with(denied)?.is_none())
                {
                    letter.insert(atom.to_owned());
                }
            }
            Ok(letter)
        };
        let steps = trace.steps().iter().enumerate().map(letter).collect::<Result<_>>()?;
        Ok(Word::new(steps, trace.prefix_len()))
    }
}
