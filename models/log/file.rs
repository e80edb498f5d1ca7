//! One file of a log: its head, which is in memory, and the stream of the rest.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::pipe::Pipe;
use crate::base::{Error, Limits, Result};
use crate::models::kind::{Kind, STDIN, is_compressed};

/// The size of the *head* of a file: the start, which is kept in memory to find the layout and the
/// names of the columns before the rows are streamed.
const HEAD_BYTES: usize = 256 << 10;

pub(super) type Stream = Box<dyn Read + Send>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Csv,
    JsonLines,
}

pub(super) struct LogFile {
    pub name: String,
    pub format: Format,
    pub is_live: bool,
    /// Decoded to UTF-8.
    head: Arc<[u8]>,
    /// Whether anything may follow the head.
    has_more: bool,
    /// Decoded likewise. The one pass over the rows takes it.
    rest: Mutex<Option<Rest>>,
}

enum Rest {
    Stored(Stream),
    Live(Pipe),
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn is_pipe(path: &Path) -> bool {
    is_stdin(path) || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

pub(super) fn name(path: &Path) -> String {
    if is_stdin(path) { STDIN.to_owned() } else { path.display().to_string() }
}

fn decoded(bytes: impl Read + Send + 'static) -> Stream {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

impl Format {
    pub(crate) fn of(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Csv => Some(Self::Csv),
            Kind::Jsonl => Some(Self::JsonLines),
            _ => None,
        }
    }

    fn shown_by(head: &[u8]) -> Self {
        if head.trim_ascii_start().starts_with(b"{") { Self::JsonLines } else { Self::Csv }
    }
}

impl LogFile {
    /// `None` if it is empty.
    pub(super) fn open(
        path: &Path,
        format: Option<Format>,
        limits: &Limits,
    ) -> Result<Option<Self>> {
        let name = name(path);
        let open = || File::open(path).map_err(|cause| Error::unreadable(&name, &cause));
        let bytes: Stream = match path {
            _ if is_stdin(path) => Box::new(io::stdin()),
            _ if is_compressed(path) => Box::new(MultiGzDecoder::new(open()?)),
            _ => Box::new(open()?),
        };
        if !is_pipe(path) {
            return Self::new(&name, bytes, format);
        }
        let has_a_row = |head: &[u8]| {
            let lines = head.split_inclusive(|byte| b"\r\n".contains(byte));
            let whole = lines.filter(|it| it.ends_with(b"\n") || it.ends_with(b"\r"));
            let headers = usize::from(format.unwrap_or(Format::shown_by(head)) == Format::Csv);
            whole.filter(|line| !line.trim_ascii().is_empty()).nth(headers).is_some()
        };
        let unreadable = |cause| Error::unreadable(&name, &cause);
        let mut pipe = Pipe::new(decoded(bytes), limits).map_err(unreadable)?;
        let head = pipe.head(HEAD_BYTES, has_a_row);
        limits.check()?;
        let (head, has_more) = head.map_err(unreadable)?;
        Ok(Self::with_head(&name, head, has_more, Rest::Live(pipe), format))
    }

    pub(super) fn new(
        name: &str,
        bytes: impl Read + Send + 'static,
        format: Option<Format>,
    ) -> Result<Option<Self>> {
        let (mut rest, mut head) = (decoded(bytes), Vec::new());
        let read = (&mut rest).take(HEAD_BYTES as u64).read_to_end(&mut head);
        let has_more = read.map_err(|cause| Error::unreadable(name, &cause))? == HEAD_BYTES;
        Ok(Self::with_head(name, head, has_more, Rest::Stored(rest), format))
    }

    fn with_head(
        name: &str,
        head: Vec<u8>,
        has_more: bool,
        rest: Rest,
        format: Option<Format>,
    ) -> Option<Self> {
        (has_more || !head.trim_ascii().is_empty()).then(|| Self {
            name: name.to_owned(),
            format: format.unwrap_or(Format::shown_by(&head)),
            is_live: matches!(rest, Rest::Live(_)),
            head: head.into(),
            has_more,
            rest: Mutex::new(Some(rest)),
        })
    }

    /// All of the file. It can be had only once.
    pub(super) fn stream(&self, limits: &Limits) -> Result<Stream> {
        let rest = match self.rest.lock().unwrap_or_else(PoisonError::into_inner).take() {
            None => return Err(Error::new(format!("{} has been read already", self.name))),
            Some(Rest::Stored(stream)) => stream,
            Some(Rest::Live(pipe)) => Box::new(pipe.until(limits)),
        };
        // Append a line end, so that the last row needs no special case.
        let ending = io::repeat(self.line_end()).take(1);
        Ok(Box::new(Cursor::new(self.head.clone()).chain(rest).chain(ending)))
    }

    /// The head without its last line, if that is incomplete and not the only one.
    pub(super) fn whole_lines(&self) -> &[u8] {
        let line_end = self.line_end();
        match self.head.iter().rposition(|&byte| byte == line_end) {
            Some(last) if self.has_more => &self.head[..=last],
            _ => &self.head,
        }
    }

    /// A line feed, unless the lines end with a carriage return alone.
    pub(super) fn line_end(&self) -> u8 {
        if !self.head.contains(&b'\n') && self.head.contains(&b'\r') { b'\r' } else { b'\n' }
    }

    pub(super) fn unreadable(&self, cause: &io::Error) -> Error {
        Error::unreadable(&self.name, cause)
    }

    pub(super) fn error(&self, line: u64, fault: &str) -> Error {
        Error::new(format!("{}:{line}: {fault}", self.name))
    }

    /// Adds to an error about an atom the row in which it arose.
    pub(super) fn in_row(&self, error: Error, index: u64, line: u64) -> Error {
        error.note(format!("in row {}, at {}:{line}", index + 1, self.name))
    }
}
