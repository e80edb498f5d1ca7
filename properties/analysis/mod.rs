//! The public questions about what formulas mean, which need neither a model nor a suite.

mod comparison;
mod explanation;
mod relations;
mod satisfiability;

use std::collections::BTreeSet;

pub use comparison::{Comparison, Entailment};
pub use explanation::Explanation;
pub use satisfiability::Satisfiability;

use super::lints::advice_if_meant_of_every_step;
use super::solver::{Solver, SolverLimits, Theory};
use crate::automata::Relations;
use crate::base::{Limit, Limits, on_large_stack};
use crate::ltl::{Formula, Trace};

/// The work that one question may take where the user sets no time limit.
const USUAL_STEPS: u64 = 30 * Limits::STEPS_A_SECOND;

/// Answers questions about what formulas mean, without a model.
///
/// Atoms are related by linear arithmetic: `n > 4` implies `n + 1 > 3`, and `x <= y` is `y >= x`.
/// A variable is taken to be a whole number unless it meets a number with a decimal point, and a
/// name that stands only on the right of `==` and `!=`, as in `state == idle`, to be a constant.
///
/// A trace that is given as an answer has values for the numbers, and names the other atoms that
/// are true. [`TraceStep::truth`](crate::ltl::TraceStep::truth) gives any atom's truth at a step.
///
/// ```
/// use lariat::properties::{Analyser, Entailment};
///
/// let analyser = Analyser::new();
/// assert!(analyser.satisfy(&"F(n > 4 & n < 3)".parse()?)?.is_none());
///
/// let comparison = analyser.compare(&"a U b".parse()?, &"a W b".parse()?)?;
/// assert_eq!(comparison.entailment(), Entailment::Stronger);
/// assert_eq!(comparison.only_second().unwrap().to_string(), "cycle{a}");
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Analyser {
    limits: Limits,
}

impl Analyser {
    /// An analyser that gives up with [`Limit::Work`] on a question that takes more than a fixed
    /// amount of work, which is about half a minute's worth.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives up at these limits. If they have a timeout, it replaces the fixed amount of work.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits }
    }

    /// A short trace that satisfies `formula`, or `None` if it is unsatisfiable.
    pub fn satisfy(&self, formula: &Formula) -> Result<Option<Trace>, Limit> {
        self.solve(&[formula], |solver| {
            Ok(solver.readable_run(formula)?.map(|it| it.to_trace(formula)))
        })
    }

    /// Whether all of `formulas` can hold on one run, with a trace or a conflict to show it.
    ///
    /// ```
    /// use lariat::properties::{Analyser, Satisfiability};
    ///
    /// let formula = "G(x = y) & F done & G(y = x + wind) & wind = 10".parse()?;
    /// let Satisfiability::Conflict { conjuncts, .. } = Analyser::new().decide(&[&formula])? else {
    ///     panic!("the wind cannot blow")
    /// };
    /// assert_eq!(conjuncts.len(), 3);
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn decide(&self, formulas: &[&Formula]) -> Result<Satisfiability, Limit> {
        self.solve(formulas, |solver| Satisfiability::new(&conjunction(formulas), solver))
    }

    /// The terms in `formulas` that are not linear, such as `sin(x)` and `x * y`. An answer may rest
    /// on values that a function cannot have.
    pub fn opaque(&self, formulas: &[&Formula]) -> impl Iterator<Item = String> + use<> {
        self.solve(formulas, |solver| solver.opaque(&conjunction(formulas))).into_iter()
    }

    /// Finds out whether either formula implies the other, with a trace for each difference.
    pub fn compare(&self, first: &Formula, second: &Formula) -> Result<Comparison, Limit> {
        self.solve(&[first, second], |solver| Comparison::new(first, second, solver))
    }

    /// Sentences on what `answer`, which [`decide`](Self::decide) gave for `formulas`, takes for
    /// granted: which names are constants or truth values, which numbers are whole, and what `H` on
    /// top means.
    pub fn guesses(&self, formulas: &[&Formula], answer: &Satisfiability) -> Vec<String> {
        self.solve(formulas, |solver| match answer {
            Satisfiability::Conflict { conjuncts, .. } => {
                solver.behind_conflict(&Formula::all(conjuncts.clone()))
            }
            _ => {
                let whole = conjunction(formulas);
                let past = satisfiability::conjuncts(&whole);
                let past = past.iter().find_map(advice_if_meant_of_every_step);
                solver.behind_run(&whole).into_iter().chain(past).collect()
            }
        })
    }

    /// Describes `formula` in several ways, each of which may be left undecided by itself.
    ///
    /// So that one hard question does not keep back the other answers, each gets about three
    /// seconds' worth of work, or a twentieth of the time to the limits' timeout if that is more.
    pub fn explain(&self, formula: &Formula) -> Explanation {
        self.solve(&[formula], |solver| Explanation::new(formula, solver))
    }

    /// The identifiers in `formulas` that are taken to be different constants: a set for each
    /// variable that is compared with several. If they are variables, an answer may be wrong.
    pub fn assumed_distinct(
        &self,
        formulas: &[&Formula],
    ) -> impl Iterator<Item = BTreeSet<String>> + use<> {
        self.solve(formulas, |solver| solver.theory.guessed_constants(&conjunction(formulas)))
            .into_iter()
    }

    /// The variables in `formulas` that are compared, and taken to be truth values. If they are
    /// numbers, which can both be true and yet differ, an answer may be wrong.
    pub fn assumed_boolean(&self, formulas: &[&Formula]) -> impl Iterator<Item = String> + use<> {
        self.solve(formulas, |solver| solver.theory.guessed_truths(&conjunction(formulas)))
            .into_iter()
    }

    /// The values that the atoms of `formula` cannot have together, whether its variables are
    /// truth values, whole or real, as far as about a second's work finds them. They rest on the
    /// names that are [`assumed_distinct`](Self::assumed_distinct), and on every variable having a
    /// value.
    ///
    /// ```
    /// use lariat::automata::Translator;
    /// use lariat::properties::Analyser;
    ///
    /// let formula = "F(kias <= 90 & kias > 100)".parse()?;
    /// let translator = Translator::new().relations(Analyser::new().relations(&formula));
    /// assert!(translator.buchi(&formula)?.is_empty());
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn relations(&self, formula: &Formula) -> Relations {
        let brief = Self { limits: self.limits.allowing(Limits::STEPS_A_SECOND) };
        brief.solve(&[formula], |solver| relations::of(formula, solver))
    }

    fn solve<T>(&self, formulas: &[&Formula], work: impl FnOnce(&Solver) -> T) -> T {
        let limits = SolverLimits::new(self.limits.clone()).max_steps_unless_timed(USUAL_STEPS);
        on_large_stack(|| work(&Solver { theory: &Theory::of(&conjunction(formulas)), limits }))
    }
}

fn conjunction(formulas: &[&Formula]) -> Formula {
    Formula::all(formulas.iter().copied().cloned())
}
