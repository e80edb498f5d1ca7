//! Which obligations an accepting run leaves behind for good.

use hashbrown::{HashMap, HashSet};

use crate::automata::terms::{Lowered, Shape, Strength, Term, Terms};

/// What a `G`, `R`, `W` or a memory can ask for again and again.
#[derive(Default)]
struct Renewed {
    terms: HashSet<Term>,
    /// The operands of those that count steps, which leave obligations with lower counts.
    counted: HashSet<Term>,
}

impl Renewed {
    fn within(root: Term, formula: &Lowered, terms: &Terms) -> Self {
        let remembered =
            formula.memories.iter().flat_map(|memory| [(memory.of, true), (!memory.of, true)]);
        let mut pending: Vec<_> = remembered.chain([(root, false)]).collect();
        let (mut seen, mut renewed) = (HashSet::new(), Self::default());
        while let Some((term, is_renewed)) = pending.pop() {
            if !seen.insert((term, is_renewed)) {
                continue;
            }
            let shape = terms.shape(term);
            if is_renewed {
                renewed.terms.insert(term);
                renewed.counted.extend(counted(&shape));
            }
            let renews = matches!(
                shape,
                Shape::Until(Strength::Weak, ..) | Shape::Release(Strength::Weak, ..)
            );
            pending.extend(shape.operands().map(|operand| (operand, is_renewed || renews)));
        }
        renewed
    }

    fn holds(&self, term: Term, terms: &Terms) -> bool {
        match terms.shape(term) {
            // A state joins its guards into one.
            Shape::Guard(_) => !self.counted.is_empty(),
            shape => counted(&shape)
                .map_or_else(|| self.terms.contains(&term), |a| self.counted.contains(&a)),
        }
    }
}

fn counted(shape: &Shape) -> Option<Term> {
    match shape {
        Shape::Next(_, a) | Shape::Within(_, a) | Shape::Throughout(_, a) => Some(*a),
        _ => None,
    }
}

#[derive(Default)]
pub(super) struct Renewals(HashMap<Term, Renewed>);

impl Renewals {
    /// The obligations of a state that none of them can ask for again and again.
    pub(super) fn asked_once(
        &mut self,
        state: &[Term],
        formula: &Lowered,
        terms: &Terms,
    ) -> Vec<Term> {
        let mut once = state.to_vec();
        for &root in state {
            let renewed =
                self.0.entry(root).or_insert_with(|| Renewed::within(root, formula, terms));
            once.retain(|term| !renewed.holds(*term, terms));
        }
        once
    }
}

/// Whether no accepting cycle has a state with this obligation, which is asked for once.
pub(super) fn passes(term: Term, terms: &Terms) -> bool {
    !matches!(
        terms.shape(term),
        Shape::Until(Strength::Weak, ..) | Shape::Release(Strength::Weak, ..)
    )
}

/// Whether a suspendable term has to guess when an `F G` sets in.
pub(super) fn guesses(term: Term, terms: &Terms) -> bool {
    match terms.shape(term) {
        Shape::Until(Strength::Strong, Term::TRUE, _) => true,
        Shape::Or(parts) | Shape::And(parts) => parts.iter().any(|part| guesses(*part, terms)),
        _ => false,
    }
}
