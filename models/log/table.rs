//! A log in CSV, as programs write it and as spreadsheets save it.

use std::io::{self, Read};

use csv::{ByteRecord, Reader};
use smallvec::SmallVec;

use super::cell::{Cells, DecimalMark, content, has_cut_quote, is_value};
use super::header::{self, Header};
use super::{BUFFER_BYTES, LONGEST_ROW, LogFile, RING_ROWS, Stream, quotes, ring_position};
use crate::base::{Error, Result};
use crate::ltl::atom::MAX_LOOKBACK;
use crate::ltl::atom::{Scalar, Slot, Valuation};
use crate::models::predicate::{KnownNames, Predicates};
use crate::product::model::log::{Columns, Rows};
use crate::product::model::{JsonValue, Observability, Probe};

/// What spreadsheets put at the start of a row of sums.
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// A last row counts as sums only if at least this many rows come before it.
const FEWEST_SUMMED_ROWS: u64 = 2;

/// A repeated header may be this much longer or shorter than the first: by a byte-order mark and a
/// carriage return.
const HEADER_SLACK: usize = "\u{feff}\r".len();

pub(super) struct CsvRows<'l> {
    log: &'l LogFile,
    reader: Reader<RecordStream<'l>>,
    header: Header,
    /// The columns that reports show.
    shown: Vec<Slot>,
    decimals: Vec<DecimalMark>,
    predicates: Predicates,
    line_end: u8,
    /// The latest rows.
    ring: [ByteRecord; RING_ROWS],
    /// How many steps have been read.
    rows: u64,
    /// The index and the line of the first row that looks like a row of sums.
    totals: Option<(u64, u64)>,
}

/// The input of the CSV reader. It reports the end of the file once a single record exceeds
/// [`LONGEST_ROW`], and keeps the raw text of the current record, so that its quotes can be
/// checked.
struct RecordStream<'l> {
    stream: io::Take<Stream<'l>>,
    has_ended: bool,
    /// The stream's bytes from the offset `kept_from` on.
    kept: Vec<u8>,
    kept_from: u64,
    /// The offset at which the current record starts.
    record_from: u64,
}

impl Read for RecordStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.has_ended |= count == 0;
        self.kept.drain(..(self.record_from - self.kept_from) as usize);
        self.kept_from = self.record_from;
        self.kept.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

impl<'l> CsvRows<'l> {
    pub(super) fn new(
        log: &'l LogFile,
        stream: Stream<'l>,
        probes: &[Probe],
        columns: Columns,
    ) -> Result<Self> {
        let header = Header::find(log, probes)?;
        let mut doubled = None;
        let named = header.names.iter().enumerate().filter(|(_, name)| !name.is_empty());
        let (all, known) = named.map(|(column, name)| (Slot(column), name.clone())).unzip();
        let names = KnownNames { lacks: "the log has no column", known };
        let predicates = Predicates::bind_to_rows(probes, names, &mut |name, _| {
            let columns = header.columns(name);
            doubled = doubled.take().or((columns.len() > 1).then(|| name.to_owned()));
            columns.first().copied()
        })?;
        if let Some(name) = doubled {
            return Err(Error::new(format!("{} has several columns called `{name}`", log.name)));
        }
        let shown = if columns == Columns::All { all } else { predicates.slots() };
        let (has_ended, kept, kept_from, record_from) = Default::default();
        let stream =
            RecordStream { stream: stream.take(0), has_ended, kept, kept_from, record_from };
        let mut table = Self {
            log,
            reader: header::reader(log, header.separator, stream),
            decimals: header.decimals(log, &shown),
            header,
            shown,
            predicates,
            line_end: log.line_end(),
            ring: Default::default(),
            rows: 0,
            totals: None,
        };
        for _ in 0..table.header.records {
            table.read(0)?;
        }
        Ok(table)
    }

    /// Reads a record into the ring, and returns the line on which it ends.
    #[inline]
    fn read(&mut self, position: usize) -> Result<Option<u64>> {
        let line = |reader: &Reader<_>| match reader.position() {
            // The reader counts only line feeds. Where it has seen none, count records instead.
            position if position.line() == 1 => position.record(),
            position => position.line() - 1,
        };
        let before = line(&self.reader);
        self.reader.get_mut().record_from = self.reader.position().byte();
        self.reader.get_mut().stream.set_limit(LONGEST_ROW + BUFFER_BYTES as u64);
        let is_record = self.reader.read_byte_record(&mut self.ring[position]);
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
                && self.ring[position].as_slice().contains(&self.line_end) =>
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

impl Rows for CsvRows<'_> {
    fn advance(&mut self, out: &mut [bool]) -> Result<Option<u64>> {
        let position = ring_position(self.rows);
        while let Some(line) = self.read(position)? {
            let record = &self.ring[position];
            if self.is_step(record, line)? {
                let cells = |record| Cells { record, decimals: &self.decimals };
                let first = self.rows.saturating_sub(self.predicates.lookback() as u64);
                let earlier =
                    (first..self.rows).map(|index| cells(&self.ring[ring_position(index)]));
                let earlier: SmallVec<[_; MAX_LOOKBACK]> = earlier.collect();
                let decided = self.predicates.evaluate_row(&earlier, &cells(record), out);
                decided.map_err(|error| self.log.in_row(error, self.rows, line))?;
                if self.totals.is_none() && is_like_totals(record) {
                    self.totals = Some((self.rows, line));
                }
                self.rows += 1;
                return Ok(Some(line));
            }
        }
        match self.totals {
            Some((index, line)) if index >= FEWEST_SUMMED_ROWS && index + 1 == self.rows => {
                let error = self.log.error(line, "the last row looks like the sums of the others");
                Err(error.note("every row is a step of the run, so remove it if it is none"))
            }
            _ => Ok(None),
        }
    }

    fn repeats(&mut self) -> Result<Vec<Vec<bool>>> {
        let cells =
            |index| Cells { record: &self.ring[ring_position(index)], decimals: &self.decimals };
        let latest = self.rows.saturating_sub(self.predicates.lookback() as u64)..self.rows;
        self.predicates.repeats(latest.map(cells).collect(), || cells(self.rows - 1))
    }

    fn variables(&self, index: u64) -> Vec<(String, JsonValue)> {
        let record = &self.ring[ring_position(index)];
        let cells = Cells { record, decimals: &self.decimals };
        let value = |column| match cells.value(column) {
            // Show the cell as written, since a word for "no value" may be meant as a text: `NA`
            // for North America.
            Ok(Scalar::Missing) | Err(_) if !content(&record[column.0]).is_empty() => {
                String::from_utf8_lossy(content(&record[column.0])).trim().into()
            }
            value => value.unwrap_or_default().shown(),
        };
        self.shown
            .iter()
            .map(|&column| (self.header.names[column.0].clone(), value(column)))
            .collect()
    }

    fn observability(&self, probe: usize) -> Observability {
        self.predicates.observability_in_log(probe, &self.header.names)
    }
}
