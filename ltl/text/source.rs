//! A named text and the places in it.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{Error, Result};

/// The largest file that is read whole. Logs are streamed and have no limit.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// A range of bytes in some text.
pub(crate) type Span = Range<usize>;

/// A file, or text from the command line under a name such as `<formula>`.
pub(crate) struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub(crate) fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    pub(crate) fn read(path: &Path) -> Result<Arc<Self>> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Error::unreadable(&name, &error))?;
        Self::read_from(name, file)
    }

    pub(crate) fn read_from(name: String, reader: impl Read) -> Result<Arc<Self>> {
        let mut bytes = Vec::new();
        let outcome = reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
        if outcome.map_err(|error| Error::unreadable(&name, &error))? as u64 > MAX_FILE_BYTES {
            return Err(Error::new(format!("{name} is larger than the limit of 1 GiB")));
        }
        Ok(Self::new(name, encoding_rs::UTF_8.decode(&bytes).0))
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The place of `span`, widened to whole characters and kept within the text.
    pub(crate) fn place(self: &Arc<Self>, span: Span) -> Place {
        let start = self.text.floor_char_boundary(span.start);
        let end = self.text.ceil_char_boundary(span.end.max(start));
        Place { source: Arc::clone(self), span: start..end }
    }

    /// The line with this number, from 1.
    pub(crate) fn line(&self, number: usize) -> Option<&str> {
        let starts = self.line_starts();
        let start = *starts.get(number.checked_sub(1)?)?;
        let end = starts.get(number).copied().unwrap_or(self.text.len());
        (start < end).then(|| self.text[start..end].trim_end_matches(['\r', '\n']))
    }

    /// The number, from 1, of the line that holds `offset`, and where that line starts.
    fn line_at(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts();
        let number = starts.partition_point(|&start| start <= offset);
        (number, starts[number - 1])
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let ends = self.text.match_indices(['\n', '\r']).map(|(at, _)| at);
            let later = ends.filter(|&at| !self.text[at..].starts_with("\r\n")).map(|at| at + 1);
            std::iter::once(0).chain(later).collect()
        })
    }
}

/// A span together with its source.
#[derive(Clone)]
pub(crate) struct Place {
    source: Arc<Source>,
    span: Span,
}

impl Place {
    pub(crate) fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub(crate) fn span(&self) -> Span {
        self.span.clone()
    }

    pub(crate) fn text(&self) -> &str {
        &self.source.text[self.span()]
    }

    pub(crate) fn line(&self) -> usize {
        self.source.line_at(self.span.start).0
    }

    /// The column, from 1 and in characters.
    pub(crate) fn column(&self) -> usize {
        self.before().chars().count() + 1
    }

    /// The text of the first line, up to the place.
    pub(crate) fn before(&self) -> &str {
        &self.source.text[self.source.line_at(self.span.start).1..self.span.start]
    }

    /// The text of the last line, after the place.
    pub(crate) fn after(&self) -> &str {
        self.source.text[self.span.end..].split(['\n', '\r']).next().unwrap_or("")
    }

    /// The smallest place that covers both, or `self` if they lie in different sources.
    pub(crate) fn to(&self, other: &Place) -> Place {
        if !Arc::ptr_eq(&self.source, &other.source) {
            return self.clone();
        }
        self.source.place(self.span.start.min(other.span.start)..self.span.end.max(other.span.end))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.source.name, self.line(), self.column())
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
