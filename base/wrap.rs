//! Breaking text into lines that fit a terminal's columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// What the later lines of an item start with.
const HANGING: &str = "  ";

/// `text`, with blanks after it up to `width` columns.
pub(crate) fn padded(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(text.width()))
}

/// Joins `items` with `separator` and a blank, in lines of at most `width` columns. An item is
/// broken only if it does not fit a line of its own.
pub(crate) fn wrapped(items: &[String], separator: char, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for (at, item) in items.iter().enumerate() {
        let mut item = item.clone();
        item.extend((at + 1 < items.len()).then_some(separator));
        match lines.last_mut() {
            Some(line) if line.width() + 1 + item.width() <= width => line.extend([" ", &item]),
            _ => break_item(&item, width, &mut lines),
        }
    }
    lines
}

fn break_item(mut rest: &str, width: usize, lines: &mut Vec<String>) {
    let mut indent = "";
    while !rest.is_empty() {
        let (line, later) = rest.split_at(line_end(rest, width.saturating_sub(indent.len())));
        lines.push([indent, line.trim_end()].concat());
        (rest, indent) = (later.trim_start(), HANGING);
    }
}

/// Where the first line of `text` ends: at a blank, or else after punctuation, or else where it is
/// full. It has at least one character.
fn line_end(text: &str, width: usize) -> usize {
    let (mut used, mut blank, mut punctuation) = (0, None, None);
    for (at, character) in text.char_indices() {
        if character == ' ' && at > 0 {
            blank = Some(at);
        }
        used += character.width().unwrap_or(0);
        if used > width && at > 0 {
            return blank.or(punctuation).unwrap_or(at);
        }
        if ",;)]&|+*".contains(character) {
            punctuation = Some(at + 1);
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::wrapped;

    fn lines(items: &[&str], width: usize) -> Vec<String> {
        wrapped(&items.iter().map(|&item| item.to_owned()).collect::<Vec<_>>(), ';', width)
    }

    #[test]
    fn lines_end_between_items_then_at_blanks_then_anywhere() {
        assert_eq!(lines(&["a = 1", "b = 2", "c = 3"], 13), ["a = 1; b = 2;", "c = 3"]);
        assert_eq!(lines(&["one && two && three"], 10), ["one && two", "  && three"]);
        assert_eq!(lines(&["[1,2][3,4]"], 7), ["[1,2]", "  [3,4]"]);
        assert_eq!(lines(&["日本語"], 4), ["日本", "  語"]);
        assert_eq!(lines(&["ab"], 0), ["a", "  b"]);
    }
}
