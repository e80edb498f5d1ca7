//! The text of a statement as a run shows it.

use super::token::{self, Token, TokenCounter};
use crate::base::{Place, Source, abridged};
use crate::models::promela::quoting;

/// The text at `place` on one line, without comments, and with an inline's arguments filled in.
pub(crate) fn quotation(place: &Place) -> String {
    let filled = place.filled_text();
    let text = abridged(&filled, quoting::EXECUTED);
    // Only comments, spliced lines and strings need the scanner.
    if text.contains(['/', '\\', '"'])
        && let Ok(tokens) = token::scan(&Source::new("", &*text), &mut TokenCounter::default())
    {
        return spelling(&tokens);
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The tokens' own text, on one line.
pub(super) fn spelling(tokens: &[Token]) -> String {
    let excerpt = tokens.first().map(|first| token::excerpt(tokens, first.place.clone()));
    excerpt.map(|excerpt| excerpt.text().to_owned()).unwrap_or_default()
}
