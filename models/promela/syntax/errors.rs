//! Runs a rule, and turns its failure into a message.

use chumsky::Parser;

use super::brackets;
use super::lexeme::{SYMBOLS, is_keyword, lexeme, symbol};
use super::rules::{Input, Mismatch, Rule, Tokens};
use super::token::TokenClass;
use crate::base::{Error, Result, abridged, nearest};
use crate::models::promela::quoting;

/// If more symbols than this would fit, a message lists only closing marks and kinds of phrase.
const LONGEST_LIST: usize = 4;

impl<'a> Tokens<'a> {
    /// Parses `lexemes` by `rule`. Of several errors, the first in the text is reported.
    pub(super) fn parse<T>(self, rule: &Rule<'a, T>, lexemes: Input<'a>) -> Result<T> {
        let unpaired = brackets::first_unpaired(self.all)?;
        let mismatch = match rule.parse(lexemes).into_result() {
            Ok(parsed) => return Ok(parsed),
            Err(mut errors) => errors.swap_remove(0),
        };
        self.all.get(mismatch.at).map(lexeme).transpose()?;
        let unpaired = unpaired.filter(|unpaired| unpaired.at <= mismatch.at);
        let error = match unpaired {
            _ if self.is_in_select(mismatch.at) => self.explain(&mismatch, "malformed `select`: "),
            Some(unpaired) => unpaired.error,
            None => self.explain(&mismatch, ""),
        };
        Err(self.misspelt_keyword(mismatch.at).into_iter().fold(error, Error::note))
    }

    /// A note for a misspelt keyword. It is read as a name, so the error is at the token after it.
    fn misspelt_keyword(self, at: usize) -> Option<String> {
        let word = self.all.iter().take(at).rfind(|token| !token.is(";"))?;
        let is_unique = self.all.iter().filter(|token| token.text == word.text).count() == 1;
        if word.kind != TokenClass::Word || is_keyword(&word.text) || !is_unique {
            return None;
        }
        let keywords =
            SYMBOLS.iter().filter(|symbol| symbol.chars().all(|c| c.is_alphabetic() || c == '_'));
        let near = nearest(&word.text, keywords.chain(&["init", "ltl"]))?;
        (!word.is(&near))
            .then(|| format!("is `{}` at {} meant to be `{near}`?", word.text, word.place))
    }

    /// Spin accepts many malformed `select` statements, so an error inside one says where it is.
    fn is_in_select(self, at: usize) -> bool {
        let mut before = self.all.iter().take(at).rev();
        let edge = before.find(|token| ["select", ")", ";", "{", "::"].contains(&&*token.text));
        edge.is_some_and(|token| token.is("select"))
    }

    fn explain(self, mismatch: &Mismatch, prefix: &str) -> Error {
        let token = self.all.get(mismatch.at);
        let found = match token {
            // This token has replaced the name in a call of an inline.
            Some(token) if token.is("inline") => {
                format!("`{}`", abridged(token.place.text(), quoting::TOKEN))
            }
            Some(token) => format!("`{}`", abridged(&token.text, quoting::TOKEN)),
            None => "the end of the text".to_owned(),
        };
        // `inline` is not offered, since it stands for a call.
        let wanted = |text: &str| text != "inline" && mismatch.expected & symbol(text).bit() != 0;
        let mut symbols: Vec<_> = SYMBOLS.iter().copied().filter(|text| wanted(text)).collect();
        if symbols.len() > LONGEST_LIST {
            let closers = [";", ",", ")", "]"];
            symbols.retain(|text| closers.contains(text) || text.contains(' '));
        }
        let quote =
            |text: &&str| if text.contains(' ') { (*text).into() } else { format!("`{text}`") };
        let symbols: Vec<String> = symbols.iter().map(quote).collect();
        let message = match symbols.split_last() {
            None => format!("did not expect {found}"),
            Some((only, [])) => format!("expected {only}, found {found}"),
            Some((last, others)) => {
                format!("expected {} or {last}, found {found}", others.join(", "))
            }
        };
        let (place, message) =
            (self.place((mismatch.at..mismatch.at).into()), prefix.to_owned() + &message);
        match token.and_then(|token| token.origin.as_deref()) {
            Some(origin) => {
                Error::at(origin.clone(), message).note(format!("it is used at {place}"))
            }
            None => {
                // A macro that ends too soon is noticed at the token after it.
                let before = mismatch.at.checked_sub(1).and_then(|at| self.all.get(at));
                before
                    .iter()
                    .fold(Error::at(place, message), |it, token| it.noting_macros(&token.place))
            }
        }
    }
}
