//! What is read from the tokens before the grammar sees them.

use std::sync::Arc;

use foldhash::HashSet;

use super::super::limits;
use super::lexeme;
use super::token::{self, Gap, Kind, Token};
use crate::ltl::text::{Error, Excerpt, Result, Source, abridged};

const BRACKETS: [(&str, &str); 5] =
    [("(", ")"), ("[", "]"), ("{", "}"), ("if", "fi"), ("do", "od")];

/// What a model or its atoms name that changes the model's states.
#[derive(Clone, Default)]
pub(crate) struct Mentions {
    /// The proctype and the label of each `P@label`.
    pub labels: HashSet<(Arc<str>, Arc<str>)>,
    pub last: bool,
}

impl Mentions {
    pub(super) fn scan(&mut self, tokens: &[Token]) {
        let (mut indexed, mut owner) = (Vec::new(), None);
        for (at, token) in tokens.iter().enumerate() {
            self.last |= token.is("_last");
            match (&*token.text, tokens.get(at + 1)) {
                ("[", _) => indexed.push(owner.take()),
                ("]", _) => owner = indexed.pop().flatten(),
                ("@", Some(label)) => {
                    self.labels.extend(owner.take().map(|owner| (owner, label.text.clone())));
                }
                _ => owner = Some(token.text.clone()),
            }
        }
    }
}

pub(super) fn refuse_unsupported(tokens: &[Token]) -> Result<()> {
    for (at, token) in tokens.iter().enumerate() {
        let opens_block = tokens.get(at + 1).is_some_and(|next| next.is("{"));
        let what = match &*token.text {
            "c_code" | "c_expr" | "c_decl" | "c_state" | "c_track" => "embedded C",
            "trace" | "notrace" if opens_block => "an event trace",
            "STDIN" => "reading from standard input",
            _ => continue,
        };
        return Err(token.error(format!("{what} (`{}`) is not supported", token.text)));
    }
    Ok(())
}

pub(super) fn count_claims(tokens: &[Token]) -> usize {
    tokens.iter().filter(|token| token.is("never")).count()
}

pub(super) fn require_claim(tokens: &[Token], source: &Arc<Source>) -> Result<()> {
    match count_claims(tokens) {
        0 => Err(Error::new(format!("{} holds no never claim", source.name()))),
        _ => Ok(()),
    }
}

pub(super) fn proctype_names(tokens: &[Token]) -> HashSet<Arc<str>> {
    let declared =
        tokens.windows(2).filter(|pair| pair[0].is("proctype") || pair[0].is("D_proctype"));
    declared.map(|pair| pair[1].text.clone()).chain(["init".into()]).collect()
}

/// The position of the bracket that closes the one at `open`.
pub(super) fn closing(tokens: &[Token], open: usize) -> Result<usize> {
    let close = if tokens[open].is("{") { "}" } else { ")" };
    let mut depth = 0;
    let length = tokens[open..].iter().position(|token| {
        depth += i32::from(token.text == tokens[open].text) - i32::from(token.is(close));
        depth == 0
    });
    length.map(|length| open + length).ok_or_else(|| unclosed(&tokens[open], close))
}

fn unclosed(open: &Token, close: &str) -> Error {
    open.error(format!("this `{}` has no `{close}`", open.text))
}

/// Checks that brackets pair up, and bounds the depth of every later walk of the tree.
pub(super) fn check_brackets(tokens: &[Token]) -> Result<()> {
    let mut open: Vec<(&Token, &str)> = Vec::new();
    for token in tokens {
        if let Some((_, close)) = BRACKETS.iter().find(|pair| token.is(pair.0)) {
            if open.len() == limits::NESTING {
                return Err(
                    token.error(format!("this nests deeper than the limit of {}", limits::NESTING))
                );
            }
            open.push((token, close));
        } else if let Some((opener, _)) = BRACKETS.iter().find(|pair| token.is(pair.1)) {
            match open.pop() {
                Some((_, close)) if token.is(close) => {}
                Some((other, close)) => {
                    let message = format!("expected `{close}`, found `{}`", token.text);
                    let note = format!("the `{}` at {} is still open", other.text, other.place);
                    return Err(token.error(message).note(note));
                }
                None => return Err(token.error(format!("this `{}` has no `{opener}`", token.text))),
            }
        }
    }
    open.pop().map_or(Ok(()), |(token, close)| Err(unclosed(token, close)))
}

pub(super) struct FormulaBlock {
    keyword: Token,
    name: Option<Token>,
    pub tokens: Vec<Token>,
}

/// Takes out the `ltl` blocks, which have a grammar of their own.
pub(super) fn take_formulas(tokens: Vec<Token>) -> Result<(Vec<Token>, Vec<FormulaBlock>)> {
    if !tokens.iter().any(|token| token.is("ltl")) {
        return Ok((tokens, Vec::new()));
    }
    let (mut rest, mut blocks, mut at) = (Vec::new(), Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        if token.is("ltl") {
            let name = tokens.get(at + 1).filter(|name| name.kind == Kind::Word).cloned();
            let open = at + 1 + usize::from(name.is_some());
            if !tokens.get(open).is_some_and(|open| open.is("{")) {
                return Err(token.error("expected `ltl name { formula }`"));
            }
            at = closing(&tokens, open)?;
            let mut formula = tokens[open + 1..at].to_vec();
            formula.pop_if(|last| last.is(";"));
            blocks.push(FormulaBlock { keyword: token.clone(), name, tokens: formula });
        } else {
            rest.push(token.clone());
        }
        at += 1;
    }
    Ok((rest, blocks))
}

pub(super) fn name_formulas(blocks: Vec<FormulaBlock>) -> Result<Vec<(String, Excerpt)>> {
    let (mut unnamed, mut taken) = (0.., HashSet::default());
    let named = blocks.into_iter().map(|FormulaBlock { keyword, name, tokens }| {
        let text = match &name {
            Some(name) => name.text.to_string(),
            None => format!("ltl_{}", unnamed.next().unwrap_or(0)),
        };
        if !taken.insert(text.clone()) {
            let message = format!("two `ltl` blocks are named `{}`", abridged(&text, 60));
            return Err(name.unwrap_or(keyword).error(message));
        }
        Ok((text, token::excerpt(&tokens, keyword.place)))
    });
    named.collect()
}

/// Writes the semicolons that line ends and closing brackets stand for inside a body.
pub(super) fn separate_lines(tokens: Vec<Token>) -> Vec<Token> {
    let mut output: Vec<Token> = Vec::with_capacity(tokens.len() + tokens.len() / 4);
    let (mut braces, mut parentheses) = (0, 0);
    for token in tokens {
        if let Some(last) = output.last().filter(|_| braces > 0 && parentheses == 0) {
            let closes_block = last.is("}") || last.is("fi") || last.is("od");
            let ends_line = token.gap > Gap::Space && ends_statement(last);
            if (closes_block || ends_line) && starts_statement(&token) {
                output.push(Token::new(Kind::Symbol, ";", last.place.clone()));
            }
        }
        match &*token.text {
            "{" => braces += 1,
            "}" => braces -= 1,
            "(" | "[" => parentheses += 1,
            ")" | "]" => parentheses -= 1,
            _ => {}
        }
        output.push(token);
    }
    output
}

fn ends_statement(token: &Token) -> bool {
    match &*token.text {
        ")" | "]" | "++" | "--" | "else" | "break" => true,
        text => token.kind != Kind::Symbol && !lexeme::is_keyword(text),
    }
}

fn starts_statement(token: &Token) -> bool {
    match &*token.text {
        "(" | "{" | "-" | "!" | "!!" | "~" => true,
        "unless" | "of" | "priority" | "fi" | "od" => false,
        _ => token.kind != Kind::Symbol,
    }
}
