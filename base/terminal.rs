//! Text for a terminal.

use std::borrow::Cow;
use std::fmt;

use annotate_snippets::renderer::Style;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();

/// Whether long runs and lists are shown whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Length {
    Folded,
    Full,
}

impl Length {
    /// `{:#}` asks for everything.
    pub(crate) fn of(formatter: &fmt::Formatter) -> Self {
        if formatter.alternate() { Self::Full } else { Self::Folded }
    }
}

/// The columns that a table may take: as many as `{:100}` asks for, or else a fixed number.
pub(crate) fn columns(formatter: &fmt::Formatter) -> usize {
    const DEFAULT: usize = 120;
    formatter.width().unwrap_or(DEFAULT)
}

/// Writes styled text without its colours.
pub(crate) fn write_unstyled(f: &mut fmt::Formatter, styled: &str) -> fmt::Result {
    anstream::adapter::strip_str(styled).try_for_each(|piece| f.write_str(piece))
}

/// Users' text on one line, with control characters escaped.
pub(crate) fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return Cow::Borrowed(text);
    }
    let shown = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    Cow::Owned(text.chars().map(shown).collect())
}

/// As in `1 state` and `3,328 states`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    const GROUP: usize = 3;
    let mut digits = count.to_string();
    (1..digits.len()).rev().skip(GROUP - 1).step_by(GROUP).for_each(|at| digits.insert(at, ','));
    format!("{digits} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` with each stretch of blanks and line ends as one space.
pub(crate) fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Ends `out` with one empty line, unless it is empty.
pub(crate) fn blank_line(out: &mut String) {
    if !out.is_empty() && !out.ends_with("\n\n") {
        out.push('\n');
    }
}
