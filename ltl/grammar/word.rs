//! What a word looks like, and what the text after it says about whether it is an operator.

use super::token::{TokenKind, keyword, symbol};
use crate::ltl::dialect::Dialect;
use crate::ltl::operator::Junction;

pub(super) fn starts_word(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

pub(in crate::ltl) fn continues_word(c: char) -> bool {
    let is_combining_accent = ('\u{300}'..='\u{36f}').contains(&c);
    c.is_alphanumeric() || c == '_' || is_combining_accent
}

/// The longest start of `text` in which every character `belongs`.
pub(super) fn leading(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())]
}

/// The word that `text` starts with, which is empty if there is none.
pub(crate) fn leading_word(text: &str) -> &str {
    if text.starts_with(starts_word) { leading(text, continues_word) } else { "" }
}

/// Whether the word is operators written without spaces, perhaps before a short atom, as `GF` and
/// `Xp1` are: `[FGX]+([a-z][0-9]*)?`.
pub(super) fn is_glued_operators(word: &str) -> bool {
    let rest = word.trim_start_matches(['F', 'G', 'X']);
    let number = rest.strip_prefix(|c: char| c.is_ascii_lowercase());
    rest.len() < word.len()
        && (rest.is_empty() || number.is_some_and(|n| n.bytes().all(|b| b.is_ascii_digit())))
}

pub(crate) fn is_promela_function(word: &str) -> bool {
    ["len", "empty", "nempty", "full", "nfull", "enabled", "pc_value", "eval", "get_priority"]
        .contains(&word)
}

/// Whether Spot takes the first letter for an operator, as in `Fault` but not in `F1`.
pub(super) fn spot_splits(word: &str) -> bool {
    word.strip_prefix(['F', 'G', 'X'])
        .is_some_and(|rest| !rest.is_empty() && !rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether the default dialect can read the word as something other than a name.
pub(in crate::ltl) fn is_reserved(word: &str) -> bool {
    keyword(word, Dialect::Default).is_some() || is_glued_operators(word)
}

/// What `word` quantifies by, if `after` goes on with an index and `in`. Anywhere else these words
/// are names.
pub(super) fn quantifier(word: &str, after: &str) -> Option<Junction> {
    let junction = match word {
        "forall" => Junction::And,
        "exists" => Junction::Or,
        _ => return None,
    };
    let after = after.trim_start();
    let index = leading_word(after);
    let is_index = !index.is_empty() && keyword(index, Dialect::Default).is_none();
    (is_index && leading_word(after[index.len()..].trim_start()) == "in").then_some(junction)
}

/// Whether `text` goes on as only a predicate can, so that the word before it is a name.
pub(super) fn continues_predicate(text: &str) -> bool {
    let text = text.trim_start();
    match symbol(text, Dialect::Default) {
        Some((TokenKind::Arithmetic(_), _)) => !text.starts_with('-') || text.starts_with("- "),
        Some((kind, _)) => kind == TokenKind::Member,
        None => text.starts_with([':', '?']),
    }
}

/// Whether `text` can start an operand, so that the word before it can be a prefix operator.
pub(super) fn starts_operand(text: &str) -> bool {
    let text = text.trim_start();
    let word = leading_word(text);
    if !word.is_empty() {
        return word == "release"
            || !matches!(keyword(word, Dialect::Default), Some(TokenKind::Binary(_)));
    }
    match symbol(text, Dialect::Default) {
        Some((TokenKind::Not | TokenKind::Temporal(_) | TokenKind::Constant(_), _)) => true,
        Some((TokenKind::Arithmetic(_), _)) => !continues_predicate(text),
        Some(_) => false,
        None => text.starts_with(|c: char| c.is_ascii_digit() || "(\"'`{".contains(c)),
    }
}
