//! The parts of a property that a report on a log names.
//!
//! In `G(req -> F ack)`, `ack` is a *goal*: a condition that some later row must meet. `req` is a
//! *trigger*: if no row meets it, the property demands nothing.

use crate::ltl::syntax::Node;
use crate::ltl::{Binary, Bounded, Formula, Junction, Unary};
use crate::properties::occurrences::{Occurrence, occurrences};
use crate::properties::suite::Reading;

/// The most goals that are monitored for one property. They only explain a verdict.
const MOST_GOALS: usize = 32;

#[derive(PartialEq)]
pub(super) struct Trigger {
    /// It has no future operators.
    pub condition: Formula,
    /// The only row at which the property looks at it, from 1. `None` if there are several.
    pub row: Option<u32>,
}

impl Trigger {
    /// The formula that a log satisfies if the trigger fires in it.
    pub(super) fn fires(&self) -> Formula {
        match self.row {
            Some(row) => {
                Formula::new(Node::Bounded(Bounded::Next(row - 1), self.condition.clone()))
            }
            None => self.condition.eventually(),
        }
    }
}

/// Whether the formula demands something of every row, so that no rows satisfy it for good.
pub(super) fn is_endless(formula: &Formula) -> bool {
    match formula.node() {
        Node::Unary(Unary::Always, _) => true,
        Node::Unary(Unary::Not, operand) => {
            matches!(operand.node(), Node::Unary(Unary::Eventually, _))
        }
        Node::Junction(Junction::And, parts) => parts.iter().any(is_endless),
        _ => false,
    }
}

/// The goals of a formula. If there are several, their disjunction is added as the last.
pub(super) fn goals(formula: &Formula) -> Vec<Formula> {
    let mut goals = Vec::new();
    add_goals(formula, true, false, &mut goals);
    goals.extend((goals.len() > 1).then(|| Formula::any(goals.clone())));
    goals
}

/// `is_positive`: `formula` is under an even number of negations. `is_awaited`: the nearest
/// temporal operator above it, with that polarity, waits for it to become true.
fn add_goals(formula: &Formula, is_positive: bool, is_awaited: bool, goals: &mut Vec<Formula>) {
    if !formula.is_temporal() {
        let goal = match formula.node() {
            _ if is_positive => formula.clone(),
            Node::Unary(Unary::Not, operand) => operand.clone(),
            _ => formula.negated(),
        };
        if is_awaited
            && !goal.atoms().is_empty()
            && !goals.contains(&goal)
            && goals.len() < MOST_GOALS
        {
            goals.push(goal);
        }
        return;
    }
    for (at, operand) in formula.operands().enumerate() {
        let (keeps_sign, is_awaited) = match formula.node() {
            Node::Unary(Unary::Not, _) => (false, is_awaited),
            Node::Binary(Binary::Implies, ..) => (at == 1, is_awaited),
            Node::Junction(..) | Node::Binary(Binary::Equivalent | Binary::Xor, ..) => {
                (true, is_awaited)
            }
            Node::Unary(Unary::Next, _) | Node::Bounded(Bounded::Next(_), _) => (true, true),
            Node::Unary(Unary::Eventually, _)
            | Node::Bounded(Bounded::Eventually(..), _)
            | Node::Binary(Binary::StrongRelease, ..) => (true, is_positive),
            Node::Unary(Unary::Always, _)
            | Node::Bounded(Bounded::Always(..), _)
            | Node::Binary(Binary::WeakUntil, ..) => (true, !is_positive),
            Node::Binary(Binary::Until | Binary::BoundedUntil(..), ..) => {
                (true, is_positive && at == 1)
            }
            Node::Binary(Binary::Release, ..) => (true, !is_positive && at == 1),
            _ => (true, false),
        };
        add_goals(operand, is_positive == keeps_sign, is_awaited, goals);
    }
}

/// A pattern's triggers, and the left side of each `->` in positive position. One with future
/// operators is weakened to a condition that a row can meet, or left out if there is none.
pub(super) fn triggers(reading: &Reading) -> Vec<Trigger> {
    let arguments = reading.pattern.iter().flat_map(|pattern| &pattern.arguments);
    let mut written: Vec<_> =
        arguments.filter(|it| it.is_trigger).map(|it| (it.formula.clone(), None)).collect();
    let with_row = |parts: Vec<Occurrence>, row| parts.into_iter().rev().map(move |it| (it, row));
    let first = row_of_operands(&reading.formula, Some(1));
    let mut stack = Vec::from_iter(with_row(occurrences(reading), first));
    while let Some((part, row)) = stack.pop() {
        written.extend(part.premise.map(|premise| (premise, row)));
        stack.extend(with_row(part.children, row_of_operands(&part.formula, row)));
    }
    let mut triggers = Vec::new();
    for (formula, row) in written {
        let trigger = match necessary_now(&formula) {
            Some(condition) => Some(Trigger { condition, row }),
            None => necessary_somewhere(&formula).map(|condition| Trigger { condition, row: None }),
        };
        triggers.extend(trigger.filter(|trigger| !triggers.contains(trigger)));
    }
    triggers
}

/// The only row at which the operands of `formula` are looked at, given that of `formula` itself.
fn row_of_operands(formula: &Formula, row: Option<u32>) -> Option<u32> {
    match formula.node() {
        Node::Unary(Unary::Next, _) => row?.checked_add(1),
        Node::Bounded(Bounded::Next(steps), _) => row?.checked_add(*steps),
        node => row.filter(|_| !node.is_temporal()),
    }
}

/// A condition without future operators that some row meets if `formula` is ever true.
fn necessary_somewhere(formula: &Formula) -> Option<Formula> {
    match formula.node() {
        Node::Unary(Unary::Eventually | Unary::Always, operand) => necessary_somewhere(operand),
        _ => necessary_now(formula),
    }
}

/// A condition without future operators that every row meets at which `formula` is true.
fn necessary_now(formula: &Formula) -> Option<Formula> {
    let looks_ahead = |part: &Formula| part.node().is_future();
    match formula.node() {
        _ if !formula.occurrences().any(looks_ahead) => Some(formula.clone()),
        Node::Junction(Junction::And, parts) => {
            let parts: Vec<_> = parts.iter().filter_map(necessary_now).collect();
            (!parts.is_empty()).then(|| Formula::all(parts))
        }
        Node::Unary(Unary::Always, operand) => necessary_now(operand),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(formulas: Vec<Formula>) -> Vec<String> {
        formulas.iter().map(Formula::to_string).collect()
    }

    #[test]
    fn only_what_must_come_is_a_goal() {
        let goals = |text: &str| texts(goals(&text.parse().unwrap()));
        assert_eq!(goals("G(req -> busy U (ack | nak))"), ["ack | nak"]);
        assert_eq!(goals("!F G !up & G !crash"), ["up"]);
        assert_eq!(goals("F a | X b"), ["a", "b", "a | b"]);
    }

    #[test]
    fn a_trigger_is_cut_down_to_what_a_prefix_can_show() {
        let formula: Formula = "G(open & O key & F shut -> (ask -> X[2] reply))".parse().unwrap();
        let conditions = triggers(&formula.into()).into_iter().map(|it| it.condition);
        assert_eq!(texts(conditions.collect()), ["open & O key", "ask"]);
    }
}
