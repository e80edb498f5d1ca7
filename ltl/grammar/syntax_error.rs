//! Wording a syntax error, from the position at which the parser stopped.

use super::token::{Token, TokenKind};
use crate::base::{Error, Excerpt, abridged};

/// How many characters of a token a message quotes.
const LONGEST_TOKEN: usize = 40;

/// Says why the token numbered `at` cannot follow those before it in a `what`, such as a formula.
pub(super) fn syntax_error(
    excerpt: &Excerpt,
    tokens: &[Token<'_>],
    at: usize,
    what: &str,
) -> Error {
    let fault =
        |token: &Token<'_>, message: String| Error::at(excerpt.place(token.span()), message);
    let quote = |token: &Token<'_>| format!("`{}`", abridged(token.text, LONGEST_TOKEN));
    let mut open = vec![];
    for token in &tokens[..at] {
        match token.kind {
            TokenKind::Mark('(' | '[') | TokenKind::Call | TokenKind::Poll => open.push(token),
            TokenKind::Mark(')' | ']') => drop(open.pop()),
            _ => {}
        }
    }
    let previous = tokens[..at].last();
    let after_operand = previous.is_some_and(Token::ends_operand);
    let wanted = match previous {
        Some(token) if token.kind == TokenKind::Member => "a name",
        _ => "an operand",
    };
    let is_mark =
        |it: &&Token<'_>| matches!(it.kind, TokenKind::In | TokenKind::Range | TokenKind::Body);
    let missing = match tokens[..at].iter().rfind(is_mark).map(|token| token.kind) {
        Some(TokenKind::In) => Some("`..`"),
        Some(TokenKind::Range) => Some("`:`"),
        _ => None,
    };
    let error = match (previous, tokens.get(at), open.last()) {
        (Some(last), ..) if let Some(missing) = missing.filter(|_| after_operand) => {
            fault(last, format!("expected {missing} after {}", quote(last)))
        }
        (None, None, _) => Error::at(excerpt.whole(), format!("the {what} is empty")),
        (_, None, Some(open)) if after_operand => {
            fault(open, format!("this {} is never closed", quote(open)))
        }
        (Some(last), None, _) => fault(last, format!("expected {wanted} after {}", quote(last))),
        (_, Some(found), None) if after_operand && matches!(found.text, ")" | "]") => {
            fault(found, format!("this {} closes nothing", quote(found)))
        }
        (_, Some(found), Some(open)) if after_operand && matches!(found.text, ")" | "]") => {
            fault(found, format!("this {} does not match the {} before", quote(found), quote(open)))
        }
        (_, Some(found), _) if after_operand => {
            fault(found, format!("expected an operator, found {}", quote(found)))
        }
        (_, Some(found), _) => fault(found, format!("expected {wanted}, found {}", quote(found))),
    };
    let quantifies = |token: &Token<'_>| {
        let is_one = |word: &&str| token.text.eq_ignore_ascii_case(word);
        token.kind == TokenKind::Name && ["forall", "exists", "exist", "for"].iter().any(is_one)
    };
    if missing.is_some() || previous.is_some_and(quantifies) {
        return error.note("a quantifier has one index, as in `forall i in 0 .. N - 1: FORMULA`");
    }
    match tokens.get(at).into_iter().chain(previous).find_map(|token| advice(token, after_operand))
    {
        Some(advice) => error.note(advice),
        None => error,
    }
}

/// What a token beside a syntax error was perhaps meant to be.
fn advice(token: &Token<'_>, after_operand: bool) -> Option<String> {
    let word = token.text;
    if token.kind == TokenKind::Among {
        return Some("`in` takes a list, as in `mode in {idle, busy}`".to_owned());
    }
    if token.kind != TokenKind::Name {
        let is_word = !after_operand && word.chars().all(char::is_alphabetic);
        return is_word
            .then(|| format!("`{word}` is an operator; for a name, put it in backquotes"));
    }
    let meant = match word.to_lowercase().as_str() {
        "and" => "&",
        "or" => "|",
        "not" => "!",
        "iff" => "<->",
        "g" | "globally" | "always" => "G",
        "f" | "finally" | "eventually" => "F",
        "u" | "until" => "U",
        "since" => "S",
        "once" => "O",
        _ if word.len() > 1 && word.chars().all(|c| "FGXYZOH".contains(c)) => {
            return Some("write a space between an operator and its neighbour".to_owned());
        }
        _ => return None,
    };
    (meant != word).then(|| format!("for `{word}`, write `{meant}`"))
}
