//! Inlines, which are replaced as text. A call becomes `inline { body }`.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::brackets::closing;
use super::macros::wrong_count;
use super::quotation::{quotation, spelling};
use super::token::{Spacing, Token, TokenClass, TokenCounter};
use crate::base::{Arguments, Error, Result, abridged};
use crate::models::promela::{limits, quoting};

struct Inline<'a> {
    parameters: HashMap<&'a str, usize>,
    /// With its braces.
    body: &'a [Token],
}

struct InlineExpander<'a> {
    inlines: HashMap<&'a str, Inline<'a>>,
    fields: &'a HashSet<Arc<str>>,
    /// The inlines that are being expanded, outermost first.
    calls: Vec<Arc<str>>,
    counter: &'a mut TokenCounter,
    output: Vec<Token>,
}

/// Removes the definitions of inlines and replaces their calls. `fields` holds the name of every
/// field of a structure.
pub(super) fn expand(
    tokens: Vec<Token>,
    fields: &HashSet<Arc<str>>,
    counter: &mut TokenCounter,
) -> Result<Vec<Token>> {
    if !tokens.iter().any(|token| token.is("inline")) {
        return Ok(tokens);
    }
    let (inlines, calls, output) = Default::default();
    let mut expander = InlineExpander { inlines, fields, calls, counter, output };
    let mut outside = Vec::new();
    let mut rest = &tokens[..];
    while let Some(at) = rest.iter().position(|token| token.is("inline")) {
        outside.push(&rest[..at]);
        rest = expander.define(&rest[at..])?;
    }
    outside.into_iter().chain([rest]).try_for_each(|text| expander.copy(text))?;
    Ok(expander.output)
}

impl<'a> InlineExpander<'a> {
    /// Reads the definition that `tokens` starts with, and returns the tokens after it.
    fn define(&mut self, tokens: &'a [Token]) -> Result<&'a [Token]> {
        let malformed = || tokens[0].error("expected `inline name(parameters) { ... }`");
        let [_, name, open, ..] = tokens else { return Err(malformed()) };
        if name.kind != TokenClass::Word || !open.is("(") {
            return Err(malformed());
        }
        // The position of `open`.
        const OPEN: usize = 2;
        let close = closing(tokens, OPEN)?;
        let mut parameters = HashMap::default();
        for parameter in arguments(&tokens[OPEN + 1..close]) {
            let [word @ Token { kind: TokenClass::Word, .. }] = parameter else {
                return Err(name.error("an inline's parameters are names between commas"));
            };
            if parameters.insert(&*word.text, parameters.len()).is_some() {
                return Err(word.error("the inline has two parameters of this name"));
            }
        }
        tokens.get(close + 1).filter(|open| open.is("{")).ok_or_else(malformed)?;
        let end = closing(tokens, close + 1)?;
        let inline = Inline { parameters, body: &tokens[close + 1..=end] };
        if self.inlines.insert(&name.text, inline).is_some() {
            let message =
                format!("the inline `{}` is defined twice", abridged(&name.text, quoting::NAME));
            return Err(name.error(message));
        }
        Ok(&tokens[end + 1..])
    }

    /// Appends `tokens` to the output, with their calls replaced.
    fn copy(&mut self, tokens: &[Token]) -> Result<()> {
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let is_call = tokens.get(at + 1).is_some_and(|next| next.is("("))
                && self.inlines.contains_key(&*token.text);
            if is_call {
                let close = closing(tokens, at + 1)?;
                self.call(token, &tokens[at + 2..close])?;
                at = close;
            } else {
                self.output.push(token.clone());
            }
            at += 1;
        }
        Ok(())
    }

    /// `list` is what stands between the call's parentheses.
    fn call(&mut self, name: &Token, list: &[Token]) -> Result<()> {
        let arguments = arguments(list);
        let inline = &self.inlines[&*name.text];
        if arguments.len() != inline.parameters.len() {
            return Err(name.error(wrong_count(
                &name.text,
                inline.parameters.len(),
                arguments.len(),
            )));
        }
        if self.calls.contains(&name.text) {
            let message =
                format!("the inline `{}` calls itself", abridged(&name.text, quoting::NAME));
            return Err(name
                .error(message)
                .note("an inline is replaced as text, so it cannot recur"));
        }
        if self.calls.len() == limits::NESTING {
            let message = format!("inlines nest deeper than the limit of {}", limits::NESTING);
            return Err(Error::at(name.place.clone(), message));
        }
        let mut body: Vec<Token> = Vec::with_capacity(inline.body.len());
        let (texts, mut uses) = (argument_texts(name, list), Arguments::new());
        let mut in_for = false;
        for token in inline.body {
            // The `in` of `for (i in a)` is a keyword, even if a parameter has that name.
            in_for = token.is("for") || in_for && !token.is("{");
            let after_variable =
                body.last().is_some_and(|it| it.kind == TokenClass::Word || it.is("]"));
            let is_keyword = in_for && after_variable && token.is("in");
            in_for &= !is_keyword;
            // Spin replaces a parameter after a dot too, and then refuses the result unless it is a
            // field. So here it is replaced only by the name of a field.
            let after_dot = body.last().is_some_and(|last| last.is("."));
            let position = inline.parameters.get(&*token.text).filter(|_| !is_keyword);
            let position = position.filter(|&&position| {
                let first = arguments[position].first();
                !after_dot || first.is_some_and(|it| self.fields.contains(&it.text))
            });
            let Some(&position) = position else {
                self.counter.charge_bytes(token.text.len(), &name.place)?;
                body.push(token.clone());
                continue;
            };
            // A parameter that comes from the body of a macro is not written at its place.
            let is_in_body = Arc::ptr_eq(token.place.source(), inline.body[0].place.source());
            if is_in_body && token.is(token.place.text()) {
                uses.push((token.place.span(), texts[position].clone()));
            }
            // An argument's tokens are placed at the parameter, so that a statement has one
            // contiguous place.
            for (index, piece) in arguments[position].iter().enumerate() {
                self.counter.charge_bytes(piece.text.len(), &name.place)?;
                let (spacing, origin) = match index {
                    0 => (token.spacing, None),
                    _ => (
                        Spacing::Space,
                        piece.origin.clone().or_else(|| Some(piece.place.clone().into())),
                    ),
                };
                let place = token.place.clone().with_macros_of(&piece.place);
                body.push(Token { spacing, origin, place, ..piece.clone() });
            }
        }
        note_arguments(&mut body, uses);
        self.output.push(Token { text: "inline".into(), ..name.clone() });
        self.calls.push(name.text.clone());
        self.copy(&body)?;
        self.calls.pop();
        Ok(())
    }
}

/// Lets each place in the body of a call know the call's arguments.
fn note_arguments(body: &mut [Token], mut uses: Arguments) {
    uses.sort_by_key(|(parameter, _)| parameter.start);
    let uses = Arc::new(uses);
    let Some(source) = body.first().map(|brace| brace.place.source().clone()) else { return };
    // Most places can share one record of the call.
    let shared = source.place(0..0).with_arguments(&uses);
    for token in body.iter_mut().filter(|token| Arc::ptr_eq(token.place.source(), &source)) {
        token.place = shared.moved(token.place.span()).with_macros_of(&token.place);
    }
}

/// The text of each argument as it is written, or as it is expanded if a macro makes the call or
/// its commas.
fn argument_texts(name: &Token, list: &[Token]) -> Vec<Arc<str>> {
    let commas = list.iter().filter(|token| token.is(","));
    let is_written = commas.chain([name]).all(|token| token.place.macro_notes().is_empty());
    let text = |argument: &[Token]| {
        let place = argument.iter().map(|token| token.place.clone()).reduce(|all, it| all.to(&it));
        let text =
            place.filter(|_| is_written).map_or_else(|| spelling(argument), |it| quotation(&it));
        Arc::from(abridged(&text, quoting::PHRASE))
    };
    arguments(list).into_iter().map(text).collect()
}

/// Splits at the commas that are outside brackets.
fn arguments(tokens: &[Token]) -> Vec<&[Token]> {
    let mut depth = 0;
    let pieces = tokens.split(|token| {
        depth +=
            i32::from(token.is("(") || token.is("[")) - i32::from(token.is(")") || token.is("]"));
        depth == 0 && token.is(",")
    });
    pieces.filter(|_| !tokens.is_empty()).collect()
}
