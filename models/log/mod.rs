//! Logs. A log is one finite run with a row for each step, and is read once, as a stream.
//!
//! - `file`: one of its files, and `pipe` one that is still being written.
//! - `table`: the rows of a CSV file. `header` finds its separator and header, `records` cuts it up,
//!   `cell` reads its values, and `quotes` detects rows that a stray quote has joined.
//! - `json_lines`: the rows of a JSON Lines file.
//! - `history`: the rows that `prev` reads.

mod cell;
mod file;
mod header;
mod history;
mod json_lines;
mod pipe;
mod quotes;
mod records;
mod table;

use std::collections::BTreeSet;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub(crate) use self::cell::truth_word;
pub(super) use self::file::Format;
use self::file::LogFile;
pub(crate) use self::header::folded;
use crate::base::{Error, Limits, Result, Source};
use crate::product::model::Namespace;
use crate::product::model::log::{KEPT_ROWS, Log, Pass, Rows};

/// The most bytes of a row. Without a limit, a quote that is never closed would bring the rest of
/// the file into memory.
const LONGEST_ROW: u64 = 16 << 20;

/// How much is read from the file at once.
const BUFFER_BYTES: usize = 64 << 10;

/// The size of the ring buffer of rows: those that a report can show, and the one being read.
const RING_ROWS: usize = KEPT_ROWS + 1;

/// A log in one file, or in several that continue each other.
pub(super) struct LogFiles {
    first: Arc<LogFile>,
    later: Vec<PathBuf>,
    /// `None` if each file's first row says.
    format: Option<Format>,
    early_names: OnceLock<BTreeSet<String>>,
}

/// How far a pass has come through the files.
struct Files<'l> {
    log: &'l LogFiles,
    current: Arc<LogFile>,
    unread: std::slice::Iter<'l, PathBuf>,
    /// Each file so far, after the index of its first row.
    starts: Vec<(u64, String)>,
    limits: Limits,
}

impl LogFiles {
    /// Empty files are passed over, as when a log has just been rotated.
    pub(super) fn open(paths: &[PathBuf], format: Option<Format>, limits: &Limits) -> Result<Self> {
        refuse_if_misordered(paths)?;
        let mut later = paths.iter();
        let first = next_file(&mut later, format, limits)?.ok_or_else(|| match paths {
            [only] => Error::new(format!("{} is empty", file::name(only))),
            _ => Error::new("all the files of the log are empty"),
        })?;
        // A file that is missing is not found only after hours.
        for path in later.clone().filter(|it| !file::is_stdin(it)) {
            path.metadata().map_err(|cause| Error::unreadable(&file::name(path), &cause))?;
        }
        Ok(Self { first, later: later.cloned().collect(), format, early_names: OnceLock::new() })
    }

    pub(super) fn of_text(text: &Source, format: Option<Format>) -> Result<Self> {
        let first = LogFile::new(text.name(), Cursor::new(text.text().to_owned()), format)?;
        let first = first.ok_or_else(|| Error::new(format!("{} is empty", text.name())))?.into();
        Ok(Self { first, later: Vec::new(), format, early_names: OnceLock::new() })
    }

    /// The names of columns or keys that the head of the first file shows.
    fn early_names(&self) -> &BTreeSet<String> {
        self.early_names.get_or_init(|| match self.first.format {
            Format::Csv => header::Header::candidates(&self.first)
                .into_iter()
                .flat_map(|it| it.names)
                .collect(),
            Format::JsonLines => json_lines::early_keys(&self.first),
        })
    }
}

fn next_file(
    paths: &mut std::slice::Iter<PathBuf>,
    format: Option<Format>,
    limits: &Limits,
) -> Result<Option<Arc<LogFile>>> {
    let opened = paths.find_map(|path| LogFile::open(path, format, limits).transpose());
    Ok(opened.transpose()?.map(Arc::new))
}

/// A shell lists `app.log` before `app.log.1`, which is the older.
fn refuse_if_misordered(paths: &[PathBuf]) -> Result<()> {
    let is_rotation_of = |rotated: &Path, current: &Path| {
        let (rotated, current) = (rotated.to_string_lossy(), current.to_string_lossy());
        let suffix = rotated.strip_prefix(&*current).and_then(|it| it.strip_prefix(['.', '-']));
        suffix.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut seen = BTreeSet::new();
    if let Some(twice) = paths.iter().find(|path| !seen.insert(*path)) {
        return Err(Error::new(format!("{} is given twice", file::name(twice))));
    }
    match paths.windows(2).find(|pair| is_rotation_of(&pair[1], &pair[0])) {
        Some([current, rotated]) => {
            let (current, rotated) = (current.display(), rotated.display());
            Err(Error::new(format!("{rotated} has been rotated out of {current}, but follows it"))
                .note("the files are read as one log, so name the oldest first"))
        }
        _ => Ok(()),
    }
}

impl Files<'_> {
    /// Goes on to the next file, whose first row will have this index. False if there is none.
    fn advance(&mut self, index: u64) -> Result<bool> {
        let Some(next) = next_file(&mut self.unread, self.log.format, &self.limits)? else {
            return Ok(false);
        };
        if next.format != self.current.format {
            let (before, next) = (&self.current.name, &next.name);
            return Err(Error::new(format!("{next} continues {before}, but in another format")));
        }
        self.starts.push((index, next.name.clone()));
        self.current = next;
        Ok(true)
    }

    fn name(&self, index: u64) -> &str {
        &self.starts[self.starts.partition_point(|(first, _)| *first <= index) - 1].1
    }
}

fn ring_position(index: u64) -> usize {
    (index % RING_ROWS as u64) as usize
}

impl Namespace for LogFiles {
    fn declares(&self, name: &str) -> bool {
        self.early_names().contains(name)
    }

    /// A column can be named in another letter case, and a name that is no column is an error.
    fn compares(&self, atom: &str, _variable: &str) -> bool {
        let atom = header::folded(atom);
        !self.early_names().iter().any(|name| header::folded(name) == atom)
    }

    fn has_real_numbers(&self) -> bool {
        true
    }
}

impl Log for LogFiles {
    fn name(&self) -> &str {
        &self.first.name
    }

    fn is_live(&self) -> bool {
        self.first.is_live || self.later.iter().any(|path| file::is_pipe(path))
    }

    fn rows<'a>(&'a self, pass: Pass) -> Result<Box<dyn Rows + 'a>> {
        let files = Files {
            log: self,
            current: self.first.clone(),
            unread: self.later.iter(),
            starts: vec![(0, self.first.name.clone())],
            limits: pass.limits.clone(),
        };
        Ok(match self.first.format {
            Format::Csv => Box::new(table::CsvRows::new(files, pass).map_err(|error| {
                match (self.format, error.limit()) {
                    (None, None) => error.note(
                        "the log was read as CSV under a header, since it does not start with `{`",
                    ),
                    _ => error,
                }
            })?),
            Format::JsonLines => Box::new(json_lines::JsonRows::new(files, pass)?),
        })
    }
}
