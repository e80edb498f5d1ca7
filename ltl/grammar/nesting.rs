//! The limit on nesting, and the stack that recursion up to that limit needs.

use super::token::{Token, TokenKind};
use crate::base::{Error, Excerpt, Place, Result, on_large_stack};

/// The deepest nesting of operators and parentheses. A chain of `&` or `|` is one level.
pub(crate) const MAX_DEPTH: usize = 1000;

/// Recursion this deep fits on an ordinary thread: a level takes a few KiB even unoptimised.
const SHALLOW_DEPTH: usize = 100;

/// Does `work`, which recurses through at most `depth` levels, on a stack that is large enough.
/// The length of a text will do for its depth, since each level takes a character at least.
pub(in crate::ltl) fn with_stack_for<T>(depth: usize, work: impl FnOnce() -> T) -> T {
    if depth <= SHALLOW_DEPTH { work() } else { on_large_stack(work) }
}

/// The error for nesting past [`MAX_DEPTH`].
pub(crate) fn too_deep(place: Place) -> Error {
    Error::at(place, format!("this is nested more deeply than the limit of {MAX_DEPTH} levels"))
}

/// Refuses too many open brackets and prefix operators, before the parser recurses into them.
pub(super) fn check_nesting(excerpt: &Excerpt, tokens: &[Token<'_>]) -> Result<()> {
    let mut enclosing = vec![];
    let mut depth = 0;
    // The depth just inside the innermost open bracket. `enclosing` has those of the others.
    let mut floor = 0;
    for token in tokens {
        match token.kind {
            TokenKind::Mark('(' | '[' | '{') | TokenKind::Call | TokenKind::Poll => {
                enclosing.push(floor);
                // `G(` is one level.
                depth = depth.max(floor + 1);
                floor = depth;
            }
            TokenKind::Mark(')' | ']' | '}') => {
                floor = enclosing.pop().unwrap_or(0);
                depth = floor;
            }
            // Its body reaches to the next closing bracket.
            TokenKind::Quantifier(_) => {
                depth += 1;
                floor = depth;
            }
            _ if token.is_prefix() || token.text == "-" => depth += 1,
            _ => depth = floor,
        }
        if depth > MAX_DEPTH {
            return Err(too_deep(excerpt.place(token.span())));
        }
    }
    Ok(())
}
