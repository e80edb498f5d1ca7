//! The names that FRET writes for past and bounded formulas, with the meaning that its manual
//! gives them. Its functions on numbers belong to atoms.

use super::indices::{self, integer};
use crate::base::{Diagnostic, Error, Excerpt, Result};
use crate::ltl::grammar::{Shape, TokenKind, Tree};
use crate::ltl::operator::MAX_PAST_BOUND;
use crate::ltl::syntax::{Formula, Node};
use crate::ltl::{Bounded, Unary};

/// Holds at the first time point.
const FIRST: &str = "FTP";
/// Holds at the end of a finite trace.
const LAST: &str = "LAST";
const FUNCTIONS: [&str; 5] = ["preBool", "persisted", "occurred", "persists", "occurs"];

/// The name and the arguments of one of [`FUNCTIONS`].
fn call<'t, 'a>(tree: &'t Tree<'a>) -> Option<(&'a str, &'t [Tree<'a>])> {
    let Shape::Suffix(base, opening, arguments) = &tree.shape else { return None };
    let Shape::Leaf(name) = &base.shape else { return None };
    let is_known = opening.kind == TokenKind::Call && FUNCTIONS.contains(&name.text);
    is_known.then_some((name.text, arguments))
}

pub(super) fn is_operator(tree: &Tree<'_>) -> bool {
    call(tree).is_some() || matches!(&tree.shape, Shape::Leaf(token) if token.text == FIRST)
}

/// The formula of a tree that [`is_operator`]. `read` gives that of an argument.
pub(super) fn formula(
    tree: &Tree<'_>,
    excerpt: &Excerpt,
    read: &mut dyn FnMut(&Tree<'_>) -> Result<Formula>,
) -> Result<Formula> {
    let first_step = || Formula::unary(Unary::WeakYesterday, Formula::constant(false));
    let Some((name, arguments)) = call(tree) else { return Ok(first_step()) };
    let [first, condition] = arguments else {
        let what = if name == "preBool" { "its first value" } else { "a number of steps" };
        let message = format!("`{name}` takes {what} and a condition");
        return Err(Error::at(excerpt.place(tree.span.clone()), message));
    };
    if name == "preBool" {
        let (initial, condition) = (read(first)?, read(condition)?);
        let before = |operator| Formula::unary(operator, condition.clone());
        return Ok(match initial.node() {
            Node::Constant(false) => before(Unary::Yesterday),
            Node::Constant(true) => before(Unary::WeakYesterday),
            _ => Formula::any([Formula::all([first_step(), initial]), before(Unary::Yesterday)]),
        });
    }
    let steps = integer(&excerpt.text()[first.span.clone()]).and_then(|it| it.try_into().ok());
    let Some(steps) = steps.filter(|steps| *steps <= MAX_PAST_BOUND) else {
        let message = format!("`{name}` takes a whole number from 0 to {MAX_PAST_BOUND} first");
        return Err(Error::at(excerpt.place(first.span.clone()), message));
    };
    let condition = read(condition)?;
    let bounded = |operator, operand| Formula::new(Node::Bounded(operator, operand));
    Ok(match name {
        // It is false until there have been that many steps.
        "persisted" => Formula::all([
            bounded(Bounded::Historically(0, steps), condition),
            bounded(Bounded::Yesterday(steps), Formula::constant(true)),
        ]),
        "occurred" => bounded(Bounded::Once(0, steps), condition),
        "persists" => bounded(Bounded::Always(0, steps), condition),
        _ => bounded(Bounded::Eventually(0, steps), condition),
    })
}

/// Refuses `FTP` in a predicate, where it would pass for a variable, and warns of `LAST`.
pub(super) fn check_atom(tree: &Tree<'_>, excerpt: &Excerpt) -> Result<Option<Diagnostic>> {
    if !indices::uses(tree, FIRST) {
        return Ok(indices::uses(tree, LAST).then(|| {
            Diagnostic::warning("last-step", format!("`{LAST}` is a variable like any other here"))
                .at(excerpt.place(tree.span.clone()))
                .note("runs never end, so take FRET's formula for infinite traces")
                .note("if it is a variable, put it in backquotes")
        }));
    }
    let message = format!("`{FIRST}` cannot stand inside a predicate");
    Err(Error::at(excerpt.place(tree.span.clone()), message).note("to compare it, write `<->`"))
}
