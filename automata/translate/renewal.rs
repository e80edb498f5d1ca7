//! Which obligations an accepting run leaves behind for good.

use hashbrown::HashSet;

use crate::automata::terms::{Lowered, Shape, Strength, Term, Terms};

/// The terms that a `G`, `R`, `W` or a memory can ask for again and again.
pub(super) struct Renewed {
    terms: HashSet<Term>,
    /// One of them counts steps, and so leaves obligations that are not among its operands.
    counts_steps: bool,
}

impl Renewed {
    pub(super) fn within(terms: &Terms, formula: &Lowered) -> Self {
        let remembered =
            formula.memories.iter().flat_map(|memory| [(memory.of, true), (!memory.of, true)]);
        let mut pending: Vec<_> = remembered.chain([(formula.root, false)]).collect();
        let (mut seen, mut renewed) =
            (HashSet::new(), Self { terms: HashSet::new(), counts_steps: false });
        while let Some((term, is_renewed)) = pending.pop() {
            if !seen.insert((term, is_renewed)) {
                continue;
            }
            let shape = terms.shape(term);
            if is_renewed {
                renewed.terms.insert(term);
                renewed.counts_steps |=
                    matches!(shape, Shape::Next(..) | Shape::Within(..) | Shape::Throughout(..));
            }
            let renews = matches!(
                shape,
                Shape::Until(Strength::Weak, ..) | Shape::Release(Strength::Weak, ..)
            );
            pending.extend(shape.operands().map(|operand| (operand, is_renewed || renews)));
        }
        renewed
    }

    /// Whether no accepting cycle can pass a state with this obligation.
    pub(super) fn passes(&self, term: Term, terms: &Terms) -> bool {
        match terms.shape(term) {
            Shape::Until(strength, ..) | Shape::Release(strength, ..) => {
                strength == Strength::Strong && !self.terms.contains(&term)
            }
            _ => !self.counts_steps,
        }
    }
}
