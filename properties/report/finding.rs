//! What is amiss with a property, a model or a suite, and where.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::{Diagnostic, Place, Severity, abridged};

/// The code of the findings that list the statements which no run reaches.
pub(crate) const UNREACHED: &str = "unreached-statement";

/// The code of the finding that goes with a result's `dropped_prefix`.
pub(crate) const DROPPED: &str = "dropped-violation";

/// How much of a source line a location keeps on each side of its place.
const CONTEXT_CHARACTERS: usize = 160;

/// How much of the text at its place a location keeps.
const LONGEST_TEXT: usize = 640;

/// Something that is amiss with a property, such as a part of it that never matters.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub(crate) code: String,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) waived: bool,
    pub(crate) location: Option<Location>,
    pub(crate) label: Option<String>,
    pub(crate) notes: Vec<String>,
    pub(crate) subformula: Option<String>,
    pub(crate) ranges: Vec<(usize, usize)>,
    pub(crate) stronger: Option<String>,
    /// Equal in the findings about parts that can each go, but not all together, until those
    /// findings are joined into one.
    #[serde(skip)]
    pub(crate) group: Option<usize>,
    /// In an instance of a quantifier, `subformula` as it was written.
    #[serde(skip)]
    pub(crate) with_indices: Option<String>,
}

/// A place in a file, with enough of its line to show it when the file is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) before: String,
    pub(crate) text: String,
    pub(crate) after: String,
}

impl Finding {
    /// The kind of finding, such as `irrelevant-subformula`.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// What was found, in one sentence.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The part of the property that it is about, as waivers name it.
    pub fn subformula(&self) -> Option<&str> {
        self.subformula.as_deref()
    }

    /// Where that part stands in the result's formula, in bytes.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.ranges.iter().map(|&(start, end)| start..end)
    }

    /// The stronger formula that holds too.
    pub fn stronger(&self) -> Option<&str> {
        self.stronger.as_deref()
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// Whether the suite waives it.
    pub fn is_waived(&self) -> bool {
        self.waived
    }

    /// Whether it is an error that is not waived.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error && !self.waived
    }

    /// The text that it is about.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// A few words to print beside the location.
    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    /// Causes and advice.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

impl Location {
    /// The file's path, or a name such as `<formula>`.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The number of the first line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, from 1 and in characters.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The text of the first line, up to the place. Like the two below, it is abridged if long.
    pub fn before(&self) -> &str {
        &self.before
    }

    /// The text at the place.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text of the last line, after the place.
    pub fn after(&self) -> &str {
        &self.after
    }
}

impl From<Diagnostic> for Finding {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            code: diagnostic.code.unwrap_or_default().to_owned(),
            severity: diagnostic.severity,
            message: diagnostic.message,
            waived: false,
            location: diagnostic.place.as_ref().map(Location::from),
            label: diagnostic.label,
            notes: diagnostic.notes,
            subformula: None,
            ranges: Vec::new(),
            stronger: None,
            group: None,
            with_indices: None,
        }
    }
}

impl From<&Place> for Location {
    fn from(place: &Place) -> Self {
        let kept = |text: &str| abridged(text, CONTEXT_CHARACTERS).into_owned();
        Self {
            file: place.source().name().to_owned(),
            line: place.line(),
            column: place.column(),
            before: kept(place.before()),
            text: abridged(place.text(), LONGEST_TEXT).replace('\r', ""),
            after: kept(place.after()),
        }
    }
}
