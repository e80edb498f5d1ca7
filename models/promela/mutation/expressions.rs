//! The slips inside expressions.

use std::sync::Arc;

use super::site::{Change, Site};
use crate::base::{Place, Span};
use crate::models::promela::program::Operator;
use crate::models::promela::syntax::quotation;
use crate::models::promela::syntax::tree::{ExprKind, ParsedExpr};

/// Each comparison with its spelling, beside the one that is off by one.
const ORDERS: [[(Operator, &str); 2]; 2] = [
    [(Operator::Less, "<"), (Operator::AtMost, "<=")],
    [(Operator::Greater, ">"), (Operator::AtLeast, ">=")],
];

/// Offers the slips in `parts`, which lie inside `whole`, if each has text of its own there.
pub(super) fn all(site: &mut Site, whole: &Place, mut parts: Vec<&mut ParsedExpr>) {
    let span = |part: &ParsedExpr| {
        Arc::ptr_eq(part.place.source(), whole.source()).then(|| part.place.span())
    };
    let Some(spans) = parts.iter().map(|it| span(it)).collect::<Option<Vec<_>>>() else { return };
    let is_inside = |it: &Span| {
        whole.span().start <= it.start && it.end <= whole.span().end && *it != whole.span()
    };
    if spans.iter().all(is_inside) && spans.is_sorted_by(|a, b| a.end <= b.start) {
        parts.iter_mut().for_each(|part| one(site, part));
    }
}

/// The value of a number, or of a word that stands for one.
pub(super) fn literal(expr: &ParsedExpr) -> Option<i32> {
    match (&*expr.kind, expr.plain_name()) {
        (ExprKind::Number(value), _) => Some(*value),
        (_, Some("true" | "skip")) => Some(1),
        (_, Some("false")) => Some(0),
        _ => None,
    }
}

pub(super) fn one(site: &mut Site, expr: &mut ParsedExpr) {
    let place = expr.place.clone();
    if let Some(other) = literal(expr).and_then(|value| constant(site, &place, value)) {
        *expr.kind = ExprKind::Number(other);
    }
    let truth = matches!(*expr.kind, ExprKind::All(_));
    match &mut *expr.kind {
        ExprKind::All(operands) | ExprKind::Any(operands) => {
            let operator = if truth { "&&" } else { "||" };
            let is_written = operands
                .windows(2)
                .all(|it| between(&it[0].place, &it[1].place).is_some_and(|it| it.1 == operator));
            for operand in
                operands.iter_mut().filter(|it| is_written && is_balanced(it.place.text()))
            {
                if literal(operand) != Some(truth.into())
                    && site.offer(Change::Operand, operand.place.span(), &truth.to_string())
                {
                    *operand.kind = ExprKind::Number(truth.into());
                    return;
                }
            }
        }
        ExprKind::Binary(operator, left, right) => {
            let pairs = ORDERS.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
            for ((own, spelling), (other, replacement)) in pairs {
                let written = || between(&left.place, &right.place).filter(|it| it.1 == spelling);
                let Some((gap, _)) = (*operator == own).then(written).flatten() else { continue };
                let start =
                    place.source().text()[gap.clone()].find(spelling).map(|at| gap.start + at);
                if start.is_some_and(|at| {
                    site.offer(Change::Comparison, at..at + spelling.len(), replacement)
                }) {
                    *operator = other;
                    return;
                }
            }
        }
        _ => {}
    }
    all(site, &place, expr.parts_mut());
}

/// The span between two places, and its text without blanks, comments and parentheses.
fn between(left: &Place, right: &Place) -> Option<(Span, String)> {
    let gap = left.span().end..right.span().start;
    (Arc::ptr_eq(left.source(), right.source()) && gap.start <= gap.end)
        .then(|| (gap.clone(), quotation(&left.source().place(gap)).replace([' ', '(', ')'], "")))
}

/// Text that starts or ends among the arguments of a macro is not.
fn is_balanced(text: &str) -> bool {
    let mut depths = text.chars().scan(0, |depth, c| {
        *depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        Some(*depth)
    });
    depths.clone().all(|depth| depth >= 0) && depths.by_ref().last() == Some(0)
}

/// The value that is to take the place of a constant.
fn constant(site: &mut Site, place: &Place, value: i32) -> Option<i32> {
    let text = place.text();
    // In an inline, a parameter may stand for a number.
    let is_name =
        place.filled_text() == text && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    let mut slips = Vec::new();
    if let Ok(truth) = text.parse::<bool>() {
        slips.push(((!truth).into(), (!truth).to_string()));
    } else {
        // Few variables can hold one less than 0.
        for (other, sign) in
            [(value.checked_add(1), '+'), (value.checked_sub(1).filter(|_| value != 0), '-')]
        {
            match other {
                Some(other) if text.parse() == Ok(value) => slips.push((other, other.to_string())),
                Some(other) if is_name => slips.push((other, format!("({text} {sign} 1)"))),
                _ => {}
            }
        }
    }
    slips.iter().find(|it| site.offer(Change::Constant, place.span(), &it.1)).map(|it| it.0)
}
