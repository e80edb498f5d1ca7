//! Finding the catalogue pattern that a formula equals.

use crate::base::Limit;
use crate::ltl::syntax::Node;
use crate::ltl::{Binary, Bounded, Formula, Unary};
use crate::properties::catalogue::{PatternInstance, scoped_patterns};
use crate::properties::solver::{Solver, Word};

/// The first pattern that means the same as `formula`. Its arguments are the atoms of `formula`, or
/// else its largest parts that have no temporal operator.
pub(crate) fn equal_pattern(
    formula: &Formula,
    solver: &Solver,
) -> Result<Option<PatternInstance>, Limit> {
    // With odd enough arguments, every pattern is a contradiction or a tautology.
    if !solver.is_satisfiable(formula)? || !solver.is_satisfiable(&formula.negated())? {
        return Ok(None);
    }
    let bound = formula.occurrences().find_map(|part| match part.node() {
        Node::Bounded(Bounded::Eventually(_, last), _) => Some(*last),
        _ => None,
    });
    let instances: Vec<_> = scoped_patterns().map(|scoped| scoped.example_with(bound)).collect();
    // Runs that told an earlier candidate from the formula, each with the formula's value on it.
    // They rule out most later candidates too, without a call of the solver.
    let mut evidence: Vec<(Word, bool)> = Vec::new();
    for parts in part_lists(formula) {
        for instance in instances.iter().filter(|it| it.arguments.len() == parts.len()) {
            for order in permutations(&parts) {
                let mut instance = instance.clone();
                for (argument, part) in instance.arguments.iter_mut().zip(order) {
                    argument.formula = part;
                }
                let candidate = instance.formula();
                if evidence.iter().any(|(word, holds)| word.satisfies(&candidate) != *holds) {
                    continue;
                }
                let differs = Formula::binary(Binary::Xor, formula.clone(), candidate);
                let Some(word) = solver.any_run(&differs)? else {
                    return Ok(Some(instance));
                };
                let holds = word.satisfies(formula);
                evidence.push((word, holds));
            }
        }
    }
    Ok(None)
}

/// The lists of parts to try as arguments: the atoms, the largest parts that have no temporal
/// operator less any leading `!`, and those parts as they stand.
fn part_lists(formula: &Formula) -> Vec<Vec<Formula>> {
    let mut largest = Vec::new();
    collect_conditions(formula, &mut largest);
    let unsigned = largest.iter().map(|part| match part.node() {
        Node::Unary(Unary::Not, operand) => operand.clone(),
        _ => part.clone(),
    });
    let atoms = formula.atoms().into_iter().map(Formula::atom).collect();
    distinct([atoms, distinct(unsigned), distinct(largest)])
}

/// Adds the largest parts that have atoms but no temporal operator.
fn collect_conditions(formula: &Formula, found: &mut Vec<Formula>) {
    if formula.is_temporal() {
        formula.operands().for_each(|operand| collect_conditions(operand, found));
    } else if !formula.atoms().is_empty() {
        found.push(formula.clone());
    }
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

fn permutations(parts: &[Formula]) -> Vec<Vec<Formula>> {
    let Some((last, rest)) = parts.split_last() else { return vec![Vec::new()] };
    let with_last = |order: Vec<Formula>| {
        (0..=order.len())
            .rev()
            .map(move |at| [&order[..at], std::slice::from_ref(last), &order[at..]].concat())
    };
    permutations(rest).into_iter().flat_map(with_last).collect()
}
