//! Finding the separator and the header of a CSV log. The header may stand under rows of titles.
//!
//! The shape of the table alone decides which rows can be the header. The names that the formulas
//! use only choose among those, so a row of data never becomes the header just because a cell in it
//! equals such a name.

use std::cmp::Reverse;
use std::io::Read;

use csv::{ByteRecord, Reader, ReaderBuilder, Terminator};

use super::BUFFER_BYTES;
use super::cell::{DecimalMark, content, is_value};
use super::file::LogFile;
use crate::base::Result;
use crate::ltl::atom::Slot;
use crate::product::model::Probe;

const SEPARATORS: [u8; 4] = *b",;\t|";

/// How far down the header may stand.
const MOST_TITLE_ROWS: usize = 100;

/// How many rows show which decimal mark a column has.
const SAMPLED_ROWS: usize = 2000;

/// How many of three signs a row under titles must show to be the header. A row of data can show
/// one by chance.
const FEWEST_SIGNS: usize = 2;

#[derive(Default)]
pub(super) struct Header {
    pub separator: u8,
    /// How many CSV records precede the data, the header included.
    pub records: usize,
    pub record: ByteRecord,
    pub names: Vec<String>,
    line: u64,
    /// Whether, with this separator, some row near the top has more cells than this one.
    is_narrow: bool,
}

/// A row near the top of the file that is not blank.
struct TopRow {
    /// What the header is if it is this row.
    header: Header,
    /// The number of cells up to the last that is filled.
    filled_width: usize,
    /// Whether a blank row comes just before it.
    follows_gap: bool,
}

pub(super) fn reader<R: Read>(log: &LogFile, separator: u8, from: R) -> Reader<R> {
    // Rows end at one byte only, which keeps the count of lines exact. The `\r` of `\r\n` is
    // trimmed from the last cell later.
    ReaderBuilder::new()
        .delimiter(separator)
        .terminator(Terminator::Any(log.line_end()))
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(BUFFER_BYTES)
        .from_reader(from)
}

fn top(log: &LogFile, separator: u8) -> impl Iterator<Item = ByteRecord> {
    reader(log, separator, log.whole_lines()).into_byte_records().map_while(Result::ok)
}

/// The form in which names are compared: `Queue Length` and `# queue length` both become
/// `queue_length`.
pub(crate) fn folded(name: &str) -> String {
    let name = name.strip_prefix("# ").unwrap_or(name);
    let words = name.split(|c: char| c.is_whitespace() || c == '_' || c == '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
}

fn rows(log: &LogFile, separator: u8) -> Vec<TopRow> {
    let (text, line_end) = (log.whole_lines(), log.line_end());
    let (mut rows, mut follows_gap) = (Vec::<TopRow>::new(), false);
    for (at, record) in top(log, separator).take(MOST_TITLE_ROWS + 1).enumerate() {
        // The CSV reader skips empty lines, and gives the next record the position of the first of
        // them.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let empty = text[start..].iter().take_while(|&&byte| byte == line_end).count();
        let line =
            1 + text[..start + empty].iter().filter(|&&byte| byte == line_end).count() as u64;
        let names =
            record.iter().map(|cell| String::from_utf8_lossy(content(cell)).trim().to_owned());
        let names: Vec<_> = names.collect();
        let Some(last) = names.iter().rposition(|name| !name.is_empty()) else {
            follows_gap = true;
            continue;
        };
        let header = Header { separator, records: at + 1, record, names, line, is_narrow: false };
        rows.push(TopRow { header, filled_width: last + 1, follows_gap: follows_gap || empty > 0 });
        follows_gap = false;
    }
    let widest = rows.iter().map(|row| row.header.names.len()).max().unwrap_or(0);
    rows.iter_mut().for_each(|row| row.header.is_narrow = row.header.names.len() < widest);
    rows
}

impl TopRow {
    fn is_comment(&self) -> bool {
        self.header.names[0].starts_with('#')
    }

    /// Whether this row can be the header, which would make the rows `above` it titles.
    fn can_be_header(&self, above: &[Self], below: Option<&Self>) -> bool {
        let mut titles = above.iter().filter(|row| !row.is_comment());
        if titles.clone().next().is_none() && (above.is_empty() || !self.has_values()) {
            return true;
        }
        let is_wider = titles.clone().all(|title| title.filled_width < self.filled_width);
        let is_under_captions = titles.all(|title| title.filled_width == 1);
        if self.has_values() {
            // Columns may be named by numbers, as by years.
            return is_under_captions
                && is_wider
                && self.filled_width > 1
                && !is_value(&self.header.names[0]);
        }
        let mut columns =
            self.header.names.iter().zip(below.map_or(&[][..], |it| &it.header.names));
        let has_values_below = columns.any(|(name, cell)| !name.is_empty() && is_value(cell));
        let is_set_off = self.follows_gap || is_under_captions;
        [is_wider, is_set_off, has_values_below].into_iter().filter(|&sign| sign).count()
            >= FEWEST_SIGNS
    }

    fn has_values(&self) -> bool {
        self.header.names.iter().any(|name| is_value(name))
    }
}

impl Header {
    /// Each row that can be the header, with each separator.
    pub(super) fn candidates(log: &LogFile) -> Vec<Self> {
        let with = |separator| {
            let rows = rows(log, separator);
            let fits = |at: usize| rows[at].can_be_header(&rows[..at], rows.get(at + 1));
            let fits: Vec<_> = (0..rows.len().min(MOST_TITLE_ROWS)).map(fits).collect();
            rows.into_iter().zip(fits).filter(|(_, fits)| *fits).map(|(row, _)| row.header)
        };
        SEPARATORS.into_iter().flat_map(with).collect()
    }

    /// The candidate that has the most of the `wanted` columns. Ties go to the one with
    /// the most names, and then to the earliest.
    pub(super) fn find(log: &LogFile, wanted: &[String]) -> Result<Self> {
        let found =
            |header: &Self| wanted.iter().filter(|it| !header.columns(it).is_empty()).count();
        let filled = |header: &Self| header.names.iter().filter(|name| !name.is_empty()).count();
        let mut candidates = Self::candidates(log);
        candidates
            .sort_by_cached_key(|it| (Reverse((found(it), filled(it))), it.line, it.is_narrow));
        let mut candidates = candidates.into_iter();
        let best = candidates.next().unwrap_or_default();
        // When a service adds a column, the rows under its old header are no titles.
        let is_older = |other: &&Self| {
            let shared = other.names.iter().filter(|it| !best.columns(it).is_empty());
            let shared = shared.filter(|it| !it.is_empty()).count();
            other.separator == best.separator
                && other.records + 1 < best.records
                && shared >= filled(other).min(2)
        };
        if let Some(older) = candidates.as_slice().iter().find(is_older) {
            let fault =
                format!("this is the header of line {} again, with other columns", older.line);
            return Err(log.error(best.line, &fault).note("put each table in a file of its own"));
        }
        // A second candidate that fits the probes as well, and has as many cells, makes the header
        // ambiguous, even if fewer of its cells are filled.
        let is_rival = |other: &Self| {
            (other.separator, found(other)) == (best.separator, found(&best))
                && other.names != best.names
                && other.names.len() == best.names.len()
                && filled(other) > 1
        };
        match candidates.find(is_rival).filter(|_| found(&best) > 0) {
            Some(rival) => {
                let (first, second) = (best.line.min(rival.line), best.line.max(rival.line));
                let fault = format!("both this line and line {first} could be the header");
                Err(log.error(second, &fault).note("keep one table in the file, under one header"))
            }
            None => Ok(best),
        }
    }

    /// The columns that `name` could mean: those of exactly that name, or else those of the same
    /// [`folded`] name.
    pub(super) fn columns(&self, name: &str) -> Vec<Slot> {
        let matching = |is_it: &dyn Fn(&str) -> bool| -> Vec<_> {
            (0..self.names.len()).filter(|&at| is_it(&self.names[at])).map(Slot).collect()
        };
        let (exact, loose) = (matching(&|own| own == name), folded(name));
        let is_alike = |own: &str| !loose.is_empty() && folded(own) == loose;
        if exact.is_empty() { matching(&is_alike) } else { exact }
    }

    /// The decimal mark of each column, judged from its first cells. Only `columns` are sampled.
    pub(super) fn decimals(&self, log: &LogFile, columns: &[Slot]) -> Vec<DecimalMark> {
        let mut shown = vec![None; self.names.len()];
        for row in top(log, self.separator).skip(self.records).take(SAMPLED_ROWS) {
            for &Slot(column) in columns {
                shown[column] =
                    match (shown[column], row.get(column).and_then(DecimalMark::shown_by)) {
                        (Some(known), Some(own)) if known != own => Some(DecimalMark::Unknown),
                        (known, own) => known.or(own),
                    };
            }
        }
        // Files with semicolons often come from locales that have a decimal comma.
        let usual =
            if self.separator == b';' { DecimalMark::Unknown } else { DecimalMark::LikelyPoint };
        shown.into_iter().map(|mark| mark.unwrap_or(usual)).collect()
    }
}

/// The names that the atoms may use as columns: each whole atom, and its variables. The `idle` of
/// `state == idle` is left out, since it may be a text.
pub(super) fn wanted(probes: &[Probe]) -> Vec<String> {
    let mut names = Vec::new();
    for probe in probes {
        if let Probe::Atom { atom, .. } = probe {
            names.extend(atom.expression().variables().map(String::as_str).chain([&**atom]));
        }
    }
    names.sort_unstable();
    names.dedup();
    names.into_iter().map(str::to_owned).collect()
}
