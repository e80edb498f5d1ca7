//! A log in JSON Lines. A row need not have every key, so a name is known to be missing only at the
//! end of the log.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};

use serde_json::error::Category;

use super::file::{LogFile, Stream};
use super::history::History;
use super::{BUFFER_BYTES, Files, LONGEST_ROW, RING_ROWS, ring_position};
use crate::base::{Error, Result};
use crate::ltl::atom::{Arithmetic, Role, Scalar, Slot, Values};
use crate::models::json;
use crate::models::json::{Picked, Picker};
use crate::models::predicate::{KnownNames, Predicates};
use crate::product::model::log::{Columns, KeptCells, Pass, Rows};
use crate::product::model::{JsonValue, Observability};

/// An `f64` tells all whole numbers below this apart.
const EXACT_WHOLES: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

pub(super) struct JsonRows<'l> {
    files: Files<'l>,
    reader: BufReader<Stream>,
    line_end: u8,
    picker: Picker,
    picked: Picked,
    history: History<Vec<Scalar<'static>>>,
    by: Option<Slot>,
    /// That of the latest row, as text.
    key: Vec<u8>,
    predicates: Predicates,
    /// The names that atoms use as variables. Each must be a key in some row of each file.
    variables: Vec<Slot>,
    /// The words that were read as texts, like `idle` in `state == idle`, because the head of the
    /// log has no such key. It is an error if a later row has one.
    symbols: Vec<Slot>,
    columns: Columns,
    /// The latest rows.
    ring: [Vec<u8>; RING_ROWS],
    /// How many rows have been read.
    rows: u64,
    line: u64,
}

fn members(line: &[u8]) -> Vec<(String, JsonValue)> {
    json::flattened(&serde_json::from_str(&String::from_utf8_lossy(line)).unwrap_or_default())
}

/// The keys of the rows in the head of the log.
pub(super) fn early_keys(log: &LogFile) -> BTreeSet<String> {
    let line_end = log.line_end();
    log.whole_lines()
        .split(|&byte| byte == line_end)
        .flat_map(members)
        .map(|(name, _)| name)
        .collect()
}

impl<'l> JsonRows<'l> {
    pub(super) fn new(
        files: Files<'l>,
        Pass { probes, columns, by, limits }: Pass,
    ) -> Result<Self> {
        let (line_end, early) = (files.current.line_end(), files.log.early_names());
        let names =
            KnownNames { lacks: "the log has no key", known: early.iter().cloned().collect() };
        let (mut picker, mut variables, mut symbols) = (Picker::default(), Vec::new(), Vec::new());
        let predicates = Predicates::bind_to_rows(probes, names, &mut |name, role| {
            if early.contains(name) || role == Role::Variable {
                return Some(*variables.push_mut(picker.slot(name)));
            }
            symbols.extend(matches!(role, Role::Word(_)).then(|| picker.slot(name)));
            None
        })?;
        let by = by.map(|name| *variables.push_mut(picker.slot(name)));
        Ok(Self {
            reader: BufReader::with_capacity(BUFFER_BYTES, files.current.stream(limits)?),
            files,
            line_end,
            picker,
            picked: Picked::default(),
            history: History::new(predicates.lookback()),
            by,
            key: Vec::new(),
            predicates,
            variables,
            symbols,
            columns,
            ring: Default::default(),
            rows: 0,
            line: 0,
        })
    }

    fn unseen(variables: &[Slot], picked: &Picked) -> Option<Slot> {
        variables.iter().copied().find(|slot| picked.was_seen.get(slot.0) == Some(&false))
    }

    #[cold]
    fn malformed(&self, text: &str, cause: &serde_json::Error) -> Error {
        let error = self.files.current.error(self.line, &json::cause(cause));
        if cause.classify() == Category::Data && text.trim_start().starts_with('{') {
            return error;
        }
        let rest = text.get(cause.column().saturating_sub(1)..).unwrap_or_default();
        if ["NaN", "Infinity"].iter().any(|word| rest.starts_with(word)) {
            return error.note("JSON has no `NaN` or `Infinity`; write `null` for no value");
        }
        let error = error.note("each line of the log must be one whole JSON object");
        match text.trim_start().starts_with('[') {
            true => error.note("`jq -c '.[]'` writes the items of a list in that way"),
            false => error,
        }
    }
}

impl Rows for JsonRows<'_> {
    fn advance(&mut self, out: &mut [bool]) -> Result<Option<u64>> {
        let position = ring_position(self.rows);
        let bytes = &mut self.ring[position];
        bytes.clear();
        while bytes.trim_ascii().is_empty() {
            bytes.clear();
            self.line += 1;
            let read = (&mut self.reader).take(LONGEST_ROW).read_until(self.line_end, bytes);
            match read.map_err(|cause| self.files.current.unreadable(&cause))? as u64 {
                0 => {
                    let ended = self.files.current.clone();
                    let goes_on = self.files.advance(self.rows)?;
                    // A key that a service has renamed must not pass for one that has no value.
                    let unseen = Self::unseen(&self.variables, &self.picked);
                    if let Some(slot) = unseen.filter(|_| self.files.starts.len() > 1) {
                        let (file, name) = (&ended.name, &self.picker.names[slot.0]);
                        return Err(Error::new(format!("{file} has no key `{name}`"))
                            .note("if that is as it should be, join the files into one"));
                    } else if !goes_on {
                        return Ok(None);
                    }
                    self.variables.iter().for_each(|it| self.picked.was_seen[it.0] = false);
                    let stream = self.files.current.stream(&self.files.limits)?;
                    self.reader = BufReader::with_capacity(BUFFER_BYTES, stream);
                    (self.line, self.line_end) = (0, self.files.current.line_end());
                }
                LONGEST_ROW => {
                    let fault =
                        format!("this is longer than the limit of {} MiB", LONGEST_ROW >> 20);
                    return Err(self.files.current.error(self.line, &fault));
                }
                _ => {}
            }
        }
        let text = encoding_rs::UTF_8.decode_without_bom_handling(&self.ring[position]).0;
        self.picker.pick(&text, &mut self.picked).map_err(|cause| self.malformed(&text, &cause))?;
        if let Some(slot) = self.symbols.iter().find(|slot| self.picked.was_seen[slot.0]) {
            let name = &self.picker.names[slot.0];
            let fault =
                format!("`{name}` is a key here, but was taken as a text in the rows before");
            let advice =
                format!("write \"{name}\" for the text; for the key, put it in backquotes");
            return Err(self.files.current.error(self.line, &fault).note(advice));
        }
        self.key.clear();
        match self.by.map(|it| &self.picked.values[it.0]) {
            None | Some(Scalar::Missing) => {}
            Some(Scalar::Text(text)) => self.key.extend_from_slice(text.as_bytes()),
            // pandas writes 50 as `50.0` if some row has no value.
            Some(&Scalar::Real(real)) if real.fract() == 0.0 && real.abs() < EXACT_WHOLES => {
                _ = write!(self.key, "{}", real as i64);
            }
            Some(Scalar::Real(_)) => {
                let fault = "this key has a fraction or too many digits to be told from others";
                return Err(self.files.current.error(self.line, fault).note("write it in quotes"));
            }
            Some(other) => _ = write!(self.key, "{other}"),
        }
        let row = |values| Values(values, Arithmetic::Fractional);
        let earlier: Vec<_> = self.history.of(&self.key).iter().map(|it| row(it)).collect();
        let decided = self.predicates.evaluate_row(&earlier, &row(&self.picked.values), out);
        decided.map_err(|error| self.files.current.in_row(error, self.rows, self.line))?;
        self.history.push(&self.key, |spare| spare.clone_from(&self.picked.values));
        self.rows += 1;
        Ok(Some(self.line))
    }

    fn key(&self) -> &[u8] {
        &self.key
    }

    fn columns(&self) -> Vec<String> {
        self.files.log.early_names().iter().cloned().collect()
    }

    fn file(&self, index: u64) -> &str {
        self.files.name(index)
    }

    fn looks_back(&self) -> bool {
        self.predicates.lookback() > 0
    }

    fn repeats(&mut self, key: &[u8]) -> Result<Vec<Vec<bool>>> {
        let (row, latest) = (|values| Values(values, Arithmetic::Fractional), self.history.of(key));
        let earlier = latest.iter().map(|it| row(it)).collect();
        self.predicates.repeats(earlier, || row(&latest[latest.len() - 1]))
    }

    fn keep(&self, index: u64, out: &mut KeptCells) {
        out.extend_from_slice(&self.ring[ring_position(index)]);
    }

    fn variables(&self, line: &[u8]) -> Vec<(String, JsonValue)> {
        if self.columns != Columns::InUse {
            return members(line);
        }
        let mut picked = Picked::default();
        let is_read = self.picker.pick(&String::from_utf8_lossy(line), &mut picked).is_ok();
        let slots =
            self.predicates.slots().into_iter().filter(|it| is_read && picked.was_seen[it.0]);
        slots.map(|Slot(at)| (self.picker.names[at].clone(), picked.values[at].shown())).collect()
    }

    fn observability(&self, probe: usize) -> Observability {
        self.predicates.observability_in_log(probe, &self.picker.names)
    }

    fn confirm(&self) -> Result<()> {
        let unseen = Self::unseen(&self.variables, &self.picked);
        let unseen = unseen.filter(|_| self.files.starts.len() == 1);
        unseen.map_or(Ok(()), |slot| Err(self.predicates.unknown(&self.picker.names[slot.0])))
    }
}
