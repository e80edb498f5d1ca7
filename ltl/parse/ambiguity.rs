//! Chains of logical operators that a reader, or another tool, could take differently.

use crate::base::{Diagnostic, Error, Excerpt, Result, Span};
use crate::ltl::dialect::Dialect;
use crate::ltl::grammar::{Level, Shape, Token, TokenKind, Tree};
use crate::ltl::print::Notation;
use crate::ltl::syntax::Formula;
use crate::ltl::{Binary, Junction};

fn number<'a>(tree: &Tree<'a>) -> Option<&'a str> {
    match &tree.shape {
        Shape::Leaf(token) if token.kind == TokenKind::Number => Some(token.text),
        _ => None,
    }
}

/// Whether `tree` is the `4` of `flags & 4`, or the `4 != 0` of `flags & 4 != 0`.
fn is_mask(tree: &Tree<'_>) -> bool {
    match &tree.shape {
        Shape::Chain(sides, between) if matches!(between[0].kind, TokenKind::Arithmetic(_)) => {
            !tree.is_parenthesised() && sides.iter().all(|side| number(side).is_some())
        }
        _ => number(tree).is_some_and(|text| !matches!(text, "0" | "1")),
    }
}

/// Refuses a logical operator that looks like a test of bits, as in `flags & 4` and `flags & 1`.
pub(super) fn mask(
    excerpt: &Excerpt,
    left: &Tree<'_>,
    operator: &Token<'_>,
    right: &Tree<'_>,
) -> Result<()> {
    if !matches!(operator.text, "&" | "|" | "^") {
        return Ok(());
    }
    let is_variable = left.is_leaf(TokenKind::Name)
        || left.is_leaf(TokenKind::Backquoted)
        || matches!(left.shape, Shape::Suffix(..));
    let is_lowest_bit = operator.kind == TokenKind::Junction(Junction::And)
        && is_variable
        && number(right) == Some("1");
    if !(is_lowest_bit || is_mask(left) || is_mask(right)) {
        return Ok(());
    }
    let text = |span: Span| &excerpt.text()[span];
    let span = left.outer.start..right.outer.end;
    let mask_end = match &right.shape {
        Shape::Chain(sides, _) if is_mask(right) => sides[0].outer.end,
        _ => span.end,
    };
    let test = if mask_end < span.end { text(mask_end..span.end) } else { " != 0" };
    let bitwise = format!("({}){test}", text(span.start..mask_end));
    let logical = if operator.text == "^" { "xor".into() } else { operator.text.repeat(2) };
    let message = format!("`{}` reads two ways", text(span.clone()));
    Err(Error::at(excerpt.place(span), message)
        .note(format!("to test bits, write `{bitwise}`"))
        .note(format!("for the logical operator, write `{logical}` between two formulas")))
}

/// The warning for a chain that was read as `formula`, if another dialect groups it differently.
/// `is_spin_bracket` tells that it stands in a bracket of Spin's dialect, which is read as Promela.
pub(super) fn grouping(
    formula: &Formula,
    operands: &[Tree<'_>],
    operators: &[Token<'_>],
    dialect: Dialect,
    is_spin_bracket: bool,
) -> Option<Diagnostic> {
    let is_equivalence = |token: &Token<'_>| token.kind == TokenKind::Binary(Binary::Equivalent);
    let mut directed = operators
        .iter()
        .filter(|token| matches!(token.level(), Some(Level::Implication | Level::Until)));
    // As in `a U b U c`. A chain of `<->` means the same either way.
    let depends_on_associativity = directed.clone().count() > 1 && !directed.all(is_equivalence);
    // `spin -f` has no single `&` or `|`, so a formula with those was not meant for it.
    let is_spins = |token: &Token<'_>| matches!(token.text, "&&" | "||" | "/\\" | "\\/");
    // As in `a || b && c`, where a tighter operator follows a looser one.
    let depends_on_precedence = operators.windows(2).any(|pair| pair[0].level() < pair[1].level())
        || operands[1..].iter().any(|operand| match &operand.shape {
            Shape::Chain(_, inner) => !operand.is_parenthesised() && is_spins(&inner[0]),
            _ => false,
        });
    let others = match dialect {
        Dialect::Spot | Dialect::Smv => return None,
        _ if !(depends_on_associativity || depends_on_precedence) => return None,
        _ if is_spin_bracket => {
            "that is how `spin -f` reads it, and ltl2ba goes from left to right"
        }
        Dialect::Default if depends_on_associativity => "Spin groups it to the left",
        _ if depends_on_associativity => "Spot and Lariat's default syntax group it to the right",
        Dialect::Spin => "Spot, `ltl` blocks and Lariat's default syntax bind `&&`, then `||`",
        _ => "`spin -f` and ltl2ba read it from left to right",
    };
    let notation = if depends_on_precedence { Notation::Promela } else { formula.notation() };
    let message = format!("this chain is read as `{}`", formula.printed(notation));
    let warning = Diagnostic::warning("ambiguous-chain", message);
    Some(warning.note(format!("{others}; parentheses settle it")))
}
