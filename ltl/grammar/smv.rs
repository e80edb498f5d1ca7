//! What only NuSMV's syntax has: its comments, and words that must not be misread.

use super::token::TokenKind;
use super::word::{continues_word, leading, leading_word};
use crate::base::{Error, Place, Result};
use crate::ltl::quote::backquoted;

/// The length of the comment, the opening `LTLSPEC` or the closing `;` that `text` starts with.
pub(super) fn skipped(text: &str, is_start: bool) -> usize {
    let is_end = |rest: &str| rest.trim_start().is_empty() || rest.trim_start().starts_with("--");
    match leading_word(text) {
        word @ "LTLSPEC" if is_start => word.len(),
        _ if text.starts_with("--") && !text.starts_with("-->") => {
            leading(text, |c| !matches!(c, '\n' | '\r')).len()
        }
        _ => usize::from(text.strip_prefix(';').is_some_and(is_end)),
    }
}

/// Refuses a word that NuSMV would read otherwise. `place` gives the place of a text that starts
/// with the word.
pub(super) fn check_word(
    word: &str,
    after: &str,
    previous: Option<TokenKind>,
    place: &dyn Fn(usize) -> Place,
) -> Result<()> {
    let rest = leading(after, |c| continues_word(c) || c == '-').trim_end_matches('-');
    if rest.starts_with('-') && !rest.starts_with("--") {
        let name = format!("{word}{rest}");
        let message = format!("`{name}` reads two ways: NuSMV takes it for one name");
        return Err(Error::at(place(name.len()), message)
            .note(format!("for the name, write {}", backquoted(&name)))
            .note("to subtract, put spaces around the `-`"));
    }
    let advice = match word {
        _ if previous == Some(TokenKind::Member) => return Ok(()),
        "next" if after.trim_start().starts_with('(') => {
            "for `next(x) = x + 1`, write `X(x = prev(x) + 1)`"
        }
        "case" => "write the cases as implications",
        "EX" | "AX" | "EF" | "AF" | "EG" | "AG" => "it is an operator of CTL, and this reads LTL",
        _ => return Ok(()),
    };
    Err(Error::at(place(word.len()), format!("NuSMV's `{word}` is not supported")).note(advice))
}
