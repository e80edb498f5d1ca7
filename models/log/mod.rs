//! Logs. A log is one finite run with a row for each step, and is read once, as a stream.
//!
//! - `table`: the rows of a CSV file. `header` finds its separator and header, `cell` reads its
//!   values, and `quotes` detects rows that a stray quote has joined.
//! - `json_lines`: the rows of a JSON Lines file.

mod cell;
mod header;
mod json_lines;
mod quotes;
mod table;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::base::{Error, Result};
use crate::ltl::atom::MAX_LOOKBACK;
use crate::product::model::log::{Columns, KEPT_ROWS, Log, Rows};
use crate::product::model::{Namespace, Probe};

/// The size of the *head* of a log: the start, which is kept in memory to find the layout and the
/// names of the columns before the rows are streamed.
const HEAD_BYTES: u64 = 256 << 10;

/// The most bytes of a row. Without a limit, a quote that is never closed would bring the rest of
/// the file into memory.
const LONGEST_ROW: u64 = 16 << 20;

/// How much is read from the file at once.
const BUFFER_BYTES: usize = 64 << 10;

/// The size of the ring buffer of rows: those that a report can show, and the one being read.
const RING_ROWS: usize = KEPT_ROWS + 1;
const _: () = assert!(MAX_LOOKBACK < RING_ROWS, "`prev` reads rows from the ring");

type Stream<'a> = Box<dyn Read + Send + 'a>;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Csv,
    JsonLines,
}

pub(super) struct LogFile {
    name: String,
    format: Format,
    /// The first [`HEAD_BYTES`] of the log, decoded to UTF-8.
    head: Vec<u8>,
    early_names: OnceLock<BTreeSet<String>>,
    /// All that follows the head, decoded likewise. The one pass over the rows takes it.
    rest: Mutex<Option<Stream<'static>>>,
}

impl LogFile {
    pub(super) fn open(path: &Path, format: Format) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|cause| Error::unreadable(&name, &cause))?;
        Self::new(&name, file, format)
    }

    pub(super) fn new(
        name: &str,
        file: impl Read + Send + 'static,
        format: Format,
    ) -> Result<Self> {
        let unreadable = |cause| Error::unreadable(name, &cause);
        let mut rest =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let mut head = Vec::new();
        (&mut rest).take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
        if head.trim_ascii().is_empty() && (head.len() as u64) < HEAD_BYTES {
            return Err(Error::new(format!("{name} is empty")));
        }
        let rest = Mutex::new(Some(Box::new(rest) as Stream));
        Ok(Self { name: name.to_owned(), format, head, early_names: OnceLock::new(), rest })
    }

    /// The head without its last line, if that is incomplete and not the only one.
    fn whole_lines(&self) -> &[u8] {
        let line_end = self.line_end();
        match self.head.iter().rposition(|&byte| byte == line_end) {
            Some(last) if self.head.len() as u64 == HEAD_BYTES => &self.head[..=last],
            _ => &self.head,
        }
    }

    /// The names of columns or keys that the head shows.
    fn early_names(&self) -> &BTreeSet<String> {
        self.early_names.get_or_init(|| match self.format {
            Format::Csv => {
                header::Header::candidates(self).into_iter().flat_map(|it| it.names).collect()
            }
            Format::JsonLines => json_lines::early_keys(self),
        })
    }

    /// A line feed, unless the lines end with a carriage return alone.
    fn line_end(&self) -> u8 {
        if !self.head.contains(&b'\n') && self.head.contains(&b'\r') { b'\r' } else { b'\n' }
    }

    fn unreadable(&self, cause: &io::Error) -> Error {
        Error::unreadable(&self.name, cause)
    }

    fn error(&self, line: u64, fault: &str) -> Error {
        Error::new(format!("{}:{line}: {fault}", self.name))
    }

    /// Adds to an error about an atom the row in which it arose.
    fn in_row(&self, error: Error, index: u64, line: u64) -> Error {
        error.note(format!("in row {}, at {}:{line}", index + 1, self.name))
    }
}

fn ring_position(index: u64) -> usize {
    (index % RING_ROWS as u64) as usize
}

impl Namespace for LogFile {
    fn declares(&self, name: &str) -> bool {
        self.early_names().contains(name)
    }

    fn has_real_numbers(&self) -> bool {
        true
    }
}

impl Log for LogFile {
    fn name(&self) -> &str {
        &self.name
    }

    fn rows<'a>(&'a self, probes: &[Probe], columns: Columns) -> Result<Box<dyn Rows + 'a>> {
        let rest = self.rest.lock().unwrap_or_else(PoisonError::into_inner).take();
        let rest =
            rest.ok_or_else(|| Error::new(format!("{} has been read already", self.name)))?;
        // Append a line end, so that the last row needs no special case.
        let ending = io::repeat(self.line_end()).take(1);
        let stream = Box::new(self.head.as_slice().chain(rest).chain(ending));
        Ok(match self.format {
            Format::Csv => Box::new(table::CsvRows::new(self, stream, probes, columns)?),
            Format::JsonLines => {
                Box::new(json_lines::JsonRows::new(self, stream, probes, columns)?)
            }
        })
    }
}
