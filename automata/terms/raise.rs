//! From terms back to formulas that people read.

use super::{Shape, Strength, Term, Terms};
use crate::ltl::operator::MAX_BOUND;
use crate::ltl::syntax::{Formula, Node};
use crate::ltl::{Binary, Bounded, Unary};

impl Terms {
    /// The term as a formula, unless that takes more nodes than are left. Terms share their parts,
    /// so the formula can be exponentially larger.
    pub(in crate::automata) fn raise(
        &mut self,
        term: Term,
        atoms: &[Formula],
        nodes_left: &mut usize,
    ) -> Option<Formula> {
        *nodes_left = nodes_left.checked_sub(1)?;
        let shape = self.shape(term);
        let mut parts = vec![];
        for operand in shape.operands() {
            parts.push(self.raise(operand, atoms, nodes_left)?);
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
            Shape::Guard(guard) => self.guards.label(guard).ok()?.to_formula(atoms),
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
