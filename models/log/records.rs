//! The records of a CSV file, as programs write it and as spreadsheets save it.

use std::io::{self, Read};
use std::sync::Arc;

use csv::{ByteRecord, Reader};

use super::cell::{content, has_cut_quote, is_value};
use super::file::{LogFile, Stream};
use super::header::{self, Header};
use super::{BUFFER_BYTES, LONGEST_ROW, quotes};
use crate::base::{Limits, Result};

/// What spreadsheets put at the start of a row of sums.
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// A last row counts as sums only if at least this many rows come before it.
const FEWEST_SUMMED_ROWS: u64 = 2;

/// A repeated header may be this much longer or shorter than the first: by a byte-order mark and a
/// carriage return.
const HEADER_SLACK: usize = "\u{feff}\r".len();

pub(super) struct Records {
    log: Arc<LogFile>,
    reader: Reader<RecordStream>,
    pub header: Header,
    line_end: u8,
    /// How many steps have been read.
    steps: u64,
    /// The index and the line of the first row that looks like a row of sums.
    totals: Option<(u64, u64)>,
}

/// The input of the CSV reader. It reports the end of the file once a single record exceeds
/// [`LONGEST_ROW`], and keeps the raw text of the current record, so that its quotes can be
/// checked.
struct RecordStream {
    stream: io::Take<Stream>,
    has_ended: bool,
    /// The stream's bytes from the offset `kept_from` on.
    kept: Vec<u8>,
    kept_from: u64,
    /// The offset at which the current record starts.
    record_from: u64,
}

impl Read for RecordStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.has_ended |= count == 0;
        self.kept.drain(..(self.record_from - self.kept_from) as usize);
        self.kept_from = self.record_from;
        self.kept.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

impl Records {
    /// The header is the row that has the most of the `wanted` names.
    pub(super) fn new(log: &Arc<LogFile>, wanted: &[String], limits: &Limits) -> Result<Self> {
        let (header, stream) = (Header::find(log, wanted)?, log.stream(limits)?.take(0));
        let (has_ended, kept, kept_from, record_from) = Default::default();
        let stream = RecordStream { stream, has_ended, kept, kept_from, record_from };
        let (reader, line_end) = (header::reader(log, header.separator, stream), log.line_end());
        let mut records =
            Self { log: log.clone(), reader, header, line_end, steps: 0, totals: None };
        for _ in 0..records.header.records {
            records.read(&mut ByteRecord::new())?;
        }
        Ok(records)
    }

    /// Reads the next record that is a step of the run, and returns the line on which it ends.
    #[inline]
    pub(super) fn next(&mut self, record: &mut ByteRecord) -> Result<Option<u64>> {
        while let Some(line) = self.read(record)? {
            if self.is_step(record, line)? {
                if self.totals.is_none() && is_like_totals(record) {
                    self.totals = Some((self.steps, line));
                }
                self.steps += 1;
                return Ok(Some(line));
            }
        }
        match self.totals {
            Some((index, line)) if index >= FEWEST_SUMMED_ROWS && index + 1 == self.steps => {
                let error = self.log.error(line, "the last row looks like the sums of the others");
                Err(error.note("every row is a step of the run, so remove it if it is none"))
            }
            _ => Ok(None),
        }
    }

    /// Reads a record, and returns the line on which it ends.
    #[inline]
    fn read(&mut self, record: &mut ByteRecord) -> Result<Option<u64>> {
        let line = |reader: &Reader<_>| match reader.position() {
            // The reader counts only line feeds. Where it has seen none, count records instead.
            position if position.line() == 1 => position.record(),
            position => position.line() - 1,
        };
        let before = line(&self.reader);
        self.reader.get_mut().record_from = self.reader.position().byte();
        self.reader.get_mut().stream.set_limit(LONGEST_ROW + BUFFER_BYTES as u64);
        let is_record = self.reader.read_byte_record(record);
        let is_record = is_record.map_err(|cause| self.log.unreadable(&cause.into()))?;
        match self.reader.get_ref() {
            RecordStream { has_ended: true, stream, .. } if is_record || stream.limit() == 0 => {
                let fault = match stream.limit() {
                    0 => &format!(
                        "a quote is not closed, or this row is longer than the limit of {} MiB",
                        LONGEST_ROW >> 20
                    ),
                    _ => "a quote is never closed",
                };
                Err(self.log.error(before + 1, fault))
            }
            _ if (line(&self.reader) > before + 1 || self.line_end == b'\r')
                && record.as_slice().contains(&self.line_end) =>
            {
                self.check_quotes(before + 1).map(|()| Some(line(&self.reader)))
            }
            _ => Ok(is_record.then(|| line(&self.reader))),
        }
    }

    /// Fails if the record just read, which starts on `line`, may be several rows that a stray
    /// quote has joined.
    #[cold]
    fn check_quotes(&self, line: u64) -> Result<()> {
        let RecordStream { kept, kept_from, record_from, .. } = self.reader.get_ref();
        let [start, end] = [*record_from, self.reader.position().byte()].map(|at| at - kept_from);
        let (raw, Header { separator, names, .. }) =
            (&kept[start as usize..end as usize], &self.header);
        if !quotes::may_be_rows(raw, *separator, self.line_end, names.len()) {
            return Ok(());
        }
        Err((self.log.error(line, "a quote here joins lines that look like rows of their own"))
            .note("put a cell that starts with a quote in quotes, and double the quotes inside it"))
    }

    /// Whether the record repeats the header, as happens when files are concatenated. It is an
    /// error if it does so in another order.
    #[inline]
    fn repeats_header(&self, record: &ByteRecord, line: u64) -> Result<bool> {
        let header = &self.header.record;
        let last = content(&record[record.len() - 1]);
        if record.len() != header.len() || !header.iter().any(|name| content(name) == last) {
            return Ok(false);
        }
        let name = |cell| {
            String::from_utf8_lossy(content(cell)).trim_start_matches('\u{feff}').trim().to_owned()
        };
        if !self.header.names.contains(&name(&record[0])) {
            return Ok(false);
        }
        let mut names: Vec<_> = record.iter().map(name).collect();
        if names == self.header.names {
            return Ok(true);
        }
        let mut expected = self.header.names.clone();
        expected.sort();
        names.sort();
        match names == expected {
            true => Err(self
                .log
                .error(line, "this is the header again, with its columns in another order")),
            false => Ok(false),
        }
    }

    /// Whether the record is a step of the run. Blank rows, comments and repeated headers are not.
    /// Any other row with the wrong number of cells is an error.
    #[inline]
    fn is_step(&self, record: &ByteRecord, line: u64) -> Result<bool> {
        let (bytes, width) = (record.as_slice(), self.header.names.len());
        let is_blank = |cell: &[u8]| cell.iter().all(u8::is_ascii_whitespace);
        let is_as_long = bytes.len().abs_diff(self.header.record.as_slice().len()) <= HEADER_SLACK;
        if is_blank(bytes) || (is_as_long && self.repeats_header(record, line)?) {
            return Ok(false);
        }
        if record.len() == width
            || (record.len() > width && record.iter().skip(width).all(is_blank))
        {
            return Ok(true);
        }
        let named = self.header.names.iter().rposition(|name| !name.is_empty());
        if record.len() < width && Some(record.len()) > named {
            return Ok(true);
        }
        // `#` starts a comment, unless a digit follows: `#42` is data.
        if bytes
            .strip_prefix(b"#")
            .is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_digit))
        {
            return Ok(false);
        }
        let fault = format!("the header has {width} cells, and this row has {}", record.len());
        let error = self.log.error(line, &fault);
        Err(match record.iter().any(has_cut_quote) {
            true => {
                error.note("a quote after a space does not keep a cell whole: remove the space")
            }
            false => error,
        })
    }
}

/// Whether the row has a word for a sum in its first cell, and nothing else but numbers.
#[inline]
fn is_like_totals(record: &ByteRecord) -> bool {
    let is_first = |word: &&str| record[0].trim_ascii().eq_ignore_ascii_case(word.as_bytes());
    let is_number = |cell: &[u8]| {
        content(cell).is_empty() || is_value(String::from_utf8_lossy(content(cell)).trim())
    };
    record.as_slice().first().is_some_and(|first| !first.is_ascii_digit())
        && TOTALS.iter().any(is_first)
        && record.iter().skip(1).all(is_number)
}
