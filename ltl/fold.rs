//! Constant folding, for the instances of quantifiers and the mutants of vacuity.

use super::operator::{Binary, Junction, Unary};
use super::syntax::{Formula, Node};

/// `formula` with `true` and `false` folded into the operators above them, and with no double
/// negation. All else stays as it was written.
pub(crate) fn folded(formula: &Formula) -> Formula {
    let formula = formula.map_operands(|_, operand| folded(operand));
    let value =
        |part: &Formula| if let Node::Constant(value) = part.node() { Some(*value) } else { None };
    let simpler = match formula.node() {
        Node::Unary(Unary::Not, operand) => Some(negation(operand)),
        Node::Unary(Unary::Yesterday | Unary::WeakYesterday, _) => None,
        // Near the start of a run such a window is empty.
        Node::Bounded(operator, _) if operator.is_past() && operator.window().0 > 0 => None,
        Node::Unary(_, operand) | Node::Bounded(_, operand) => {
            value(operand).map(Formula::constant)
        }
        Node::Junction(operator, operands) => {
            let deciding = *operator == Junction::Or;
            Some(match operands.iter().any(|operand| value(operand) == Some(deciding)) {
                true => Formula::constant(deciding),
                false => Formula::junction(
                    *operator,
                    operands.iter().filter(|it| value(it).is_none()).cloned(),
                ),
            })
        }
        Node::Binary(operator, left, right) => match (operator, value(left), value(right)) {
            (Binary::Implies, Some(false), _)
            | (Binary::WeakUntil, Some(true), _)
            | (Binary::Implies | Binary::WeakUntil, _, Some(true)) => Some(Formula::constant(true)),
            (Binary::StrongRelease, Some(false), _) | (Binary::StrongRelease, _, Some(false)) => {
                Some(Formula::constant(false))
            }
            (Binary::Equivalent | Binary::Xor, Some(a), Some(b)) => {
                Some(Formula::constant((a == b) == (*operator == Binary::Equivalent)))
            }
            (Binary::Implies, _, Some(false)) => Some(negation(left)),
            (Binary::Implies | Binary::Release | Binary::StrongRelease, Some(true), _)
            | (Binary::Until | Binary::WeakUntil | Binary::Since, Some(false), _)
            | (Binary::Until | Binary::Release | Binary::Since, _, Some(_)) => Some(right.clone()),
            (Binary::Until, Some(true), _) => Some(right.eventually()),
            (Binary::Release, Some(false), _) => Some(right.always()),
            (Binary::WeakUntil, _, Some(false)) => Some(left.always()),
            _ => None,
        },
        Node::Constant(_) | Node::Atom(_) => None,
    };
    simpler.map(|it| it.standing_for(&formula)).unwrap_or(formula)
}

fn negation(formula: &Formula) -> Formula {
    match formula.node() {
        Node::Constant(value) => Formula::constant(!value),
        Node::Unary(Unary::Not, operand) => operand.clone(),
        _ => formula.negated(),
    }
}
