//! From text to a parse tree. Formulas, atoms and the steps of traces share this one grammar.
//!
//! [`tokens`] decides which words are operators, and [`tree`] builds one [`Tree`] for temporal and
//! C-like operators alike. What a tree means is for the caller to say. A *predicate* is an atom
//! with C's operators in it, such as `x + 1 > y[0]`.

mod bounds;
mod brackets;
mod lex;
mod nesting;
mod operands;
mod rules;
mod smv;
mod syntax_error;
mod token;
mod tree;
mod word;

pub(super) use self::brackets::as_promela;
pub(super) use self::lex::{Words, tokens};
pub(super) use self::nesting::with_stack_for;
pub(crate) use self::nesting::{MAX_DEPTH, too_deep};
pub(super) use self::rules::tree;
pub(super) use self::token::{Level, Token, TokenKind, keyword};
pub(super) use self::tree::{Shape, Tree};
pub(super) use self::word::{continues_word, is_reserved};
pub(crate) use self::word::{is_promela_function, leading_word};
