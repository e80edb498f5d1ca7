//! A named text and the places in it.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::expansion::{Arguments, Expansion};
use super::{Error, Result};

/// The largest file that is read whole. Logs are streamed and have no limit.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// A range of bytes in some text.
pub(crate) type Span = Range<usize>;

/// The text of a file, or other text under a name such as `<formula>`. Messages quote it.
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Text that messages will call `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    /// Reads a file of up to 1 GiB: UTF-8, or UTF-16 if it has a byte-order mark.
    pub fn read(path: impl AsRef<Path>) -> Result<Arc<Self>> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Error::unreadable(&name, &error))?;
        Self::read_from(name, file)
    }

    /// Reads a stream to its end, as [`read`](Self::read) does a file.
    pub fn read_from(name: impl Into<String>, reader: impl Read) -> Result<Arc<Self>> {
        let name = name.into();
        let mut bytes = Vec::new();
        let outcome = reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
        if outcome.map_err(|error| Error::unreadable(&name, &error))? as u64 > MAX_FILE_BYTES {
            return Err(Error::new(format!("{name} is larger than the limit of 1 GiB")));
        }
        Ok(Self::new(name, encoding_rs::UTF_8.decode(&bytes).0))
    }

    /// The path, or the name that it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All of the text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The place of `span`, widened to whole characters and kept within the text.
    pub(crate) fn place(self: &Arc<Self>, span: Span) -> Place {
        let start = self.text.floor_char_boundary(span.start);
        let end = self.text.ceil_char_boundary(span.end.max(start));
        Place { source: Arc::clone(self), span: start..end, expansion: None }
    }

    /// The line with this number, from 1.
    pub fn line(&self, number: usize) -> Option<&str> {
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

/// A stretch of a [`Source`]. It displays as `file:line:column`.
#[derive(Clone)]
pub struct Place {
    source: Arc<Source>,
    span: Span,
    expansion: Option<Arc<Expansion>>,
}

impl Place {
    /// The whole text in which it lies.
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// Its bytes in [`Source::text`].
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The text at the place.
    pub fn text(&self) -> &str {
        &self.source.text[self.span()]
    }

    /// The number of its first line, from 1.
    pub fn line(&self) -> usize {
        self.source.line_at(self.span.start).0
    }

    /// The column, from 1 and in characters.
    pub fn column(&self) -> usize {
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
        let span = self.span.start.min(other.span.start)..self.span.end.max(other.span.end);
        self.moved(span).with_macros_of(other)
    }

    /// Another span of the source, within the same macros and the same call of an inline.
    pub(crate) fn moved(&self, span: Span) -> Place {
        let moved = Place { expansion: self.expansion.clone(), ..self.source.place(span) };
        match self.expansion.as_ref().and_then(|it| it.quoted.as_ref()) {
            Some(_) => moved.expanded(|expansion| expansion.quoted = None),
            None => moved,
        }
    }

    /// For each macro that was expanded here, a note that gives its definition.
    pub(crate) fn macro_notes(&self) -> &[Arc<str>] {
        self.expansion.as_ref().map_or(&[], |expansion| &expansion.macros)
    }

    pub(crate) fn with_macro(self, note: &Arc<str>) -> Place {
        if self.macro_notes().contains(note) {
            return self;
        }
        self.expanded(|expansion| expansion.add_macro(note))
    }

    pub(crate) fn with_macros_of(self, other: &Place) -> Place {
        other.macro_notes().iter().fold(self, Place::with_macro)
    }

    /// This place in the body of an inline, as one call has it.
    pub(crate) fn with_arguments(self, arguments: &Arc<Arguments>) -> Place {
        self.expanded(|expansion| expansion.arguments = Some(arguments.clone()))
    }

    /// This place, with the macros of `wider`, whose text it is quoted by.
    pub(crate) fn quoted_as(self, wider: &Place) -> Place {
        self.with_macros_of(wider).expanded(|expansion| expansion.quoted = Some(wider.span()))
    }

    /// The text to quote, with the arguments of an inline in place of its parameters.
    pub(crate) fn filled_text(&self) -> Cow<'_, str> {
        match &self.expansion {
            Some(expansion) => expansion.filled(&self.source.text, self.quoted_span()).into(),
            None => self.text().into(),
        }
    }

    /// Whether both quote the same stretch of one source, in the same call of an inline.
    pub(crate) fn is_same(&self, other: &Place) -> bool {
        let call = |it: &Place| it.expansion.as_ref()?.arguments.as_ref().map(Arc::as_ptr);
        Arc::ptr_eq(&self.source, &other.source)
            && self.quoted_span() == other.quoted_span()
            && call(self) == call(other)
    }

    /// The place of the text that is quoted, which has the whole call of a macro.
    pub(crate) fn quoted(&self) -> Place {
        self.moved(self.quoted_span())
    }

    fn quoted_span(&self) -> Span {
        self.expansion.as_ref().and_then(|it| it.quoted.clone()).unwrap_or_else(|| self.span())
    }

    fn expanded(mut self, change: impl FnOnce(&mut Expansion)) -> Place {
        change(Arc::make_mut(self.expansion.get_or_insert_default()));
        self
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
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
