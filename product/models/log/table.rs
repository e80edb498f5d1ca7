//! A log in CSV, as programs write it and as spreadsheets save it.

use std::io::{self, Read};

use csv::{ByteRecord, Reader};

use super::cell::{Cells, Decimal};
use super::header::{self, Header};
use super::{BUFFER_BYTES, LONGEST_ROW, LogFile, RING, Stream, ring_position};
use crate::ltl::expression::Slot;
use crate::ltl::text::{Error, Result};
use crate::product::model::{Probe, Value};
use crate::product::models::predicate::{Names, Predicates, Scope};
use crate::product::rows::Rows;

pub(super) struct Table<'l> {
    log: &'l LogFile,
    reader: Reader<Rationed<'l>>,
    header: Header,
    decimal: Decimal,
    predicates: Predicates,
    ring: [ByteRecord; RING],
    rows: u64,
}

/// A stream that seems to end when one record has taken too much of it.
struct Rationed<'l> {
    stream: io::Take<Stream<'l>>,
    has_ended: bool,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer).inspect(|&count| self.has_ended |= count == 0)
    }
}

impl<'l> Table<'l> {
    pub(super) fn new(log: &'l LogFile, stream: Stream<'l>, probes: &[Probe]) -> Result<Self> {
        let header = Header::find(log, probes);
        let (mut read, mut doubled) = (Vec::new(), None);
        let known = header.names.iter().filter(|name| !name.is_empty()).cloned().collect();
        let names = Names { lacks: "the log has no column", known };
        let predicates = Predicates::bind(probes, names, &mut |name, _| {
            let columns = header.columns(name);
            doubled = doubled.take().or((columns.len() > 1).then(|| name.to_owned()));
            read.extend(&columns);
            columns.first().copied()
        })?;
        if let Some(name) = doubled {
            return Err(Error::new(format!("{} has several columns called `{name}`", log.name)));
        }
        let stream = Rationed { stream: stream.take(0), has_ended: false };
        let (reader, decimal) =
            (header::reader(log, header.separator, stream), header.decimal(log, &read));
        let mut table =
            Self { log, reader, header, decimal, predicates, ring: Default::default(), rows: 0 };
        for _ in 0..table.header.records {
            table.read(0)?;
        }
        Ok(table)
    }

    /// Reads a record into the ring, and returns the line on which it ends.
    #[inline]
    fn read(&mut self, position: usize) -> Result<Option<u64>> {
        let line = |reader: &Reader<_>| match reader.position() {
            // Lines that end with a carriage return go uncounted.
            position if position.line() == 1 => position.record(),
            position => position.line() - 1,
        };
        let before = line(&self.reader);
        self.reader.get_mut().stream.set_limit(LONGEST_ROW + BUFFER_BYTES as u64);
        let is_record = self.reader.read_byte_record(&mut self.ring[position]);
        let is_record = is_record.map_err(|cause| self.log.unreadable(&cause.into()))?;
        match self.reader.get_ref() {
            Rationed { has_ended: true, stream } if is_record || stream.limit() == 0 => {
                let fault = match stream.limit() {
                    0 => "a quote is not closed, or this row is longer than the limit of 16 MiB",
                    _ => "a quote is never closed",
                };
                Err(self.log.error(before + 1, fault))
            }
            _ => Ok(is_record.then(|| line(&self.reader))),
        }
    }

    /// Blank rows, comments and repeated headers are no steps.
    #[inline]
    fn is_step(&self, record: &ByteRecord, line: u64) -> Result<bool> {
        let (bytes, width) = (record.as_slice(), self.header.names.len());
        let is_blank = |cell: &[u8]| cell.iter().all(u8::is_ascii_whitespace);
        if is_blank(bytes) || bytes == self.header.record.as_slice() {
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
        if bytes.starts_with(b"#") {
            return Ok(false);
        }
        let fault = format!("the header has {width} cells, and this row has {}", record.len());
        Err(self.log.error(line, &fault))
    }
}

impl Rows for Table<'_> {
    fn advance(&mut self, out: &mut [bool]) -> Result<Option<u64>> {
        let position = ring_position(self.rows);
        while let Some(line) = self.read(position)? {
            let record = &self.ring[position];
            if self.is_step(record, line)? {
                let decided = self.predicates.decide(&Cells { record, decimal: self.decimal }, out);
                decided.map_err(|error| self.log.in_row(error, self.rows, line))?;
                self.rows += 1;
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    fn variables(&self, index: u64) -> Vec<(String, Value)> {
        let record = &self.ring[ring_position(index)];
        let cells = Cells { record, decimal: self.decimal };
        let named = self.header.names.iter().enumerate().filter(|(_, name)| !name.is_empty());
        let value = |column| match cells.value(Slot(column)) {
            Ok(value) => value.shown(),
            Err(_) => String::from_utf8_lossy(&record[column]).trim().into(),
        };
        named.map(|(column, name)| (name.clone(), value(column))).collect()
    }
}
