//! Reading quantified formulas for `lariat test`, which needs the constants in their bounds.

use std::cell::{Cell, OnceCell};

use super::reading::{Reader, Reading, constant};
use super::{ModelEntry, Suite};
use crate::base::Result;
use crate::models::{Kind, LoadedModel, Loader};

/// Opens each Promela model of a suite when one of its macros is first asked for.
pub(crate) struct Sizes<'a> {
    suite: &'a Suite,
    models: Vec<OnceCell<Result<LoadedModel>>>,
}

impl<'a> Sizes<'a> {
    pub(crate) fn new(suite: &'a Suite) -> Self {
        Self { suite, models: suite.models.iter().map(|_| OnceCell::new()).collect() }
    }

    /// The largest formula that `read` gives with the constants of one of the `wanted` models. So a
    /// trace can name every instance.
    pub(crate) fn largest(
        &self,
        wanted: impl Fn(&ModelEntry) -> bool,
        read: impl Fn(&Reader) -> Result<Reading>,
    ) -> Result<Reading> {
        let (mut largest, is_asked) = (None::<Reading>, Cell::new(false));
        for (entry, model) in self.suite.models.iter().zip(&self.models).filter(|it| wanted(it.0)) {
            let value = |name: &str| {
                is_asked.set(true);
                let open = || Loader::new().load(entry.name.clone(), self.suite.origin(entry));
                let model =
                    (self.suite.kind(entry) == Kind::Promela).then(|| model.get_or_init(open));
                let names = model.and_then(|it| Some(it.as_ref().ok()?.system().names()));
                constant(name, names, &entry.defines)
            };
            let reading =
                read(&self.suite.common_reader(&value)).map_err(|error| match model.get() {
                    Some(Err(unread)) if is_asked.get() => unread.clone(),
                    _ => error,
                })?;
            if !is_asked.get() {
                return Ok(reading);
            }
            largest =
                largest.filter(|it| it.formula.size() >= reading.formula.size()).or(Some(reading));
        }
        largest.map_or_else(|| read(&self.suite.common_reader(&|_| None)), Ok)
    }
}
