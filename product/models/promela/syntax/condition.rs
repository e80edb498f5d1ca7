//! The arithmetic of `#if`.

use chumsky::pratt::{infix, left, prefix, right};
use chumsky::prelude::*;

use super::lexeme;
use super::macros::Macros;
use super::token::{Kind, Token};
use crate::ltl::text::Result;

/// `None` after a division by zero, which is an error only if its value is needed.
type Value = Option<i64>;

#[derive(Clone, Copy, PartialEq)]
enum Piece<'a> {
    Number(i64),
    Word { text: &'a str, defined: bool },
    Symbol(&'a str),
}

const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(super) fn holds(tokens: &[Token], macros: &Macros, directive: &Token) -> Result<bool> {
    super::outline::check_brackets(tokens)?;
    let pieces: Vec<_> = tokens.iter().map(|token| piece(token, macros)).collect();
    match grammar().parse(&pieces).into_result() {
        Ok(Some(value)) => Ok(value != 0),
        Ok(None) => Err(directive.error("this condition divides by zero")),
        Err(errors) => {
            let at = errors.first().and_then(|error| tokens.get(error.span().start));
            Err(at.unwrap_or(directive).error("`#if` takes an integer expression"))
        }
    }
}

fn piece<'a>(token: &'a Token, macros: &Macros) -> Piece<'a> {
    let digits = token.text.trim_end_matches(['u', 'U', 'l', 'L']);
    let number = match (token.kind, digits.strip_prefix("0x").or(digits.strip_prefix("0X"))) {
        (Kind::Word, _) => {
            return Piece::Word { text: &token.text, defined: macros.is_defined(&token.text) };
        }
        (Kind::Character, _) => Some(lexeme::character(&token.text).into()),
        (Kind::Number, Some(hexadecimal)) => i64::from_str_radix(hexadecimal, 16).ok(),
        (Kind::Number, None) if digits.starts_with('0') => i64::from_str_radix(digits, 8).ok(),
        (Kind::Number, None) => digits.parse().ok(),
        _ => None,
    };
    number.map_or(Piece::Symbol(&token.text), Piece::Number)
}

fn grammar<'a>() -> impl Parser<'a, &'a [Piece<'a>], Value, extra::Err<Cheap>> {
    let symbol = |text| just(Piece::Symbol(text));
    let among = |texts: &'static [&'static str]| {
        select! { Piece::Symbol(text) if texts.contains(&text) => text }
    };
    // Each level of binding retries a phrase that fails, so nested failures are remembered.
    recursive(|expression| {
        let name = select! { Piece::Word { defined, .. } => Some(i64::from(defined)) };
        let operand = choice((
            select! { Piece::Word { text: "defined", .. } => () }
                .ignore_then(name.or(name.delimited_by(symbol("("), symbol(")")))),
            select! { Piece::Number(value) => Some(value), Piece::Word { .. } => Some(0) },
            expression.clone().delimited_by(symbol("("), symbol(")")).memoized().boxed(),
        ));
        let binary = LEVELS.iter().zip(1..).map(|(texts, level)| {
            infix(left(level), among(texts), |a, operator, b, _| apply(operator, a, b))
        });
        let unary = prefix(11, among(&["!", "!!", "-", "+", "~"]), |operator, a: Value, _| {
            a.map(|a| match operator {
                "!" => i64::from(a == 0),
                "!!" => i64::from(a != 0),
                "-" => a.wrapping_neg(),
                "~" => !a,
                _ => a,
            })
        });
        let middle = expression.delimited_by(symbol("?"), symbol(":")).memoized().boxed();
        let choose = infix(
            right(0),
            middle,
            |condition: Value, yes: Value, no: Value, _| {
                if condition? != 0 { yes } else { no }
            },
        );
        operand.boxed().pratt((binary.collect::<Vec<_>>(), unary, choose)).boxed()
    })
}

fn apply(operator: &str, a: Value, b: Value) -> Value {
    let a = a?;
    Some(match operator {
        "||" => i64::from(a != 0 || b? != 0),
        "&&" => i64::from(a != 0 && b? != 0),
        "|" => a | b?,
        "^" => a ^ b?,
        "&" => a & b?,
        "==" => i64::from(a == b?),
        "!=" => i64::from(a != b?),
        "<" => i64::from(a < b?),
        "<=" => i64::from(a <= b?),
        ">" => i64::from(a > b?),
        ">=" => i64::from(a >= b?),
        "<<" => a.wrapping_shl(b? as u32),
        ">>" => a.wrapping_shr(b? as u32),
        "+" => a.wrapping_add(b?),
        "-" => a.wrapping_sub(b?),
        "*" => a.wrapping_mul(b?),
        "/" => a.checked_div(b?)?,
        _ => a.checked_rem(b?)?,
    })
}
