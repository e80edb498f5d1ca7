//! How two formulas differ.

use crate::base::Limit;
use crate::ltl::{Formula, Trace};
use crate::properties::solver::Solver;

/// How the first of two formulas compares with the second in strength.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Entailment {
    /// The two hold on the same runs.
    Equivalent,
    /// The first implies the second, but not the other way round.
    Stronger,
    /// The second implies the first, but not the other way round.
    Weaker,
    /// Each holds on a run on which the other does not.
    Neither,
}

/// How two formulas differ, as [`Analyser::compare`](crate::properties::Analyser::compare) finds.
#[derive(Clone, Debug)]
pub struct Comparison {
    only_first: Option<Trace>,
    only_second: Option<Trace>,
    needs_whole_numbers: Result<bool, Limit>,
}

impl Comparison {
    pub(super) fn new(first: &Formula, second: &Formula, solver: &Solver) -> Result<Self, Limit> {
        // A trace that satisfies `a` and not `b`, if there is any.
        let only = |a: &Formula, b: &Formula| {
            let only = Formula::all([a.clone(), b.negated()]);
            solver.readable_run(&only).map(|word| word.map(|word| word.to_trace(&only)))
        };
        let (only_first, only_second) = (only(first, second)?, only(second, first)?);
        let is_equivalent = only_first.is_none() && only_second.is_none();
        let needs_whole_numbers =
            if is_equivalent { differ_over_reals(first, second, solver) } else { Ok(false) };
        Ok(Self { only_first, only_second, needs_whole_numbers })
    }

    /// Which formula implies the other.
    pub fn entailment(&self) -> Entailment {
        match (&self.only_first, &self.only_second) {
            (None, None) => Entailment::Equivalent,
            (None, Some(_)) => Entailment::Stronger,
            (Some(_), None) => Entailment::Weaker,
            (Some(_), Some(_)) => Entailment::Neither,
        }
    }

    /// A trace that satisfies the first formula and not the second, if there is any.
    pub fn only_first(&self) -> Option<&Trace> {
        self.only_first.as_ref()
    }

    /// A trace that satisfies the second formula and not the first, if there is any.
    pub fn only_second(&self) -> Option<&Trace> {
        self.only_second.as_ref()
    }

    /// Whether the two are equivalent, but only because their variables are taken to be whole
    /// numbers, as `n > 3` and `n >= 4` are. An error if a limit left that undecided.
    pub fn needs_whole_numbers(&self) -> Result<bool, Limit> {
        self.needs_whole_numbers
    }
}

/// Whether two formulas that are equivalent over whole numbers are not so over real ones.
fn differ_over_reals(first: &Formula, second: &Formula, solver: &Solver) -> Result<bool, Limit> {
    if !solver.theory.has_whole_numbers() {
        return Ok(false);
    }
    let theory = solver.theory.over_reals();
    Ok(!Solver { theory: &theory, limits: solver.limits.clone() }.are_equivalent(first, second)?)
}
