//! Finding a table's separator and its header, which may stand under a title.

use std::cmp::Reverse;
use std::io::Read;

use csv::{ByteRecord, Reader, ReaderBuilder, Terminator};

use super::cell::Decimal;
use super::{BUFFER_BYTES, LogFile};
use crate::ltl::expression::{Expression, Otherwise, Slot};
use crate::product::model::Probe;

const SEPARATORS: [u8; 4] = *b",;\t|";

/// How far down the header may stand.
const MOST_TITLE_ROWS: usize = 100;

/// How many rows show which decimal mark a table has.
const SAMPLED_ROWS: usize = 2000;

#[derive(Default)]
pub(super) struct Header {
    pub separator: u8,
    /// How many records come before the first row.
    pub records: usize,
    pub record: ByteRecord,
    pub names: Vec<String>,
}

pub(super) fn reader<R: Read>(log: &LogFile, separator: u8, from: R) -> Reader<R> {
    // With one byte to end a row, the count of lines is exact. Cells are trimmed of the other.
    ReaderBuilder::new()
        .delimiter(separator)
        .terminator(Terminator::Any(log.line_end()))
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(BUFFER_BYTES)
        .from_reader(from)
}

fn top(log: &LogFile, separator: u8) -> impl Iterator<Item = ByteRecord> {
    reader(log, separator, &log.head[..]).into_byte_records().map_while(Result::ok)
}

/// `Queue Length` and `queue_length` are one name.
fn folded(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c == '_' || c == '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
}

impl Header {
    /// The record that names the most of what `probes` read; of those the fullest and first.
    pub(super) fn find(log: &LogFile, probes: &[Probe]) -> Self {
        let wanted = wanted(probes);
        let candidates = SEPARATORS.into_iter().flat_map(|separator| {
            let records: Vec<_> = top(log, separator).take(MOST_TITLE_ROWS).collect();
            let widest = records.iter().map(ByteRecord::len).max().unwrap_or(0);
            let wanted = &wanted;
            records.into_iter().enumerate().map(move |(at, record)| {
                let names =
                    record.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned());
                let names: Vec<_> = names.collect();
                let filled: Vec<_> =
                    names.iter().filter(|it| !it.is_empty()).map(|it| folded(it)).collect();
                let found = wanted.iter().filter(|name| filled.contains(name)).count();
                let score = (found, filled.len(), Reverse(at), record.len() == widest);
                (Reverse(score), Self { separator, records: at + 1, record, names })
            })
        });
        candidates.min_by_key(|(score, _)| *score).map(|(_, header)| header).unwrap_or_default()
    }

    /// The columns that `name` could mean. An exact match shuts out the others.
    pub(super) fn columns(&self, name: &str) -> Vec<Slot> {
        let matching = |is_it: &dyn Fn(&str) -> bool| -> Vec<_> {
            (0..self.names.len()).filter(|&at| is_it(&self.names[at])).map(Slot).collect()
        };
        let (exact, loose) = (matching(&|own| own == name), folded(name));
        if exact.is_empty() { matching(&|own| folded(own) == loose) } else { exact }
    }

    pub(super) fn decimal(&self, log: &LogFile, columns: &[Slot]) -> Decimal {
        let shown = |row: ByteRecord| {
            columns.iter().find_map(|column| Decimal::shown_by(row.get(column.0)?))
        };
        let usual = if self.separator == b';' { Decimal::Unknown } else { Decimal::LikelyPoint };
        top(log, self.separator)
            .skip(self.records)
            .take(SAMPLED_ROWS)
            .find_map(shown)
            .unwrap_or(usual)
    }
}

/// The names in the atoms, folded, without those that may be values.
fn wanted(probes: &[Probe]) -> Vec<String> {
    let mut names = Vec::new();
    for probe in probes {
        if let Probe::Atom { text, .. } = probe {
            let _ = Expression::read(text, &mut |name, otherwise| {
                names.extend((otherwise != Otherwise::Symbol).then(|| folded(name)));
                (otherwise == Otherwise::Error).then_some(Slot(0))
            });
        }
    }
    names.sort();
    names.dedup();
    names
}
