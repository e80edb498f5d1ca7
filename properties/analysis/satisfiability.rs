//! Whether formulas can hold together.

use crate::base::{Limit, Limits};
use crate::ltl::syntax::Node;
use crate::ltl::{Binary, Formula, Junction, Trace, Unary};
use crate::properties::solver::{Conflicts, Solver};

/// Once there is known to be a conflict, the work allowed for making it small. Under a timeout it
/// is one part in this many of the time that is left, if that is more.
const SHRINKING_STEPS: u64 = Limits::STEPS_A_SECOND / 2;
const TIMEOUT_SHARE: u64 = 10;

/// What [`Analyser::decide`](crate::properties::Analyser::decide) finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Satisfiability {
    /// This trace satisfies the formulas.
    Satisfiable(Trace),
    /// No run satisfies them.
    #[non_exhaustive]
    Conflict {
        /// Some of their conjuncts that no run satisfies together.
        conjuncts: Vec<Formula>,
        /// Whether it is known that no fewer conjuncts conflict.
        is_smallest: bool,
    },
    /// No conflict was found, but every run that was rests on a guess at an opaque term.
    #[non_exhaustive]
    NoConflictFound {
        /// Those terms.
        opaque: Vec<String>,
    },
}

impl Satisfiability {
    pub(super) fn new(formula: &Formula, solver: &Solver) -> Result<Self, Limit> {
        let Some(word) = solver.any_run(formula)? else { return Ok(conflict(formula, solver)) };
        let opaque = solver.opaque(formula);
        // The value of a product is computed. That of an unknown function is only chosen.
        let is_chosen = |term: &str| solver.theory.names().any(|it| it == term);
        if word.is_doubtful || opaque.iter().any(|it| is_chosen(it)) {
            return Ok(Self::NoConflictFound { opaque: opaque.into_iter().collect() });
        }
        Ok(Self::Satisfiable(solver.readable(word, formula).to_trace(formula)))
    }
}

/// The answer for a formula that has no run.
fn conflict(formula: &Formula, solver: &Solver) -> Satisfiability {
    let conjuncts = conjuncts(formula);
    let all: Vec<_> = (0..conjuncts.len()).collect();
    let overall = &solver.limits.overall;
    let share = overall
        .time_left()
        .map_or(0, |it| it.as_secs().saturating_mul(Limits::STEPS_A_SECOND) / TIMEOUT_SHARE);
    let limits = overall.allowing(SHRINKING_STEPS.max(share));
    let mut problem = solver.problem(conjuncts.clone());
    let mut conflicts = Conflicts::new(&mut problem, &[], &all, all.clone());
    let is_smallest = all.len() == 1 || conflicts.make_smallest(&limits).is_ok();
    let conjuncts = conflicts.best.iter().map(|at| conjuncts[*at].clone()).collect();
    Satisfiability::Conflict { conjuncts, is_smallest }
}

pub(super) fn conjuncts(formula: &Formula) -> Vec<Formula> {
    let mut found = Vec::new();
    add_conjuncts(formula, &mut found);
    found
}

fn add_conjuncts(formula: &Formula, found: &mut Vec<Formula>) {
    let parts = match formula.node() {
        Node::Junction(Junction::And, operands) => operands.clone(),
        Node::Unary(Unary::Not, operand) => match operand.node() {
            Node::Junction(Junction::Or, operands) => {
                operands.iter().map(Formula::negated).collect()
            }
            Node::Binary(Binary::Implies, left, right) => vec![left.clone(), right.negated()],
            Node::Unary(Unary::Not, inner) => vec![inner.clone()],
            _ => return found.push(formula.clone()),
        },
        _ => return found.push(formula.clone()),
    };
    parts.iter().for_each(|part| add_conjuncts(part, found));
}
