//! Questions about one formula, with a short run as the proof that it is satisfiable.

use std::collections::BTreeSet;

use super::atoms::Atoms;
use super::limits::SolverLimits;
use super::problem::{Answer, Letters, Problem};
use super::tableau::Tableau;
use super::theory::Theory;
use super::word::Word;
use crate::automata::Translator;
use crate::base::{Limit, Limits};
use crate::ltl::Formula;

/// The most steps of a run that is shortened. That takes quadratic time, and is done only to make
/// the run easier to read.
const LONGEST_SHORTENED: usize = 300;

/// The most atoms of which at most one is asked to be true at a step. That takes a clause for
/// each pair of them.
const MOST_ATOMS_KEPT_APART: usize = 8;

/// The work and the states allowed to a question whose answer would only improve an example.
const BRIEF_STEPS: u64 = Limits::STEPS_A_SECOND / 10;
const BRIEF_STATES: usize = 1000;

/// What it costs to evaluate one operator at a step, in the steps of `Limits`.
const STEPS_AN_OPERATOR: usize = 2;

/// Answers questions about the runs that `theory` allows.
pub(crate) struct Solver<'a> {
    pub theory: &'a Theory,
    pub limits: SolverLimits,
}

impl<'a> Solver<'a> {
    /// Where opaque terms leave a doubt the answer is yes, which raises no false alarm.
    pub(crate) fn is_satisfiable(&self, formula: &Formula) -> Result<bool, Limit> {
        Ok(self.any_run(formula)?.is_some())
    }

    pub(crate) fn implies(&self, premise: &Formula, conclusion: &Formula) -> Result<bool, Limit> {
        Ok(!self.is_satisfiable(&Formula::all([premise.clone(), conclusion.negated()]))?)
    }

    pub(crate) fn are_equivalent(&self, a: &Formula, b: &Formula) -> Result<bool, Limit> {
        Ok(self.implies(a, b)? && self.implies(b, a)?)
    }

    pub(crate) fn problem(&self, formulas: Vec<Formula>) -> Problem<'a> {
        Problem::new(self.theory, &self.limits, formulas)
    }

    /// For the atoms of `formula`.
    pub(crate) fn letters(&self, formula: &Formula) -> Letters<'a> {
        Letters::new(self.theory, &self.limits, formula)
    }

    /// The first run of `formula` that is found.
    pub(crate) fn any_run(&self, formula: &Formula) -> Result<Option<Word>, Limit> {
        Ok(match self.problem(vec![formula.clone()]).solve(&[0])? {
            Answer::Run(word) => Some(word),
            Answer::Conflict(_) => None,
        })
    }

    /// A [readable](Self::readable) run of `formula` that is known to be possible.
    pub(crate) fn readable_run(&self, formula: &Formula) -> Result<Option<Word>, Limit> {
        match self.any_run(formula)? {
            Some(word) if word.is_doubtful => Err(Limit::Arithmetic),
            found => Ok(found.map(|word| self.readable(word, formula))),
        }
    }

    /// In place of `any`, a short run of `formula` with few true atoms. Where the formula allows
    /// it, at most one atom is true at each step, and from some step on none is.
    pub(crate) fn readable(&self, any: Word, formula: &Formula) -> Word {
        if formula.atoms().len() > MOST_ATOMS_KEPT_APART || any.steps.len() > LONGEST_SHORTENED {
            return self.shortened(any, formula);
        }
        let off: Vec<_> = formula.parsed_atoms().map(|(_, atom)| atom.negated()).collect();
        let pairs = (0..off.len()).flat_map(|a| (0..a).map(move |b| [a, b]));
        let apart = Formula::all(pairs.map(|pair| Formula::any(pair.map(|at| off[at].clone()))));
        let (apart, ends) = (apart.always(), Formula::all(off).always().eventually());
        let preferences = [Formula::all([apart.clone(), ends.clone()]), apart, ends];
        let preferred = preferences.into_iter().find_map(|preference| {
            let both = Formula::all([formula.clone(), preference]);
            let word = self.brief().any_run(&both).ok()?.filter(|it| !it.is_doubtful)?;
            // Values are worth more than fewer atoms.
            let is_better = !word.assignments.is_empty() || any.assignments.is_empty();
            is_better.then(|| self.shortened(word, &both))
        });
        preferred.unwrap_or_else(|| self.shortened(any, formula))
    }

    /// The parts of the atoms of `formula` whose values the solver takes to be free.
    pub(crate) fn opaque(&self, formula: &Formula) -> BTreeSet<String> {
        Atoms::new(std::slice::from_ref(formula), self.theory, &mut Tableau::default()).opaque
    }

    /// A solver that gives up early, for questions that may go unanswered.
    pub(crate) fn brief(&self) -> Self {
        let limits = self.limits.clone().max_steps(BRIEF_STEPS).max_states(BRIEF_STATES);
        Self { theory: self.theory, limits }
    }

    /// A translator with the limits of one question.
    pub(crate) fn translator(&self) -> Translator {
        self.limits.translator()
    }

    /// `word` without the steps and the true atoms that it does not need to satisfy `formula`.
    /// Steps that `prev` ties together stay as they are.
    fn shortened(&self, mut word: Word, formula: &Formula) -> Word {
        if word.steps.len() > LONGEST_SHORTENED || self.theory.lookback(formula) > 0 {
            return word;
        }
        let (limits, mut letters) =
            (self.limits.overall.allowing(BRIEF_STEPS), self.letters(formula));
        let satisfies = |word: &Word| {
            let cost = STEPS_AN_OPERATOR * formula.size() * (word.steps.len() + 10);
            limits.spend(cost as u64).is_ok() && word.satisfies(formula)
        };
        loop {
            let shorter = word.shorter().find(satisfies);
            match shorter {
                Some(shorter) => word = shorter,
                None if clear_needless_atoms(&mut word, &mut letters, &satisfies) => {}
                None => return word,
            }
        }
    }
}

/// Makes atoms false where the word `satisfies` its formula without them, and says whether there
/// were any.
fn clear_needless_atoms(
    word: &mut Word,
    letters: &mut Letters,
    satisfies: &dyn Fn(&Word) -> bool,
) -> bool {
    let mut has_changed = false;
    for step in (0..word.steps.len()).rev() {
        for atom in word.steps[step].clone() {
            word.steps[step].remove(&atom);
            match satisfies(word).then(|| letters.exactly(&word.steps[step])) {
                Some(Ok(Some(mut found))) if !found.is_doubtful => {
                    word.assignments[step] = found.assignments.remove(0);
                    has_changed = true;
                }
                _ => drop(word.steps[step].insert(atom)),
            }
        }
    }
    has_changed
}
