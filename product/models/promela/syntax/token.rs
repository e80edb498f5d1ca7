//! The preprocessor's tokens. Any text has them, so that skipped lines and formulas may hold anything.

use std::sync::Arc;

use super::super::limits;
use crate::ltl::text::{Error, Excerpt, Place, Result, Source};

const LONG_SYMBOLS: [&str; 17] = [
    "...", "::", "->", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "++", "--", "!!", "??",
    "..", "##",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    Character,
    Text,
    Symbol,
}

/// What lies between a token and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    None,
    Space,
    /// A line ends inside a comment, which separates statements but ends no directive.
    CommentedLine,
    Line,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub text: Arc<str>,
    /// Where the user wrote it, or the macro call that made it.
    pub place: Place,
    pub gap: Gap,
    /// It is never expanded, as when it names a macro inside that macro's own expansion.
    pub spent: bool,
}

impl Token {
    pub(super) fn new(kind: Kind, text: &str, place: Place) -> Self {
        Self { kind, text: text.into(), place, gap: Gap::Space, spent: false }
    }

    pub(super) fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.place.clone(), message)
    }
}

/// How many tokens have been read or made.
#[derive(Default)]
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn charge(&mut self, token: &Token) -> Result<()> {
        self.charge_bytes(token.text.len(), &token.place)
    }

    /// Long text counts as several tokens.
    pub(super) fn charge_bytes(&mut self, bytes: usize, place: &Place) -> Result<()> {
        self.0 += 1 + bytes / 32;
        if self.0 <= limits::TOKENS {
            return Ok(());
        }
        let message = format!("the model grows past the limit of {} tokens here", limits::TOKENS);
        Err(Error::at(place.clone(), message)
            .note("includes, macros and inlines count at each use"))
    }
}

pub(super) fn scan(source: &Arc<Source>, budget: &mut Budget) -> Result<Vec<Token>> {
    let text = source.text();
    let (mut tokens, mut at, mut gap) = (Vec::new(), 0, Gap::Line);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (length, blank) = if first == '\n' || first == '\r' {
            (1, Gap::Line)
        } else if first.is_whitespace() || first == '\u{feff}' || first == '\u{1a}' {
            (first.len_utf8(), Gap::Space)
        } else if let Some(length) = continuation(rest) {
            (length, Gap::Space)
        } else if rest.starts_with("//") {
            (line_comment(rest), Gap::Space)
        } else if let Some(comment) = rest.strip_prefix("/*") {
            let open = || Error::at(source.place(at..at + 2), "this comment is never closed");
            let end = comment.find("*/").ok_or_else(open)?;
            let spans_lines = comment[..end].contains('\n');
            (end + 4, if spans_lines { Gap::CommentedLine } else { Gap::Space })
        } else {
            let (kind, length) = classify(rest, first);
            let token = Token::new(kind, &rest[..length], source.place(at..at + length));
            budget.charge(&token)?;
            tokens.push(Token { gap: std::mem::replace(&mut gap, Gap::None), ..token });
            (length, Gap::None)
        };
        at += length;
        gap = gap.max(blank);
    }
    Ok(tokens)
}

/// The kind and length of the token that `rest` starts with.
pub(super) fn classify(rest: &str, first: char) -> (Kind, usize) {
    let word = || rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
    match first {
        '0'..='9' => (Kind::Number, word()),
        '"' => (Kind::Text, quoted(rest)),
        '\'' => match rest.as_bytes() {
            [_, b'\\', 0..128, b'\'', ..] => (Kind::Character, 4),
            [_, b' '..128, b'\'', ..] => (Kind::Character, 3),
            _ => (Kind::Symbol, 1),
        },
        _ if first.is_alphabetic() || first == '_' => (Kind::Word, word()),
        _ => {
            let long = LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
            (Kind::Symbol, long.map_or(first.len_utf8(), |symbol| symbol.len()))
        }
    }
}

/// The length of a string, which stops at the end of its line if it is not closed.
fn quoted(rest: &str) -> usize {
    let mut characters = rest.char_indices().skip(1).peekable();
    while let Some((at, character)) = characters.next() {
        match character {
            '"' => return at + 1,
            '\n' => return at,
            '\\' => {
                characters.next_if(|(_, next)| *next == '\r');
                characters.next();
            }
            _ => {}
        }
    }
    rest.len()
}

/// The length of a backslash that joins two lines.
fn continuation(rest: &str) -> Option<usize> {
    let after = rest.strip_prefix('\\')?.trim_start_matches([' ', '\t', '\r']);
    after.strip_prefix('\n').map(|after| rest.len() - after.len())
}

fn line_comment(rest: &str) -> usize {
    let mut ends = rest.match_indices('\n').map(|(at, _)| at);
    ends.find(|&at| !rest[..at].trim_end_matches('\r').ends_with('\\')).unwrap_or(rest.len())
}

/// The text of `tokens` on one line, which remembers their places.
pub(super) fn excerpt(tokens: &[Token], if_empty: Place) -> Excerpt {
    let Some((first, rest)) = tokens.split_first() else {
        return Excerpt::replacing(String::new(), if_empty);
    };
    let mut excerpt = Excerpt::replacing(first.text.to_string(), first.place.clone());
    for token in rest {
        if token.gap != Gap::None {
            excerpt.push(" ", token.place.clone());
        }
        excerpt.push(&token.text, token.place.clone());
    }
    excerpt
}
