//! Messages about users' input.

use std::collections::HashSet;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::Place;
use crate::base::limits::Limit;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub severity: Severity,
    /// A stable name, for the warnings that users can look up and waive.
    pub code: Option<&'static str>,
    pub message: String,
    pub place: Option<Place>,
    /// A few words to print beside the place.
    pub label: Option<String>,
    pub notes: Vec<String>,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity, code: None, message, place: None, label: None, notes: Vec::new() }
    }

    pub(crate) fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self { code: Some(code), ..Self::new(Severity::Warning, message) }
    }

    pub(crate) fn at(mut self, place: Place) -> Self {
        self.place = Some(place);
        self
    }

    /// Without those that repeat an earlier one's message at the same place.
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

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}

/// Input that Lariat cannot use. It displays as the place, the cause and any advice.
#[derive(Clone, thiserror::Error)]
pub struct Error(Box<Diagnostic>, Option<Limit>);

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Diagnostic::new(Severity::Error, message).into()
    }

    pub(crate) fn at(place: Place, message: impl Into<String>) -> Self {
        Self::new(message).or_at(place)
    }

    pub(crate) fn unreadable(name: &str, cause: &io::Error) -> Self {
        Self::new(format!("cannot read {name}: {cause}"))
    }

    /// Gives the error a place, unless it has one.
    pub(crate) fn or_at(mut self, place: Place) -> Self {
        self.0.place.get_or_insert(place);
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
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

    pub(crate) fn diagnostic(&self) -> &Diagnostic {
        &self.0
    }

    /// Work that a limit cut short in a place where only an error can be returned.
    pub(crate) fn cut_short(limit: Limit) -> Self {
        Self(Self::new(limit.to_string()).0, Some(limit))
    }

    /// The limit, if the input is not at fault.
    pub(crate) fn limit(&self) -> Option<Limit> {
        self.1
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(Box::new(Diagnostic { severity: Severity::Error, ..diagnostic }), None)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.0.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.0.message)?;
        self.0.notes.iter().try_for_each(|note| write!(f, "\n  = {note}"))
    }
}

// `unwrap` and `?` in a test print this form, so it is the readable one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
