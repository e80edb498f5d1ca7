//! Text in two columns: a heading, and what goes with it.

/// The longest heading, and a space.
const HEADING_WIDTH: usize = 11;

/// A width that every terminal has.
const PAGE_WIDTH: usize = 80;

/// `text` beside a heading, wrapped to the page. An indented text stays indented.
pub(super) fn paragraph(heading: &str, text: &str) -> String {
    let indent = |marks: &[char]| HEADING_WIDTH + text.len() - text.trim_start_matches(marks).len();
    let (first, rest) = (indent(&[' ']), indent(&[' ', '-']));
    let mut lines = vec![format!("{heading:first$}")];
    for word in text.split_whitespace() {
        let used = lines.last().map_or(0, |line| line.chars().count());
        if used > rest && used + word.chars().count() >= PAGE_WIDTH.max(rest + PAGE_WIDTH / 2) {
            lines.push(" ".repeat(rest));
        }
        lines.last_mut().into_iter().for_each(|line| line.extend([" ", word]));
    }
    lines.join("\n") + "\n"
}

/// `text` beside a heading, on one line so that it can be copied.
pub(super) fn line(heading: &str, text: &str) -> String {
    format!("{heading:HEADING_WIDTH$} {text}\n")
}
