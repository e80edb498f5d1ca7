//! The macros that are given from outside the model, as with `-D`.
//!
//! Their uses are tracked, and one that has no effect is reported: the user would otherwise check a
//! different model from the one that they asked for.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use super::lexeme;
use super::macros::{MacroContext, Macros, OUTSIDE};
use super::token::{self, Spacing, Token, TokenClass, TokenCounter};
use crate::base::{Diagnostic, Error, Excerpt, Place, Result, Source, abridged, nearest};
use crate::models::UNUSED_DEFINE;
use crate::models::promela::quoting;

/// Shorter names are not offered as corrections, since most of them are one typing slip apart.
const SHORTEST_MISSPELT: usize = 3;

struct Define {
    /// `NAME=VALUE`, for messages.
    written: String,
    /// What follows the name, as in a `#define`.
    definition: Vec<Token>,
    /// Its value has been read.
    is_expanded: bool,
    /// The first `#ifdef`, `#ifndef` or `defined` that asks for it.
    asked_at: Option<Place>,
    /// The `#undef` that removed it, unless it has been defined again since.
    removed_at: Option<Place>,
}

impl Define {
    fn is_one_of(&self, values: &[&str]) -> bool {
        let is = |value: &Token| values.iter().any(|other| value.text.eq_ignore_ascii_case(other));
        matches!(&self.definition[..], [value] if is(value))
    }

    fn overridden(&self, name: &str, place: Place) -> Error {
        let error = Error::at(place, format!("this overrides the given `{}`", self.written));
        let name = abridged(name, quoting::NAME);
        let advice =
            format!("for a default, put the `#define` alone between `#ifndef {name}` and `#endif`");
        error.note(advice)
    }
}

#[derive(Default)]
pub(super) struct Defines {
    given: BTreeMap<Arc<str>, Define>,
    /// The words of the model's files, in skipped lines too.
    words: HashSet<Arc<str>>,
    /// The words that occur in the condition of a directive.
    tested: HashSet<Arc<str>>,
}

impl Defines {
    pub(super) fn new(
        given: &[(String, String)],
        macros: &mut Macros,
        counter: &mut TokenCounter,
    ) -> Result<Self> {
        let mut defines = Self::default();
        for (name, value) in given {
            let head = token::scan(&Source::new(OUTSIDE, name), counter)?;
            let is_name = match &head[..] {
                [word] => word.kind == TokenClass::Word,
                [word, open, .., close] => {
                    word.kind == TokenClass::Word && opens_parameters(open) && close.is(")")
                }
                _ => false,
            };
            if !is_name {
                return Err(Error::new(format!(
                    "`{}` is no macro name",
                    abridged(name, quoting::NAME)
                )));
            }
            let mut definition =
                token::scan(&Source::new(OUTSIDE, format!("{name} {value}")), counter)?;
            let word = definition.remove(0);
            macros.define(&word, &definition)?;
            let written = abridged(&format!("{name}={value}"), quoting::DEFINE).into_owned();
            let define = Define {
                written,
                definition,
                is_expanded: false,
                asked_at: None,
                removed_at: None,
            };
            defines.given.insert(word.text, define);
        }
        Ok(defines)
    }

    /// Whether the name was given as `false`. It then expands to `false`, but counts as undefined
    /// for `#ifdef` and `defined`.
    pub(super) fn is_off(&self, name: &str) -> bool {
        self.given.get(name).is_some_and(|define| define.is_one_of(&["false"]))
    }

    pub(super) fn note_words(&mut self, tokens: &[Token]) {
        if !self.given.is_empty() {
            self.words.extend(names(tokens));
        }
    }

    pub(super) fn note_tested(&mut self, condition: &[Token]) {
        self.tested.extend(names(condition).filter(|name| **name != *"defined"));
    }

    pub(super) fn note_asked(&mut self, name: &Token) {
        if let Some(define) = self.given.get_mut(&name.text) {
            define.asked_at.get_or_insert_with(|| name.place.clone());
        }
    }

    pub(super) fn note_values(&mut self, used: &HashSet<Arc<str>>) {
        for name in used {
            if let Some(define) = self.given.get_mut(name) {
                define.is_expanded = true;
            }
        }
    }

    /// Notes the macros that an `#if` has `used`, and returns whether one was given as `true` or
    /// `false`. In that case the word `true` must count as 1, although C takes every word for 0.
    pub(super) fn note_condition(
        &mut self,
        used: &HashSet<Arc<str>>,
        macros: &Macros,
        directive: &Token,
    ) -> Result<bool> {
        self.note_values(used);
        let mut reads_truth = false;
        for (_, define) in self.given.iter().filter(|(name, _)| used.contains(*name)) {
            match &define.definition[..] {
                _ if define.is_one_of(&["true", "false"]) => reads_truth = true,
                [word] if word.kind == TokenClass::Word && !macros.is_defined(&word.text) => {
                    let message =
                        format!("this condition would read the given `{}` as 0", define.written);
                    return Err(directive
                        .error(message)
                        .note("give a number, `true`, `false` or the name of a macro")
                        .offering(
                            &word.text,
                            self.tested.iter().filter(|name| macros.is_defined(name)),
                        ));
                }
                _ => {}
            }
        }
        Ok(reads_truth)
    }

    /// The model may repeat a given definition, and not change it.
    pub(super) fn redefine(&mut self, name: &Token, definition: &[Token]) -> Result<()> {
        let Some(define) = self.given.get_mut(&name.text) else { return Ok(()) };
        if meaning(definition) != meaning(&define.definition) {
            return Err(define.overridden(&name.text, name.place.clone()));
        }
        define.removed_at = None;
        Ok(())
    }

    pub(super) fn undefine(&mut self, name: &Token) {
        if let Some(define) = self.given.get_mut(&name.text).filter(|it| !it.is_one_of(&["false"]))
        {
            define.removed_at = Some(name.place.clone());
        }
    }

    /// The error for a use of a name given as `false`, in a branch that this value has switched
    /// off.
    pub(super) fn skipped_use(&self, token: &Token) -> Error {
        let written = &self.given[&token.text].written;
        token
            .error(format!("`{written}` switches this branch off, but the branch reads the value"))
            .note("give 0 to take the branch with a false value, or leave the name out to skip it")
    }

    /// Reports the given macros that were removed or had no effect. Unread ones are reported only
    /// if `formulas` is known, since a formula may read them.
    pub(super) fn conclude(
        mut self,
        macros: &Macros,
        formulas: Option<&[Excerpt]>,
        model: &Arc<Source>,
    ) -> Result<Vec<Diagnostic>> {
        for (name, define) in &self.given {
            if let Some(place) = &define.removed_at {
                return Err(define.overridden(name, place.clone()));
            }
        }
        let Some(formulas) = formulas.filter(|_| !self.given.is_empty()) else {
            return Ok(Vec::new());
        };
        for formula in formulas {
            // Errors are ignored here, and reported when the formula is parsed.
            let mut counter = TokenCounter::default();
            let tokens = token::scan(&Source::new("", formula.text()), &mut counter);
            if let Ok(expanded) =
                tokens.and_then(|it| macros.expand(it, MacroContext::Text, &mut counter))
            {
                self.note_values(&expanded.used);
            }
        }
        let unexpanded = self.given.iter().filter(|(_, define)| !define.is_expanded);
        let verdicts = unexpanded.map(|(name, define)| match &define.asked_at {
            Some(place) => Ok(switched_on_by_zero(name, define, place)),
            None => self.unread(name, define, model).map(Some),
        });
        verdicts.filter_map(Result::transpose).collect()
    }

    /// A warning about a macro that nothing reads, or an error if its name seems misspelt.
    fn unread(&self, name: &str, define: &Define, model: &Arc<Source>) -> Result<Diagnostic> {
        let message = format!("{} never reads the given `{}`", model.name(), define.written);
        let warning = Diagnostic::warning(UNUSED_DEFINE, &message).at(model.place(0..0));
        if self.words.contains(name) {
            return Ok(warning.note("the lines and macros that name it are not in use"));
        }
        let is_plausible = |word: &&Arc<str>| {
            name.len().min(word.len()) >= SHORTEST_MISSPELT || word.eq_ignore_ascii_case(name)
        };
        match nearest(name, &self.tested)
            .or_else(|| nearest(name, self.words.iter().filter(is_plausible)))
        {
            Some(near) => Err(Error::new(message).note(format!("did you mean `{near}`?"))),
            None => Ok(warning),
        }
    }
}

/// The words among `tokens`, other than keywords and the names of directives.
fn names(tokens: &[Token]) -> impl Iterator<Item = Arc<str>> {
    let follows_hash = std::iter::once(false).chain(tokens.iter().map(|token| token.is("#")));
    let words = tokens
        .iter()
        .zip(follows_hash)
        .filter(|(token, skipped)| token.kind == TokenClass::Word && !skipped);
    words.map(|(token, _)| token.text.clone()).filter(|word| !lexeme::is_keyword(word))
}

fn opens_parameters(token: &Token) -> bool {
    token.is("(") && token.spacing == Spacing::None
}

/// A definition, with the spellings of one value made alike. A bare `#define` counts as 1.
fn meaning(definition: &[Token]) -> Vec<&str> {
    let texts: Vec<_> = definition.iter().map(|token| &*token.text).collect();
    match texts[..] {
        _ if definition.first().is_some_and(opens_parameters) => texts,
        [] | ["true"] | ["(", "true", ")"] => vec!["1"],
        ["false"] | ["(", "false", ")"] => vec!["0"],
        ["(", value, ")"] => vec![value],
        _ => texts,
    }
}

/// Warns of a value such as 0 that is only tested with `#ifdef`, and so switches the branch on.
/// That rule of C is kept, since models and scripts for Spin rely on it.
fn switched_on_by_zero(name: &str, define: &Define, place: &Place) -> Option<Diagnostic> {
    (define.definition.is_empty() || define.is_one_of(&["0", "no", "off"])).then(|| {
        let message =
            format!("the value in `{}` is never read: the name counts as defined", define.written);
        Diagnostic::warning(UNUSED_DEFINE, message).at(place.clone()).note(format!(
            "to switch it off, give `{}=false` or leave it out",
            abridged(name, quoting::NAME)
        ))
    })
}
