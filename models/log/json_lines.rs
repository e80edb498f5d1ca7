//! A log in JSON Lines. A row need not have every key, so a name is known to be missing only at the
//! end of the log.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};

use serde_json::error::Category;

use super::{BUFFER_BYTES, LONGEST_ROW, LogFile, RING_ROWS, Stream, ring_position};
use crate::base::{Error, Result};
use crate::ltl::atom::{Arithmetic, Role, Scalar, Slot, Values};
use crate::models::json;
use crate::models::json::{Picked, Picker};
use crate::models::predicate::{KnownNames, Predicates};
use crate::product::model::log::{Columns, Rows};
use crate::product::model::{JsonValue, Observability, Probe};

pub(super) struct JsonRows<'l> {
    log: &'l LogFile,
    reader: BufReader<Stream<'l>>,
    line_end: u8,
    picker: Picker,
    picked: Picked,
    /// The values of the rows that `prev` can read.
    earlier: Vec<Vec<Scalar<'static>>>,
    predicates: Predicates,
    /// The names that atoms use as variables. Each must be a key in some row.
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
    log.head.split(|&byte| byte == line_end).flat_map(members).map(|(name, _)| name).collect()
}

impl<'l> JsonRows<'l> {
    pub(super) fn new(
        log: &'l LogFile,
        stream: Stream<'l>,
        probes: &[Probe],
        columns: Columns,
    ) -> Result<Self> {
        let line_end = log.line_end();
        let early = log.early_names();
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
        let (reader, (picked, ring)) =
            (BufReader::with_capacity(BUFFER_BYTES, stream), Default::default());
        Ok(Self {
            log,
            reader,
            line_end,
            picker,
            picked,
            earlier: Vec::new(),
            predicates,
            variables,
            symbols,
            columns,
            ring,
            rows: 0,
            line: 0,
        })
    }

    #[cold]
    fn malformed(&self, text: &str, cause: &serde_json::Error) -> Error {
        let error = self.log.error(self.line, &json::cause(cause));
        if cause.classify() == Category::Data && text.trim_start().starts_with('{') {
            return error;
        }
        let rest = text.get(cause.column().saturating_sub(1)..).unwrap_or_default();
        if ["NaN", "Infinity"].iter().any(|word| rest.starts_with(word)) {
            return error.note("JSON has no `NaN` or `Infinity`; write `null` for no value");
        }
        error.note("each line of the log must be one whole JSON object")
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
            match read.map_err(|cause| self.log.unreadable(&cause))? as u64 {
                0 => return Ok(None),
                LONGEST_ROW => {
                    let fault =
                        format!("this is longer than the limit of {} MiB", LONGEST_ROW >> 20);
                    return Err(self.log.error(self.line, &fault));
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
            return Err(self.log.error(self.line, &fault).note(advice));
        }
        let row = |values| Values(values, Arithmetic::Fractional);
        let earlier: Vec<_> = self.earlier.iter().map(|it| row(it)).collect();
        let decided = self.predicates.evaluate_row(&earlier, &row(&self.picked.values), out);
        decided.map_err(|error| self.log.in_row(error, self.rows, self.line))?;
        if self.predicates.lookback() > 0 {
            self.earlier.push(self.picked.values.clone());
            self.earlier.drain(..self.earlier.len().saturating_sub(self.predicates.lookback()));
        }
        self.rows += 1;
        Ok(Some(self.line))
    }

    fn repeats(&mut self) -> Result<Vec<Vec<bool>>> {
        let row = |values| Values(values, Arithmetic::Fractional);
        let latest = self.earlier.iter().map(|it| row(it)).collect();
        self.predicates.repeats(latest, || row(&self.picked.values))
    }

    fn variables(&self, index: u64) -> Vec<(String, JsonValue)> {
        let line = &self.ring[ring_position(index)];
        if self.columns == Columns::All {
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
        let is_unseen = |slot: &&Slot| self.picked.was_seen.get(slot.0) == Some(&false);
        let unseen = self.variables.iter().find(is_unseen);
        unseen.map_or(Ok(()), |slot| Err(self.predicates.unknown(&self.picker.names[slot.0])))
    }
}
