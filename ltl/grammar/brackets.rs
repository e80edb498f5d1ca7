//! Brackets in Spin's dialect. `spin -f` hands one that has only C's operators to the C compiler,
//! so `(x & 4)` tests a bit there, as it does in Promela.

use super::token::{Token, TokenKind, symbol};
use crate::base::Span;
use crate::ltl::dialect::Dialect;

/// The tokens in `span` as Promela reads them, unless one is an operator that C does not have.
pub(in crate::ltl) fn as_promela<'a>(tokens: &[Token<'a>], span: &Span) -> Option<Vec<Token<'a>>> {
    let first = tokens.partition_point(|token| token.start < span.start);
    let inside = tokens[first..].iter().take_while(|token| token.start < span.end);
    let in_c = |token: &Token<'a>| match (token.kind, token.text) {
        (_, "&" | "|" | "^") => {
            Some(Token { kind: symbol(token.text, Dialect::Promela)?.0, ..*token })
        }
        (TokenKind::Junction(_), "&&" | "||") => Some(*token),
        (TokenKind::Junction(_) | TokenKind::Binary(_) | TokenKind::Quantifier(_), _) => None,
        (TokenKind::Temporal(_) | TokenKind::Bounded(_) | TokenKind::Delayed(..), _) => None,
        _ => Some(*token),
    };
    inside.map(in_c).collect()
}
