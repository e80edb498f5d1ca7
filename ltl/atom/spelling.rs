//! The canonical spelling of atoms: C, with single spaces and only the parentheses that C needs.

use crate::base::{Error, Excerpt, Result};
use crate::ltl::dialect::Dialect;
use crate::ltl::grammar::{Level, Shape, Token, TokenKind, Tree, keyword, leading_word};
use crate::ltl::operator::{Binary, Junction};
use crate::ltl::quote::backquoted;

/// The text of the atom that the whole of `tree` stands for.
pub(super) fn spelling(tree: &Tree<'_>, excerpt: &Excerpt) -> Result<String> {
    match &tree.shape {
        Shape::Leaf(token) if token.kind == TokenKind::Quoted => match token.unquoted() {
            text if text.trim().is_empty() => {
                Err(Error::at(excerpt.place(token.span()), "this atom is empty"))
            }
            text => Ok(text),
        },
        _ => spelled(tree, excerpt, Backquotes::WhereNeeded),
    }
}

/// What a model calls the variable that `tree` stands for, such as `n`, `up[0]` or `len(q)`.
pub(super) fn variable_name(tree: &Tree<'_>, excerpt: &Excerpt) -> Result<String> {
    spelled(tree, excerpt, Backquotes::Dropped)
}

fn spelled(tree: &Tree<'_>, excerpt: &Excerpt, backquotes: Backquotes) -> Result<String> {
    let mut speller = Speller { excerpt, backquotes, text: String::new() };
    speller.tree(tree, Level::Implication)?;
    Ok(speller.text)
}

/// C's spelling and level of a binary operator.
pub(super) fn c_operator<'a>(operator: &Token<'a>) -> Option<(&'a str, Level)> {
    Some(match (operator.kind, operator.in_c.unwrap_or(operator.text)) {
        (_, text @ ("==" | "!=")) => (text, Level::Equality),
        (_, "&") => ("&", Level::BitAnd),
        (_, "|") => ("|", Level::BitOr),
        (_, "^") => ("^", Level::BitXor),
        (TokenKind::Junction(Junction::And), _) => ("&&", Level::And),
        (TokenKind::Junction(Junction::Or), _) => ("||", Level::Or),
        (TokenKind::Arithmetic(level), "≠") => ("!=", level),
        (TokenKind::Arithmetic(level), "≤") => ("<=", level),
        (TokenKind::Arithmetic(level), "≥") => (">=", level),
        (TokenKind::Arithmetic(level), text) => (text, level),
        _ => return None,
    })
}

/// What becomes of the backquotes around a name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Backquotes {
    WhereNeeded,
    Dropped,
}

struct Speller<'a> {
    excerpt: &'a Excerpt,
    backquotes: Backquotes,
    text: String,
}

impl Speller<'_> {
    /// Writes `tree`, in parentheses if it binds more loosely than `context`.
    fn tree(&mut self, tree: &Tree<'_>, context: Level) -> Result<()> {
        match &tree.shape {
            Shape::Leaf(Token { kind: TokenKind::Constant(value), .. }) => {
                self.text += &value.to_string()
            }
            Shape::Leaf(token) if token.kind == TokenKind::Backquoted => self.name(token, false),
            Shape::Leaf(token) => self.text += token.text,
            Shape::Prefix(operator, operand) => {
                if operator.is_prefix() && operator.kind != TokenKind::Not {
                    return Err(self.misplaced(operator));
                }
                // `!x == 2` would read two ways, and `--x` is another operator.
                let enclosed = context == Level::Suffix
                    || (operator.kind == TokenKind::Not && context > Level::And);
                self.text += if enclosed { "(" } else { "" };
                self.text += if matches!(operator.text, "-" | "~") { operator.text } else { "!" };
                self.tree(operand, Level::Suffix)?;
                self.text += if enclosed { ")" } else { "" };
            }
            Shape::Chain(operands, operators) => self.chain(operands, operators, context)?,
            Shape::Suffix(base, opening, arguments) => self.suffix(base, opening, arguments)?,
            Shape::Quantified(quantifier, ..) => return Err(self.misplaced(quantifier)),
            Shape::Conditional(first, otherwise) => match &first.shape {
                Shape::Chain(parts, arrows)
                    if parts.len() == 2 && arrows[0].kind == TokenKind::Binary(Binary::Implies) =>
                {
                    for (before, part) in
                        [("(", &parts[0]), (" -> ", &parts[1]), (" : ", otherwise)]
                    {
                        self.text += before;
                        self.tree(part, Level::Implication)?;
                    }
                    self.text += ")";
                }
                _ => {
                    let place = self.excerpt.place(tree.span.clone());
                    return Err(Error::at(place, "a conditional has the form `(a -> b : c)`"));
                }
            },
        }
        Ok(())
    }

    /// Writes a name that stood in backquotes. `may_be_text` is true right of `==` or `!=`, where a
    /// bare word could be read as a text, so the backquotes must stay.
    fn name(&mut self, token: &Token<'_>, may_be_text: bool) {
        let name = token.unquoted();
        let is_word = leading_word(&name) == name
            && !matches!(keyword(&name, Dialect::Default), Some(TokenKind::Constant(_)));
        let is_bare = self.backquotes == Backquotes::Dropped || (is_word && !may_be_text);
        self.text += &if is_bare { name } else { backquoted(&name) };
    }

    fn chain(
        &mut self,
        operands: &[Tree<'_>],
        operators: &[Token<'_>],
        context: Level,
    ) -> Result<()> {
        let (_, level) = c_operator(&operators[0]).ok_or_else(|| self.misplaced(&operators[0]))?;
        let enclosed = level <= context;
        self.text += if enclosed { "(" } else { "" };
        for (at, operand) in operands.iter().enumerate() {
            let operator = &operators[at.saturating_sub(1)];
            let (symbol, own_level) =
                c_operator(operator).ok_or_else(|| self.misplaced(operator))?;
            let inner_level = match &operand.shape {
                Shape::Chain(_, inner) if !operand.is_parenthesised() => c_operator(&inner[0]),
                _ => None,
            };
            let fault = |message| Error::at(self.excerpt.place(operator.span()), message);
            if symbol == "=" {
                return Err(
                    fault("`=` gives a value only in a trace").note("to compare, write `==`")
                );
            }
            if own_level != level || inner_level.is_some_and(|(_, inner)| inner < level) {
                return Err(fault("logical and bitwise operators need parentheses between them"));
            }
            if at > 0 {
                self.text.extend([" ", symbol, " "]);
            }
            match &operand.shape {
                Shape::Leaf(token) if token.kind == TokenKind::Backquoted => {
                    self.name(token, at > 0 && level == Level::Equality);
                }
                _ => self.tree(operand, level)?,
            }
        }
        self.text += if enclosed { ")" } else { "" };
        Ok(())
    }

    fn suffix(
        &mut self,
        base: &Tree<'_>,
        opening: &Token<'_>,
        arguments: &[Tree<'_>],
    ) -> Result<()> {
        let is_name = base.is_leaf(TokenKind::Name) || base.is_leaf(TokenKind::Backquoted);
        if !is_name && !matches!(base.shape, Shape::Suffix(..)) {
            let message = format!("`{}` must follow a name", opening.text);
            return Err(Error::at(self.excerpt.place(opening.span()), message));
        }
        self.tree(base, Level::Suffix)?;
        self.text.extend(opening.text.split_whitespace());
        for (at, argument) in arguments.iter().enumerate() {
            self.text += if at > 0 { "," } else { "" };
            self.tree(argument, Level::Implication)?;
        }
        self.text += match opening.kind {
            TokenKind::Call => ")",
            TokenKind::Member => "",
            _ => "]",
        };
        Ok(())
    }

    fn misplaced(&self, operator: &Token<'_>) -> Error {
        let message = format!("`{}` cannot stand inside a predicate", operator.text);
        Error::at(self.excerpt.place(operator.span()), message)
            .note("comparisons, arithmetic, indices and arguments speak of a single step")
    }
}
