//! Short runs that show what a formula asks for.

use crate::base::Limit;
use crate::ltl::Formula;
use crate::properties::occurrences::{Polarity, occurrences};
use crate::properties::solver::{Solver, Word};
use crate::properties::suite::Reading;

/// More would not fit on a screen, with their diagrams.
const MOST_EXAMPLES: usize = 3;

/// The most occurrences of atoms for which an example is sought. Each costs several translations.
const MOST_TRIED: usize = 12;

/// A few runs of `formula` that satisfy it for different reasons. Each depends on an occurrence of
/// an atom that no earlier one depends on. If there is room, one arbitrary run comes last.
pub(crate) fn examples(formula: &Formula, solver: &Solver) -> Result<Vec<Word>, Limit> {
    let Some(any) = solver.readable_run(formula)? else { return Ok(Vec::new()) };
    let reading = Reading::from(formula.clone());
    let (mut pending, mut leaves) = (occurrences(&reading), Vec::new());
    while let Some(mut next) = pending.pop() {
        pending.append(&mut next.children);
        if next.formula.as_atom().is_some() {
            leaves.push(next);
        }
    }
    let mut found: Vec<Word> = Vec::new();
    for leaf in leaves.iter().take(MOST_TRIED) {
        let without =
            leaf.replaced(&reading, &Formula::constant(leaf.polarity == Polarity::Negative));
        if found.len() < MOST_EXAMPLES && found.iter().all(|word| word.satisfies(&without)) {
            let needs_it = Formula::all([formula.clone(), without.negated()]);
            found.extend(solver.brief().readable_run(&needs_it).ok().flatten());
        }
    }
    if found.len() < MOST_EXAMPLES
        && found.iter().all(|it| (&it.steps, it.prefix) != (&any.steps, any.prefix))
    {
        found.push(any);
    }
    Ok(found)
}
