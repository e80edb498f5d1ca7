//! Reading traces.

use std::iter::repeat_n;

use super::Trace;
use super::step::{Fact, TraceStep};
use crate::base::{Error, Excerpt, Place, Result, Span};
use crate::ltl::atom::{Arithmetic, Atom, Expression, Scalar, expression};
use crate::ltl::dialect::Dialect;
use crate::ltl::grammar::{self, Shape, Token, TokenKind, Tree, Words};
use crate::ltl::operator::Junction;

/// The most steps that repetition may bring a trace's prefix, or its cycle, to.
const MAX_REPEATED: usize = 1_000_000;

pub(super) fn trace(excerpt: &Excerpt, arithmetic: Arithmetic) -> Result<Trace> {
    let (tokens, _) = grammar::tokens(excerpt, Dialect::Default, Words::Names)?;
    let fault = |span: Span, message: &str| Error::at(excerpt.place(span), message);
    let opens_cycle =
        |pair: &[Token<'_>]| pair[0].text.eq_ignore_ascii_case("cycle") && pair[1].text == "{";
    let Some(start) = tokens.windows(2).position(opens_cycle) else {
        return Err(Error::at(excerpt.whole(), "a trace must end with `cycle{...}`")
            .note("a run is infinite: end with `; cycle{-}` if nothing more happens"));
    };
    let (prefix, rest) = (&tokens[..start], &tokens[start + 2..]);
    let opening = tokens[start + 1].span();
    let Some(end) = rest.iter().position(|token| token.text == "}") else {
        return Err(fault(opening, "this `{` is never closed"));
    };
    if let Some(extra) = rest[end + 1..].iter().find(|token| token.text != ";") {
        return Err(fault(extra.span(), "nothing can follow the cycle, which repeats for ever"));
    }
    if prefix.last().is_some_and(|token| token.text != ";") {
        return Err(fault(tokens[start].span(), "expected `;` before the cycle"));
    }
    if end == 0 {
        let error = fault(opening.start..rest[end].span().end, "the cycle is empty");
        return Err(error.note("write `cycle{-}` for a step at which nothing holds"));
    }
    let mut all = steps(excerpt, prefix, arithmetic)?;
    let prefix = all.len();
    all.extend(steps(excerpt, &rest[..end], arithmetic)?);
    Ok(Trace { steps: all, prefix })
}

fn steps(
    excerpt: &Excerpt,
    tokens: &[Token<'_>],
    arithmetic: Arithmetic,
) -> Result<Vec<TraceStep>> {
    let mut all = Vec::new();
    for tokens in tokens.split_inclusive(|token| token.text == ";") {
        let body = match tokens {
            [end] if end.text == ";" => {
                return Err(Error::at(
                    excerpt.place(end.span()),
                    "the step before this `;` is empty",
                )
                .note("write `-` for a step at which nothing holds"));
            }
            [body @ .., Token { text: ";", .. }] | body => body,
        };
        let (body, count) = repeated(excerpt, body, MAX_REPEATED.saturating_sub(all.len()))?;
        all.extend(repeat_n(step(excerpt, body, arithmetic)?, count));
    }
    Ok(all)
}

/// A step without the `*100` at its end, and how often it stands, which is at most `room` times.
/// After a comparison that is a product.
fn repeated<'t, 'a>(
    excerpt: &Excerpt,
    tokens: &'t [Token<'a>],
    room: usize,
) -> Result<(&'t [Token<'a>], usize)> {
    let [body @ .., Token { text: "*", .. }, count @ Token { kind: TokenKind::Number, .. }] =
        tokens
    else {
        return Ok((tokens, 1));
    };
    let mut depth = 0;
    let outer = body.iter().filter(|token| {
        depth += i32::from(token.text.ends_with(['(', '[']))
            - i32::from(matches!(token.text, ")" | "]"));
        depth == 0 && body.len() > 1 && matches!(token.kind, TokenKind::Arithmetic(_))
    });
    let place = excerpt.place(count.span());
    match (outer.map(|token| token.text).collect::<Vec<_>>(), body) {
        (_, []) => Ok((tokens, 1)),
        (operators, [first, .., last]) if operators.contains(&"=") => {
            let step = &excerpt.text()[first.start..last.span().end];
            Err(Error::at(place, "a value cannot be a product")
                .note(format!("to repeat the step, write `({step})*{}`", count.text)))
        }
        (operators, _) if !operators.is_empty() => Ok((tokens, 1)),
        _ => match count.text.parse() {
            Ok(count) if (1..=room).contains(&count) => Ok((body, count)),
            _ => Err(Error::at(
                place,
                format!("a count is a whole number from 1, up to a limit of {MAX_REPEATED} steps"),
            )),
        },
    }
}

fn step(excerpt: &Excerpt, tokens: &[Token<'_>], arithmetic: Arithmetic) -> Result<TraceStep> {
    if let [Token { text: "-", .. }] = tokens {
        return Ok(TraceStep::new(vec![], arithmetic));
    }
    let tree = grammar::tree(excerpt, tokens, Dialect::Default, "step")?;
    let mut facts = vec![];
    gather(excerpt, &tree, true, &mut facts)?;
    let step = TraceStep::new(facts, arithmetic);
    if !step.is_possible() {
        return Err(impossible(excerpt, &tree));
    }
    Ok(step)
}

fn impossible(excerpt: &Excerpt, tree: &Tree<'_>) -> Error {
    Error::at(excerpt.place(tree.span.clone()), "this step is impossible: it contradicts itself")
}

fn is_bare_negation(tree: &Tree<'_>) -> bool {
    matches!(&tree.shape, Shape::Prefix(not, _) if not.kind == TokenKind::Not)
        && !tree.is_parenthesised()
}

/// Adds what follows from `tree` having the value `truth`.
fn gather(
    excerpt: &Excerpt,
    tree: &Tree<'_>,
    truth: bool,
    facts: &mut Vec<(Fact, Option<Place>)>,
) -> Result<()> {
    let place = || excerpt.place(tree.span.clone());
    let fact = match &tree.shape {
        Shape::Prefix(not, operand) if not.kind == TokenKind::Not => {
            return gather(excerpt, operand, !truth, facts);
        }
        Shape::Chain(parts, between)
            if truth && between[0].kind == TokenKind::Junction(Junction::And) =>
        {
            return parts.iter().try_for_each(|part| gather(excerpt, part, true, facts));
        }
        Shape::Chain(_, between) if !matches!(between[0].kind, TokenKind::Arithmetic(_)) => {
            let message = "a step must be a conjunction of atoms, negated atoms and values";
            return Err(Error::at(place(), message).note("a trace stands for one run, not a set"));
        }
        Shape::Chain(sides, _) if is_bare_negation(&sides[0]) => {
            return Err(Error::at(place(), "this negation reads two ways")
                .note("put the comparison in parentheses, as in `!(n == 2)`"));
        }
        Shape::Chain(sides, between) if truth && between.len() == 1 && between[0].text == "=" => {
            let value = match expression(&sides[1], excerpt) {
                Some(Expression::Constant(value)) => value,
                Some(Expression::Variable(word)) if sides[1].is_leaf(TokenKind::Name) => {
                    Scalar::Text(word.into())
                }
                _ => {
                    return Err(Error::at(
                        place(),
                        "a value is a number, a name or a quoted string",
                    ));
                }
            };
            Fact::Value(Atom::of(&sides[0], excerpt)?, value)
        }
        _ => {
            let atom = Atom::of(tree, excerpt)?;
            match atom.constant().filter(|_| !tree.is_leaf(TokenKind::Quoted)) {
                Some(value) if value == truth => return Ok(()),
                Some(_) => return Err(impossible(excerpt, tree)),
                None => Fact::Literal(atom, truth),
            }
        }
    };
    facts.push((fact, Some(place())));
    Ok(())
}
