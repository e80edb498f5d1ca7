//! Spin reads the preprocessor's output as text, and cuts some of it into other tokens than C does.

use super::lexeme;
use super::token::{Gap, Kind, Token};
use crate::ltl::text::Result;

/// Drops each `*/` that closes no comment, as is left when a comment is put around another.
pub(super) fn drop_comment_ends(tokens: Vec<Token>) -> Vec<Token> {
    let mut output: Vec<Token> = Vec::with_capacity(tokens.len());
    let mut carried = Gap::None;
    for mut token in tokens {
        token.gap = token.gap.max(std::mem::replace(&mut carried, Gap::None));
        match output.pop_if(|last| token.is("/") && token.gap < Gap::Space && last.is("*")) {
            Some(star) => carried = star.gap.max(Gap::Space),
            None => output.push(token),
        }
    }
    output
}

/// For the text outside `ltl` blocks.
pub(super) fn respell(tokens: Vec<Token>) -> Result<Vec<Token>> {
    let mut output: Vec<Token> = Vec::with_capacity(tokens.len());
    for token in tokens {
        refuse_joined_operator(&output, &token)?;
        if token.is("-->") {
            output.push(Token { text: "->".into(), ..token });
        } else if let Some((digits, word)) = number_before_keyword(&token) {
            output.push(Token { text: digits.into(), ..token.clone() });
            output.push(Token::new(Kind::Word, word, token.place.clone()));
        } else {
            output.push(token);
        }
    }
    Ok(output)
}

/// As in `:: x = 1fi`.
fn number_before_keyword(token: &Token) -> Option<(&str, &str)> {
    let text = Some(&*token.text).filter(|_| token.kind == Kind::Number)?;
    let (digits, word) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    (lexeme::is_keyword(word) || word == "init").then_some((digits, word))
}

/// In `c!M`, where the macro `M` is `!x`, Spin sees a sorted send of `x`.
fn refuse_joined_operator(before: &[Token], token: &Token) -> Result<()> {
    let [.., channel, operator] = before else { return Ok(()) };
    let is_doubled = (token.is("!") || token.is("?")) && token.text == operator.text;
    if !is_doubled || token.gap >= Gap::Space || operator.gap > Gap::Space {
        return Ok(());
    }
    if !channel.is("]") && (channel.kind != Kind::Word || lexeme::is_keyword(&channel.text)) {
        return Ok(());
    }
    let half = &token.text;
    Err(token
        .error(format!("an operator that a macro completes (`{half}{half}`) is not supported"))
        .note("Spin reads the two as one; if they are meant apart, put a space between them"))
}
