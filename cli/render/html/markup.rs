//! Users' text, prepared for the templates, which escape it.

use std::ops::Range;

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

/// The width of one character in the charts' font, in tenths of a pixel, rounded up.
const TENTHS_PER_CHARACTER: usize = 73;

/// Part of a text, and whether it stands out from the rest.
pub(super) struct Piece<'a> {
    pub text: &'a str,
    pub is_marked: bool,
}

/// A sentence, with what stands between backquotes marked.
pub(super) fn prose(text: &str) -> Vec<Piece<'_>> {
    if text.matches('`').count() % 2 == 1 {
        return vec![Piece { text, is_marked: false }];
    }
    text.split('`').enumerate().map(|(at, text)| Piece { text, is_marked: at % 2 == 1 }).collect()
}

/// `text` with the bytes of `ranges` marked. A range that does not fit the text is left out.
pub(super) fn marked(text: &str, mut ranges: Vec<Range<usize>>) -> Vec<Piece<'_>> {
    ranges.retain(|range| text.get(range.clone()).is_some());
    ranges.sort_unstable_by_key(|range| (range.start, range.end));
    let (mut pieces, mut done) = (Vec::new(), 0);
    for Range { start, end } in ranges {
        if end > done {
            let start = start.max(done);
            pieces.push(Piece { text: &text[done..start], is_marked: false });
            pieces.push(Piece { text: &text[start..end], is_marked: true });
            done = end;
        }
    }
    pieces.push(Piece { text: &text[done..], is_marked: false });
    pieces
}

/// One line, cut after `most` characters, with none that XML forbids.
pub(super) fn label(text: &str, most: usize) -> String {
    let is_gap =
        |c: char| c.is_whitespace() || c.is_control() || ('\u{fffe}'..='\u{ffff}').contains(&c);
    let words: Vec<_> = text.split(is_gap).filter(|word| !word.is_empty()).collect();
    let line = words.join(" ");
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The pixels that `label` takes in a chart.
pub(super) fn width(label: &str) -> usize {
    (label.width() * TENTHS_PER_CHARACTER).div_ceil(10)
}

/// JSON that can stand in a `<script>` element, which only a `<` could end.
pub(super) fn script_data(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("its keys are strings").replace('<', "\\u003c")
}
