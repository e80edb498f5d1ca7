//! The rows of a log in CSV.

use csv::ByteRecord;
use smallvec::SmallVec;

use super::cell::{Cells, DecimalMark, content};
use super::header::{self, Header};
use super::history::History;
use super::records::Records;
use super::{Files, RING_ROWS, ring_position};
use crate::base::{Error, Result};
use crate::ltl::atom::{MAX_LOOKBACK, Scalar, Slot, Valuation};
use crate::models::predicate::{KnownNames, Predicates};
use crate::product::model::log::{Columns, KeptCells, Pass, Rows};
use crate::product::model::{JsonValue, Observability};

/// A kept cell starts with its length in one byte, or else with this and four more.
const LONG_CELL: u8 = u8::MAX;

pub(super) struct CsvRows<'l> {
    files: Files<'l>,
    records: Records,
    /// The columns of the first file. The cells of a later one are put in their order.
    names: Vec<String>,
    /// If the current file has other columns: for each of those names, where it has it.
    sources: Option<Vec<Option<Slot>>>,
    columns: Columns,
    /// The columns that reports show.
    shown: Vec<Slot>,
    key: Option<Slot>,
    decimals: Vec<DecimalMark>,
    predicates: Predicates,
    history: History<ByteRecord>,
    /// The latest rows.
    ring: [ByteRecord; RING_ROWS],
    /// How many have been read.
    rows: u64,
}

/// The one column that `name` means, if any does.
fn column(header: &Header, name: &str, file: &str) -> Result<Option<Slot>> {
    match header.columns(name)[..] {
        [_, _, ..] => Err(Error::new(format!("{file} has several columns called `{name}`"))),
        ref columns => Ok(columns.first().copied()),
    }
}

impl<'l> CsvRows<'l> {
    pub(super) fn new(
        files: Files<'l>,
        Pass { probes, columns, by, limits }: Pass,
    ) -> Result<Self> {
        let mut wanted = header::wanted(probes);
        wanted.extend(by.map(str::to_owned));
        let (file, mut doubled) = (&files.current, Ok(()));
        let records = Records::new(file, &wanted, limits)?;
        let header = &records.header;
        let named = header.names.iter().enumerate().filter(|(_, name)| !name.is_empty());
        let (all, known) = named.map(|(column, name)| (Slot(column), name.clone())).unzip();
        let names = KnownNames { lacks: "the log has no column", known };
        let key =
            by.map(|by| column(header, by, &file.name)?.ok_or_else(|| names.unknown(by, None)));
        let key = key.transpose()?;
        let predicates = Predicates::bind_to_rows(probes, names, &mut |name, _| {
            doubled = doubled.clone().and(column(header, name, &file.name).map(drop));
            header.columns(name).first().copied()
        })?;
        doubled?;
        let shown = if columns == Columns::InUse { predicates.slots() } else { all };
        Ok(Self {
            decimals: header.decimals(file, &shown),
            names: header.names.clone(),
            sources: None,
            history: History::new(predicates.lookback()),
            files,
            records,
            columns,
            shown,
            key,
            predicates,
            ring: Default::default(),
            rows: 0,
        })
    }

    /// Starts on the file that `files` has come to.
    fn start_file(&mut self) -> Result<()> {
        let (file, mut needed) = (&self.files.current, self.predicates.slots());
        needed.extend(self.key);
        if self.columns == Columns::AllAsWritten {
            needed.extend(&self.shown);
        }
        let wanted: Vec<_> = needed.iter().map(|it| self.names[it.0].clone()).collect();
        self.records = Records::new(file, &wanted, &self.files.limits)?;
        let header = &self.records.header;
        for name in &wanted {
            column(header, name, &file.name)?.ok_or_else(|| {
                Error::new(format!("{} has no column `{name}`", file.name))
                    .note("each file of a log starts with a header")
            })?;
        }
        let sources = self.names.iter().map(|name| header.columns(name).first().copied());
        let sources: Vec<_> = sources.collect();
        let read: Vec<_> = self.shown.iter().filter_map(|it| sources[it.0]).collect();
        let decimals = header.decimals(file, &read);
        for (own, source) in self.decimals.iter_mut().zip(&sources) {
            *own = source.map_or(*own, |it| decimals[it.0]);
        }
        self.sources = (header.names != self.names).then_some(sources);
        Ok(())
    }
}

impl Rows for CsvRows<'_> {
    fn advance(&mut self, out: &mut [bool]) -> Result<Option<u64>> {
        let position = ring_position(self.rows);
        let line = loop {
            match self.records.next(&mut self.ring[position])? {
                Some(line) => break line,
                None if self.files.advance(self.rows)? => self.start_file()?,
                None => return Ok(None),
            }
        };
        let record = &mut self.ring[position];
        if let Some(sources) = &self.sources {
            let cell = |source: &Option<Slot>| source.and_then(|it| record.get(it.0));
            *record = sources.iter().map(|it| cell(it).unwrap_or_default()).collect();
        }
        let (record, key) = (&*record, self.key.map_or(&[][..], |it| content(&record[it.0])));
        let cells = |record| Cells { record, decimals: &self.decimals };
        let earlier: SmallVec<[_; MAX_LOOKBACK]> = self.history.of(key).iter().map(cells).collect();
        let decided = self.predicates.evaluate_row(&earlier, &cells(record), out);
        decided.map_err(|error| self.files.current.in_row(error, self.rows, line))?;
        drop(earlier);
        self.history.push(key, |spare| {
            spare.clear();
            spare.extend(record);
        });
        self.rows += 1;
        Ok(Some(line))
    }

    fn key(&self) -> &[u8] {
        self.key.map_or(&[], |it| content(&self.ring[ring_position(self.rows - 1)][it.0]))
    }

    fn columns(&self) -> Vec<String> {
        self.records.header.names.iter().filter(|name| !name.is_empty()).cloned().collect()
    }

    fn file(&self, index: u64) -> &str {
        self.files.name(index)
    }

    fn looks_back(&self) -> bool {
        self.predicates.lookback() > 0
    }

    fn repeats(&mut self, key: &[u8]) -> Result<Vec<Vec<bool>>> {
        let (cells, latest) =
            (|record| Cells { record, decimals: &self.decimals }, self.history.of(key));
        self.predicates
            .repeats(latest.iter().map(cells).collect(), || cells(&latest[latest.len() - 1]))
    }

    fn keep(&self, index: u64, out: &mut KeptCells) {
        let record = &self.ring[ring_position(index)];
        for cell in self.shown.iter().map(|it| &record[it.0]) {
            out.push(cell.len().min(LONG_CELL.into()) as u8);
            if cell.len() >= LONG_CELL.into() {
                out.extend((cell.len() as u32).to_ne_bytes());
            }
            out.extend_from_slice(cell);
        }
    }

    fn variables(&self, mut kept: &[u8]) -> Vec<(String, JsonValue)> {
        let mut next_cell = || {
            let length = match *kept.split_off_first()? {
                LONG_CELL => {
                    u32::from_ne_bytes(kept.split_off(..size_of::<u32>())?.try_into().ok()?)
                }
                length => length.into(),
            };
            kept.split_off(..length as usize)
        };
        let variable = |column: &Slot| {
            let record = &ByteRecord::from_iter([next_cell().unwrap_or_default()]);
            let cells = Cells { record, decimals: &self.decimals[column.0..] };
            let written = || String::from_utf8_lossy(content(&record[0])).trim().into();
            let value = match cells.value(Slot(0)) {
                // Show the cell as written, since a word for "no value" may be meant as a text: `NA`
                // for North America.
                Ok(Scalar::Missing) | Err(_) if !content(&record[0]).is_empty() => written(),
                Ok(Scalar::Truth(_)) if self.columns == Columns::AllAsWritten => written(),
                value => value.unwrap_or_default().shown(),
            };
            (self.names[column.0].clone(), value)
        };
        self.shown.iter().map(variable).collect()
    }

    fn observability(&self, probe: usize) -> Observability {
        self.predicates.observability_in_log(probe, &self.names)
    }
}
