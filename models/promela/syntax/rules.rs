//! The parser combinators that the Promela grammars are made of, with one input type and one
//! error type. The input is a list of [`Lexeme`]s, one for each [`Token`].
//!
//! Boxing keeps the build short and the binary small. An unboxed chumsky parser is compiled again
//! wherever it is used, so every rule that matches a lexeme is made and boxed by a function here.
//! Each boxed type adds code too, so the grammars box only the rules that they use more than once.

use std::cmp::Ordering;

use chumsky::DefaultExpected;
use chumsky::error::LabelError;
use chumsky::prelude::*;
use chumsky::util::MaybeRef;

use super::lexeme::{GrammarSymbol, Lexeme, lexeme, symbol};
use super::token::Token;
use super::tree::Name;
use crate::base::Place;

pub(super) type Input<'a> = &'a [Lexeme];
pub(super) type Extra = extra::Err<Mismatch>;
/// A boxed parser of lexemes.
pub(super) type Rule<'a, T> = Boxed<'a, 'a, Input<'a>, T, Extra>;

/// Any parser of lexemes, whether or not it is boxed as a [`Rule`].
pub(super) trait Combinator<'a, T>: Parser<'a, Input<'a>, T, Extra> + Clone + 'a {}

impl<'a, T, P: Parser<'a, Input<'a>, T, Extra> + Clone + 'a> Combinator<'a, T> for P {}

/// The error of every rule. It allocates nothing, since most failures are only backtracking.
#[derive(Clone)]
pub(super) struct Mismatch {
    /// The index of the lexeme at which parsing stopped.
    pub at: usize,
    /// The symbols that would have fitted there, each as its [`bit`](GrammarSymbol::bit).
    pub expected: u128,
}

impl<'a> chumsky::error::Error<'a, Input<'a>> for Mismatch {
    fn merge(self, other: Self) -> Self {
        match self.at.cmp(&other.at) {
            Ordering::Less => other,
            Ordering::Equal => Self { expected: self.expected | other.expected, ..self },
            Ordering::Greater => self,
        }
    }
}

impl<'a> LabelError<'a, Input<'a>, DefaultExpected<'a, Lexeme>> for Mismatch {
    fn expected_found<E: IntoIterator<Item = DefaultExpected<'a, Lexeme>>>(
        expected: E,
        found: Option<MaybeRef<'a, Lexeme>>,
        span: SimpleSpan,
    ) -> Self {
        let symbols = expected.into_iter().filter_map(|expected| match expected {
            DefaultExpected::Token(lexeme) => match *lexeme {
                Lexeme::Fixed(symbol) => Some(symbol),
                _ => None,
            },
            _ => None,
        });
        <Self as LabelError<'a, Input<'a>, GrammarSymbol>>::expected_found(symbols, found, span)
    }
}

impl<'a> LabelError<'a, Input<'a>, GrammarSymbol> for Mismatch {
    fn expected_found<E: IntoIterator<Item = GrammarSymbol>>(
        expected: E,
        _: Option<MaybeRef<'a, Lexeme>>,
        span: SimpleSpan,
    ) -> Self {
        Self {
            at: span.start,
            expected: expected.into_iter().fold(0, |set, symbol| set | symbol.bit()),
        }
    }

    fn label_with(&mut self, label: GrammarSymbol) {
        self.expected = label.bit();
    }
}

/// Exactly this lexeme.
pub(super) fn exactly<'a>(lexeme: Lexeme) -> Rule<'a, ()> {
    just(lexeme).ignored().boxed()
}

/// This keyword or punctuation.
pub(super) fn fixed<'a>(text: &str) -> Rule<'a, ()> {
    exactly(Lexeme::Fixed(symbol(text)))
}

/// Either of two keywords or punctuation marks. An error lists both as expected.
pub(super) fn either<'a>(first: &str, second: &str) -> Rule<'a, ()> {
    fixed(first).or(fixed(second)).boxed()
}

/// One of these lexemes, as its position among them. An error lists none as expected.
pub(super) fn position_in<'a>(lexemes: Vec<Lexeme>) -> Rule<'a, usize> {
    let position = move |found: Lexeme| lexemes.iter().position(|&lexeme| lexeme == found);
    chumsky::primitive::select(move |found, _| position(found)).boxed()
}

/// One of the keywords or punctuation marks in `entries`. Gives the value paired with it.
pub(super) fn table<'a, T: Copy + 'a>(entries: &'a [(&str, T)]) -> impl Combinator<'a, T> {
    let mut lexemes = Vec::with_capacity(entries.len());
    for (text, _) in entries {
        lexemes.push(Lexeme::Fixed(symbol(text)));
    }
    position_in(lexemes).map(|position| entries[position].1)
}

/// A number or a character literal.
pub(super) fn number<'a>() -> Rule<'a, i32> {
    select! { Lexeme::Number(value) => value }.boxed()
}

pub(super) fn between<'a, T: 'a>(
    open: &'static str,
    inner: impl Combinator<'a, T>,
    close: &'static str,
) -> impl Combinator<'a, T> {
    inner.delimited_by(fixed(open), fixed(close))
}

pub(super) fn parenthesised<'a, T: 'a>(inner: impl Combinator<'a, T>) -> impl Combinator<'a, T> {
    between("(", inner, ")")
}

pub(super) fn bracketed<'a, T: 'a>(inner: impl Combinator<'a, T>) -> impl Combinator<'a, T> {
    between("[", inner, "]")
}

pub(super) fn braced<'a, T: 'a>(inner: impl Combinator<'a, T>) -> impl Combinator<'a, T> {
    between("{", inner, "}")
}

/// One item or more, with commas between them.
pub(super) fn list<'a, T: 'a>(item: Rule<'a, T>) -> Rule<'a, Vec<T>> {
    list_of_at_least(1, item)
}

pub(super) fn list_of_at_least<'a, T: 'a>(least: usize, item: Rule<'a, T>) -> Rule<'a, Vec<T>> {
    item.separated_by(fixed(",")).at_least(least).collect().boxed()
}

/// `inner` after this keyword or punctuation, or nothing at all.
pub(super) fn optional_after<'a, T: 'a>(
    text: &'static str,
    inner: impl Combinator<'a, T>,
) -> impl Combinator<'a, Option<T>> {
    fixed(text).ignore_then(inner).or_not()
}

/// `inner`, or nothing as an empty list.
pub(super) fn maybe_empty<'a, T: 'a>(
    inner: impl Combinator<'a, Vec<T>>,
) -> impl Combinator<'a, Vec<T>> {
    inner.or_not().map(Option::unwrap_or_default)
}

/// `least` or more of either of two separators.
pub(super) fn separators<'a>(least: usize, first: &str, second: &str) -> Rule<'a, ()> {
    either(first, second).repeated().at_least(least).boxed()
}

/// The tokens that the lexemes came from, which give the text and the place of what is parsed.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    pub all: &'a [Token],
    /// The place of an error at the end of the input.
    pub end: &'a Place,
}

impl<'a> Tokens<'a> {
    /// The place of the tokens whose indices are in `span`.
    pub(super) fn place(self, span: SimpleSpan) -> Place {
        let at = |index: usize| self.all.get(index).map_or(self.end, |token| &token.place);
        at(span.start).to(at(span.end.saturating_sub(1).max(span.start)))
    }

    /// The place of a statement. One that starts or ends in a macro's argument, as `SET(x, 1)` may,
    /// is quoted with the whole call.
    pub(super) fn statement_place(self, span: SimpleSpan) -> Place {
        // A bound, since blocks are statements too, and nest.
        const SEARCHED_TOKENS: usize = 256;
        let place = self.place(span);
        let tokens =
            self.all.get(span.into_range()).unwrap_or_default().iter().take(SEARCHED_TOKENS);
        let expanded = tokens.filter(|token| !token.place.macro_notes().is_empty());
        let whole = expanded.fold(place.clone(), |whole, token| whole.to(&token.place));
        if whole.macro_notes().is_empty() { place } else { place.quoted_as(&whole) }
    }

    /// Any name, including that of a proctype.
    pub(super) fn name(self) -> Rule<'a, Name> {
        let name = position_in(vec![Lexeme::Name, Lexeme::Proctype]).ignored();
        self.word(name.labelled(symbol("a name")).boxed())
    }

    /// The text and place of the first token that `rule` matches.
    pub(super) fn word(self, rule: Rule<'a, ()>) -> Rule<'a, Name> {
        let name = move |span: SimpleSpan| {
            let token = &self.all[span.start];
            Name { text: token.text.clone(), place: token.place.clone() }
        };
        rule.to_span().map(name).boxed()
    }

    /// The lexeme of each token. `is_proctype` says whether the name at an index is a proctype's.
    pub(super) fn lexemes(self, is_proctype: impl Fn(usize) -> bool) -> Vec<Lexeme> {
        let lexeme = |(at, token)| match lexeme(token) {
            Ok(Lexeme::Name) if is_proctype(at) => Lexeme::Proctype,
            other => other.unwrap_or(Lexeme::Foreign),
        };
        self.all.iter().enumerate().map(lexeme).collect()
    }
}
