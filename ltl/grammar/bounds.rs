//! The bounds of an operator, as in `X[3]`, `F[0..5]` and `U[2,4]`.

use super::token::TokenKind;
use super::word::{leading, starts_operand};
use crate::base::{Error, Place, Result};
use crate::ltl::operator::{Binary, Bounded, MAX_BOUND, MAX_PAST_BOUND, Unary};

/// Reads `[n]`, `[a..b]` or `[a..]` after the `operator` that takes the first `skip` bytes of
/// `text`, and gives the kind and length of the whole. `None` if there are no brackets, or they are
/// an index. `place` gives the place of a start of `text`.
pub(super) fn bounds(
    operator: TokenKind,
    text: &str,
    skip: usize,
    place: &dyn Fn(usize) -> Place,
) -> Result<Option<(TokenKind, usize)>> {
    use TokenKind::Temporal;
    use Unary::{Always, Eventually, Historically, Next, Once, Yesterday};
    let Some(opened) = text[skip..].trim_start().strip_prefix('[') else { return Ok(None) };
    let inside = leading(opened, |c| c.is_ascii_digit() || " .:,$!-".contains(c));
    let Some(after) = opened[inside.len()..].strip_prefix(']') else { return Ok(None) };
    let range = ["..", ":", ","].iter().find_map(|joint| inside.split_once(joint));
    if inside.is_empty() || (range.is_none() && !starts_operand(after)) {
        return Ok(None);
    }
    let length = text.len() - after.len();
    let fault = |message: String| Error::at(place(length), message);
    let limit = match operator {
        Temporal(Yesterday | Once | Historically) | TokenKind::Binary(Binary::Since) => {
            MAX_PAST_BOUND
        }
        _ => MAX_BOUND,
    };
    let bound = |text: &str| {
        // On infinite runs, Spot's strong `X[!]` is plain `X`.
        let bound = text.trim().trim_end_matches('!').parse().ok();
        let refused = || fault(format!("a bound must be a whole number from 0 to {limit}"));
        bound.filter(|bound| *bound <= limit).ok_or_else(refused)
    };
    let window = |(from, to)| match (bound(from)?, bound(to)?) {
        (from, to) if to < from => Err(fault(format!("the range {from}..{to} runs backwards"))),
        window => Ok(window),
    };
    let bounded = |make: fn(u32, u32) -> Bounded, range| {
        window(range).map(|(from, to)| TokenKind::Bounded(make(from, to)))
    };
    let binary = |make: fn(u32, u32) -> Binary, range| {
        window(range).map(|(from, to)| TokenKind::Binary(make(from, to)))
    };
    let kind = match (operator, range) {
        (Temporal(Next), None) if inside == "!" => operator,
        (Temporal(Next), None) => TokenKind::Bounded(Bounded::Next(bound(inside)?)),
        (Temporal(Yesterday), None) => TokenKind::Bounded(Bounded::Yesterday(bound(inside)?)),
        (Temporal(later @ (Eventually | Always)), Some((from, to)))
            if matches!(to.trim(), "" | "$") =>
        {
            TokenKind::Delayed(bound(from)?, later)
        }
        (Temporal(Eventually), Some(range)) => bounded(Bounded::Eventually, range)?,
        (Temporal(Always), Some(range)) => bounded(Bounded::Always, range)?,
        (Temporal(Once), Some(range)) => bounded(Bounded::Once, range)?,
        (Temporal(Historically), Some(range)) => bounded(Bounded::Historically, range)?,
        (TokenKind::Binary(Binary::Until), Some(range)) => binary(Binary::BoundedUntil, range)?,
        (TokenKind::Binary(Binary::Since), Some(range)) => binary(Binary::BoundedSince, range)?,
        _ => {
            return Err(fault("this operator does not take these bounds".to_owned())
                .note("`X` and `Y` take `[n]`; `F`, `G`, `U`, `O`, `H` and `S` take `[a..b]`"));
        }
    };
    Ok(Some((kind, length)))
}
