//! Reading formulas: `grammar` gives a parse tree, and [`elaborate`] makes a formula of it.

mod ambiguity;
mod elaborate;
mod fret;
mod indices;
mod quantified;
#[cfg(test)]
mod quantifier_tests;
#[cfg(test)]
mod smv_tests;
#[cfg(test)]
mod tests;

use std::str::FromStr;
use std::sync::Arc;

use self::elaborate::Elaborated;
pub(crate) use self::indices::{Indices, integer};
pub(crate) use self::quantified::{IndexValues, Instance, Quantified};
use super::dialect::Dialect;
use super::grammar::{self, TokenKind, Words, with_stack_for};
use super::syntax::Formula;
use crate::base::{Diagnostic, Error, Excerpt, Place, Result, Source};

/// Reads formulas in any [`Dialect`], and keeps the warnings that [`str::parse`] drops.
///
/// A formula may be nested at most 1,000 levels deep. A chain of `&` or `|` is one level.
///
/// ```
/// use lariat::ltl::{Dialect, Parser};
///
/// let parsed = Parser::new().dialect(Dialect::Promela).parse("a U b U c")?;
/// assert_eq!(parsed.formula().to_string(), "(a U b) U c");
/// assert_eq!(parsed.warnings()[0].code(), Some("ambiguous-chain"));
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Parser {
    dialect: Dialect,
}

impl Parser {
    /// A parser of the default dialect.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the dialect that formulas are written in.
    #[must_use]
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = dialect;
        self
    }

    /// Reads one formula. Errors and warnings call the text `<formula>`.
    pub fn parse(&self, text: &str) -> Result<Parsed> {
        self.parse_source(&Source::new("<formula>", text))
    }

    /// Reads the whole of `source` as one formula.
    pub fn parse_source(&self, source: &Arc<Source>) -> Result<Parsed> {
        self.parse_at(source.place(0..source.text().len()))
    }

    /// Reads a formula from each line that is not blank and does not start with `#` or `//`, or in
    /// NuSMV's dialect with `--`.
    ///
    /// ```
    /// let source = lariat::Source::new("door.ltl", "# Safety\nG !(open & locked)\nG F (\n");
    /// let lines: Vec<_> = lariat::ltl::Parser::new().parse_lines(&source).collect();
    /// assert!(lines[0].is_ok());
    /// assert!(lines[1].as_ref().unwrap_err().to_string().starts_with("door.ltl:3:5"));
    /// ```
    pub fn parse_lines(&self, source: &Arc<Source>) -> impl Iterator<Item = Result<Parsed>> {
        let mut end = 0;
        source.text().split_inclusive(['\n', '\r']).filter_map(move |line| {
            let (start, text) = (end, line.trim());
            end += line.len();
            let is_skipped = text.is_empty()
                || text.starts_with('#')
                || text.starts_with("//")
                || (self.dialect == Dialect::Smv && text.starts_with("--"));
            (!is_skipped).then(|| self.parse_at(source.place(start..start + line.trim_end().len())))
        })
    }

    fn parse_at(&self, place: Place) -> Result<Parsed> {
        read(&Excerpt::of(place), self.dialect, &|_| false)
    }
}

/// A formula that a [`Parser`] has read, with the warnings about how it was written.
#[derive(Clone, Debug)]
pub struct Parsed {
    pub(crate) formula: Formula,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) quantified: Option<Quantified>,
    /// If it starts with `forall`, the conjuncts that `formula` has for that.
    pub(crate) instances: Vec<Instance>,
}

impl Parsed {
    /// The formula, with its quantifiers expanded.
    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// The formula, without the warnings.
    pub fn into_formula(self) -> Formula {
        self.formula
    }

    /// The places at which another tool, or a reader, may take the text differently.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

/// Reads a formula. `declares` tells which names the model or the suite knows.
pub(crate) fn read(
    excerpt: &Excerpt,
    dialect: Dialect,
    declares: &dyn Fn(&str) -> bool,
) -> Result<Parsed> {
    read_with(excerpt, dialect, declares, Indices::default())
}

/// The same where some names stand for numbers.
pub(crate) fn read_with(
    excerpt: &Excerpt,
    dialect: Dialect,
    declares: &dyn Fn(&str) -> bool,
    indices: Indices,
) -> Result<Parsed> {
    with_stack_for(excerpt.text().len(), || {
        let excerpt = Arc::new(excerpt.clone());
        let (tokens, warnings) = grammar::tokens(&excerpt, dialect, Words::Operators { declares })?;
        let tree = grammar::tree(&excerpt, &tokens, dialect, "formula")?;
        let Elaborated { formula, instances, warnings } =
            elaborate::formula(&tree, &tokens, &excerpt, dialect, indices, warnings)?;
        let pairs = tokens.windows(2).filter(|it| matches!(it[0].kind, TokenKind::Quantifier(_)));
        let indices: Vec<_> = pairs.map(|pair| pair[1].text.to_owned()).collect();
        let quantified =
            (!indices.is_empty()).then(|| Quantified { excerpt: excerpt.clone(), indices });
        Ok(Parsed { formula, warnings, quantified, instances })
    })
}

impl FromStr for Formula {
    type Err = Error;

    /// Reads the default syntax, nested at most 1,000 levels deep.
    ///
    /// ```
    /// let formula: lariat::ltl::Formula = "[](req -> <>(queue<3))".parse()?;
    /// assert_eq!(formula.to_string(), "G(req -> F(queue < 3))");
    /// # Ok::<(), lariat::Error>(())
    /// ```
    fn from_str(text: &str) -> Result<Self> {
        Parser::new().parse(text).map(Parsed::into_formula)
    }
}
