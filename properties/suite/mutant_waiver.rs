//! A `[[waiver]]` of mutants, which is one that has the key `original`.

use std::path::Path;

use super::keys::MUTANT_WAIVER_KEYS;
use super::table::Table;
use crate::base::{Diagnostic, Place, Result};
use crate::properties::report::{Finding, Mutant};

/// Lets the mutants survive that match every field that it has.
#[derive(Clone, Debug)]
pub(crate) struct MutantWaiver {
    pub original: String,
    pub mutated: Option<String>,
    /// The end of a path.
    pub file: Option<String>,
    pub line: Option<usize>,
    pub reason: String,
    place: Place,
}

impl MutantWaiver {
    pub(super) fn is_meant_by(table: &Table) -> bool {
        MUTANT_WAIVER_KEYS.iter().any(|&key| key != "reason" && table.get(key).is_some())
    }

    pub(super) fn read(table: &Table) -> Result<Self> {
        const WHAT: &str = "a waiver of mutants";
        table.allow(WHAT, &MUTANT_WAIVER_KEYS)?;
        let (original, text) = (table.required(WHAT, "original")?, |key| table.parsed(key));
        Ok(Self {
            original: original.text().to_owned(),
            mutated: text("mutated")?,
            file: text("file")?,
            line: table.parsed("line")?,
            reason: table.required(WHAT, "reason")?.text().to_owned(),
            place: original.whole(),
        })
    }

    /// Blanks do not count.
    pub(crate) fn covers(&self, mutant: &Mutant) -> bool {
        let is_same = |a: &str, b: &str| {
            a.split_whitespace().flat_map(str::chars).eq(b.split_whitespace().flat_map(str::chars))
        };
        is_same(&self.original, &mutant.original)
            && self.mutated.as_ref().is_none_or(|it| is_same(it, &mutant.mutated))
            && self.file.as_ref().is_none_or(|it| Path::new(&mutant.file).ends_with(it))
            && self.line.is_none_or(|it| it == mutant.line)
    }

    pub(crate) fn stale(&self) -> Finding {
        let warning =
            Diagnostic::warning("stale-waiver", "this waiver matches no mutant that survives");
        warning.at(self.place.clone()).note("remove it").into()
    }
}
