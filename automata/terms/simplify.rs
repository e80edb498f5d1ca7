//! Simplifying a written formula with the rewriting rules.

use super::{Rewriting, Terms};
use crate::automata::guard::Guards;
use crate::automata::relations::Relations;
use crate::automata::work::{Work, with_stack_for};
use crate::base::{Limit, Limits};
use crate::ltl::Unary;
use crate::ltl::syntax::{Formula, Node};

/// Writing the rewritten formula out is given up at this many times the size of the original.
const MOST_GROWTH: usize = 4;

/// An equivalent formula that is no larger, negations aside. It need not be the smallest.
///
/// ```
/// use lariat::Limits;
///
/// let simple = lariat::automata::simplify(&"F F a | F b".parse()?, &Limits::new())?;
/// assert_eq!(simple.to_string(), "F(a | b)");
/// # Ok::<(), lariat::Error>(())
/// ```
pub fn simplify(formula: &Formula, limits: &Limits) -> Result<Formula, Limit> {
    with_stack_for(formula.size(), || rewritten(formula, limits))
}

fn rewritten(formula: &Formula, limits: &Limits) -> Result<Formula, Limit> {
    let mut past = vec![];
    let future = with_past_as_atoms(formula, &mut past, limits);
    let mut terms = Terms::new(Guards::new(Work::until(limits.clone())), Rewriting::On);
    let lowered = terms.lower(&future, &Relations::default());
    let atom = |text: &String| match past.iter().find(|(name, _)| name == text) {
        Some((_, formula)) => formula.clone(),
        None => Formula::atom(text),
    };
    let atoms: Vec<_> = lowered.atoms.iter().map(atom).collect();
    let weight = |formula: &Formula| {
        let is_negation = |part: &&Formula| matches!(part.node(), Node::Unary(Unary::Not, _));
        (formula.size() - formula.occurrences().filter(is_negation).count(), formula.size())
    };
    let result = terms.raise(lowered.root, &atoms, &mut (MOST_GROWTH * formula.size()));
    limits.check()?;
    // Guards that outgrow their store are no fault: the formula just stays as it is.
    let is_better =
        |result: &Formula| weight(result) < weight(formula) && terms.guards.work.check().is_ok();
    Ok(result.filter(is_better).unwrap_or_else(|| formula.clone()))
}

/// The rules know only the future, so each outermost past operator stands in as an atom. `past`
/// gets the name of each such atom, and the formula that it stands for.
fn with_past_as_atoms(
    formula: &Formula,
    past: &mut Vec<(String, Formula)>,
    limits: &Limits,
) -> Formula {
    if !formula.node().is_past() {
        return formula.map_operands(|_, operand| with_past_as_atoms(operand, past, limits));
    }
    // The caller checks the limits again, and reports them.
    let inner = formula
        .map_operands(|_, operand| rewritten(operand, limits).unwrap_or_else(|_| operand.clone()));
    let name = format!("\0{inner}");
    let atom = Formula::atom(&name);
    past.push((name, inner));
    atom
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ltl::Trace;
    use crate::ltl::arbitrary::{Future, for_all};

    #[test]
    fn rewriting_keeps_meaning() {
        for_all(20_000, 9, |(Future(formula), traces): (Future, Vec<Trace>)| {
            let mut terms = Terms::new(Guards::default(), Rewriting::On);
            let lowered = terms.lower(&formula, &Relations::default());
            let atoms: Vec<_> = lowered.atoms.iter().map(|text| Formula::atom(text)).collect();
            let rewritten = terms.raise(lowered.root, &atoms, &mut { usize::MAX }).unwrap();
            traces.iter().all(|trace| trace.satisfies(&formula) == trace.satisfies(&rewritten))
        });
    }

    #[test]
    fn simplifying_keeps_meaning_with_past_and_bounds() {
        for_all(5000, 9, |(formula, traces): (Formula, Vec<Trace>)| {
            let simple = simplify(&formula, &Limits::new()).unwrap();
            traces.iter().all(|trace| trace.satisfies(&formula) == trace.satisfies(&simple))
        });
    }

    #[test]
    fn the_rules_apply() {
        for (before, after) in [
            ("F F a | F b", "F(a | b)"),
            ("G(a -> F a)", "true"),
            ("a U (a U b)", "a U b"),
            ("X G F X a", "G F a"),
            ("F G a & F G b", "F G(a & b)"),
            ("F[0..2] a & F[0..5] a", "F[0..2] a"),
            ("G G O(a & a)", "G O a"),
            ("G(a -> F b)", "G(a -> F b)"),
        ] {
            assert_eq!(
                simplify(&before.parse().unwrap(), &Limits::new()).unwrap().to_string(),
                after
            );
        }
    }
}
