//! Taking formulas apart and putting them together, one node at a time.

use super::grammar::MAX_DEPTH;
use super::operator::{MAX_BOUND, MAX_PAST_BOUND};
use super::quote::LONGEST_QUOTED;
use super::syntax::{Formula, Node};
use super::{Binary, Bounded, Junction, Unary};
use crate::base::{Error, Result, abridged};

/// The largest size of a built formula. Operands are shared, so a few dozen calls could otherwise
/// make a tree that no walk would get to the end of.
const MAX_SIZE: usize = 10_000_000;

/// The top node of a formula, with its operands. [`Formula::view`] gives one, and
/// [`Formula::build`] takes one.
///
/// ```
/// use lariat::ltl::{Binary, Formula, View};
///
/// let formula: Formula = "busy U n>3".parse()?;
/// let View::Binary(Binary::Until, _, goal) = formula.view() else { panic!() };
/// assert_eq!(goal.view(), View::Atom("n > 3"));
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum View<'a> {
    /// `true` or `false`.
    Constant(bool),
    /// A name or a predicate, without quotes around it.
    Atom(&'a str),
    /// An operator such as `G`, and its operand.
    Unary(Unary, &'a Formula),
    /// An operator such as `F[1..3]`, and its operand.
    Bounded(Bounded, &'a Formula),
    /// An operator such as `U`, and its left and right operands.
    Binary(Binary, &'a Formula, &'a Formula),
    /// A chain of `&` or `|`. In a formula it has two operands or more.
    Junction(Junction, &'a [Formula]),
}

impl Formula {
    /// The top node and its operands.
    pub fn view(&self) -> View<'_> {
        match self.node() {
            Node::Constant(value) => View::Constant(*value),
            Node::Atom(atom) => View::Atom(atom),
            Node::Unary(operator, operand) => View::Unary(*operator, operand),
            Node::Bounded(operator, operand) => View::Bounded(*operator, operand),
            Node::Binary(operator, left, right) => View::Binary(*operator, left, right),
            Node::Junction(operator, operands) => View::Junction(*operator, operands),
        }
    }

    /// The formula with this top node. It shares the operands, and does not copy them.
    ///
    /// An atom's text is taken as if it stood in double quotes: it is one atom whatever it holds,
    /// and its spelling is kept, so `n>3` is not the atom `n > 3`. A junction of one operand is that
    /// operand, and a junction of none is `true` for `&` and `false` for `|`.
    ///
    /// # Errors
    ///
    /// - An atom is blank, or has a control character such as a line break.
    /// - A window runs backwards, or ends more than 1,000,000 steps ahead or 10,000 back.
    /// - The formula would have a [`depth`](Self::depth) over 1,000 or a [`size`](Self::size) over
    ///   10,000,000. One junction of many operands is only one level.
    ///
    /// ```
    /// use lariat::ltl::{Bounded, Formula, Junction, View};
    ///
    /// let doors = ["open[0]", "back door"].map(|name| Formula::build(View::Atom(name)).unwrap());
    /// let any = Formula::build(View::Junction(Junction::Or, &doors))?;
    /// let soon = Formula::build(View::Bounded(Bounded::Eventually(0, 5), &any))?;
    /// assert_eq!(soon.to_string(), r#"F[0..5](open[0] | "back door")"#);
    /// assert!(Formula::build(View::Bounded(Bounded::Eventually(5, 0), &any)).is_err());
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn build(top: View<'_>) -> Result<Self> {
        let formula = match top {
            View::Constant(value) => Self::constant(value),
            View::Atom(text) => {
                check_atom(text)?;
                Self::atom(text)
            }
            View::Unary(operator, operand) => Self::unary(operator, operand.clone()),
            View::Bounded(operator, operand) => Self::new(Node::Bounded(operator, operand.clone())),
            View::Binary(operator, left, right) => {
                Self::binary(operator, left.clone(), right.clone())
            }
            View::Junction(operator, operands) => Self::junction(operator, operands.to_vec()),
        };
        check_window(formula.node())?;
        if formula.depth() > MAX_DEPTH {
            let message = format!("the formula is deeper than the limit of {MAX_DEPTH} levels");
            return Err(Error::new(message));
        }
        if formula.size() > MAX_SIZE {
            let message = format!("the formula is larger than the limit of {MAX_SIZE} nodes");
            return Err(Error::new(message));
        }
        Ok(formula)
    }
}

/// Refuses a text that would not print on one line, or not read back.
fn check_atom(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::new("an atom cannot be blank"));
    }
    if text.contains(char::is_control) {
        let text = abridged(text, LONGEST_QUOTED);
        return Err(Error::new(format!("the atom {text:?} has a control character")));
    }
    Ok(())
}

fn check_window(node: &Node) -> Result<()> {
    let limit = if node.is_past() { MAX_PAST_BOUND } else { MAX_BOUND };
    match node.window() {
        Some((from, to)) if to < from => {
            Err(Error::new(format!("the range {from}..{to} runs backwards")))
        }
        Some((_, to)) if to > limit => {
            Err(Error::new(format!("the bound {to} is over the limit of {limit}")))
        }
        _ => Ok(()),
    }
}
