//! Words and numbers for the terminal.

use std::fmt::Display;

use indicatif::HumanCount;

/// Users' text on one line, with control characters escaped.
pub(crate) fn plain(text: &str) -> String {
    let escaped = |c: char| if c.is_control() { c.escape_default().collect() } else { vec![c] };
    text.chars().flat_map(escaped).collect()
}

/// As in `1 state` and `3,328 states`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// `text`, with its middle left out if it has more than `most` characters.
pub(crate) fn abridged(text: &str, most: usize) -> String {
    let mut characters: Vec<_> = text.chars().collect();
    if characters.len() > most {
        characters.splice(most / 2..characters.len() - most / 2, ['…']);
    }
    characters.into_iter().collect()
}

/// A report or a run for standard output, wrapped to the terminal's width. It is whole if `is_full`,
/// and otherwise has its long stretches folded.
pub(crate) fn shown(item: impl Display, is_full: bool) -> String {
    match terminal_width().map(usize::from) {
        Some(width) if is_full => format!("{item:#width$}"),
        Some(width) => format!("{item:width$}"),
        None => filed(item, is_full),
    }
}

/// As [`shown`], for a file, whose width does not depend on the terminal.
pub(crate) fn filed(item: impl Display, is_full: bool) -> String {
    if is_full { format!("{item:#}") } else { item.to_string() }
}

fn terminal_width() -> Option<u16> {
    let given = std::env::var("COLUMNS").ok().and_then(|text| text.parse().ok());
    let measured = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0);
    given.filter(|&width| width > 0).or_else(measured)
}
