//! Parsing DOT through graphviz-rust.
//!
//! That crate keeps no places, and its grammar lacks some of Graphviz's language: keywords in any
//! letter case, accents in names, `"a" + "b"`, and braces without `subgraph`. So it is given a
//! token a line, with a number in place of each name.

use std::sync::Arc;

use graphviz_rust::dot_structures::{Graph, Id};

use crate::ltl::text::{Error, Place, Result, Source, Span};

const MOST_BYTES: usize = 32 << 20;

/// The parser's time on a malformed file doubles with each level.
const MOST_NESTED: usize = 8;

const KEYWORDS: [&str; 6] = ["strict", "graph", "digraph", "subgraph", "node", "edge"];
const MARKS: [&str; 10] = ["->", "--", "{", "}", "[", "]", "=", ";", ",", ":"];

#[derive(Clone)]
enum Token {
    Fixed(&'static str),
    Name(String),
    Html,
    /// An opening brace that starts an edge. The grammar takes one only after an arrow.
    Tails,
}

/// The names in a parsed graph.
pub(super) struct Tokens {
    source: Arc<Source>,
    list: Vec<(Token, Span)>,
}

pub(super) fn parse(source: &Arc<Source>) -> Result<(Graph, Tokens)> {
    if source.text().len() > MOST_BYTES {
        return Err(Error::new(format!("{} is larger than DOT's limit of 32 MiB", source.name()))
            .note("HOA suits a large graph"));
    }
    let mut tokens = Tokens { source: Arc::clone(source), list: Vec::new() };
    tokens.cut()?;
    tokens.mark_tails()?;
    match graphviz_rust::parse(&tokens.spelled()) {
        Ok(graph) => Ok((graph, tokens)),
        Err(message) => {
            let line = message.split_once("--> ").and_then(|(_, rest)| rest.split(':').next());
            let token = line.and_then(|line| line.parse::<usize>().ok()?.checked_sub(1));
            let end = source.text().trim_end().len();
            Err(match token.and_then(|at| tokens.list.get(at)) {
                Some((_, span)) => Error::at(source.place(span.clone()), "this is not DOT")
                    .note("a graph has the form `digraph { a [label=\"p, q\"]; a -> b }`"),
                None => Error::at(source.place(end..end), "the graph ends too early"),
            })
        }
    }
}

impl Tokens {
    fn entry(&self, id: &Id) -> Option<&(Token, Span)> {
        let Id::Plain(number) = id else { return None };
        self.list.get(number.parse::<usize>().ok()?)
    }

    /// `None` for the stand-in before [`Token::Tails`]. HTML is as it was written.
    pub(super) fn text(&self, id: &Id) -> Option<&str> {
        match self.entry(id)? {
            (Token::Name(text), _) => Some(text),
            (_, span) => Some(&self.source.text()[span.clone()]),
        }
    }

    pub(super) fn is_html(&self, id: &Id) -> bool {
        matches!(self.entry(id), Some((Token::Html, _)))
    }

    pub(super) fn place(&self, id: &Id) -> Place {
        self.source.place(self.entry(id).map_or(0..0, |(_, span)| span.clone()))
    }

    fn cut(&mut self) -> Result<()> {
        let source = Arc::clone(&self.source);
        let (all, mut at, mut joins) = (source.text(), 0, false);
        while let Some(first) = all[at..].chars().next() {
            let rest = &all[at..];
            let error = |message| Error::at(source.place(at..at + 1), message);
            let unclosed = || error("this is never closed");
            let mark = MARKS.iter().find(|mark| rest.starts_with(**mark));
            let (token, length) = match (first, mark) {
                (_, Some(mark)) => (Some(Token::Fixed(mark)), mark.len()),
                _ if first.is_whitespace() => (None, first.len_utf8()),
                _ if first == '#' || rest.starts_with("//") => {
                    (None, rest.find(['\n', '\r']).unwrap_or(rest.len()))
                }
                _ if rest.starts_with("/*") => {
                    (None, rest[2..].find("*/").ok_or_else(unclosed)? + 4)
                }
                ('+', _) if rest[1..].trim_start().starts_with('"') => {
                    joins = true;
                    (None, 1)
                }
                ('"', _) => string(rest).ok_or_else(unclosed)?,
                ('<', _) => (Some(Token::Html), html(rest).ok_or_else(unclosed)?),
                ('“' | '”' | '„', _) => return Err(error("DOT needs straight quotes")),
                _ => word(rest).ok_or_else(|| error("this character needs quotes around it"))?,
            };
            match (token, self.list.last_mut()) {
                (Some(Token::Name(more)), Some((Token::Name(text), _))) if joins => {
                    text.push_str(&more);
                    joins = false;
                }
                (token, _) => self.list.extend(token.map(|token| (token, at..at + length))),
            }
            at += length;
        }
        Ok(())
    }

    fn is(&self, at: Option<usize>, fixed: &str) -> bool {
        matches!(at.and_then(|at| self.list.get(at)), Some((Token::Fixed(own), _)) if *own == fixed)
    }

    fn is_bare_brace(&self, at: usize) -> bool {
        let is_headed = |back| {
            ["graph", "digraph", "subgraph"].iter().any(|word| self.is(at.checked_sub(back), word))
        };
        let follows_name = at > 0 && matches!(self.list[at - 1].0, Token::Name(_));
        self.is(Some(at), "{") && !is_headed(1) && !(follows_name && is_headed(2))
    }

    fn mark_tails(&mut self) -> Result<()> {
        let mut open = Vec::new();
        for at in 0..self.list.len() {
            if self.is(Some(at), "{") {
                open.push(at);
            } else if self.is(Some(at), "}")
                && let Some(start) = open.pop().filter(|&start| self.is_bare_brace(start))
                && self.is(Some(at + 1), "->")
                && !self.is(start.checked_sub(1), "->")
            {
                self.list[start].0 = Token::Tails;
            }
            if open.len() > MOST_NESTED + 1 {
                let message = format!("subgraphs are nested beyond the limit of {MOST_NESTED}");
                return Err(Error::at(self.source.place(self.list[at].1.clone()), message));
            }
        }
        Ok(())
    }

    fn spelled(&self) -> String {
        let mut text = String::new();
        for (at, (token, _)) in self.list.iter().enumerate() {
            match token {
                Token::Fixed(_) if self.is_bare_brace(at) => text += "subgraph {",
                Token::Fixed(fixed) => text += fixed,
                Token::Name(_) | Token::Html => text += &at.to_string(),
                Token::Tails => text += "nothing -> subgraph {",
            }
            text.push('\n');
        }
        text
    }
}

/// Only `\"` and a continued line are the language's escapes. The others belong to labels.
fn string(rest: &str) -> Option<(Option<Token>, usize)> {
    let (mut text, mut characters) = (String::new(), rest.char_indices().skip(1).peekable());
    loop {
        match characters.next()? {
            (at, '"') => return Some((Some(Token::Name(text)), at + 1)),
            (_, '\\') => match characters.next()?.1 {
                '"' => text.push('"'),
                '\n' => {}
                '\r' => drop(characters.next_if(|(_, next)| *next == '\n')),
                other => text.extend(['\\', other]),
            },
            (_, other) => text.push(other),
        }
    }
}

fn html(rest: &str) -> Option<usize> {
    let mut depth = 0;
    let closes = |byte: u8| {
        depth += i32::from(byte == b'<') - i32::from(byte == b'>');
        depth == 0
    };
    rest.bytes().position(closes).map(|last| last + 1)
}

fn word(rest: &str) -> Option<(Option<Token>, usize)> {
    let sign = usize::from(rest.starts_with('-'));
    let is_numeral = rest[sign..].starts_with(|c: char| c.is_ascii_digit() || c == '.');
    let belongs = |c: char| match c {
        '.' => is_numeral,
        _ => c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || c.is_whitespace()),
    };
    let length = rest[sign..].find(|c| !belongs(c)).map_or(rest.len(), |length| sign + length);
    let word = &rest[..length];
    let keyword = KEYWORDS.into_iter().find(|keyword| keyword.eq_ignore_ascii_case(word));
    let token = keyword.map_or_else(|| Token::Name(word.to_owned()), Token::Fixed);
    (length > sign && (is_numeral || sign == 0)).then_some((Some(token), length))
}
