//! Messages about users' input.

use std::collections::HashSet;
use std::sync::Arc;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::{Limit, Place};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// How much a message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Something is wrong.
    Error,
    /// Something is likely a mistake.
    Warning,
    /// Something is worth knowing.
    Note,
}

/// A message about the input: a warning, or what an [`Error`] says.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub(crate) severity: Severity,
    pub(crate) code: Option<&'static str>,
    pub(crate) message: String,
    pub(crate) place: Option<Place>,
    /// A few words to print beside the place.
    pub(crate) label: Option<String>,
    pub(crate) notes: Vec<String>,
}

impl Diagnostic {
    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The stable name by which a warning can be looked up and waived.
    pub fn code(&self) -> Option<&str> {
        self.code
    }

    /// What is the matter, in one sentence.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The text that it is about.
    pub fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }

    /// Explanations and advice.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(crate) fn new(severity: Severity, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity, code: None, message, place: None, label: None, notes: Vec::new() }
    }

    /// A warning with no place.
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self { code: Some(code), ..Self::new(Severity::Warning, message) }
    }

    /// The same, about this place.
    #[must_use]
    pub fn at(mut self, place: Place) -> Self {
        self.place = Some(place);
        self
    }

    /// `all`, without those that repeat an earlier one's message at the same place.
    pub(crate) fn distinct(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let key = |it: &Self| {
            let place = it.place.as_ref().map(|at| (at.source().name().to_owned(), at.span()));
            (place, it.message.clone())
        };
        let mut seen = HashSet::new();
        all.into_iter().filter(|it| seen.insert(key(it))).collect()
    }

    pub(crate) fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// Adds an explanation, or advice.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}

/// Input that Lariat cannot use, or work that a limit cut short. It displays as the place, the
/// cause and any advice.
///
/// ```
/// let error = "G(req -> )".parse::<lariat::ltl::Formula>().unwrap_err();
/// let place = error.place().unwrap();
/// assert_eq!((place.line(), place.column(), place.text()), (1, 10, ")"));
/// assert_eq!(error.limit(), None);
/// ```
#[derive(Clone, thiserror::Error)]
pub struct Error(Box<Causes>, Option<Limit>);

#[derive(Clone)]
struct Causes {
    first: Diagnostic,
    more: Vec<Diagnostic>,
}

/// All the values, or else one error with all the causes: one for each place. A limit comes alone.
pub(crate) fn gathered<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut causes) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) if error.limit().is_some() => return Err(error),
            Err(Error(more, _)) => causes.extend([more.first].into_iter().chain(more.more)),
        }
    }
    let mut seen = HashSet::new();
    let mut causes = causes.into_iter().filter(|it| {
        seen.insert(match &it.place {
            Some(place) => Ok((Arc::as_ptr(place.source()), place.span())),
            None => Err(it.message.clone()),
        })
    });
    match causes.next() {
        Some(first) => Err(Error(Box::new(Causes { first, more: causes.collect() }), None)),
        None => Ok(values),
    }
}

impl Error {
    /// An error without a place.
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic::new(Severity::Error, message).into()
    }

    pub(crate) fn at(place: Place, message: impl Into<String>) -> Self {
        Self::new(message).or_at(place)
    }

    pub(crate) fn unreadable(name: &str, cause: &io::Error) -> Self {
        Self::new(format!("cannot read {name}: {cause}"))
    }

    /// Gives the error a place, unless it has one.
    #[must_use]
    pub fn or_at(mut self, place: Place) -> Self {
        if self.0.first.place.is_some() {
            return self;
        }
        self.0.first.place = Some(place.clone());
        self.noting_macros(&place)
    }

    /// Adds the definitions of the macros that were expanded at `place`.
    pub(crate) fn noting_macros(mut self, place: &Place) -> Self {
        for note in place.macro_notes() {
            if !self.0.first.notes.iter().any(|known| **known == **note) {
                self.0.first.notes.push(note.to_string());
            }
        }
        self
    }

    /// Adds an explanation, or advice.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.first.notes.push(note.into());
        self
    }

    /// Offers the one of `known` that is nearest to `name`, if any is near.
    pub(crate) fn offering(
        self,
        name: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        match super::nearest(name, known) {
            Some(near) => self.note(format!("did you mean `{near}`?")),
            None => self,
        }
    }

    /// Its message, place and notes.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.0.first
    }

    /// That, and the other faults that were found with it, as when several formulas are bad.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        [&self.0.first].into_iter().chain(&self.0.more)
    }

    /// Adds a note to each of them.
    pub(crate) fn note_each(mut self, note: &str) -> Self {
        self.0.more.iter_mut().for_each(|it| it.notes.push(note.to_owned()));
        self.note(note)
    }

    /// The text that is at fault.
    pub fn place(&self) -> Option<&Place> {
        self.0.first.place()
    }

    /// The limit that cut the work short, if the input is not at fault.
    pub fn limit(&self) -> Option<Limit> {
        self.1
    }
}

impl From<Limit> for Error {
    fn from(limit: Limit) -> Self {
        Self(Self::new(limit.to_string()).0, Some(limit))
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        let place = diagnostic.place.clone();
        let first = Diagnostic { severity: Severity::Error, ..diagnostic };
        let error = Self(Box::new(Causes { first, more: Vec::new() }), None);
        place.iter().fold(error, Self::noting_macros)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.first.fmt(f)?;
        self.0.more.iter().try_for_each(|more| write!(f, "\n{more}"))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  = {note}"))
    }
}

// `unwrap` and `?` in a test print this form, so it is the readable one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
