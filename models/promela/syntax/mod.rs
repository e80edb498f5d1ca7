//! From text to a syntax tree. [`Syntax::read`] runs these passes, each on a list of tokens:
//!
//! 1. [`token`] cuts the text into tokens, and [`preprocessor`] follows the C directives.
//! 2. [`formulas`] takes out the `ltl` blocks, and [`respelling`] adjusts the other tokens to those
//!    that Spin would read.
//! 3. [`inlines`] replaces the calls of inlines, and [`separators`] supplies missing semicolons.
//! 4. [`grammar`] and [`expressions`] parse the result into a [`tree`].

mod brackets;
mod condition;
mod defines;
mod errors;
mod expressions;
mod formulas;
mod grammar;
mod inlines;
mod lexeme;
mod macros;
mod outline;
mod preprocessor;
mod quotation;
mod respelling;
mod rules;
mod separators;
mod token;
pub(super) mod tree;

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;

pub(super) use self::macros::wrong_count;
use self::macros::{MacroContext, Macros};
pub(super) use self::outline::Mentions;
use self::preprocessor::Preprocessor;
pub(super) use self::quotation::quotation;
use self::token::{TokenClass, TokenCounter};
use self::tree::{ParsedExpr, Unit};
use super::Options;
use crate::base::{Diagnostic, Excerpt, Place, Result, Source};

/// The temporal operators that are single letters. A macro with such a name is not expanded in a
/// formula, where the letter may be the operator. It is expanded later if it turns out to be in an
/// atom.
const OPERATOR_LETTERS: [&str; 13] =
    ["G", "F", "X", "U", "W", "R", "V", "M", "Y", "Z", "O", "H", "S"];

/// A parsed model, with the macros that its formulas may use.
pub(super) struct Syntax {
    pub units: Vec<Unit>,
    /// The `ltl` blocks, each with its name.
    pub formulas: Vec<(String, Excerpt)>,
    /// What the model's own text mentions, in its `ltl` blocks too.
    pub mentions: Mentions,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    pub warnings: Vec<Diagnostic>,
    macros: Macros,
    proctypes: HashSet<Arc<str>>,
}

impl Syntax {
    pub(super) fn read(source: &Arc<Source>, options: &Options) -> Result<Self> {
        let mut preprocessor = Preprocessor::new(options)?;
        let mut tokens = Vec::new();
        for file in options.prelude.iter().chain([source]) {
            tokens.append(&mut preprocessor.run(file)?);
        }
        let model_end = tokens.last().map(|token| token.place.clone());
        let mut own_claims = 0;
        if let Some(never) = &options.never {
            own_claims = outline::count_claims(&tokens);
            let claim = preprocessor.run(never)?;
            outline::require_claim(&claim, never)?;
            tokens.extend(claim);
        }
        let Preprocessor { macros, defines, files, mut counter, .. } = preprocessor;
        let warnings = defines.conclude(&macros, options.formulas.as_deref(), source)?;
        outline::refuse_unsupported(&tokens)?;
        let (tokens, blocks) = formulas::take_formulas(respelling::drop_comment_ends(tokens))?;
        let tokens = respelling::respell(tokens)?;
        let structures = outline::structures(&tokens);
        let tokens = inlines::expand(tokens, &structures.words, &mut counter)?;

        let mut mentions = Mentions::default();
        mentions.scan(&tokens);
        blocks.iter().for_each(|block| mentions.scan(&block.tokens));
        let proctypes = outline::proctype_names(&tokens);
        let tokens = separators::normalise(tokens, &structures.names)?;
        let end = model_end.unwrap_or_else(|| source.place(0..0));
        let mut units = grammar::parse(&tokens, &proctypes, end)?;
        // The claims in a file given with `--never` replace those of the model, which come first.
        units.retain(|unit| {
            let replaced = own_claims > 0 && matches!(unit, Unit::Claim(_));
            own_claims -= usize::from(replaced);
            !replaced
        });
        let formulas = formulas::name_formulas(blocks, &tokens, &proctypes)?;
        Ok(Self { units, formulas, mentions, files, warnings, macros, proctypes })
    }

    pub(super) fn defines(&self, name: &str) -> bool {
        self.macros.is_defined(name)
    }

    pub(super) fn macro_value(&self, name: &str) -> Option<String> {
        let mut counter = TokenCounter::default();
        let source = self.defines(name).then(|| Source::new("", name))?;
        let tokens = token::scan(&source, &mut counter).ok()?;
        let expanded = self.macros.expand(tokens, MacroContext::Text, &mut counter).ok()?;
        Some(token::excerpt(&expanded.tokens, source.place(0..0)).text().to_owned())
    }

    /// Expands the model's macros in a formula.
    pub(super) fn expand(&self, formula: Excerpt) -> Result<Excerpt> {
        let mut counter = TokenCounter::default();
        let Ok(mut tokens) = token::scan(&Source::new("", formula.text()), &mut counter) else {
            // The formula's own parser has the better message.
            return Ok(formula);
        };
        // A word after `@` or `.` is a label or a field, and not a macro.
        let mut in_name = false;
        for token in &mut tokens {
            token.place = formula.place(token.place.span());
            token.no_expand = in_name || OPERATOR_LETTERS.contains(&&*token.text);
            in_name = token.is("@") || token.is(".");
        }
        if !tokens.iter().any(|token| !token.no_expand && self.macros.is_defined(&token.text)) {
            return Ok(formula);
        }
        let expanded = self.macros.expand(tokens, MacroContext::Text, &mut counter)?;
        Ok(token::excerpt(&expanded.tokens, formula.whole()))
    }

    /// Parses an atom of a formula, and adds what it names to `mentions`. A name for which
    /// `declared` holds is not expanded as a macro.
    pub(super) fn atom(
        &self,
        text: &str,
        place: &Place,
        declared: impl Fn(&str) -> bool,
        mentions: &mut Mentions,
    ) -> Result<ParsedExpr> {
        let mut counter = TokenCounter::default();
        let as_written = place.text() == text;
        let mut tokens = token::scan(&Source::new("<atom>", text), &mut counter)?;
        for token in &mut tokens {
            let (span, start) = (token.place.span(), place.span().start);
            token.place = match as_written {
                true => place.moved(start + span.start..start + span.end),
                false => place.clone(),
            };
            token.no_expand = token.kind == TokenClass::Word && declared(&token.text);
        }
        let tokens = self.macros.expand(tokens, MacroContext::Text, &mut counter)?.tokens;
        mentions.scan(&tokens);
        expressions::parse(&tokens, &self.proctypes, place.clone())
    }
}
