//! From terms back to formulas that people read.

use super::{Rewriting, Shape, Strength, Term, Terms};
use crate::automata::guard::{Guards, Label};
use crate::ltl::parse::MAX_BOUND;
use crate::ltl::syntax::{Binary, Bounded, Formula, Node, Unary};

/// An equivalent formula that is no larger.
pub(crate) fn simplified(formula: &Formula) -> Formula {
    let mut past = vec![];
    let future = with_past_as_atoms(formula, &mut past);
    let mut terms = Terms::new(Guards::default(), Rewriting::On);
    let lowered = terms.lower(&future);
    let atom = |text: &String| match past.iter().find(|(name, _)| name == text) {
        Some((_, formula)) => formula.clone(),
        None => Formula::atom(text),
    };
    let atoms: Vec<_> = lowered.atoms.iter().map(atom).collect();
    let weight = |formula: &Formula| {
        let is_negation = |part: &&Formula| matches!(part.node(), Node::Unary(Unary::Not, _));
        (formula.size() - formula.occurrences().filter(is_negation).count(), formula.size())
    };
    match terms.raise(lowered.root, &atoms, &mut (4 * formula.size())) {
        Some(result) if weight(&result) < weight(formula) && terms.guards.work.check().is_ok() => {
            result
        }
        _ => formula.clone(),
    }
}

/// The rules know only the future, so each outermost past operator stands in as an atom.
fn with_past_as_atoms(formula: &Formula, past: &mut Vec<(String, Formula)>) -> Formula {
    if !formula.node().is_past() {
        return formula.map_operands(|_, operand| with_past_as_atoms(operand, past));
    }
    let inner = formula.map_operands(|_, operand| simplified(operand));
    let name = format!("\0{inner}");
    let atom = Formula::atom(&name);
    past.push((name, inner));
    atom
}

fn of_label(label: &Label, atoms: &[Formula]) -> Formula {
    let each = |parts: &[Label]| parts.iter().map(|part| of_label(part, atoms)).collect::<Vec<_>>();
    match label {
        Label::Literal(atom, true) => atoms[atom.index()].clone(),
        Label::Literal(atom, false) => atoms[atom.index()].negated(),
        Label::All(parts) => Formula::all(each(parts)),
        Label::Any(parts) => Formula::any(each(parts)),
    }
}

impl Terms {
    /// The term as a tree, unless that takes more than `room` nodes: terms share their parts.
    pub(in crate::automata) fn raise(
        &mut self,
        term: Term,
        atoms: &[Formula],
        room: &mut usize,
    ) -> Option<Formula> {
        *room = room.checked_sub(1)?;
        let shape = self.shape(term);
        let mut parts = vec![];
        for operand in shape.operands() {
            parts.push(self.raise(operand, atoms, room)?);
        }
        self.assemble(&shape, parts, atoms)
    }

    #[inline(never)] // Keeps its locals out of the recursion's frames.
    fn assemble(
        &mut self,
        shape: &Shape,
        parts: Vec<Formula>,
        atoms: &[Formula],
    ) -> Option<Formula> {
        let binary = |operator| Formula::binary(operator, parts[0].clone(), parts[1].clone());
        let bounded = |operator, last_step, operand: &Formula| {
            (last_step <= MAX_BOUND).then(|| Formula::new(Node::Bounded(operator, operand.clone())))
        };
        let flat = |like: Formula| {
            let is_alike = |part: &Formula| match (part.node(), like.node()) {
                (Node::Junction(a, _), Node::Junction(b, _)) => a == b,
                _ => false,
            };
            let spread = |part: &Formula| match is_alike(part) {
                true => part.operands().cloned().collect(),
                false => vec![part.clone()],
            };
            like.operands().flat_map(spread).collect::<Vec<_>>()
        };
        Some(match *shape {
            Shape::Guard(guard) => of_label(&self.guards.label(guard).ok()?, atoms),
            Shape::Or(_) => Formula::any(flat(Formula::any(parts))),
            Shape::And(_) => Formula::all(flat(Formula::all(parts))),
            Shape::Next(n, _) => match parts[0].node() {
                Node::Bounded(Bounded::Eventually(0, to), a) => {
                    bounded(Bounded::Eventually(n, n + to), n + to, a)?
                }
                Node::Bounded(Bounded::Always(0, to), a) => {
                    bounded(Bounded::Always(n, n + to), n + to, a)?
                }
                _ if n == 1 => Formula::unary(Unary::Next, parts[0].clone()),
                _ => bounded(Bounded::Next(n), n, &parts[0])?,
            },
            Shape::Within(n, _) => bounded(Bounded::Eventually(0, n), n, &parts[0])?,
            Shape::Throughout(n, _) => bounded(Bounded::Always(0, n), n, &parts[0])?,
            Shape::Until(Strength::Strong, Term::TRUE, _) => parts[1].eventually(),
            Shape::Release(Strength::Weak, Term::FALSE, _) => parts[1].always(),
            Shape::Until(Strength::Strong, ..) => binary(Binary::Until),
            Shape::Until(Strength::Weak, ..) => binary(Binary::WeakUntil),
            Shape::Release(Strength::Weak, ..) => binary(Binary::Release),
            Shape::Release(Strength::Strong, ..) => binary(Binary::StrongRelease),
        })
    }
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
            let lowered = terms.lower(&formula);
            let atoms: Vec<_> = lowered.atoms.iter().map(|text| Formula::atom(text)).collect();
            let rewritten = terms.raise(lowered.root, &atoms, &mut { usize::MAX }).unwrap();
            traces.iter().all(|trace| trace.satisfies(&formula) == trace.satisfies(&rewritten))
        });
    }

    #[test]
    fn simplifying_keeps_meaning_with_past_and_bounds() {
        for_all(5000, 9, |(formula, traces): (Formula, Vec<Trace>)| {
            let simple = simplified(&formula);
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
            assert_eq!(simplified(&before.parse().unwrap()).to_string(), after);
        }
    }
}
